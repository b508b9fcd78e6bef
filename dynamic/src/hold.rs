//! Holds a body still while the tile knows too little of its surroundings to move it correctly.

use dee_geometry::Category;
use dee_model::ids::EntityId;

use crate::body::Body;
use crate::context::NodeContext;
use crate::custody::RequestQueues;
use crate::joints;
use crate::neighbours::Neighbours;
use crate::scene::Scene;
use crate::tiling::{GHOST_NEAR_M, ZoneRect, adjacent};
use crate::zones::{Zones, lookahead_bounds};

/// Holds or releases an owned body, and requests the zones that it is about to need.
pub(crate) fn update(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    neighbours: &Neighbours,
    requests: &RequestQueues,
    entity: EntityId,
) {
    let (body, world) = (&scene.bodies[entity], &scene.world);
    if body.record.asleep {
        return scene.set_held(entity, false);
    }
    let (under, span_m) = (world.zone_at(body.position()), joints::missing_span_m(scene, body));
    ZoneRect::under(world, &lookahead_bounds(body, world, cx)).zones().for_each(|zone| cx.request_zone(zone));
    let safe = adjacent(under, body.zone)
        && zones.require_known(cx, world, body.zone, &body.path(1.0).grown(span_m))
        && !requests.is_joining(entity)
        && !joints::awaits_partner(scene, entity, cx.now)
        && !is_near_stalled_ghost(scene, neighbours, body);
    scene.set_held(entity, !safe);
}

fn is_near_stalled_ghost(scene: &Scene, neighbours: &Neighbours, body: &Body) -> bool {
    let mut found = false;
    if body.is_mobile() && neighbours.any_stalled() {
        let near = body.path(1.0).grown(GHOST_NEAR_M / 2.0);
        scene.index.visit(&near, &[Category::Mobile, Category::Driven], |other, _| {
            found |= scene.bodies.ghost_owner(other).is_some_and(|owner| neighbours.is_stalled(owner));
        });
    }
    found
}

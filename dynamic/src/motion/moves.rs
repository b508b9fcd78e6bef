//! Lists a body that has just been moved for review only if a review would have something to do, which it seldom has.

use dee_geometry::Category;

use crate::body::{Body, BodySlot, out_of_bounds};
use crate::context::NodeContext;
use crate::ghosts::outgoing;
use crate::scene::{Scene, TOUCH_M};
use crate::tiling::swept;
use crate::zones::Zones;

#[derive(Clone, Copy)]
pub(super) struct MoveFilter {
    every_move_matters: bool,
}

impl MoveFilter {
    pub(super) fn new(cx: &NodeContext, scene: &Scene) -> Self {
        Self { every_move_matters: cx.defs.contacts_matter || cx.armed.contains(&scene.world.id.declared()) }
    }

    /// It must cover every case in which `review::review` has something to do for a rigid body or a character.
    #[inline]
    pub(super) fn note(self, cx: &NodeContext, scene: &mut Scene, zones: &Zones, slot: BodySlot) {
        let body = &mut scene.bodies[slot];
        let entity = body.record.entity;
        let matters = self.every_move_matters
            || !body.is_owned()
            || !body.is_unattached()
            || out_of_bounds(body.position())
            || scene.joints.involves(entity)
            || !scene.mounts.riders_of(entity).is_empty()
            || zones.locate(body, &scene.world, cx)
            || is_near_anything(scene, &scene.bodies[slot]);
        let body = &mut scene.bodies[slot];
        if matters { scene.dirty.review_moved(body) } else { scene.dirty.publish(body) }
    }
}

/// Whether a body may be in a sensor, wake a dormant body, or be needed by another site for an interest region.
#[inline]
fn is_near_anything(scene: &Scene, body: &Body) -> bool {
    let mut found = false;
    if scene.index.has(Category::Sensor) {
        let passed = swept(&body.bounds, body.prior_position - body.position());
        scene.index.visit(&passed.grown(body.def.solid.reach_m()), &[Category::Sensor], |_, _| found = true);
    }
    if !found && !scene.dormant.is_empty() && body.def.category != Category::Character {
        scene.dormant.visit(&body.wake_bounds().grown(TOUCH_M), |_| found = true);
    }
    found || (!scene.regions.is_empty() && outgoing::is_near_region(scene, body))
}

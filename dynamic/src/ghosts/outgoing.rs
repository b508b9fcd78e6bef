//! Decides which sites need a ghost of an owned body, and sends them its state.
//!
//! A site needs whatever is within a margin of its zones. A body that is large, fast or far from its owner's
//! zones also has an *interest region*, so that its owner sees what it might hit, and its ghost has what it
//! rests on.

use std::mem::take;

use dee_cluster_protocol::border::{Activity, BorderEvent, GhostInfo, GhostState, TileAddress};
use dee_geometry::{Category, precision};
use dee_model::ids::EntityId;
use dee_model::space::Bounds;
use smallvec::SmallVec;

use crate::body::{Body, BodyState, GhostHolder, modes};
use crate::context::NodeContext;
use crate::joints;
use crate::neighbours::Neighbours;
use crate::scene::Scene;
use crate::tiling::{
    GHOST_FAR_M, GHOST_HYSTERESIS_M, GHOST_KEEP_M, GHOST_NEAR_M, ZoneRect, separation, tile_of,
};

/// The margin is measured from where a body will be over this many ticks: a round trip, and some to spare.
const LEAD_TICKS: f64 = 6.0;
/// A body that stays within this distance of its owner's zones needs no interest region.
const OVERHANG_M: f64 = 1.5;

/// Sites, each with how far a body is from the nearest of its zones and interest regions.
type Distances = SmallVec<[(TileAddress, f64); 4]>;

/// The space that decides who needs a body. A jointed group is sent whole or not at all.
fn extent(scene: &Scene, body: &Body) -> Bounds {
    let own = body.path(LEAD_TICKS).grown(joints::missing_span_m(scene, body));
    scene.joints.extent_of(body.record.entity).map_or(own, |group| group.union(own))
}

/// Whether a body with no joint is near enough to an interest region for that to matter.
pub(crate) fn is_near_region(scene: &Scene, body: &Body) -> bool {
    let (reach, mut found) = (body.path(LEAD_TICKS).grown(GHOST_KEEP_M), false);
    scene.regions.visit(&reach, |_, region| found |= region.overlaps(&reach));
    found
}

fn distances(cx: &NodeContext, scene: &Scene, body: &Body) -> Distances {
    let mut distances = Distances::new();
    if body.inert || body.def.category == Category::Projectile {
        return distances;
    }
    let mut add =
        |site: TileAddress, metres: f64| match distances.iter_mut().find(|(known, _)| *known == site) {
            Some((_, least)) => *least = least.min(metres),
            None if site != scene.site && cx.is_reachable(site) => distances.push((site, metres)),
            None => {}
        };
    let extent = extent(scene, body);
    let reach = extent.grown(GHOST_KEEP_M);
    for zone in ZoneRect::under(&scene.world, &reach).zones() {
        if let Some(&node) = cx.zone_map.get(&zone) {
            let site = TileAddress { node, tile: tile_of(&scene.world, zone) };
            add(site, separation(&extent, &scene.world.zone_bounds(zone)));
        }
    }
    scene.regions.visit(&reach, |other, region| {
        let (metres, other) = (separation(&extent, region), &scene.bodies[other]);
        // What is beside a simulated ghost need only be kinematic.
        let beside = metres.max(0.0) + GHOST_FAR_M - GHOST_HYSTERESIS_M;
        if let Some(ghost) = &other.ghost {
            add(ghost.owner, metres);
            // Any site that it reaches may be simulating it too.
            let reached = ZoneRect::under(&scene.world, &other.bounds.grown(GHOST_NEAR_M))
                .zones()
                .filter_map(|zone| cx.site_of(zone));
            reached.filter(|_| is_large(other)).for_each(|site| add(site, beside));
        } else if other.record.entity != body.record.entity {
            let simulated = other.ghost_holders.iter().filter(|holder| holder.near);
            simulated.for_each(|holder| add(holder.site, beside));
        }
    });
    distances
}

/// Keeps a ghost until the end of the tick in which it was added, and says whether that is all that keeps any.
///
/// Two sites can each need a ghost only because of the region round the one that it has sent. If one is added as the
/// other is removed, they would take turns at that for ever, with no time passing.
fn keep_new_holders(cx: &NodeContext, body: &Body, distances: &mut Distances) -> bool {
    let mut kept = false;
    for holder in body.ghost_holders.iter().filter(|holder| holder.added == Some(cx.tick)) {
        if !distances.iter().any(|(site, metres)| *site == holder.site && *metres <= GHOST_KEEP_M) {
            distances.retain(|(site, _)| *site != holder.site);
            distances.push((holder.site, GHOST_KEEP_M));
            kept = true;
        }
    }
    kept
}

/// Sends what has changed about an owned body to each site that needs a ghost of it.
pub(crate) fn send(cx: &NodeContext, scene: &mut Scene, neighbours: &mut Neighbours, entity: EntityId) {
    let mut distances = distances(cx, scene, &scene.bodies[entity]);
    if keep_new_holders(cx, &scene.bodies[entity], &mut distances) {
        scene.dirty.review_after_step(entity);
    }
    let body = &mut scene.bodies[entity];
    let (activity, state, epoch) = (body.activity(), BodyState::of(&body.record), body.record.epoch);
    let streams = body.streams(activity);
    let mut before = take(&mut body.ghost_holders);
    let simulated_before: SmallVec<[TileAddress; 4]> =
        before.iter().filter(|it| it.near).map(|it| it.site).collect();
    for (site, metres) in distances {
        let known = before.iter().position(|holder| holder.site == site);
        let slack = |kept: bool| if kept { GHOST_HYSTERESIS_M } else { 0.0 };
        if metres > GHOST_FAR_M + slack(known.is_some()) {
            continue;
        }
        let neighbour = neighbours.entry(site);
        if known.is_none() {
            neighbour.add_ghost();
        }
        let new = GhostHolder { site, near: false, added: Some(cx.tick), last_sent: None };
        let old = known.map_or(new, |at| before.swap_remove(at));
        let near = metres <= GHOST_NEAR_M + slack(old.near) / 2.0;
        if old.last_sent.is_none() {
            neighbour.send(BorderEvent::AddGhost(introduction(body)));
        }
        let current = old.last_sent.filter(|(said, then, tick)| {
            (*said, old.near, *then) == (activity, near, state) && (*tick == cx.tick || !streams)
        });
        if current.is_none() {
            neighbour.send_state(ghost_state(body, activity, near, scene.physics.origin()));
            if streams {
                neighbour.note_motion_sent(cx.tick);
            }
        }
        let last_sent = current.or(Some((activity, state, cx.tick)));
        body.ghost_holders.push(GhostHolder { near, last_sent, ..old });
    }
    let simulated = body.ghost_holders.iter().filter(|holder| holder.near).map(|holder| holder.site);
    let simulators_changed = !simulated.clone().eq(simulated_before);
    let large = is_large(body);
    let region = (large && simulated.count() > 0).then_some(body.bounds);
    for holder in before {
        neighbours.entry(holder.site).remove_ghost(Some(BorderEvent::RemoveGhost(entity, epoch)));
    }
    if large {
        set_region(scene, entity, region, simulators_changed);
    }
}

/// Gives a ghost an interest region while it reaches further from its owner's zones than the margin allows for.
pub(crate) fn update_ghost_region(cx: &NodeContext, scene: &mut Scene, entity: EntityId) {
    let body = &scene.bodies[entity];
    let owner = body.ghost.as_ref().expect("the caller has found a ghost").owner;
    let path = body.path(LEAD_TICKS);
    let at_home = ZoneRect::under(&scene.world, &path.grown(OVERHANG_M)).zones().any(|zone| {
        let home = scene.world.zone_bounds(zone).grown(OVERHANG_M);
        let inside = (0..3).all(|axis| home.min[axis] <= path.min[axis] && path.max[axis] <= home.max[axis]);
        inside && cx.site_of(zone) == Some(owner)
    });
    set_region(scene, entity, (!at_home).then_some(path), false);
}

/// Sets a body's region. If that is a change, or with `force`, the owned bodies near it are reviewed.
pub(crate) fn set_region(scene: &mut Scene, entity: EntityId, region: Option<Bounds>, force: bool) {
    let old = scene.regions.set(entity, region);
    if old == region && !force {
        return;
    }
    for region in old.into_iter().chain(region) {
        for other in scene.index.within(&region.grown(GHOST_KEEP_M), Category::MOVABLE) {
            if other != entity && scene.bodies[other].is_owned() {
                scene.mark_for_review(other);
            }
        }
    }
}

/// Whether a simulated ghost of a body could rest on something beyond the margin.
fn is_large(body: &Body) -> bool {
    body.is_mobile() && 2.0 * body.def.solid.reach_m() > GHOST_FAR_M - GHOST_NEAR_M + GHOST_HYSTERESIS_M
}

fn introduction(body: &Body) -> Box<GhostInfo> {
    let record = &body.record;
    Box::new(GhostInfo {
        entity: record.entity,
        entity_type: record.entity_type,
        epoch: record.epoch,
        overrides: record.overrides.clone(),
        joints: record.joints.clone(),
        modes: modes::stance_of(record).modes,
        mount: record.mount.clone(),
    })
}

fn ghost_state(body: &Body, activity: Activity, near: bool, origin: dee_model::space::Vector) -> GhostState {
    let BodyState { pose, velocity, spin } = BodyState::of(&body.record);
    let pose = precision::narrow_pose(&pose, origin);
    GhostState {
        entity: body.record.entity,
        position: pose.translation.to_array(),
        rotation: pose.rotation.to_array(),
        velocity: precision::narrow(velocity).to_array(),
        spin: precision::narrow(spin).to_array(),
        activity: activity as u8,
        near,
    }
}

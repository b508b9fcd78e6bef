//! Which sites need a ghost of a body, and what they are told of it.
//!
//! A site needs whatever is near its zones. A body that is large, fast or far from home also *claims* the
//! space round itself, so that its owner sees what it might hit, and its ghost has what it rests on.

use dee_cluster_protocol::border::{Activity, GhostState, Introduction, Note, Site};
use dee_geometry::{Category, Grid, precision};
use dee_model::ids::EntityId;
use dee_model::space::Bounds;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Tile;
use crate::body::{Body, Shown, State};
use crate::context::Context;
use crate::tiling::{Patch, separation};

/// Within this distance a ghost is simulated, with its owner's mass.
pub(super) const NEAR_M: f64 = 2.0;
/// Within this it is obeyed, and holds up the simulated ones.
const FAR_M: f64 = 3.75;
/// A ghost stays as it is for this much further, so that it does not come and go.
const HYSTERESIS_M: f64 = 0.5;
pub(super) const KEEP_SHOWING_M: f64 = FAR_M + HYSTERESIS_M;
/// The band is measured from where a body will be over this many ticks: there and back, and some to spare.
const LEAD_TICKS: f64 = 6.0;
/// A body that stays within this distance of its owner's zones has all that it needs from the band.
const MODEST_M: f64 = 1.5;

#[derive(Default)]
pub(super) struct Claims {
    spaces: FxHashMap<EntityId, Bounds>,
    grid: Grid<EntityId>,
}

impl Claims {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.spaces.is_empty()
    }

    /// Changes a body's claim, and gives its last one.
    pub(super) fn set(&mut self, entity: EntityId, space: Option<Bounds>) -> Option<Bounds> {
        let old = match space {
            Some(space) => self.spaces.insert(entity, space),
            None => self.spaces.remove(&entity),
        };
        match (old, space) {
            (Some(old), Some(new)) => self.grid.shift(entity, &old, &new),
            (Some(old), None) => self.grid.remove(entity, &old),
            (None, Some(new)) => self.grid.insert(entity, &new),
            (None, None) => {}
        }
        old
    }
}

/// Sites, each with how far a body is from the nearest thing that it holds or claims.
type Distances = SmallVec<[(Site, f64); 4]>;

impl Tile {
    /// The space that decides who sees a body. A jointed group is seen whole or not at all.
    fn extent(&self, body: &Body) -> Bounds {
        let own = body.path(LEAD_TICKS).grown(self.missing_span_m(body));
        self.joints.extent_of(body.record.entity).map_or(own, |group| group.union(own))
    }

    fn distances(&self, cx: &Context, body: &Body) -> Distances {
        let mut distances = Distances::new();
        if body.inert || body.form.category == Category::Projectile {
            return distances;
        }
        let mut add = |site: Site, metres: f64| match distances.iter_mut().find(|(known, _)| *known == site) {
            Some((_, least)) => *least = least.min(metres),
            None if site != self.site && cx.reaches(site) => distances.push((site, metres)),
            None => {}
        };
        let extent = self.extent(body);
        let reach = extent.grown(KEEP_SHOWING_M);
        for zone in Patch::under(&self.world, &reach).zones() {
            if let Some(&node) = cx.map.get(&zone) {
                let site = Site { node, tile: crate::tiling::tile_of(&self.world, zone) };
                add(site, separation(&extent, &self.world.zone_bounds(zone)));
            }
        }
        self.claims.grid.visit(&reach, |claimant| {
            let (metres, claimant) =
                (separation(&extent, &self.claims.spaces[&claimant]), &self.bodies[&claimant]);
            // What is beside a simulated ghost need only be obeyed.
            let beside = metres.max(0.0) + FAR_M - HYSTERESIS_M;
            if let Some(ghost) = &claimant.ghost {
                add(ghost.owner, metres);
                // Any site that it reaches may be simulating it too.
                let reached = Patch::under(&self.world, &claimant.bounds.grown(NEAR_M))
                    .zones()
                    .filter_map(|zone| cx.site_of(zone));
                reached.filter(|_| is_large(claimant)).for_each(|site| add(site, beside));
            } else if claimant.record.entity != body.record.entity {
                let simulated = claimant.shown.iter().filter(|shown| shown.near);
                simulated.for_each(|shown| add(shown.site, beside));
            }
        });
        distances
    }

    /// Tells each site that needs to know of an owned body what has changed.
    pub(super) fn show(&mut self, cx: &Context, entity: EntityId) {
        let distances = self.distances(cx, &self.bodies[&entity]);
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        let (activity, state, epoch) = (body.activity(), State::of(&body.record), body.record.epoch);
        let streams = body.streams(activity);
        let mut before = std::mem::take(&mut body.shown);
        let simulated_before: SmallVec<[Site; 4]> =
            before.iter().filter(|s| s.near).map(|s| s.site).collect();
        for (site, metres) in distances {
            let known = before.iter().position(|shown| shown.site == site);
            let slack = |kept: bool| if kept { HYSTERESIS_M } else { 0.0 };
            if metres > FAR_M + slack(known.is_some()) {
                continue;
            }
            let neighbour = self.neighbours.entry(site).or_default();
            neighbour.shown += usize::from(known.is_none());
            let old =
                known.map_or(Shown { site, near: false, told: None }, |place| before.swap_remove(place));
            let near = metres <= NEAR_M + slack(old.near) / 2.0;
            if old.told.is_none() {
                neighbour.notes.push(Note::Introduce(introduction(body)));
            }
            let current = old.told.filter(|(said, then, tick)| {
                (*said, old.near, *then) == (activity, near, state) && (*tick == cx.tick || !streams)
            });
            if current.is_none() {
                neighbour.states.push(ghost_state(body, activity, near, self.origin));
                if streams {
                    neighbour.motion_sent = cx.tick;
                }
            }
            body.shown.push(Shown { site, near, told: current.or(Some((activity, state, cx.tick))) });
        }
        let simulated = body.shown.iter().filter(|shown| shown.near).map(|shown| shown.site);
        let audience_changed = !simulated.clone().eq(simulated_before);
        let large = is_large(body);
        let claim = (large && simulated.count() > 0).then_some(body.bounds);
        for shown in before {
            self.neighbour(shown.site).hide(Note::Gone(entity, epoch));
        }
        if large {
            self.claim(entity, claim, audience_changed);
        }
    }

    /// Renews a ghost's claim, if it reaches further from its owner's zones than the band allows for.
    pub(super) fn claim_for_ghost(&mut self, cx: &Context, entity: EntityId) {
        let body = &self.bodies[&entity];
        let owner = body.ghost.as_ref().expect("the caller has found a ghost").owner;
        let path = body.path(LEAD_TICKS);
        let at_home = Patch::under(&self.world, &path.grown(MODEST_M)).zones().any(|zone| {
            let home = self.world.zone_bounds(zone).grown(MODEST_M);
            let inside =
                (0..3).all(|axis| home.min[axis] <= path.min[axis] && path.max[axis] <= home.max[axis]);
            inside && cx.site_of(zone) == Some(owner)
        });
        self.claim(entity, (!at_home).then_some(path), false);
    }

    fn claim(&mut self, entity: EntityId, space: Option<Bounds>, renewed: bool) {
        let old = self.claims.set(entity, space);
        if old != space || renewed {
            for space in old.into_iter().chain(space) {
                self.stir_claimed(entity, &space);
            }
        }
    }

    /// Has the tile's own bodies in a claimed space reviewed.
    pub(super) fn stir_claimed(&mut self, claimant: EntityId, space: &Bounds) {
        for entity in self.index.within(&space.grown(KEEP_SHOWING_M), Category::MOVABLE) {
            if entity != claimant && self.bodies[&entity].is_owned() {
                self.stir(entity);
            }
        }
    }
}

/// Whether a simulated ghost of a body could rest on something beyond the band.
fn is_large(body: &Body) -> bool {
    body.is_mobile() && 2.0 * body.form.solid.reach_m() > FAR_M - NEAR_M + HYSTERESIS_M
}

fn introduction(body: &Body) -> Box<Introduction> {
    let record = &body.record;
    Box::new(Introduction {
        entity: record.entity,
        entity_type: record.entity_type,
        epoch: record.epoch,
        overrides: record.overrides.clone(),
        joints: record.joints.clone(),
    })
}

fn ghost_state(body: &Body, activity: Activity, near: bool, origin: dee_model::space::Vector) -> GhostState {
    let State { pose, velocity, spin } = State::of(&body.record);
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

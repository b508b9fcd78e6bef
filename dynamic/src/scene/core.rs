//! [`Scene`], and the changes of a body's state that must reach rapier, the index and the lists together.
//!
//! A body that is not moving is in one of these states:
//!
//! - *asleep*: rapier has put it to sleep, and keeps its contacts;
//! - *dormant*: asleep with no contacts in rapier, as after loading. It is fixed until something comes near, and
//!   then wakes with everything that it touches, so that nothing sinks;
//! - *held*: awake, but kept still until the tile knows enough of its surroundings;
//! - *inert*: spent, out of the world or parked for lack of room. Only `move_to` brings it back.
//!
//! A *rider* is none of these. It is not in rapier, and sleeps when its carrier does.

use std::sync::Arc;

use dee_cluster_protocol::border::TileAddress;
use dee_cluster_protocol::record::BodyRecord;
use dee_geometry::terrain::Land;
use dee_geometry::{Category, SpatialIndex};
use dee_model::catalog::{BodyKind, World};
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::{Bounds, Pose, Vector};

use super::active::ActiveSets;
use super::bodies::BodySet;
use super::dirty::DirtyLists;
use super::dormant::DormantGrid;
use super::environment::Environment;
use super::history::PoseHistories;
use super::impacts::Impacts;
use super::joint_set::JointSet;
use super::mount_set::{MountSet, Riders};
use super::parked::ParkedBodies;
use super::proxies::Proxies;
use super::regions::InterestRegions;
use super::scenery_set::ScenerySet;
use crate::body::{Body, BodyDef, BodyState, displacement_m, modes};
use crate::physics::Physics;
use crate::tiling::origin_of;

/// Bodies whose boxes are this close count as touching when one wakes.
pub(crate) const TOUCH_M: f64 = 0.05;

/// What a tile's parts act on, as rapier's pipeline acts on its sets. It knows nothing of zones, neighbours,
/// requests or the store.
pub(crate) struct Scene {
    pub(crate) site: TileAddress,
    pub(crate) world: World,
    pub(crate) bodies: BodySet,
    pub(crate) scenery: ScenerySet,
    pub(crate) joints: JointSet,
    pub(crate) mounts: MountSet,
    /// Bodies, ghosts, scenery and the land.
    pub(crate) index: SpatialIndex,
    pub(crate) physics: Physics,
    pub(crate) active: ActiveSets,
    pub(crate) parked: ParkedBodies,
    pub(crate) regions: InterestRegions,
    pub(crate) history: PoseHistories,
    pub(crate) dirty: DirtyLists,
    pub(crate) dormant: DormantGrid,
    pub(crate) environment: Environment,
    pub(crate) impacts: Impacts,
    proxies: Proxies,
}

impl Scene {
    pub(crate) fn new(site: TileAddress, world: &World) -> Self {
        let mut index = SpatialIndex::default();
        index.set_land(Land::of(world));
        Self {
            site,
            world: world.clone(),
            bodies: BodySet::default(),
            scenery: ScenerySet::default(),
            joints: JointSet::default(),
            mounts: MountSet::default(),
            index,
            physics: Physics::new(world, origin_of(world, site.tile)),
            active: ActiveSets::default(),
            parked: ParkedBodies::default(),
            regions: InterestRegions::default(),
            history: PoseHistories::default(),
            dirty: DirtyLists::default(),
            dormant: DormantGrid::default(),
            environment: Environment::default(),
            impacts: Impacts::default(),
            proxies: Proxies::default(),
        }
    }

    /// Whether anything in it needs a step.
    pub(crate) fn is_busy(&self) -> bool {
        self.physics.is_busy()
            || !self.active.is_idle()
            || self.dirty.needs_step()
            || self.parked.may_have_room()
            || self.mounts.waiting().len() > 0
    }

    pub(crate) fn begin_tick(&mut self) {
        self.proxies.clear();
        self.impacts.clear();
    }

    /// Of a body, a ghost or scenery.
    pub(crate) fn type_and_pose(&self, entity: EntityId) -> Option<(TypeId, Pose)> {
        let body = self.bodies.get(entity).map(|body| (body.record.entity_type, body.record.pose));
        body.or_else(|| self.scenery.get(entity).map(|copy| (copy.scenery.entity_type, copy.scenery.pose)))
    }

    pub(crate) fn mark_for_review(&mut self, entity: EntityId) {
        if let Some(body) = self.bodies.get_mut(entity) {
            self.dirty.review(body);
        }
    }

    pub(crate) fn mark_all_for_review(&mut self, wanted: impl Fn(&Body) -> bool) {
        self.bodies.iter_mut().filter(|body| wanted(body)).for_each(|body| self.dirty.review(body));
    }

    pub(crate) fn mark_held_for_review(&mut self) {
        self.active.held.iter().for_each(|held| self.dirty.review(&mut self.bodies[*held]));
    }

    /// The riders that the tile owns of a body, a ghost or scenery.
    pub(crate) fn owned_riders(&self, carrier: EntityId) -> Riders {
        self.mounts.riders_of(carrier).iter().copied().filter(|it| self.bodies[*it].is_owned()).collect()
    }

    /// Has riders follow a carrier that has come, gone or changed.
    #[inline]
    pub(crate) fn review_riders(&mut self, carrier: EntityId) {
        if !self.mounts.riders_of(carrier).is_empty() && self.mounts.root_of(carrier).is_some() {
            self.owned_riders(carrier).into_iter().for_each(|rider| self.mark_for_review(rider));
        }
    }

    pub(crate) fn sync_joints(&mut self) {
        self.joints.sync(&mut self.bodies, &self.scenery, &mut self.physics, &mut self.dirty);
    }

    /// Adds a body or ghost, not yet moving.
    pub(crate) fn insert(&mut self, record: BodyRecord, def: Arc<BodyDef>, inert: bool) {
        let (entity, zone) = (record.entity, self.world.zone_at(record.pose.position));
        let def = def.reshaped(modes::stance_of(&record).modes).unwrap_or(def);
        let mut body = Body::new(record, def, zone);
        body.inert = inert;
        if !inert {
            self.index.insert(entity, body.obstacle());
            body.handle = body.is_rigid().then(|| self.physics.insert(entity, &body.def, &body.record.pose));
        }
        if let Some(mount) = &body.record.mount {
            self.mounts.insert(entity, mount.carrier);
        }
        self.joints.note_added(entity, &body.record.joints);
        self.bodies.insert(body);
    }

    /// Gives a character the shape of the modes in its record. Follow it with a change of state.
    pub(crate) fn reshape(&mut self, entity: EntityId) {
        let body = &mut self.bodies[entity];
        let Some(def) = body.def.reshaped(modes::stance_of(&body.record).modes) else { return };
        body.def = def;
        body.ghost_holders.iter_mut().for_each(|holder| holder.last_sent = None);
        body.handle.take().into_iter().for_each(|proxy| self.physics.remove(proxy));
        if !body.inert {
            self.index.insert(entity, body.obstacle());
        }
    }

    /// Removes a body or ghost without telling anyone.
    pub(crate) fn remove(&mut self, entity: EntityId) -> Body {
        self.stop_simulating(entity);
        self.regions.set(entity, None);
        self.mounts.remove(entity);
        self.review_riders(entity);
        self.bodies.remove(entity)
    }

    /// Leaves a body with nothing but its record.
    fn stop_simulating(&mut self, entity: EntityId) {
        self.leave_dormancy(entity);
        self.deactivate(entity);
        self.active.platforms.swap_remove(&entity);
        self.index.remove(entity);
        self.joints.forget(entity);
        self.environment.note_removal();
        let body = &mut self.bodies[entity];
        body.simulated = false;
        if let Some(handle) = body.handle.take() {
            self.physics.remove(handle);
        }
    }

    /// Stops the tile from stepping a body.
    pub(crate) fn deactivate(&mut self, entity: EntityId) {
        self.bodies[entity].held = false;
        self.mounts.stop_waiting(entity);
        let ActiveSets { characters, vehicles, drives, projectiles, held, .. } = &mut self.active;
        characters.swap_remove(&entity);
        for set in [vehicles, drives, projectiles, held] {
            set.swap_remove(&entity);
        }
    }

    /// Changes a body's state everywhere but in rapier.
    pub(crate) fn set_state(&mut self, entity: EntityId, state: &BodyState) {
        let body = &mut self.bodies[entity];
        body.set_state(state, &mut self.index);
        self.dirty.review_moved(body);
    }

    /// Gives a body a state that no force changes. Rapier is written only if that differs, since a write wakes the body.
    pub(crate) fn set_kinematic(&mut self, entity: EntityId, state: &BodyState) {
        self.set_state(entity, state);
        let body = &mut self.bodies[entity];
        let Some(handle) = body.handle else { return };
        let state = BodyState { pose: body.def.shape_pose(&state.pose), ..*state };
        let present = self.physics.state(handle);
        let same = (present.velocity, present.spin) == (state.velocity, state.spin)
            && displacement_m(&present.pose, &state.pose, body.def.solid.reach_m()) < 1e-4;
        if std::mem::take(&mut body.simulated) || !same {
            self.physics.write(handle, &state, false);
        }
    }

    /// Changes a ghost's state everywhere.
    pub(crate) fn move_ghost(&mut self, entity: EntityId, state: &BodyState, simulated: bool) {
        self.set_state(entity, state);
        let body = &mut self.bodies[entity];
        if body.def.is_stepped() {
            // Its next state may be long in coming, so its proxy must not coast.
            self.update_proxy(entity, &BodyState::still(state.pose));
        } else if let Some(handle) = body.handle {
            body.simulated = simulated;
            self.physics.write(handle, state, simulated);
            self.apply_environment(entity);
        }
    }

    /// Sets an owned body moving from the state in its record.
    pub(crate) fn wake(&mut self, entity: EntityId) {
        if self.bodies[entity].inert || self.bodies[entity].is_rider() {
            return;
        }
        self.leave_dormancy(entity);
        self.mark_for_review(entity);
        let body = &mut self.bodies[entity];
        if std::mem::take(&mut body.record.asleep) {
            self.dirty.save(entity);
        }
        (body.slow_ticks, body.resting) = (0, false);
        if let Some(controller) = &mut body.controller {
            controller.still_ticks = 0;
            self.active.characters.entry(entity).or_default().waits_for_round = false;
        } else if let Some(vehicle) = &mut body.vehicle {
            vehicle.still_ticks = 0;
            self.active.vehicles.insert(entity);
        } else if let Some(handle) = body.handle.filter(|_| body.is_mobile() && !body.held) {
            body.simulated = true;
            self.physics.write(handle, &BodyState::of(&body.record), true);
            self.update_ccd(entity);
            self.apply_environment(entity);
        }
    }

    /// Wakes an owned rigid body whose velocity has been changed, and the dormant bodies in its way.
    pub(crate) fn wake_with_contacts(&mut self, entity: EntityId) {
        let path = self.bodies[entity].path(2.0);
        self.wake_dormant(&path);
        self.wake(entity);
    }

    /// Wakes whatever is in or touches a space in which something has changed.
    pub(crate) fn disturb(&mut self, bounds: &Bounds) {
        self.parked.note_vacancy();
        self.wake_dormant(bounds);
        for entity in self.index.within(&bounds.grown(TOUCH_M), &[Category::Mobile]) {
            if self.bodies[entity].is_owned() && self.bodies[entity].record.asleep {
                self.wake(entity);
            }
        }
    }

    /// Wakes the dormant bodies in a space, and those that touch or are joined to them.
    pub(crate) fn wake_dormant(&mut self, bounds: &Bounds) {
        let mut found = Vec::new();
        self.find_dormant(bounds, &mut found);
        while let Some(entity) = found.pop() {
            let body = &self.bodies[entity];
            if body.dormant.is_none() {
                continue;
            } else if body.def.is_stepped() {
                // It wakes only if whatever has come near it, or gone from it, moves it.
                if self.index.has(Category::Mobile) {
                    self.proxies.add(&mut self.bodies[entity], &mut self.physics);
                }
                self.wake_if_moved(entity);
                continue;
            }
            self.find_dormant(&body.bounds, &mut found);
            found.extend(self.joints.group_of(entity).iter().filter(|other| self.bodies.contains(**other)));
            if body.is_owned() { self.wake(entity) } else { self.wake_ghost(entity) }
        }
    }

    #[inline]
    fn find_dormant(&self, bounds: &Bounds, found: &mut Vec<EntityId>) {
        let reach = bounds.grown(TOUCH_M);
        self.dormant.visit(&reach, |entity| {
            if self.bodies[entity].dormant.as_ref().is_some_and(|bounds| bounds.overlaps(&reach)) {
                found.push(entity);
            }
        });
    }

    /// Lets a dormant ghost be moved by what has come near it.
    fn wake_ghost(&mut self, entity: EntityId) {
        self.leave_dormancy(entity);
        let body = &mut self.bodies[entity];
        body.ghost.iter_mut().for_each(|ghost| ghost.clear_history());
        let state = BodyState::of(&body.record);
        self.move_ghost(entity, &state, true);
    }

    /// Wakes a character or a vehicle if a step with no input would move it.
    pub(crate) fn wake_if_moved(&mut self, entity: EntityId) {
        let (body, world, index) = (&self.bodies[entity], &self.world, &self.index);
        let character =
            body.controller.as_ref().map(|it| it.character.is_at_rest(&it.movement, world, index));
        let vehicle = body.vehicle.as_ref().map(|it| it.vehicle.is_at_rest(&it.movement, world, index));
        if character.or(vehicle) == Some(false) {
            self.wake(entity);
        }
    }

    /// Keeps a body or ghost at a pose, at no cost, until something comes near.
    pub(crate) fn make_dormant(&mut self, entity: EntityId, pose: Pose) {
        self.leave_dormancy(entity);
        self.set_kinematic(entity, &BodyState::still(pose));
        let body = &mut self.bodies[entity];
        body.pending.moved = false;
        self.dormant.insert(body);
    }

    pub(crate) fn leave_dormancy(&mut self, entity: EntityId) {
        self.dormant.remove(&mut self.bodies[entity]);
    }

    /// Makes the sleeping bodies in a space dormant, before something that they may rest on is unloaded.
    pub(crate) fn make_sleepers_dormant(&mut self, bounds: &Bounds) {
        for entity in self.index.within(bounds, &[Category::Mobile]) {
            let body = &self.bodies[entity];
            if body.simulated && body.record.asleep {
                self.make_dormant(entity, body.record.pose);
            }
        }
    }

    /// Holds or releases an owned body.
    pub(crate) fn set_held(&mut self, entity: EntityId, held: bool) {
        let body = &mut self.bodies[entity];
        if std::mem::replace(&mut body.held, held) == held {
            return;
        }
        let state = BodyState::of(&body.record);
        let (velocity, spin) =
            if held { (Vector::zeros(), Vector::zeros()) } else { (state.velocity, state.spin) };
        self.index.set_motion(entity, body.def.shape_pose(&state.pose), velocity, spin);
        if let Some(handle) = body.handle.filter(|_| body.def.is_rigid()) {
            body.simulated = !held && body.is_mobile();
            self.physics.write(handle, &BodyState { velocity, spin, ..state }, body.simulated);
            self.apply_environment(entity);
        } else if held && body.handle.is_some() && body.is_vehicle() {
            self.update_proxy(entity, &BodyState::still(state.pose));
        }
        if held {
            self.active.held.insert(entity)
        } else {
            self.active.held.swap_remove(&entity)
        };
    }

    /// Stops a body for good, where nothing can meet it. Only `move_to` brings it back.
    pub(crate) fn make_inert(&mut self, entity: EntityId, position: Vector) {
        self.stop_simulating(entity);
        let body = &mut self.bodies[entity];
        (body.inert, body.record.asleep) = (true, true);
        let pose = Pose { position, ..body.record.pose };
        self.set_state(entity, &BodyState::still(pose));
        self.dirty.save(entity);
    }

    /// Makes a body inert where it is, until there is room for it.
    pub(crate) fn park(&mut self, entity: EntityId) {
        self.make_inert(entity, self.bodies[entity].position());
        self.parked.insert(entity);
    }

    /// Keeps a character's or a vehicle's proxy in rapier while rigid bodies could hit it.
    pub(crate) fn update_proxy(&mut self, entity: EntityId, state: &BodyState) {
        self.proxies.update(&mut self.bodies[entity], state, &self.index, &mut self.physics);
    }

    /// Gives rapier the land, water and wind round a body, if it is simulated.
    #[inline]
    pub(crate) fn apply_environment(&mut self, entity: EntityId) {
        if self.environment.matters(&self.index) {
            self.environment.apply(&mut self.bodies[entity], &self.world, &self.index, &mut self.physics);
        }
    }

    /// Turns on continuous collision detection for a fast body while a hinge or slider is near its path.
    pub(crate) fn update_ccd(&mut self, entity: EntityId) {
        let body = &mut self.bodies[entity];
        let (BodyKind::Mobile { ccd: false, .. }, Some(handle)) = (body.def.dynamic.kind, body.handle) else {
            return;
        };
        let mut wanted = false;
        if body.may_tunnel() {
            self.index.visit(&body.path(2.0), &[Category::Driven], |_, _| wanted = true);
        }
        if std::mem::replace(&mut body.ccd, wanted) != wanted {
            self.physics.set_ccd(handle, wanted);
        }
    }
}

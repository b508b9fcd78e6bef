//! Moves bodies: into and out of holders, worlds and zones, off their carriers and onto the ground. No zone can refuse
//! any of these.

use std::mem;

use dee_cluster_protocol::record::{Action, Place};
use dee_geometry::terrain::Land;
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::space::{Pose, Vector};

use super::State;
use super::body::{Body, Reposition, exact_place, stays_in_place};
use super::entity::EntitySpec;
use super::error::RuleError;
use super::lands::height_above_base;
use super::undo::Step;

/// A spawn point that is no higher than this over the untouched land rises and sinks with the land's edits.
const GROUNDED_SPAWN_M: f64 = 2.0;
/// A body that is further than this from where it was put, or from the ground, has left it.
const SAME_PLACE_M: f64 = 0.01;

impl State {
    /// The nearest free spot to where a world's avatars appear.
    pub(crate) fn spawn_point(&self, world: WorldId) -> Result<Place, RuleError> {
        let settings = self.schema().catalog.worlds.get(&world.declared());
        let mut at = settings.ok_or("the world has been removed")?.spawn;
        let rise = |land: &Land| {
            let base = land.base_height(at.x, at.z);
            if (0.0..=GROUNDED_SPAWN_M).contains(&(at.y - base)) {
                land.height(at.x, at.z) - base
            } else {
                0.0
            }
        };
        at.y += self.lands.read(self.schema(), world, rise).unwrap_or(0.0);
        Ok(Place { nearest_free: true, ..exact_place(world, at) })
    }

    /// The y at which a body's lowest point is at the height of the ground under its centre, if there is any ground.
    pub(crate) fn resting_height(&self, entity_type: TypeId, world: WorldId, pose: &Pose) -> Option<f64> {
        let ground = self.lands.height(self.schema(), world, pose.position.x, pose.position.z)?;
        Some(ground + height_above_base(self.schema().catalog.types.get(&entity_type)?, pose))
    }

    /// The body of an entity that is being made.
    pub(crate) fn new_body(&self, new: &EntitySpec, id: EntityId) -> Box<Body> {
        let mut body = new.body(id);
        if new.place.on_ground {
            let pose = &mut body.record.pose;
            pose.position.y =
                self.resting_height(new.entity_type, new.place.world, pose).unwrap_or(pose.position.y);
            body.on_ground = self.schema().catalog.types.get(&new.entity_type).is_some_and(stays_in_place);
        }
        body
    }

    /// Whether a body that follows the ground is above it or below it.
    pub(crate) fn is_off_ground(&self, body: &Body) -> bool {
        let pose = body.home_pose();
        let resting = self.resting_height(body.record.entity_type, body.record.world, &pose);
        resting.is_some_and(|y| (y - pose.position.y).abs() > SAME_PLACE_M)
    }

    /// Has a body that follows the ground put back on it, and says whether it was off it.
    pub(crate) fn return_to_ground(&mut self, id: EntityId) -> bool {
        let body = self.entities.body(id).filter(|body| body.on_ground && body.present);
        let is_off = body.is_some_and(|body| self.is_off_ground(body));
        if is_off {
            self.reposition(id, Reposition::default());
        }
        is_off
    }

    /// Parts a piece of scenery from its scatter, if it no longer stands where that put it.
    pub(crate) fn release_if_displaced(&mut self, id: EntityId) {
        let Some((origin, body)) = self.scatters.origin(id).zip(self.entities.body(id)) else { return };
        let at = body.home_pose().position;
        let has_moved = !body.on_ground || (at.x - origin.at.0).hypot(at.z - origin.at.1) > SAME_PLACE_M;
        if has_moved && body.record.arrival.is_none() && self.entities.stays_in_place(id) {
            self.scatters.release(&mut self.undo, &self.entities, &mut self.lands, id);
        }
    }

    /// Takes a rider off whatever it is on.
    pub(crate) fn unmount(&mut self, rider: EntityId) {
        self.mounts.unmount(&mut self.undo, &self.entities, &mut self.requests, rider);
    }

    /// For a body that is leaving the world.
    pub(crate) fn part_from_riders_and_carrier(&mut self, id: EntityId) {
        Vec::from_iter(self.mounts.riders(id)).into_iter().for_each(|rider| self.unmount(rider));
        self.unmount(id);
    }

    pub(crate) fn put_in(&mut self, id: EntityId, holder: EntityId) -> Result<(), RuleError> {
        self.entities.require(holder)?;
        self.holdings.check_nesting(&self.entities, id, holder)?;
        if self.entities.require(id)?.avatar {
            let avatar = self.entities.describe(id);
            return Err(RuleError(format!("{avatar} is a player's avatar, so nothing can hold it")));
        }
        match (self.holdings.holder(id), self.entities.body(id)) {
            (Some(old), _) if old == holder => return Ok(()),
            (None, Some(body)) if body.present => {
                self.set_present(id, false);
                self.requests.withdraw(&mut self.undo, id, self.entities.require_body(id)?);
                self.scatters.release(&mut self.undo, &self.entities, &mut self.lands, id);
            }
            _ => {}
        }
        self.set_holder(id, Some(holder));
        Ok(())
    }

    /// Puts a held entity back into the world.
    pub(crate) fn drop_at(&mut self, id: EntityId, place: Place) -> Result<(), RuleError> {
        self.entities.require(id)?;
        if self.holdings.holder(id).is_none() {
            let entity = self.entities.describe(id);
            return Err(RuleError(format!("{entity} cannot be dropped, as nothing holds it")));
        }
        self.set_holder(id, None);
        self.teleport(id, place);
        self.set_present(id, true);
        Ok(())
    }

    /// Takes what play has put in an entity out of it: into its own holder, or else into the world beside it, or
    /// else to a spawn point.
    pub(crate) fn release_contents(&mut self, id: EntityId) -> Result<Vec<EntityId>, RuleError> {
        let contents = self.holdings.contents(id);
        let released = Vec::from_iter(contents.filter(|it| !self.holdings.is_initial(&self.entities, *it)));
        let world = Some(self.locations.world_of(id)).filter(|it| self.worlds.exists(self.schema(), *it));
        let place = match world.and_then(|_| self.place_beside(id).ok()) {
            // The entity is about to go, so it cannot be an anchor.
            Some(place) => Place { anchor: None, ..place },
            None => self.spawn_point(world.unwrap_or(WorldId::MAIN))?,
        };
        for held in &released {
            match self.holdings.holder(id) {
                Some(holder) => self.put_in(*held, holder)?,
                None => self.drop_at(*held, place)?,
            }
        }
        Ok(released)
    }

    /// Leaves the entity's body as it is, for the caller to see to.
    pub(crate) fn set_holder(&mut self, id: EntityId, holder: Option<EntityId>) {
        self.holdings.set_holder(&mut self.undo, id, holder);
        self.update_location(id);
    }

    /// The nearest free spot to an entity or, if it is held, to its outermost holder.
    pub(crate) fn place_beside(&self, id: EntityId) -> Result<Place, RuleError> {
        self.entities.require(id)?;
        let id = self.holdings.outermost(id);
        let body = self.entities.require_body(id)?;
        let (world, position) = (body.record.world, body.record.pose.position);
        let here = Place { anchor: Some((id, Vector::zeros())), ..exact_place(world, position) };
        let place = Place {
            yaw: None,
            pitch: None,
            roll: None,
            nearest_free: true,
            ..body.destination().unwrap_or(here)
        };
        self.worlds.require(self.schema(), place.world).map(|_| place)
    }

    /// Whether an entity's body has been picked up or sent away, whatever a zone may still say of it.
    pub(crate) fn is_withdrawn(&self, id: EntityId) -> bool {
        self.holdings.holder(id).is_some() || self.entities.body(id).and_then(Body::destination).is_some()
    }

    /// An entity with no body only changes world.
    pub(crate) fn teleport(&mut self, id: EntityId, place: Place) {
        if self.entities.body(id).is_some() {
            self.reposition(
                id,
                Reposition { place: Some(place), on_ground: Some(place.on_ground), ..Reposition::default() },
            );
        } else if self.entities.get(id).is_some_and(|entity| entity.home != place.world) {
            self.undo.push(Step::HomeChanged(id, self.entities.replace_home(id, place.world)));
            self.update_location(id);
        }
    }

    /// Gets an entity out of an instance that is being destroyed, and says whether it could. One that was on its way
    /// to another world goes there, and any other avatar goes to the spawn point of "main". Each takes its riders.
    pub(crate) fn evacuate(&mut self, id: EntityId) -> bool {
        let is_avatar = self.entities.get(id).is_some_and(|entity| entity.avatar);
        let home = || self.spawn_point(WorldId::MAIN).ok().filter(|_| is_avatar);
        let Some(place) = self.destination_in_other_world(id).or_else(home) else { return false };
        self.send_with_riders(id, Place { nearest_free: true, ..place });
        true
    }

    fn send_with_riders(&mut self, id: EntityId, place: Place) {
        if let Some(body) = self.entities.body(id) {
            self.requests.withdraw(&mut self.undo, id, body);
        }
        self.teleport(id, place);
        for rider in Vec::from_iter(self.mounts.riders(id)) {
            let mount = self.mounts.get(rider).cloned();
            self.send_with_riders(rider, place);
            // Being sent has taken it off, so it gets on again when it arrives.
            if let Some((mount, body)) = mount.zip(self.entities.body(rider)) {
                self.requests.add_unlimited(
                    &mut self.undo,
                    rider,
                    body,
                    Action::Mount(Box::new(mount.clone())),
                );
                self.mounts.set(&mut self.undo, rider, Some(mount));
            }
        }
    }

    fn destination_in_other_world(&self, id: EntityId) -> Option<Place> {
        let record = &self.entities.body(id)?.record;
        let moves = self.requests.after(id, record.applied).filter_map(|request| match request.action {
            Action::MoveTo(place) => Some(place),
            _ => None,
        });
        let place = moves.last().or(record.arrival.as_ref().map(|arrival| arrival.place))?;
        let is_other = place.world != self.locations.world_of(id);
        (is_other && self.worlds.exists(self.schema(), place.world)).then_some(place)
    }

    pub(crate) fn reposition(&mut self, id: EntityId, change: Reposition) {
        self.unmount(id);
        let Some(body) = self.entities.body_mut(id) else { return };
        let combined = change.after(body.reposition.as_deref().copied());
        self.undo.push(Step::Repositioned(id, body.reposition.replace(Box::new(combined))));
        self.body_changed(id);
    }

    pub(crate) fn set_present(&mut self, id: EntityId, present: bool) {
        if !present {
            self.part_from_riders_and_carrier(id);
        }
        let Some(body) = self.entities.body_mut(id) else { return };
        self.undo.push(Step::Presence(id, mem::replace(&mut body.present, present)));
        self.body_changed(id);
    }

    pub(crate) fn set_body(&mut self, id: EntityId, body: Option<Box<Body>>) {
        self.part_from_riders_and_carrier(id);
        self.requests.remove_all_of(&mut self.undo, id);
        self.undo.push(Step::BodyReplaced(id, self.entities.replace_body(id, body)));
        self.body_changed(id);
    }
}

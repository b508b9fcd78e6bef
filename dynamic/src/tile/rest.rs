//! The ways in which a body is not moving: asleep, dormant, held, or out of the world.
//!
//! A dormant body is an asleep one that rapier has no contacts for, as after loading. It is fixed until
//! something comes near, and then wakes with everything that it touches, so that nothing sinks.

use dee_cluster_protocol::record::Event;
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::limits::{FLOOR_OF_THE_WORLD_M, MAX_COORDINATE_M};
use dee_model::space::{Bounds, Pose, Vector};

use super::Tile;
use crate::body::{State, displacement_m, report};
use crate::context::Context;

/// Bodies whose boxes are this close count as touching when one wakes.
pub(super) const TOUCH_M: f64 = 0.05;

impl Tile {
    /// Sets an owned body moving from the state in its record.
    pub(super) fn wake(&mut self, entity: EntityId) {
        if self.bodies[&entity].inert {
            return;
        }
        self.leave_dormancy(entity);
        self.stir(entity);
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        if std::mem::take(&mut body.record.asleep) {
            self.unsaved.insert(entity);
        }
        (body.slow_ticks, body.resting) = (0, false);
        if let Some(pilot) = &mut body.pilot {
            pilot.still_ticks = 0;
            self.walkers.insert(entity);
        } else if let Some(handle) = body.handle.filter(|_| body.is_mobile() && !body.held) {
            body.free = true;
            self.physics.write(handle, &State::of(&body.record), true);
            self.guard_against_tunnelling(entity);
        }
    }

    /// Wakes whatever is in or touches a space in which something has changed.
    pub(super) fn disturb(&mut self, bounds: &Bounds) {
        self.misplaced.note_vacancy();
        self.wake_dormant(bounds);
        for entity in self.index.within(&bounds.grown(TOUCH_M), &[Category::Mobile]) {
            if self.bodies[&entity].is_owned() && self.bodies[&entity].record.asleep {
                self.wake(entity);
            }
        }
    }

    /// Wakes the dormant bodies in a space, and those that touch or are joined to them.
    pub(super) fn wake_dormant(&mut self, bounds: &Bounds) {
        let mut found = Vec::new();
        self.find_dormant(bounds, &mut found);
        while let Some(entity) = found.pop() {
            let body = &self.bodies[&entity];
            if body.dormant.is_none() {
                continue;
            } else if body.form.is_character() {
                self.nudge_character(entity);
                continue;
            }
            self.find_dormant(&body.bounds, &mut found);
            found
                .extend(self.joints.group_of(entity).iter().filter(|other| self.bodies.contains_key(*other)));
            if body.is_owned() { self.wake(entity) } else { self.free_ghost(entity) }
        }
    }

    #[inline]
    fn find_dormant(&self, bounds: &Bounds, found: &mut Vec<EntityId>) {
        let reach = bounds.grown(TOUCH_M);
        self.dormant.visit(&reach, |entity| {
            if self.bodies[&entity].bounds.overlaps(&reach) {
                found.push(entity);
            }
        });
    }

    /// Keeps a body or ghost at a pose, at no cost, until something comes near.
    pub(super) fn lie_dormant(&mut self, entity: EntityId, pose: Pose) {
        self.leave_dormancy(entity);
        self.pin(entity, &State::still(pose));
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        body.pending.moved = false;
        self.dormant.insert(entity, &body.bounds);
        body.dormant = Some(Box::new(body.bounds));
    }

    pub(super) fn leave_dormancy(&mut self, entity: EntityId) {
        if let Some(bounds) = self.body_mut(entity).dormant.take() {
            self.dormant.remove(entity, &bounds);
        }
    }

    /// Gives a body a state that no force changes. Rapier hears only of a change, because a write wakes.
    pub(super) fn pin(&mut self, entity: EntityId, state: &State) {
        self.set_state(entity, state);
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        let Some(handle) = body.handle else { return };
        let state = State { pose: body.form.shape_pose(&state.pose), ..*state };
        let present = self.physics.state(handle);
        let same = (present.velocity, present.spin) == (state.velocity, state.spin)
            && displacement_m(&present.pose, &state.pose, body.form.solid.reach_m()) < 1e-4;
        if std::mem::take(&mut body.free) || !same {
            self.physics.write(handle, &state, false);
        }
    }

    /// Makes the sleeping bodies in a space dormant, before something that they may rest on is unloaded.
    pub(super) fn settle_sleepers(&mut self, bounds: &Bounds) {
        for entity in self.index.within(bounds, &[Category::Mobile]) {
            let body = &self.bodies[&entity];
            if body.free && body.record.asleep {
                self.lie_dormant(entity, body.record.pose);
            }
        }
    }

    /// Records that rapier has put a body to sleep, if it has.
    pub(super) fn note_if_asleep(&mut self, cx: &Context, entity: EntityId) {
        let Some(body) = self.bodies.get_mut(&entity).filter(|body| body.free && body.stepped != cx.tick)
        else {
            return;
        };
        let pose = self.physics.state(body.handle.expect("a free body is in rapier")).pose;
        if body.is_owned() {
            body.record.asleep = true;
            self.unsaved.insert(entity);
            self.zones.note_activity(body.zone, cx.now);
        }
        self.set_state(entity, &State::still(pose));
    }

    /// Holds or releases an owned body.
    pub(super) fn set_held(&mut self, entity: EntityId, held: bool) {
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        if std::mem::replace(&mut body.held, held) == held {
            return;
        }
        let state = State::of(&body.record);
        let (velocity, spin) =
            if held { (Vector::zeros(), Vector::zeros()) } else { (state.velocity, state.spin) };
        self.index.set_motion(entity, body.form.shape_pose(&state.pose), velocity, spin);
        if let Some(handle) = body.handle.filter(|_| body.form.is_rigid()) {
            body.free = !held && body.is_mobile();
            self.physics.write(handle, &State { velocity, spin, ..state }, body.free);
        }
        if held {
            self.held.insert(entity)
        } else {
            self.held.swap_remove(&entity)
        };
    }

    /// Stops a body for good, where nothing can meet it. Only `move_to` brings it back.
    pub(super) fn make_inert(&mut self, entity: EntityId, position: Vector) {
        self.stop_simulating(entity);
        let body = self.body_mut(entity);
        (body.inert, body.record.asleep) = (true, true);
        let pose = Pose { position, ..body.record.pose };
        self.set_state(entity, &State::still(pose));
        self.unsaved.insert(entity);
    }

    /// A body has fallen out of the world.
    pub(super) fn lose(&mut self, entity: EntityId) {
        let body = self.body_mut(entity);
        if body.form.interest.out_of_bounds {
            report(&mut body.record, Event::OutOfBounds);
        }
        let mut position = body.position().map(|metres| metres.clamp(-MAX_COORDINATE_M, MAX_COORDINATE_M));
        // That it is under the floor is how a record says that this has been reported.
        position.y = position.y.min(FLOOR_OF_THE_WORLD_M);
        self.make_inert(entity, position.map(|metres| if metres.is_nan() { 0.0 } else { metres }));
    }

    /// Puts back, at rest where it last was, a body that rapier has disabled for having no numbers left.
    pub(super) fn mend(&mut self, cx: &mut Context, entity: EntityId) {
        tracing::warn!(%entity, "a body's motion overflowed, so it has been stopped");
        let Some(body) = self.bodies.get_mut(&entity) else { return };
        (body.record.velocity, body.record.spin) = (Vector::zeros(), Vector::zeros());
        self.rebuild(cx, entity);
    }
}

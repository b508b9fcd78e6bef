//! Bodies that the rules take out of the world or put back, which no zone can refuse: by holding and dropping
//! them, or by destroying the instance that they are in.

use std::mem::discriminant;

use dee_cluster_protocol::record::{Action, Arrival, BodyRecord, Event, KindState, Place};
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::{Pose, Vector};

use crate::Conceptual;
use crate::schedule::Task;
use dee_store::{Kind, RowKey};

impl Conceptual {
    /// Tells sensors and nodes at once that a body has been lifted, if it has.
    pub(crate) fn follow_lifting(&mut self, id: EntityId) {
        let state = self.state.borrow();
        let Some(body) = state.body(id).filter(|_| state.is_lifted(id)) else { return };
        self.departures.extend(body.record.inside.iter().map(|sensor| (*sensor, id)));
        self.departures.extend(state.inside(id).map(|body| (id, body)));
        drop(state);
        self.file_scenery(id);
    }

    /// The last of the requests that were meant for a lifted body where it no longer is, if it has any.
    pub(super) fn last_stale_request(&self, id: EntityId) -> Option<u64> {
        let state = self.state.borrow();
        let (applied, held) =
            (state.body(id).filter(|_| state.is_lifted(id))?.record.applied, state.holder(id).is_some());
        let mut requests = state.requests.range((id, 0)..=(id, u64::MAX)).rev();
        let last =
            requests.find(|((_, number), it)| held || *number <= applied || it.action == Action::Withdraw);
        last.map(|((_, number), _)| *number)
    }

    /// Settles the requests of a body that no node owns. Those that only change its record are applied.
    pub(super) fn waive_requests(&mut self, id: EntityId, through: u64) {
        // Its owner's own answers go first. It is reviewed again once they have.
        if self.backlog.has_tasks_of(id) {
            return;
        }
        let mut state = self.state.borrow_mut();
        let stale = state.requests.range((id, 0)..=(id, through));
        let stale = Vec::from_iter(stale.map(|((_, number), pending)| (*number, pending.action.clone())));
        let holder = state.body(state.outermost(id)).map(|body| body.record.pose.position);
        let record = &mut state.body_mut(id).expect("it is under review").record;
        (record.applied, record.arrival) = (record.applied.max(through), None);
        let position = holder.unwrap_or(record.pose.position);
        let answer = |(request, action)| {
            let refusal = (!apply(record, action)).then(|| "it has been taken out of the world".to_owned());
            Event::Answered { request, refusal, position, velocity: Vector::zeros(), found: Vec::new() }
        };
        let answers: Vec<_> = stale.into_iter().map(answer).collect();
        drop(state);
        self.journal.mark(RowKey::of(Kind::Body, id));
        answers.into_iter().for_each(|answer| self.backlog.push(id, Task::Event(answer)));
    }

    /// Sees to a body that has arrived in an instance which was destroyed while it was on its way.
    pub(super) fn rescue(&mut self, id: EntityId) {
        let state = self.state.borrow();
        let stranded = state.is_razed(state.world_of(id)) && state.holder(id).is_none();
        drop(state);
        if stranded && !self.change(|state| state.evacuate(id)) {
            self.backlog.push(id, Task::Event(Event::Expired));
        }
    }

    /// Stops asking for the zones of an instance that has been destroyed.
    pub(crate) fn forget_zones(&mut self, world: WorldId) {
        self.custody.wanted.retain(|zone| zone.world != world);
        self.custody.needs.retain(|zone| zone.world != world);
    }
}

/// Applies a request that needs no zone, and says whether it is one.
fn apply(record: &mut BodyRecord, action: Action) -> bool {
    match action {
        Action::Set(settings) => {
            for setting in settings {
                record.overrides.retain(|other| discriminant(other) != discriminant(&setting));
                record.overrides.push(setting);
            }
        }
        Action::Arm(weapon) => record.weapon = weapon,
        _ => return false,
    }
    true
}

/// Starts a body afresh at a place, upright and joined to nothing.
pub(super) fn set_down(record: &mut BodyRecord, place: Place) {
    (record.world, record.pose) = (place.world, Pose::new(place.position, place.yaw.unwrap_or(0.0)));
    record.arrival = place.nearest_free.then(|| Box::new(Arrival { place, journey: None }));
    record.joints.clear();
    record.touching.clear();
    record.state = match record.state {
        // Its client's inputs go on counting.
        KindState::Character { input, .. } => {
            KindState::Character { input, momentum: Vector::zeros(), grounded: false }
        }
        _ => KindState::None,
    };
}

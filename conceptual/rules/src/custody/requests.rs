//! The requests of bodies that the rules take out of the world, which no zone can refuse.

use dee_cluster_protocol::record::{Action, Event};
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_store::{RowKey, RowKind};

use crate::state::{PendingRequest, StoredRecord};
use crate::transaction::{Task, Transactions};

/// Asks a body's owner to give it up, unless that has been asked already.
pub(super) fn withdraw(tx: &mut Transactions, id: EntityId) {
    tx.change(|state| {
        if !state.requests.after(id, 0).any(|request| request.action == Action::Withdraw) {
            let request = PendingRequest::unanswered(Action::Withdraw);
            state
                .requests
                .add(&mut state.undo, &state.entities, id, request)
                .expect("the body exists, and this request always fits");
        }
    });
}

/// The last of the requests that were meant for a lifted body where it no longer is, if it has any.
pub(super) fn last_stale_request(tx: &Transactions, id: EntityId) -> Option<u64> {
    let state = tx.state.borrow();
    let (applied, held) = (
        state.entities.body(id).filter(|_| state.is_withdrawn(id))?.record.applied,
        state.holdings.holder(id).is_some(),
    );
    let mut requests = state.requests.through(id, u64::MAX).rev();
    let last = requests.find(|((_, number), it)| held || *number <= applied || it.action == Action::Withdraw);
    last.map(|((_, number), _)| *number)
}

/// Settles the requests of a body that no node owns. Those that only change its record are applied.
pub(super) fn resolve_stale_requests(tx: &mut Transactions, id: EntityId, through: u64) {
    // Its owner's own answers go first. It is reviewed again once they have.
    if tx.backlog.has_tasks_of(id) {
        return;
    }
    let mut state = tx.state.borrow_mut();
    let stale = state.requests.through(id, through);
    let stale = Vec::from_iter(stale.map(|((_, number), pending)| (*number, pending.action.clone())));
    let holder = state.entities.body(state.holdings.outermost(id)).map(|body| body.record.pose.position);
    let record = &mut state.entities.body_mut(id).expect("it is under review").record;
    (record.applied, record.arrival) = (record.applied.max(through), None);
    let position = holder.unwrap_or(record.pose.position);
    let answer = |(request, action)| {
        let (refusal, rotation) = (apply(record, action), record.pose.rotation);
        Event::Answered { request, refusal, position, velocity: Vector::zeros(), found: Vec::new(), rotation }
    };
    let answers: Vec<_> = stale.into_iter().map(answer).collect();
    drop(state);
    tx.journal.mark(RowKey::of(RowKind::Body, id));
    answers.into_iter().for_each(|answer| tx.backlog.push(id, Task::Event(answer)));
}

/// Applies a request that needs no zone, and gives the refusal of any other.
fn apply(record: &mut StoredRecord, action: Action) -> Option<String> {
    match action {
        Action::Set(settings) => {
            for setting in settings {
                record.overrides.retain(|other| !other.has_key_of(&setting));
                record.overrides.push(setting);
            }
        }
        Action::Arm(weapon) => record.weapon = weapon,
        Action::Mount(mount) => record.mount = Some(mount),
        Action::Dismount(_) => record.mount = None,
        Action::Refuse(reason) => return Some(reason),
        _ => return Some("it has been taken out of the world".to_owned()),
    }
    None
}

//! The requests that are on their way to bodies. Each body's are numbered, and it applies them in order.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_cluster_protocol::record::{Action, Request};
use dee_model::ids::EntityId;

use super::body::{Body, PendingRequest};
use super::callback::Callback;
use super::entities::Entities;
use super::error::RuleError;
use super::sets::Counts;
use super::undo::{Step, UndoLog};
use crate::limits::MAX_WAITING_REQUESTS;

/// A request's entity and number.
type RequestId = (EntityId, u64);

#[derive(Default)]
pub(crate) struct BodyRequests {
    pending: BTreeMap<RequestId, PendingRequest>,
    /// Requests that have a callback.
    awaited: Counts,
}

impl BodyRequests {
    pub(crate) fn get(&self, id: EntityId, number: u64) -> Option<&PendingRequest> {
        self.pending.get(&(id, number))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&RequestId, &PendingRequest)> {
        self.pending.iter()
    }

    /// An entity's requests up to and including a number.
    pub(crate) fn through(
        &self,
        id: EntityId,
        last: u64,
    ) -> impl DoubleEndedIterator<Item = (&RequestId, &PendingRequest)> {
        self.pending.range((id, 0)..=(id, last))
    }

    /// An entity's requests after a number, as they are sent.
    pub(crate) fn after(&self, id: EntityId, number: u64) -> impl Iterator<Item = Request> {
        self.pending.range((id, number.saturating_add(1))..=(id, u64::MAX)).map(|((_, number), pending)| {
            Request { number: *number, action: pending.action.clone(), answer: pending.callback.is_some() }
        })
    }

    /// Whether an entity's verbs and timers must wait for a zone's answer.
    pub(crate) fn awaits_answer(&self, id: EntityId) -> bool {
        self.awaited.get(id) > 0
    }

    pub(crate) fn add(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        id: EntityId,
        request: PendingRequest,
    ) -> Result<(), RuleError> {
        let body = entities.require_body(id)?;
        let last = self.last_number(id, body);
        // Custody's own request must always fit, and there is never more than one.
        if last - body.record.applied >= MAX_WAITING_REQUESTS && request.action != Action::Withdraw {
            let entity = entities.describe(id);
            return Err(RuleError(format!(
                "{entity} is at the limit of {MAX_WAITING_REQUESTS} waiting requests"
            )));
        }
        self.set(undo, id, last + 1, Some(request));
        Ok(())
    }

    /// Asks a body's owner, if it has one, to give it up. Later requests are for wherever it goes next.
    pub(super) fn withdraw(&mut self, undo: &mut UndoLog, id: EntityId, body: &Body) {
        let unjoin = (!body.record.joints.is_empty()).then_some(Action::Unjoin(None));
        for action in unjoin.into_iter().chain([Action::Withdraw]) {
            self.add_unlimited(undo, id, body, action);
        }
    }

    /// Adds one of the engine's own requests, which must always fit.
    pub(super) fn add_unlimited(&mut self, undo: &mut UndoLog, id: EntityId, body: &Body, action: Action) {
        self.set(undo, id, self.last_number(id, body) + 1, Some(PendingRequest::unanswered(action)));
    }

    /// Removes the requests that a body has applied, except those whose answer is still to come.
    pub(crate) fn remove_applied(&mut self, undo: &mut UndoLog, id: EntityId, applied: u64) {
        let done = self.through(id, applied).filter(|(_, pending)| pending.callback.is_none());
        for number in done.map(|((_, number), _)| *number).collect::<Vec<_>>() {
            self.set(undo, id, number, None);
        }
    }

    pub(crate) fn take_answered(
        &mut self,
        undo: &mut UndoLog,
        id: EntityId,
        number: u64,
    ) -> Option<PendingRequest> {
        let pending = self.get(id, number)?.clone();
        self.set(undo, id, number, None);
        Some(pending)
    }

    /// Has a request's answer go to another method or, given none, to nobody.
    pub(crate) fn redirect(
        &mut self,
        undo: &mut UndoLog,
        id: EntityId,
        number: u64,
        method: Option<Rc<str>>,
    ) {
        let mut pending = self.pending[&(id, number)].clone();
        pending.callback =
            pending.callback.zip(method).map(|(callback, method)| Callback { method, ..callback });
        self.set(undo, id, number, Some(pending));
    }

    pub(super) fn remove_all_of(&mut self, undo: &mut UndoLog, id: EntityId) {
        while let Some(number) = { self.through(id, u64::MAX).next().map(|((_, number), _)| *number) } {
            self.set(undo, id, number, None);
        }
    }

    /// Replaces a request without logging the change, to restore it from the store or to undo a change.
    pub(crate) fn replace(
        &mut self,
        id: EntityId,
        number: u64,
        new: Option<PendingRequest>,
    ) -> Option<PendingRequest> {
        let is_awaited = |it: &Option<PendingRequest>| it.as_ref().is_some_and(|it| it.callback.is_some());
        if is_awaited(&new) {
            self.awaited.increment(id);
        }
        let old = match new {
            Some(pending) => self.pending.insert((id, number), pending),
            None => self.pending.remove(&(id, number)),
        };
        if is_awaited(&old) {
            self.awaited.decrement(id);
        }
        old
    }

    fn set(&mut self, undo: &mut UndoLog, id: EntityId, number: u64, new: Option<PendingRequest>) {
        undo.push(Step::Request(id, number, self.replace(id, number, new).map(Box::new)));
    }

    fn last_number(&self, id: EntityId, body: &Body) -> u64 {
        let applied = body.record.applied;
        self.pending.range((id, applied)..=(id, u64::MAX)).next_back().map_or(applied, |((_, last), _)| *last)
    }
}

//! Requests that wait while their content loads or migrates. They take turns, so a slow one cannot hold up its fix.

use std::collections::VecDeque;

use dee_admin_protocol::{AuthoredRequest, RequestId, RulesRequest};
use dee_model::ids::NodeId;

use crate::live::Preparation;

/// Each holds a loaded game, so past this many the oldest is refused.
const MAX_PENDING_CHANGES: usize = 8;

pub(crate) struct PendingRequest {
    /// Rises in the order of first attempts.
    pub(crate) number: u64,
    pub(crate) from: NodeId,
    pub(crate) id: RequestId,
    pub(crate) request: AuthoredRequest,
    pub(crate) preparation: Preparation,
}

impl PendingRequest {
    /// Whether it replaces the content as a whole. An earlier one that went live after it would undo it.
    pub(crate) fn replaces_content(&self) -> bool {
        matches!(
            self.request.request.without_key(),
            RulesRequest::Reload { dry_run: false, .. } | RulesRequest::Rollback { .. }
        )
    }
}

#[derive(Default)]
pub(crate) struct PendingChanges {
    queue: VecDeque<PendingRequest>,
    last_number: u64,
    /// The number of the latest command that has replaced the content.
    last_replacement: u64,
}

impl PendingChanges {
    pub(crate) fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub(crate) fn stops_play(&self) -> bool {
        self.queue.iter().any(|pending| pending.preparation.stops_play())
    }

    pub(crate) fn begin(&mut self, from: NodeId, id: RequestId, request: AuthoredRequest) -> PendingRequest {
        self.last_number += 1;
        PendingRequest { number: self.last_number, from, id, request, preparation: Preparation::waiting() }
    }

    pub(crate) fn pop(&mut self) -> Option<PendingRequest> {
        self.queue.pop_front()
    }

    /// Queues a request. If the queue is then over its limit, removes and returns the oldest.
    pub(crate) fn push(&mut self, pending: PendingRequest) -> Option<PendingRequest> {
        self.queue.push_back(pending);
        let oldest = (0..self.queue.len()).min_by_key(|place| self.queue[*place].number);
        self.queue.remove(oldest.filter(|_| self.queue.len() > MAX_PENDING_CHANGES)?)
    }

    /// Whether a command that was waiting elsewhere, for the store, would undo a later one.
    pub(crate) fn is_superseded(&self, pending: &PendingRequest) -> bool {
        pending.number < self.last_replacement && pending.replaces_content()
    }

    /// Takes the commands that would undo the one of this number.
    pub(crate) fn take_superseded(&mut self, number: u64) -> VecDeque<PendingRequest> {
        self.last_replacement = number;
        let is_superseded = |pending: &PendingRequest| pending.number < number && pending.replaces_content();
        let (superseded, rest) = self.queue.drain(..).partition(is_superseded);
        self.queue = rest;
        superseded
    }
}

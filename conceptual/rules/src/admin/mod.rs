//! Admin requests, from the command line and the HTTP API.
//!
//! A request that needs content loaded, entities migrated or the store read fails for now, and waits here while that
//! takes turns with play. It is then tried again from the start.

mod accounts;
mod archive_queue;
mod audit;
mod cells;
mod classes;
mod dispatch;
mod editing;
mod entities;
mod inspect;
mod json;
mod maps;
mod pending;

use dee_admin_protocol::{AdminError, AuthoredRequest, Outage, RequestId, RulesRequest};
use dee_cluster_protocol::message::ToManager;
use dee_model::ids::NodeId;

use self::archive_queue::ArchiveQueue;
pub(crate) use self::dispatch::AdminTargets;
use self::dispatch::Attempt;
pub(crate) use self::inspect::stored_body;
use self::pending::{PendingChanges, PendingRequest};
use crate::live::ArchiveOutcome;
use crate::schedule::FairQueue;
use crate::transaction::Transactions;

const SUPERSEDED: &str = "a later change went live while this one was being prepared";

#[derive(Default)]
pub(crate) struct AdminRequests {
    /// Keyed by the relaying manager and the original caller, so that callers take turns.
    inbox: FairQueue<(NodeId, NodeId), (RequestId, AuthoredRequest)>,
    changes: PendingChanges,
    archive: ArchiveQueue,
}

impl AdminRequests {
    pub(crate) fn push(&mut self, from: NodeId, id: RequestId, request: AuthoredRequest) {
        self.inbox.push((from, id.caller), (id, request));
    }

    pub(crate) fn link_down(&mut self, peer: NodeId) {
        self.inbox.forget(|(from, _)| from == peer);
    }

    pub(crate) fn has_new(&self) -> bool {
        !self.inbox.is_empty()
    }

    pub(crate) fn is_preparing(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Whether play must wait for a change of content, whose entities change faster than it migrates them.
    pub(crate) fn stops_play(&self) -> bool {
        self.changes.stops_play()
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.inbox.is_empty() && self.changes.is_empty() && self.archive.is_idle()
    }

    pub(crate) fn archive(&mut self) -> &mut ArchiveQueue {
        &mut self.archive
    }

    pub(crate) fn serve_next(&mut self, targets: &mut AdminTargets) {
        if let Some(((from, _), (id, request))) = self.inbox.pop() {
            let pending = self.changes.begin(from, id, request);
            self.attempt(targets, pending);
        }
    }

    pub(crate) fn archive_done(&mut self, targets: &mut AdminTargets, outcome: ArchiveOutcome) {
        if let Some(pending) = self.archive.finish_job(outcome, targets.live.history()) {
            self.attempt(targets, pending);
        }
    }

    /// Carries a request out and answers it, unless its content must first be loaded or migrated.
    fn attempt(&mut self, targets: &mut AdminTargets, mut pending: PendingRequest) {
        if self.changes.is_superseded(&pending) {
            return abandon(targets.tx, &pending, SUPERSEDED);
        }

        let AuthoredRequest { author, request } = pending.request.clone();
        let mut attempt = Attempt {
            reply_to: (pending.from, pending.id),
            author: &author,
            preparation: &mut pending.preparation,
        };
        let answer = dispatch::execute(targets, &mut attempt, request);

        if pending.preparation.waits_for_archive() {
            return self.archive.push(pending);
        } else if pending.preparation.is_unfinished() {
            return self.keep_waiting(targets.tx, pending);
        } else if pending.replaces_content() && matches!(answer, Some(Ok(_))) {
            for superseded in self.changes.take_superseded(pending.number) {
                abandon(targets.tx, &superseded, SUPERSEDED);
            }
        }
        if let Some(answer) = answer {
            targets.tx.journal.reply(pending.from, ToManager::Answer(pending.id, answer));
        }
    }

    pub(crate) fn prepare_next_change(&mut self, targets: &mut AdminTargets) {
        let Some(mut pending) = self.changes.pop() else { return };
        let seed = targets.tx.next_seed();
        pending.preparation.step(&targets.tx.state.borrow(), seed);
        if targets.stopped {
            abandon(targets.tx, &pending, "the world is stopping");
        } else if pending.preparation.is_unfinished() {
            self.keep_waiting(targets.tx, pending);
        } else {
            self.attempt(targets, pending);
        }
    }

    fn keep_waiting(&mut self, tx: &mut Transactions, pending: PendingRequest) {
        if let Some(oldest) = self.changes.push(pending) {
            abandon(tx, &oldest, "too many later changes are being prepared");
        }
    }
}

fn abandon(tx: &mut Transactions, pending: &PendingRequest, reason: &str) {
    let refusal = Err(match pending.request.request {
        // Another attempt under the same key may go live, so this must not become the key's result.
        RulesRequest::Keyed(_) => Outage::GaveWay.into(),
        _ => AdminError::failed(format!("{reason}, so nothing of it has been made live")),
    });
    tx.journal.reply(pending.from, ToManager::Answer(pending.id, refusal));
}

//! The roll call. After a process or a link is lost, the rules commit a new term, and every dynamic node saves what it
//! owns under that term. Zones change hands only between roll calls.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_model::ids::{NodeId, Term};
use dee_model::time::Time;

/// How long a new manager waits for the dynamic nodes that it expects, before it does without them.
const JOIN_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Default)]
enum Stage {
    #[default]
    AwaitingTerm,
    /// These nodes have yet to answer.
    Calling(BTreeSet<NodeId>),
    Done,
}

#[derive(Debug, Default)]
pub(crate) struct RollCall {
    term: Term,
    stage: Stage,
    /// When to stop waiting for expected nodes; none before the first link, and after the first roll call.
    join_deadline: Option<Time>,
    has_ever_finished: bool,
}

impl RollCall {
    pub(crate) fn term(&self) -> Term {
        self.term
    }

    pub(crate) fn is_awaiting_term(&self) -> bool {
        matches!(self.stage, Stage::AwaitingTerm)
    }

    pub(crate) fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done)
    }

    /// Until it has, a joining node keeps the zones that it held under the previous manager.
    pub(crate) fn has_ever_finished(&self) -> bool {
        self.has_ever_finished
    }

    pub(crate) fn deadline(&self) -> Option<Time> {
        self.join_deadline
    }

    /// A node has joined, so others may be about to.
    pub(crate) fn extend_deadline(&mut self, now: Time) {
        if !self.has_ever_finished {
            self.join_deadline = Some(now + JOIN_TIMEOUT);
        }
    }

    pub(crate) fn await_term(&mut self) {
        self.stage = Stage::AwaitingTerm;
    }

    pub(crate) fn begin(&mut self, term: Term, nodes: impl Iterator<Item = NodeId>) {
        (self.term, self.stage) = (term, Stage::Calling(nodes.collect()));
    }

    /// Adds a node to the roll call in progress, if there is one.
    pub(crate) fn include(&mut self, node: NodeId) {
        if let Stage::Calling(waiting) = &mut self.stage {
            waiting.insert(node);
        }
    }

    pub(crate) fn answered(&mut self, node: NodeId, term: Term) {
        if let Stage::Calling(waiting) = &mut self.stage
            && term == self.term
        {
            waiting.remove(&node);
        }
    }

    /// Returns whether the roll call has just finished.
    pub(crate) fn try_finish(&mut self, now: Time, all_have_joined: bool) -> bool {
        self.join_deadline.take_if(|deadline| all_have_joined || now >= *deadline);
        let is_over = self.join_deadline.is_none()
            && matches!(&self.stage, Stage::Calling(waiting) if waiting.is_empty());
        if is_over {
            (self.stage, self.has_ever_finished) = (Stage::Done, true);
        }
        is_over
    }
}

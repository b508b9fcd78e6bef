//! A clean stop: the dynamic nodes halt and save, and then the rules commit.

use std::collections::BTreeSet;

use dee_admin_protocol::{AdminReply, Outage, RequestId};
use dee_cluster_protocol::message::{ToConceptual, ToDynamic};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::NodeId;
use dee_model::node::Role;

use crate::membership::Membership;
use crate::reply::reply;

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Running,
    /// These dynamic nodes have yet to save.
    Halting(BTreeSet<NodeId>),
    Committing,
    Stopped,
}

#[derive(Debug, Default)]
pub(crate) struct Shutdown {
    stage: Stage,
    requests: Vec<RequestId>,
}

impl Shutdown {
    pub(crate) fn has_begun(&self) -> bool {
        !matches!(self.stage, Stage::Running)
    }

    pub(crate) fn request(&mut self, id: RequestId, members: &Membership, out: &mut Outbox) {
        self.requests.push(id);
        match self.stage {
            Stage::Running => {
                members.send_to_dynamics(&ToDynamic::Halt, out);
                self.stage = Stage::Halting(members.nodes(Role::Dynamic).collect());
            }
            Stage::Committing if members.rules().is_none() => self.rules_lost(out),
            Stage::Halting(_) | Stage::Committing => {}
            Stage::Stopped => self.rules_stopped(out),
        }
    }

    pub(crate) fn node_halted(&mut self, node: NodeId) {
        if let Stage::Halting(waiting) = &mut self.stage {
            waiting.remove(&node);
        }
    }

    /// The rules stop last, and on the same link as the nodes' final saves, so those are committed.
    pub(crate) fn advance(&mut self, rules: Option<NodeId>, out: &mut Outbox) {
        if matches!(&self.stage, Stage::Halting(waiting) if waiting.is_empty()) {
            self.stage = Stage::Committing;
            match rules {
                Some(rules) => out.send(rules, ToConceptual::Stop),
                None => self.rules_lost(out),
            }
        }
    }

    pub(crate) fn rules_stopped(&mut self, out: &mut Outbox) {
        self.stage = Stage::Stopped;
        self.requests.drain(..).for_each(|id| reply(id, Ok(AdminReply::Done), out));
    }

    pub(crate) fn rules_lost(&mut self, out: &mut Outbox) {
        self.requests.drain(..).for_each(|id| reply(id, Err(Outage::RulesEnded.into()), out));
    }
}

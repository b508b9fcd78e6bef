//! Collects reports from nodes, for an admin request. Nothing is reported on a timer, so a cluster that nobody is
//! watching spends nothing on it.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::RequestId;
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToConceptual, ToDynamic, ToGateway};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, NodeId};
use dee_model::node::Role;
use dee_model::time::Time;

use crate::membership::Membership;

/// How long a poll waits for a node before it finishes without it.
const REPORT_TIMEOUT: Duration = Duration::from_secs(2);

/// `None` for a node that has not answered.
pub(crate) type Reports = BTreeMap<NodeId, Option<NodeReport>>;

#[derive(Debug)]
pub(crate) enum PollTopic {
    Status,
    Bodies(Vec<EntityId>),
    Mind(EntityId),
    /// Whether this drained node still owns anything.
    Drained(NodeId),
}

#[derive(Debug)]
pub(crate) struct StatusPoll {
    pub(crate) request: RequestId,
    pub(crate) topic: PollTopic,
    pub(crate) reports: Reports,
    deadline: Time,
}

#[derive(Debug, Default)]
pub(crate) struct StatusPolls {
    last_number: u64,
    open: BTreeMap<u64, StatusPoll>,
}

impl StatusPolls {
    pub(crate) fn start(
        &mut self,
        now: Time,
        request: RequestId,
        topic: PollTopic,
        members: &Membership,
        out: &mut Outbox,
    ) {
        self.last_number += 1;
        let (number, mut reports) = (self.last_number, Reports::new());
        for peer in members.peers() {
            let message: Message = match (&topic, peer.role) {
                (PollTopic::Status, Role::Conceptual) if members.rules() == Some(peer.id) => {
                    ToConceptual::StatusRequest(number).into()
                }
                (PollTopic::Status, Role::Gateway | Role::Brain) => ToGateway::StatusRequest(number).into(),
                (PollTopic::Status, Role::Dynamic) => ToDynamic::StatusRequest(number, Vec::new()).into(),
                (PollTopic::Bodies(entities), Role::Dynamic) => {
                    ToDynamic::StatusRequest(number, entities.clone()).into()
                }
                (PollTopic::Mind(creature), Role::Brain) => {
                    ToGateway::BrainStatusRequest(number, *creature).into()
                }
                (PollTopic::Drained(node), _) if *node == peer.id => {
                    ToDynamic::StatusRequest(number, Vec::new()).into()
                }
                _ => continue,
            };
            out.send(peer.id, message);
            reports.insert(peer.id, None);
        }
        self.open.insert(number, StatusPoll { request, topic, reports, deadline: now + REPORT_TIMEOUT });
    }

    pub(crate) fn record(&mut self, number: u64, node: NodeId, report: NodeReport) {
        if let Some(slot) = self.open.get_mut(&number).and_then(|poll| poll.reports.get_mut(&node)) {
            *slot = Some(report);
        }
    }

    pub(crate) fn forget(&mut self, node: NodeId) {
        self.open.values_mut().for_each(|poll| drop(poll.reports.remove(&node)));
    }

    pub(crate) fn deadline(&self) -> Option<Time> {
        self.open.values().map(|poll| poll.deadline).min()
    }

    pub(crate) fn take_finished(&mut self, now: Time) -> Vec<StatusPoll> {
        let is_finished = |_: &u64, poll: &mut StatusPoll| {
            now >= poll.deadline || poll.reports.values().all(Option::is_some)
        };
        self.open.extract_if(.., is_finished).map(|(_, poll)| poll).collect()
    }
}

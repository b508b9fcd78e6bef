//! Asking every node how it is. Nothing is reported on a timer, so an unwatched cluster spends nothing on it.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::cluster::{ClusterStatus, NodeReport, NodeStatus};
use dee_admin_protocol::entities::BodyView;
use dee_admin_protocol::{AdminReply, RequestId};
use dee_cluster_protocol::message::{Message, ToConceptual, ToDynamic, ToGateway};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, NodeId};
use dee_model::node::Role;
use dee_model::time::Time;

use super::Manager;
use super::commands::answer;

/// How long a survey waits for a node before reporting without it.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) enum Purpose {
    Status,
    Bodies(Vec<EntityId>),
    Mind(EntityId),
    /// Whether this drained node still owns anything.
    Drained(NodeId),
}

#[derive(Debug)]
struct Survey {
    call: RequestId,
    purpose: Purpose,
    deadline: Time,
    reports: BTreeMap<NodeId, Option<NodeReport>>,
}

#[derive(Debug, Default)]
pub(super) struct Surveys {
    last_number: u64,
    open: BTreeMap<u64, Survey>,
}

impl Surveys {
    pub(super) fn record(&mut self, number: u64, node: NodeId, report: NodeReport) {
        if let Some(slot) = self.open.get_mut(&number).and_then(|survey| survey.reports.get_mut(&node)) {
            *slot = Some(report);
        }
    }

    pub(super) fn forget(&mut self, node: NodeId) {
        self.open.values_mut().for_each(|survey| drop(survey.reports.remove(&node)));
    }

    pub(super) fn deadline(&self) -> Option<Time> {
        self.open.values().map(|survey| survey.deadline).min()
    }
}

impl Manager {
    pub(super) fn survey(&mut self, now: Time, call: RequestId, purpose: Purpose, out: &mut Outbox) {
        self.surveys.last_number += 1;
        let number = self.surveys.last_number;
        let mut reports = BTreeMap::new();
        for peer in self.peers.values() {
            let question: Message = match (&purpose, peer.role) {
                (Purpose::Status, Role::Conceptual) if self.rules == Some(peer.id) => {
                    ToConceptual::StatusRequest(number).into()
                }
                (Purpose::Status, Role::Gateway | Role::Brain) => ToGateway::StatusRequest(number).into(),
                (Purpose::Status, Role::Dynamic) => ToDynamic::StatusRequest(number, Vec::new()).into(),
                (Purpose::Bodies(entities), Role::Dynamic) => {
                    ToDynamic::StatusRequest(number, entities.clone()).into()
                }
                (Purpose::Mind(creature), Role::Brain) => {
                    ToGateway::BrainStatusRequest(number, *creature).into()
                }
                (Purpose::Drained(node), _) if *node == peer.id => {
                    ToDynamic::StatusRequest(number, Vec::new()).into()
                }
                _ => continue,
            };
            out.send(peer.id, question);
            reports.insert(peer.id, None);
        }
        self.surveys.open.insert(number, Survey { call, purpose, deadline: now + PATIENCE, reports });
    }

    pub(super) fn finish_surveys(&mut self, now: Time, out: &mut Outbox) {
        let over = |_: &u64, survey: &mut Survey| {
            now >= survey.deadline || survey.reports.values().all(Option::is_some)
        };
        let finished: Vec<_> = self.surveys.open.extract_if(.., over).collect();
        for (_, Survey { call, purpose, mut reports, .. }) in finished {
            match purpose {
                Purpose::Status => answer(call, Ok(AdminReply::Status(self.status(now, reports))), out),
                Purpose::Bodies(_) => answer(call, Ok(AdminReply::Bodies(self.found(reports))), out),
                Purpose::Mind(_) => answer(
                    call,
                    Ok(AdminReply::Mind(reports.into_values().find_map(|report| report?.mind))),
                    out,
                ),
                Purpose::Drained(node) => {
                    self.drain_checked(now, call, node, reports.remove(&node).flatten(), out)
                }
            }
        }
    }

    fn status(&self, now: Time, mut reports: BTreeMap<NodeId, Option<NodeReport>>) -> ClusterStatus {
        reports.insert(self.me.id, Some(NodeReport { ready: self.ready(), ..NodeReport::default() }));
        let catalog = self.catalog.as_deref();
        let mut nodes: Vec<NodeStatus> = self
            .members()
            .map(|peer| NodeStatus {
                peer: peer.clone(),
                zones: self
                    .placement
                    .zones_of(peer.id)
                    .filter_map(|zone| Some(catalog?.zone_name(zone)))
                    .collect(),
                zone_work: self.placement.zones_of(peer.id).map(|zone| self.placement.work(zone)).collect(),
                draining: self.placement.is_draining(peer.id),
                report: reports.remove(&peer.id).flatten(),
            })
            .collect();
        nodes.sort_by_key(|node| (node.peer.role, node.peer.name.len(), node.peer.name.clone()));
        ClusterStatus {
            ready: nodes.iter().all(|node| node.report.as_ref().is_some_and(|report| report.ready)),
            play: nodes.iter().find_map(|node| node.peer.play),
            http: nodes.iter().find_map(|node| node.peer.http),
            content_version: catalog.map(|catalog| catalog.version),
            nodes,
            lost: self.losses.list(now),
        }
    }

    fn found(&self, reports: BTreeMap<NodeId, Option<NodeReport>>) -> Vec<BodyView> {
        let mut bodies = Vec::new();
        for (node, report) in reports {
            for mut body in report.into_iter().flat_map(|report| report.found) {
                self.name_places(&mut body, Some(node));
                bodies.push(body);
            }
        }
        // A body that was handed off between two nodes' answers is in both.
        bodies.sort_by_key(|body| (body.entity, std::cmp::Reverse(body.tick)));
        bodies.dedup_by_key(|body| body.entity);
        bodies
    }

    pub(super) fn name_places(&self, body: &mut BodyView, node: Option<NodeId>) {
        if let Some(catalog) = &self.catalog {
            body.zone_name = catalog.zone_name(body.zone);
        }
        body.node = node.and_then(|node| Some(self.peers.get(&node)?.name.clone()));
    }
}

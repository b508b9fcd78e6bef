//! Describes the cluster for admin replies, with nodes and zones by name.

use std::cmp::Reverse;

use dee_admin_protocol::cluster::{ClusterStatus, LostNode, NodeStatus};
use dee_admin_protocol::entities::{BodyView, EntityView};
use dee_model::catalog::Catalog;
use dee_model::ids::NodeId;

use crate::membership::Membership;
use crate::placement::Placement;
use crate::status_polls::Reports;

pub(crate) struct ClusterView<'a> {
    pub(crate) members: &'a Membership,
    pub(crate) placement: &'a Placement,
    pub(crate) catalog: Option<&'a Catalog>,
}

impl ClusterView<'_> {
    pub(crate) fn status(&self, mut reports: Reports, lost: Vec<LostNode>) -> ClusterStatus {
        let Self { members, placement, catalog } = *self;
        let mut nodes = Vec::from_iter(members.roster().map(|peer| NodeStatus {
            peer: peer.clone(),
            zones: placement.zones_of(peer.id).filter_map(|zone| Some(catalog?.zone_name(zone))).collect(),
            zone_work: placement.zones_of(peer.id).map(|zone| placement.work(zone)).collect(),
            draining: placement.is_draining(peer.id),
            report: reports.remove(&peer.id).flatten(),
        }));
        nodes.sort_by_key(|node| (node.peer.role, node.peer.name.len(), node.peer.name.clone()));
        ClusterStatus {
            ready: nodes.iter().all(|node| node.report.as_ref().is_some_and(|report| report.ready)),
            play: nodes.iter().find_map(|node| node.peer.play),
            http: nodes.iter().find_map(|node| node.peer.http),
            content_version: catalog.map(|catalog| catalog.version),
            nodes,
            lost,
        }
    }

    pub(crate) fn bodies(&self, reports: Reports) -> Vec<BodyView> {
        let mut bodies = Vec::new();
        for (node, report) in reports {
            for mut body in report.into_iter().flat_map(|report| report.found) {
                self.add_names(&mut body, Some(node));
                bodies.push(body);
            }
        }
        // A body that was handed off between two nodes' reports is in both.
        bodies.sort_by_key(|body| (body.entity, Reverse(body.tick)));
        bodies.dedup_by_key(|body| body.entity);
        bodies
    }

    /// The rules do not know which node holds a body's zone.
    pub(crate) fn add_names_to_stored(&self, entities: &mut [EntityView]) {
        for body in entities.iter_mut().filter_map(|entity| entity.body.as_mut()) {
            self.add_names(body, self.placement.holder(body.zone));
        }
    }

    fn add_names(&self, body: &mut BodyView, node: Option<NodeId>) {
        if let Some(catalog) = self.catalog {
            body.zone_name = catalog.zone_name(body.zone);
        }
        body.node = node.and_then(|node| Some(self.members.get(node)?.name.clone()));
    }
}

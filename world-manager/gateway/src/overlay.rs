//! The debug overlay's data: which node has each thing that a client already sees.

use std::collections::BTreeMap;

use dee_client_protocol::message::{Overlay, ToClient};
use dee_cluster_protocol::message::ToDynamic;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, NodeId};
use dee_model::space::Bounds;

use crate::client::View;
use crate::clients::Clients;
use crate::links::Links;
use crate::mirror::Mirror;
use crate::output::Outputs;
use crate::zones::ZoneWatcher;

pub(crate) const ROUNDS_PER_OVERLAY: u64 = 10;

#[derive(Debug, Default)]
pub(crate) struct DebugOverlay {
    /// What each node last said that it has ghosts of, while a client shows the overlay.
    ghosts: BTreeMap<NodeId, Vec<EntityId>>,
}

impl DebugOverlay {
    pub(crate) fn set_ghosts(&mut self, node: NodeId, entities: Vec<EntityId>) {
        self.ghosts.insert(node, entities);
    }

    pub(crate) fn node_lost(&mut self, node: NodeId) {
        self.ghosts.remove(&node);
    }

    /// Sends the overlay to each client that shows it, and asks the nodes for the next one's ghosts.
    pub(crate) fn send(
        &mut self,
        clients: &mut Clients,
        mirror: &Mirror,
        zones: &ZoneWatcher,
        links: &Links,
        outputs: &mut Outputs,
        out: &mut Outbox,
    ) {
        let mut any_sent = false;
        for client in clients.iter_mut().filter(|client| client.feed().wants_overlay()) {
            if let Some(overlay) = self.build(client.feed().view(), mirror, zones, links) {
                client.send(ToClient::Overlay(overlay), outputs);
                any_sent = true;
            }
        }
        if any_sent {
            links.dynamics().keys().for_each(|node| out.send(*node, ToDynamic::ListGhosts));
        } else {
            self.ghosts.clear();
        }
    }

    fn build(&self, view: &View, mirror: &Mirror, zones: &ZoneWatcher, links: &Links) -> Option<Overlay> {
        let viewpoint = view.viewpoint()?;
        let world = mirror.catalog().world(viewpoint.world)?;
        let mut nodes: Vec<(&String, NodeId)> =
            links.dynamics().iter().map(|(id, name)| (name, *id)).collect();
        nodes.sort();
        let index = |node: NodeId| nodes.iter().position(|(_, id)| *id == node).map(|index| index as u16);
        let in_range = world.zones_over(Bounds::point(viewpoint.position).grown(viewpoint.range_m));
        let bodies = view.bodies().map(|slot| mirror.body(slot));
        let movable = bodies.filter(|body| mirror.type_of(body).is_some_and(|of| !of.is_scenery()));
        let ghosts =
            self.ghosts.iter().flat_map(|(node, ghosts)| ghosts.iter().map(|entity| (*entity, *node)));
        Some(Overlay {
            nodes: nodes.iter().map(|(name, _)| (*name).clone()).collect(),
            zones: in_range.filter_map(|zone| Some((zone, index(zones.holder(zone)?)?))).collect(),
            owners: movable.filter_map(|body| Some((body.entity, index(body.owner()?)?))).collect(),
            ghosts: ghosts
                .filter(|(entity, _)| mirror.get(*entity).is_some_and(|body| view.sees(body)))
                .filter_map(|(entity, node)| Some((entity, index(node)?)))
                .collect(),
        })
    }
}

//! The debug overlay's data: which node has each thing that a client already sees.

use dee_client_protocol::message::{Overlay, ToClient};
use dee_cluster_protocol::message::ToDynamic;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::NodeId;
use dee_model::space::Bounds;

use crate::Gateway;
use crate::client::view::View;
use crate::slot::Slot;

impl Gateway {
    pub(crate) fn send_overlays(&mut self, clients: &[Slot], out: &mut Outbox) {
        let asking =
            clients.iter().map(|slot| &self.clients.all[*slot]).filter(|client| !client.line.is_busy());
        let overlays: Vec<_> =
            asking.filter_map(|client| Some((client.line.connection, self.overlay(&client.view)?))).collect();
        if overlays.is_empty() {
            return self.ghosts.clear();
        }
        self.dynamics.keys().for_each(|node| out.send(*node, ToDynamic::ListGhosts));
        overlays
            .into_iter()
            .for_each(|(connection, overlay)| self.tell(connection, ToClient::Overlay(overlay)));
    }

    fn overlay(&self, view: &View) -> Option<Overlay> {
        let eye = view.eye()?;
        let world = self.mirror.catalog().world(eye.world)?;
        let mut nodes: Vec<(&String, NodeId)> = self.dynamics.iter().map(|(id, name)| (name, *id)).collect();
        nodes.sort();
        let index = |node: NodeId| nodes.iter().position(|(_, id)| *id == node).map(|index| index as u16);
        let zones = world.zones_over(Bounds::point(eye.position).grown(eye.range_m));
        let bodies = view.bodies().map(|slot| &self.mirror.bodies[slot]);
        let movable = bodies.filter(|body| self.mirror.type_of(body).is_some_and(|of| !of.is_scenery()));
        let ghosts =
            self.ghosts.iter().flat_map(|(node, ghosts)| ghosts.iter().map(|entity| (*entity, *node)));
        Some(Overlay {
            nodes: nodes.iter().map(|(name, _)| (*name).clone()).collect(),
            zones: zones.filter_map(|zone| Some((zone, index(self.watch.holder(zone)?)?))).collect(),
            owners: movable.filter_map(|body| Some((body.entity, index(*body.offers.first()?)?))).collect(),
            ghosts: ghosts
                .filter(|(entity, _)| self.mirror.get(*entity).is_some_and(|body| view.sees(body)))
                .filter_map(|(entity, node)| Some((entity, index(node)?)))
                .collect(),
        })
    }
}

//! What zones and rules send: put in the mirror, and passed on to the clients that have been shown it.

use std::sync::Arc;

use dee_protocol::catalog::Catalog;
use dee_protocol::client::ToClient;
use dee_protocol::ids::{ConnectionId, EntityId, NodeId};
use dee_protocol::input::Steering;
use dee_protocol::message::{FieldUpdate, ToConceptual, ZoneState};
use dee_protocol::role::Outbox;
use dee_protocol::time::Time;
use dee_protocol::wire;

use super::Gateway;
use super::mirror::Change;

impl Gateway {
    pub(super) fn relay_catalog(&mut self, catalog: Arc<Catalog>, out: &mut Outbox) {
        if **self.mirror.catalog() != *catalog {
            let message = wire::encode(&ToClient::Catalog(catalog.clone()));
            for client in self.clients.values_mut().filter(|client| client.avatar.is_some()) {
                client.line.tell_encoded(message.clone(), &mut self.outputs);
                client.view.look_again();
            }
        }
        self.mirror.set_catalog(catalog);
        if let Some(rules) = self.rules.filter(|_| !self.rules_ready) {
            self.rules_ready = true;
            for (connection, client) in &self.clients {
                out.send(rules, ToConceptual::Connect(*connection, client.hello.clone()));
            }
        }
    }

    pub(super) fn relay_state(&mut self, now: Time, node: NodeId, state: ZoneState) {
        // Departures first: a body that left and came back within the round is in both lists.
        for (entity, departure) in state.vanished {
            if self.mirror.vanish(now, node, entity, departure) {
                self.remove(entity);
            }
        }
        for appearance in state.appeared {
            let entity = appearance.entity;
            match self.mirror.appear(node, appearance) {
                Change::Nothing => {}
                Change::Motion => self.mark_moved(entity),
                Change::Description => self.show_again(entity),
            }
            self.take_helm(entity);
        }
        for (entity, motion) in state.moved {
            if self.mirror.moved(node, entity, motion) {
                self.mark_moved(entity);
            }
        }
        for (avatar, steering) in state.steering {
            self.steer(node, avatar, steering);
        }
    }

    pub(super) fn relay_fields(&mut self, update: FieldUpdate) {
        let Some(whole) = self.mirror.set_fields(&update) else { return };
        let FieldUpdate { entity, owner, public, private, .. } = update;
        let Some(body) = self.mirror.get(entity).filter(|body| !body.viewers.is_empty()) else { return };
        let message = |fields: Vec<_>| {
            (whole || !fields.is_empty()).then(|| wire::encode(&ToClient::Fields { entity, whole, fields }))
        };
        let for_all = message(if whole { body.fields_for(None) } else { public.clone() });
        let for_owner = message(if whole { body.fields_for(owner) } else { [public, private].concat() });
        for viewer in &body.viewers {
            let Some(client) = self.clients.get_mut(viewer) else { continue };
            let Some(message) = (if client.avatar == owner { &for_owner } else { &for_all }) else {
                continue;
            };
            if client.line.is_busy() || client.view.owes_fields(entity) {
                client.view.owe_fields(entity);
            } else {
                client.line.tell_encoded(message.clone(), &mut self.outputs);
            }
        }
    }

    /// Sends an avatar's unapplied inputs to the node that now offers it.
    pub(super) fn take_helm(&mut self, avatar: EntityId) {
        let Some(client) = self.avatars.get(&avatar).and_then(|id| self.clients.get_mut(id)) else { return };
        if let Some(&owner) = self.mirror.get(avatar).and_then(|body| body.offers.first()) {
            self.inputs.entry(owner).or_default().push(client.helm.follow(avatar, owner));
        }
    }

    fn steer(&mut self, node: NodeId, avatar: EntityId, steering: Steering) {
        let client = self.avatars.get(&avatar).and_then(|id| self.clients.get_mut(id));
        let Some(client) = client.filter(|client| client.helm.is_with(node)) else { return };
        if let Some(replay) = client.helm.steered(avatar, steering) {
            self.inputs.entry(node).or_default().push(replay);
        }
        client.view.mark_steered();
    }

    pub(super) fn remove(&mut self, entity: EntityId) {
        for viewer in self.mirror.remove(entity) {
            if let Some(client) = self.clients.get_mut(&viewer) {
                client.view.forget(entity);
                client.line.tell(&ToClient::Hide(entity), &mut self.outputs);
            }
        }
    }

    fn mark_moved(&mut self, entity: EntityId) {
        for viewer in self.mirror.get(entity).into_iter().flat_map(|body| &body.viewers) {
            if let Some(client) = self.clients.get_mut(viewer) {
                client.view.mark_moved(entity);
            }
        }
    }

    /// Tells viewers of a body's new settings, or that it has left their world.
    fn show_again(&mut self, entity: EntityId) {
        let viewers: Vec<ConnectionId> =
            self.mirror.get(entity).map(|body| body.viewers.clone()).unwrap_or_default();
        for viewer in viewers {
            if let Some(client) = self.clients.get_mut(&viewer) {
                client.view.show_again(
                    entity,
                    client.avatar,
                    &mut client.line,
                    &mut self.mirror,
                    &mut self.outputs,
                );
            }
        }
    }
}

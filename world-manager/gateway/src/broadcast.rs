//! What zones and rules send: put in the mirror, and passed on to the clients that have been shown it.

use std::sync::Arc;

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{FieldUpdate, ZoneState};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::Steering;
use dee_model::look::Outward;
use dee_model::time::Time;
use dee_model::weapon::{Signal, SignalKind};
use dee_model::wire;

use crate::client::Client;
use crate::{CreatureEvent, Gateway};

impl Gateway {
    pub(crate) fn relay_catalog(&mut self, catalog: Arc<Catalog>, out: &mut Outbox) {
        if **self.mirror.catalog() != *catalog {
            self.clients_catalog = catalog.for_clients().into();
            self.assets.set_catalog(&catalog);
            let message = wire::encode(&ToClient::Catalog(self.clients_catalog.clone()));
            for client in self
                .clients
                .all
                .iter_mut()
                .map(|(_, it)| it)
                .filter(|it| it.avatar.is_some() && !it.is_creature())
            {
                client.line.tell_encoded(message.clone(), &mut self.outputs);
                client.view.look_again();
            }
        }
        self.mirror.set_catalog(catalog);
        if !std::mem::replace(&mut self.rules_ready, true) {
            self.introduce_players(out);
        }
    }

    pub(crate) fn relay_state(&mut self, now: Time, node: NodeId, state: ZoneState, out: &mut Outbox) {
        // Departures first: a body that left and came back within the round is in both lists.
        for (entity, departure) in state.vanished {
            if self.mirror.vanish(now, node, entity, departure) {
                self.remove(entity);
            }
        }
        for appearance in state.appeared {
            let entity = appearance.entity;
            if self.mirror.appear(node, appearance) {
                self.show_again(entity);
            }
            self.take_helm(entity);
        }
        state.moved.into_iter().for_each(|(entity, motion)| self.mirror.moved(node, entity, motion));
        state.steering.into_iter().for_each(|(avatar, steering)| self.steer(node, avatar, steering));
        for (avatar, weapon) in state.armed {
            if let Some(client) = self.clients.of_mut(avatar).filter(|client| client.helm.is_with(node)) {
                client.tell(ToClient::Armed(weapon), &mut self.outputs);
            }
        }
        for (avatar, violation) in state.caught {
            if let Some(connection) = self.clients.of(avatar).map(|client| client.line.connection) {
                self.accuse(connection, violation, out);
            }
        }
        state.signals.into_iter().for_each(|signal| self.relay_signal(&signal));
    }

    pub(crate) fn relay_fields(&mut self, update: FieldUpdate) {
        let Some(whole) = self.mirror.set_fields(&update) else { return };
        if update.whole && self.mirror.get(update.entity).is_some_and(|body| body.outward_in_doubt) {
            self.relay_outward(update.entity, Arc::default());
        }
        let FieldUpdate { entity, owner, public, private, .. } = update;
        let Some(body) = self.mirror.get(entity).filter(|body| !body.viewers.is_empty()) else { return };
        let message = |fields: Vec<_>| {
            (whole || !fields.is_empty()).then(|| wire::encode(&ToClient::Fields { entity, whole, fields }))
        };
        let for_all = message(if whole { body.fields_for(None) } else { public.clone() });
        let for_owner = message(if whole { body.fields_for(owner) } else { [public, private].concat() });
        for viewer in &body.viewers {
            let client = &mut self.clients.all[*viewer];
            if let Some(message) = if client.avatar == owner { &for_owner } else { &for_all } {
                client.view.update(body, message, &mut client.line, &mut self.outputs);
            }
        }
    }

    pub(crate) fn relay_outward(&mut self, entity: EntityId, outward: Arc<Outward>) {
        let Some(body) = self.mirror.get_mut(entity) else { return };
        let before = body.outward.take().unwrap_or_default();
        body.set_outward(outward.clone());
        let message = match outward.begun_since(&before) {
            _ if body.viewers.is_empty() => return,
            Some(begun) if begun.is_empty() => return,
            Some(begun) => wire::encode(&ToClient::Play(entity, begun)),
            None => wire::encode(&ToClient::Outward(entity, outward)),
        };
        for viewer in &body.viewers {
            let client = &mut self.clients.all[*viewer];
            client.view.update(body, &message, &mut client.line, &mut self.outputs);
        }
    }

    /// A noise goes to all within earshot, and any other signal to those who see its source.
    fn relay_signal(&mut self, signal: &Signal) {
        let mut message = None;
        let mut tell = |client: &mut Client| match client.avatar.filter(|avatar| *avatar != signal.source) {
            Some(creature) if client.is_creature() => {
                self.outputs
                    .creatures
                    .push((creature, CreatureEvent::Told(ToClient::Signal(signal.clone()))));
            }
            Some(_) if !client.line.is_busy() => {
                let message = message.get_or_insert_with(|| wire::encode(&ToClient::Signal(signal.clone())));
                client.line.tell_later(message.clone());
            }
            _ => {}
        };
        if let SignalKind::Noise(_, loudness_m) = signal.kind {
            let hears = |client: &&mut Client| {
                client.place.is_some_and(|(world, position)| {
                    world == signal.world
                        && (position - signal.position).norm_squared() <= loudness_m * loudness_m
                })
            };
            self.clients.all.iter_mut().map(|(_, it)| it).filter(hears).for_each(tell);
        } else if let Some(source) = self.mirror.get(signal.source) {
            source.viewers.iter().for_each(|viewer| tell(&mut self.clients.all[*viewer]));
        }
    }

    /// Sends an avatar's unapplied inputs to the node that now offers it.
    pub(crate) fn take_helm(&mut self, avatar: EntityId) {
        let Some(client) = self.clients.of_mut(avatar) else { return };
        if let Some(&owner) = self.mirror.get(avatar).and_then(|body| body.offers.first()) {
            self.inputs.push((owner, client.helm.follow(avatar, owner)));
        }
    }

    fn steer(&mut self, node: NodeId, avatar: EntityId, steering: Steering) {
        let Some(client) = self.clients.of_mut(avatar).filter(|client| client.helm.is_with(node)) else {
            return;
        };
        self.inputs.extend(client.helm.steered(avatar, steering).map(|replay| (node, replay)));
        client.view.feed.mark_steered();
    }

    pub(crate) fn remove(&mut self, entity: EntityId) {
        let Some(body) = self.mirror.remove(entity) else { return };
        for viewer in &body.viewers {
            let client = &mut self.clients.all[*viewer];
            client.view.forget(&body, &mut client.line, &mut self.outputs);
        }
    }

    fn show_again(&mut self, entity: EntityId) {
        let Some(body) = self.mirror.get_mut(entity) else { return };
        for viewer in body.viewers.clone() {
            let client = &mut self.clients.all[viewer];
            client.view.show_again(body, &mut client.line, &mut self.outputs);
        }
    }
}

//! Applies what zones and rules send to the mirror, and passes it on to the clients that it concerns.
//!
//! Each message is encoded once, however many clients get it.

use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{FieldUpdate, ZoneState};
use dee_cluster_protocol::role::Outbox;
use dee_model::bits::{dequantise, quantise};
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId, WorldId};
use dee_model::look::VisualState;
use dee_model::sky::WorldLook;
use dee_model::terrain::{Area, PatchEdits, PatchId};
use dee_model::time::Time;
use dee_model::weapon::{Signal, SignalKind};
use dee_model::wire;

use crate::client::Client;
use crate::clients::Clients;
use crate::mirror::{Body, Clearance, Mirror};
use crate::output::{InputBatch, Outputs};

/// The way from the mirror to its viewers, borrowed for one message or one round.
pub(crate) struct Broadcast<'a> {
    mirror: &'a mut Mirror,
    clients: &'a mut Clients,
    outputs: &'a mut Outputs,
}

impl<'a> Broadcast<'a> {
    pub(crate) fn new(mirror: &'a mut Mirror, clients: &'a mut Clients, outputs: &'a mut Outputs) -> Self {
        Self { mirror, clients, outputs }
    }

    pub(crate) fn catalog(&mut self, for_clients: Arc<Catalog>) {
        let message = wire::encode(&ToClient::Catalog(for_clients));
        for client in
            self.clients.iter_mut().filter(|client| client.avatar().is_some() && !client.is_creature())
        {
            client.feed_mut().send_catalog(message.clone(), self.outputs);
        }
    }

    pub(crate) fn zone_state(
        &mut self,
        now: Time,
        node: NodeId,
        state: ZoneState,
        batch: &mut InputBatch,
        out: &mut Outbox,
    ) {
        // Departures first: a body that left and came back within the round is in both lists.
        for (entity, departure) in state.vanished {
            if self.mirror.withdraw_offer(now, node, entity, departure) {
                self.remove(entity);
            }
        }
        for appearance in state.appeared {
            let entity = appearance.entity;
            if self.mirror.accept_offer(node, appearance) {
                self.show_again(entity);
            }
            if let Some(client) = self.clients.by_avatar_mut(entity) {
                client.steering().follow_owner(self.mirror, batch);
            }
        }
        state.moved.into_iter().for_each(|(entity, motion)| self.mirror.accept_motion(node, entity, motion));
        for (avatar, player_state) in state.player_state {
            if let Some(client) = self.clients.owned_by(node, avatar) {
                client.set_steering(avatar, player_state, batch);
            }
        }
        for (avatar, weapon) in state.armed {
            if let Some(client) = self.clients.owned_by(node, avatar) {
                client.send(ToClient::Armed(weapon), self.outputs);
            }
        }
        for (avatar, violation) in state.violations {
            if let Some(client) = self.clients.by_avatar(avatar) {
                client.report_violation(violation, out);
            }
        }
        state.signals.iter().for_each(|signal| self.signal(signal));
    }

    /// Brings the mirror up to `now`, and queues each new motion for its viewers' snapshots.
    pub(crate) fn advance(&mut self, now: Time, round: u64) {
        for entity in self.mirror.advance(now) {
            self.remove(entity);
        }
        self.mirror.publish_motions(now, round, |viewer, body, number, tier| {
            self.clients.by_slot(viewer).feed_mut().body_moved(body, number, tier)
        });
    }

    pub(crate) fn fields(&mut self, update: FieldUpdate) {
        let had_fields = self.mirror.get(update.entity).is_some_and(Body::has_fields);
        let Some(whole) = self.mirror.set_fields(&update) else { return };
        if update.whole && self.mirror.get(update.entity).is_some_and(|body| body.is_outward_stale()) {
            self.visual_state(update.entity, Arc::default());
        }
        let Some(body) = self.mirror.get(update.entity) else { return };
        let encode = |clearance: Clearance| {
            let (entity, fields) =
                (body.entity, if whole { body.fields_for(clearance) } else { clearance.changes(&update) });
            let edits = update.edits.iter().filter(|(audience, _)| !whole && clearance.covers(*audience));
            let edits = Vec::from_iter(edits.map(|(_, edit)| edit.clone()));
            [
                (whole && had_fields || !fields.is_empty())
                    .then(|| wire::encode(&ToClient::Fields { entity, whole, fields })),
                (!edits.is_empty()).then(|| wire::encode(&ToClient::FieldEdits(entity, edits))),
            ]
        };
        let mut encoded: [Option<[Option<Bytes>; 2]>; Clearance::COUNT] = Default::default();
        for viewer in body.viewers() {
            let client = self.clients.by_slot(viewer);
            let clearance = body.clearance(client.viewer());
            for message in
                encoded[clearance.index()].get_or_insert_with(|| encode(clearance)).iter().flatten()
            {
                client.feed_mut().body_changed(body, message, self.outputs);
            }
        }
    }

    pub(crate) fn visual_state(&mut self, entity: EntityId, visual_state: Arc<VisualState>) {
        let Some((body, before)) = self.mirror.replace_outward(entity, visual_state.clone()) else { return };
        let messages = match visual_state.begun_since(&before) {
            _ if !body.has_viewers() => return,
            // One timeline is like others that have gone before, and so can be shortened. A set of them seldom is.
            Some(begun) => {
                Vec::from_iter(begun.into_iter().map(|playback| ToClient::Play(entity, vec![playback])))
            }
            None => vec![ToClient::VisualState(entity, visual_state)],
        };
        for message in messages.iter().map(wire::encode) {
            for viewer in body.viewers() {
                self.clients.by_slot(viewer).feed_mut().body_changed(body, &message, self.outputs);
            }
        }
    }

    pub(crate) fn area(&mut self, area: Area, edits: PatchEdits) {
        let changed = self.mirror.land_mut().replace_area(area, edits);
        self.patches_changed(area.world, &changed);
    }

    pub(crate) fn land(&mut self, world: WorldId, edits: PatchEdits) {
        let changed = self.mirror.land_mut().apply(world, edits);
        self.patches_changed(world, &changed);
    }

    pub(crate) fn world_look(&mut self, world: WorldId, look: Arc<WorldLook>) {
        if self.mirror.land_mut().set_look(world, look) {
            self.clients.iter_mut().for_each(|client| client.feed_mut().look_changed(world));
        }
    }

    fn patches_changed(&mut self, world: WorldId, patches: &[PatchId]) {
        if !patches.is_empty() {
            self.clients.iter_mut().for_each(|client| client.feed_mut().patches_changed(world, patches));
        }
    }

    /// A noise goes to all within earshot, and any other signal to those who see its source.
    fn signal(&mut self, signal: &Signal) {
        let (message, mut encoded) = (|| ToClient::Signal(rounded(signal)), None);
        let mut send = |client: &mut Client| match client.avatar().filter(|avatar| *avatar != signal.source) {
            Some(_) if client.is_creature() => client.send(message(), self.outputs),
            Some(_) => client.feed_mut().send_signal(
                signal,
                encoded.get_or_insert_with(|| wire::encode(&message())),
                self.outputs,
            ),
            None => {}
        };
        if let SignalKind::Noise(_, loudness_m) = signal.kind {
            let hears = |client: &&mut Client| {
                client.position().is_some_and(|(world, position)| {
                    world == signal.world
                        && (position - signal.position).norm_squared() <= loudness_m * loudness_m
                })
            };
            self.clients.iter_mut().filter(hears).for_each(send);
        } else if let Some(source) = self.mirror.get(signal.source) {
            source.viewers().for_each(|viewer| send(self.clients.by_slot(viewer)));
        }
    }

    fn remove(&mut self, entity: EntityId) {
        let Some(body) = self.mirror.remove(entity) else { return };
        for viewer in body.viewers() {
            self.clients.by_slot(viewer).feed_mut().body_removed(&body, self.outputs);
        }
    }

    fn show_again(&mut self, entity: EntityId) {
        let Some(body) = self.mirror.get(entity) else { return };
        let (slot, viewers) = (body.slot, Vec::from_iter(body.viewers()));
        for viewer in viewers {
            self.clients.by_slot(viewer).feed_mut().body_redefined(slot, self.mirror, self.outputs);
        }
    }
}

/// An emote is drawn on its source, so its position need not be exact. A round one differs less from a template.
fn rounded(signal: &Signal) -> Signal {
    const STEPS_PER_M: f64 = 16.0;
    let mut signal = signal.clone();
    if matches!(signal.kind, SignalKind::Emote(_)) {
        signal.position = dequantise(quantise(signal.position, STEPS_PER_M), STEPS_PER_M);
    }
    signal
}

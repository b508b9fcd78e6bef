//! What only one client is sent: what it holds, its dialogue, panel, camera, team, cooldowns and timed verb.
//!
//! None of this is numbered. A client is sent the current state whenever it changes, and again on connecting.

use std::collections::BTreeSet;
use std::mem;

use dee_client_protocol::message::{HeldEntity, ToClient};
use dee_cluster_protocol::message::ToGateway;
use dee_compiler::See;
use dee_model::camera::CameraSettings;
use dee_model::ids::EntityId;
use dee_model::interface::Range;
use dee_model::value::Value;
use rustc_hash::FxHashMap;

use super::actors::ActorLinks;
use crate::runtime;
use crate::state::State;
use crate::transaction::{Journal, PrivateTopic};

#[derive(Default)]
pub(crate) struct PrivateViews {
    pending: BTreeSet<PrivateTopic>,
    /// The actor that was last told that it holds each entity.
    last_holder: FxHashMap<EntityId, EntityId>,
}

impl PrivateViews {
    /// Has these entities sent again, to whoever holds them.
    pub(crate) fn refresh(&mut self, affected: impl Fn(EntityId) -> bool) {
        self.pending
            .extend(self.last_holder.keys().copied().filter(|id| affected(*id)).map(PrivateTopic::Held));
    }

    pub(crate) fn mark(&mut self, topic: PrivateTopic) {
        self.pending.insert(topic);
    }

    pub(crate) fn field_changed(&mut self, state: &State, id: EntityId) {
        self.pending.extend(state.holdings.holder(id).map(|_| PrivateTopic::Held(id)));
    }

    pub(crate) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Sends all that a new connection of an avatar or a creature must know.
    pub(crate) fn send_all(&mut self, state: &State, actor: EntityId) {
        self.holder_changed(state, actor);
        let cooling = state.cooldowns.targets(actor).map(|id| PrivateTopic::Cooldowns(actor, id));
        self.pending.extend(cooling);
        // A client that stayed connected through a restart may have missed their closing.
        let screens = [PrivateTopic::Dialog(actor), PrivateTopic::Panel(actor)];
        self.pending.extend(screens.into_iter().filter(|_| !state.entities.is_creature(actor)));
        self.pending.extend(state.timed_actions.get(actor).map(|_| PrivateTopic::WatchedRange(actor)));
        self.pending.extend(state.teams.of(actor).map(|_| PrivateTopic::Team(actor)));
        self.pending.insert(PrivateTopic::CameraPlayback(actor));
        if state.cameras.settings(actor) != CameraSettings::default() {
            self.pending.insert(PrivateTopic::Camera(actor));
        }
    }

    /// Notes that an entity, and all that it holds, may have a new owner.
    pub(crate) fn holder_changed(&mut self, state: &State, id: EntityId) {
        self.pending.extend(state.holdings.with_contents(id).into_iter().map(PrivateTopic::Held));
    }

    pub(super) fn publish(&mut self, state: &State, journal: &mut Journal, links: ActorLinks) {
        if self.pending.is_empty() {
            return;
        }

        for topic in mem::take(&mut self.pending) {
            match topic {
                PrivateTopic::Held(id) => self.publish_held(state, journal, links, id),
                PrivateTopic::Cooldowns(actor, target) => {
                    let cooldowns = state.cooldowns.on(actor, target);
                    for (verb, until) in cooldowns.filter(|(_, until)| **until > state.now) {
                        links.send(journal, actor, ToClient::Cooldown(target, verb.clone(), *until));
                    }
                }
                PrivateTopic::Dialog(avatar) => {
                    links.send(journal, avatar, ToClient::Dialog(state.screens.dialog(avatar)))
                }
                PrivateTopic::Panel(avatar) => {
                    // A reload may have removed a button's verb, which closes the panel.
                    let shown = state.screens.panel(avatar).and_then(|it| runtime::panel(state, it).ok());
                    links.send(journal, avatar, ToClient::Panel(shown));
                }
                PrivateTopic::Camera(avatar) => {
                    links.send(journal, avatar, ToClient::Camera(state.cameras.settings(avatar)))
                }
                PrivateTopic::CameraPlayback(avatar) => {
                    if let Some(playback) = state.cameras.playing(state.now, avatar) {
                        links.send(journal, avatar, ToClient::CameraPlay(playback.clone()));
                    }
                }
                PrivateTopic::Team(actor) => {
                    if let Some((gateway, connection)) = links.link_of(actor) {
                        journal.reply(
                            gateway,
                            ToGateway::Team(connection, state.teams.of(actor).map(str::to_owned)),
                        );
                    }
                }
                PrivateTopic::WatchedRange(actor) => {
                    if let Some((gateway, connection)) = links.link_of(actor) {
                        journal
                            .reply(gateway, ToGateway::WatchRange(connection, watched_range(state, actor)));
                    }
                }
            }
        }
    }

    fn publish_held(&mut self, state: &State, journal: &mut Journal, links: ActorLinks, id: EntityId) {
        let owner = state
            .holdings
            .holder(id)
            .map(|_| state.holdings.outermost(id))
            .filter(|owner| links.link_of(*owner).is_some());
        let former = match owner {
            Some(owner) => self.last_holder.insert(id, owner),
            None => self.last_holder.remove(&id),
        };
        if let Some(former) = former.filter(|former| Some(*former) != owner) {
            links.send(journal, former, ToClient::Released(id));
        }
        if let Some((owner, held)) = owner.and_then(|owner| Some((owner, held(state, id, owner)?))) {
            links.send(journal, owner, ToClient::Held(held));
        }
    }
}

fn held(state: &State, id: EntityId, owner: EntityId) -> Option<HeldEntity> {
    let entity = state.entities.get(id)?;
    let visible = state.entities.blueprint(id)?.slots.iter().filter(|slot| match slot.field.see {
        See::All | See::Owner => true,
        See::Team => state.teams.are_allies(id, owner),
        See::Nobody => false,
    });
    let fields = visible.map(|slot| (slot.name.to_string(), entity.read(slot).clone()));
    Some(HeldEntity {
        entity: id,
        entity_type: entity.entity_type,
        holder: state.holdings.holder(id)?,
        label: state.looks.label(id).map(str::to_owned),
        fields: fields.filter(|(_, value)| *value != Value::Nil).collect(),
    })
}

fn watched_range(state: &State, actor: EntityId) -> Option<(EntityId, f64)> {
    let doing = state.timed_actions.get(actor).filter(|doing| doing.target != actor)?;
    let Range::Within(metres) = state.entities.verb(doing.target, &doing.verb)?.range else { return None };
    Some((doing.target, metres))
}

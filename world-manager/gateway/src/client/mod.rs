//! What a gateway keeps for each client, which is a player or, in a brain node, a creature.

pub(crate) mod congestion;
pub(crate) mod inputs;
pub(crate) mod reach;
pub(crate) mod snapshots;
pub(crate) mod stream;
pub(crate) mod verbs;
pub(crate) mod view;

use std::collections::BTreeSet;

use dee_client_protocol::message::{Hello, ToClient};
use dee_cluster_protocol::message::Origin;
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::rate::{Rate, RateLimiter};
use dee_model::space::Vector;
use dee_model::time::Time;
use rustc_hash::FxHashMap;
use slab::Slab;

use crate::asset_cache::Fetches;
use crate::client::inputs::{Helm, InputClock};
use crate::client::reach::Tether;
use crate::client::stream::{Line, Outputs};
use crate::client::verbs::Unanswered;
use crate::client::view::View;
use crate::creatures::{CreatureEvent, Strings};
use crate::slot::Slot;
use crate::zones::Post;

pub(crate) const VERB_RATE: Rate = Rate::per_second(30, 60);
pub(crate) const MESSAGE_RATE: Rate = Rate::per_second(500, 2000);
pub(crate) const DATAGRAM_RATE: Rate = Rate::per_second(120, 120);
pub(crate) const EMOTE_RATE: Rate = Rate::per_second(2, 6);

/// Who is behind a client.
#[derive(Debug)]
pub(crate) enum Mind {
    Player(Box<(Hello, Origin)>),
    Creature(Strings),
}

#[derive(Debug)]
pub(crate) struct Client {
    pub(crate) slot: Slot,
    pub(crate) line: Line,
    pub(crate) mind: Mind,
    /// Known once the rules have let it in.
    pub(crate) avatar: Option<EntityId>,
    /// Whether the rules have let it in on the present link to them.
    pub(crate) admitted: bool,
    /// Whether the rules take its own word for its moves.
    pub(crate) trusted: bool,
    /// What it has been told that its avatar holds.
    held: BTreeSet<EntityId>,
    pub(crate) unanswered: Unanswered,
    /// Where the rules last said that the avatar is, and when.
    pub(crate) hint: Option<(Time, WorldId, Vector)>,
    /// Where a zone had the avatar at the last round.
    pub(crate) place: Option<(WorldId, Vector)>,
    /// When its avatar last had either, unless the rules have been asked since.
    pub(crate) located_at: Option<Time>,
    pub(crate) post: Option<Post>,
    pub(crate) tether: Option<Tether>,
    pub(crate) view: View,
    pub(crate) helm: Helm,
    pub(crate) input_clock: InputClock,
    pub(crate) fetches: Fetches,
    pub(crate) overlay: bool,
    pub(crate) verbs: RateLimiter,
    pub(crate) emotes: RateLimiter,
    pub(crate) messages: RateLimiter,
    pub(crate) datagrams: RateLimiter,
}

impl Client {
    fn new(slot: Slot, connection: ConnectionId, mind: Mind) -> Self {
        Self {
            slot,
            line: Line::new(connection),
            mind,
            avatar: None,
            admitted: false,
            trusted: false,
            held: BTreeSet::new(),
            unanswered: Unanswered::default(),
            hint: None,
            place: None,
            located_at: None,
            post: None,
            tether: None,
            view: View::default(),
            helm: Helm::default(),
            input_clock: InputClock::default(),
            fetches: Fetches::default(),
            overlay: false,
            verbs: RateLimiter::default(),
            emotes: RateLimiter::default(),
            messages: RateLimiter::default(),
            datagrams: RateLimiter::default(),
        }
    }

    pub(crate) fn is_creature(&self) -> bool {
        matches!(self.mind, Mind::Creature(_))
    }

    /// Takes back what earlier rules said, whose last changes may have been lost. New ones say again what holds.
    pub(crate) fn unsay(&mut self, outputs: &mut Outputs) {
        self.tether = None;
        let released = std::mem::take(&mut self.held).into_iter().map(ToClient::Released);
        let distrusted = self.trusted.then_some(ToClient::Trusted(false));
        released.chain(distrusted).for_each(|message| self.tell(message, outputs));
    }

    /// Says something that a creature would be told as well as a player.
    pub(crate) fn tell(&mut self, message: ToClient, outputs: &mut Outputs) {
        match &message {
            ToClient::Trusted(trusted) => self.trusted = *trusted,
            ToClient::Held(held) => drop(self.held.insert(held.entity)),
            ToClient::Released(entity) => drop(self.held.remove(entity)),
            _ => {}
        }
        match self.avatar.filter(|_| self.is_creature()) {
            Some(creature) => outputs.creatures.push((creature, CreatureEvent::Told(message))),
            None => self.line.tell(&message, outputs),
        }
    }
}

/// Every client that has said who it is.
#[derive(Debug, Default)]
pub(crate) struct Clients {
    pub(crate) all: Slab<Client>,
    by_connection: FxHashMap<ConnectionId, Slot>,
    by_avatar: FxHashMap<EntityId, Slot>,
}

impl Clients {
    pub(crate) fn is_empty(&self) -> bool {
        self.by_connection.is_empty()
    }

    /// The clients that steer an avatar.
    pub(crate) fn embodied(&self) -> impl Iterator<Item = &Client> {
        self.by_avatar.values().map(|slot| &self.all[*slot])
    }

    pub(crate) fn add(&mut self, connection: ConnectionId, mind: Mind) {
        let slot = Slot::next_in(&self.all);
        self.all.insert(Client::new(slot, connection, mind));
        self.by_connection.insert(connection, slot);
    }

    /// Makes a connection the one that steers this avatar.
    pub(crate) fn embody(&mut self, connection: ConnectionId, avatar: EntityId) {
        if let Some(&slot) = self.by_connection.get(&connection) {
            self.all[slot].avatar = Some(avatar);
            self.by_avatar.insert(avatar, slot);
        }
    }

    pub(crate) fn remove(&mut self, connection: ConnectionId) -> Option<Client> {
        let client = self.all.remove(self.by_connection.remove(&connection)?.index());
        if let Some(avatar) = client.avatar.filter(|avatar| self.by_avatar.get(avatar) == Some(&client.slot))
        {
            self.by_avatar.remove(&avatar);
        }
        Some(client)
    }

    pub(crate) fn on(&mut self, connection: ConnectionId) -> Option<&mut Client> {
        Some(&mut self.all[*self.by_connection.get(&connection)?])
    }

    pub(crate) fn of(&self, avatar: EntityId) -> Option<&Client> {
        Some(&self.all[*self.by_avatar.get(&avatar)?])
    }

    pub(crate) fn of_mut(&mut self, avatar: EntityId) -> Option<&mut Client> {
        Some(&mut self.all[*self.by_avatar.get(&avatar)?])
    }
}

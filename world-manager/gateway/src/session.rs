//! A client's coming and going.

use std::net::IpAddr;
use std::time::Duration;

use dee_client_protocol::message::{Credential, Hello, ToClient, check_name};
use dee_cluster_protocol::message::{Origin, ToConceptual, Violation};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::time::Time;

use crate::client::Mind;
use crate::client::reach::Observer;
use crate::{ClientOutput, CreatureEvent, Gateway};

/// How long a connection has to say who it is.
const HELLO_WITHIN: Duration = Duration::from_secs(10);

/// A connection that has yet to say who it is.
#[derive(Debug)]
pub(crate) struct Stranger {
    hello_due: Time,
    address: Option<IpAddr>,
}

impl Gateway {
    /// A client has connected, from this address if the network is a real one.
    pub fn client_connected(&mut self, now: Time, connection: ConnectionId, address: Option<IpAddr>) {
        self.strangers.insert(connection, Stranger { hello_due: now + HELLO_WITHIN, address });
    }

    /// A client's connection has ended without its saying so.
    pub fn client_lost(&mut self, _now: Time, connection: ConnectionId, out: &mut Outbox) {
        self.forget(connection, false, out);
    }

    /// Says how many reliable bytes are waiting to go to a client.
    pub fn set_backlog(&mut self, connection: ConnectionId, unsent_bytes: usize) {
        if let Some(client) = self.clients.on(connection) {
            client.line.backlog_bytes = unsent_bytes;
        }
    }

    pub(crate) fn greet(&mut self, connection: ConnectionId, hello: Hello, out: &mut Outbox) {
        if let Err(reason) = check_name(&hello.name) {
            return self.close(connection, reason, out);
        }
        let Some(Stranger { address, .. }) = self.strangers.remove(&connection) else { return };
        let origin = Origin { address, admitted: false };
        if let Some(rules) = self.ready_rules() {
            out.send(rules, ToConceptual::Connect(connection, hello.clone(), origin));
        }
        self.clients.add(connection, Mind::Player(Box::new((hello, origin))));
    }

    pub(crate) fn admit(&mut self, now: Time, connection: ConnectionId, avatar: EntityId, out: &mut Outbox) {
        let (Some(client), Some(rules)) = (self.clients.on(connection), self.rules) else { return };
        let Mind::Player(player) = &mut client.mind else { return };
        if client.avatar.is_some_and(|known| known != avatar) {
            return self.close(connection, "your avatar has been replaced; connect again".to_owned(), out);
        }
        // The connection has proved itself, so its secret need not stay in memory.
        let (hello, origin) = &mut **player;
        (hello.resuming, hello.credential, origin.admitted) = (true, Credential::default(), true);
        client.admitted = true;
        client.unsay(&mut self.outputs);
        let observer = Observer { mirror: &self.mirror, now, actor: Some(avatar), view: &client.view };
        for (act, vantage) in client.unanswered.resend(observer) {
            out.send(rules, ToConceptual::Act(connection, act, vantage));
        }
        if client.avatar.is_none() {
            let catalog = self.clients_catalog.clone();
            client.line.tell(&ToClient::Welcome { avatar, catalog, now }, &mut self.outputs);
            self.clients.embody(connection, avatar);
            self.take_helm(avatar);
        }
    }

    /// Introduces every player to rules that have just become ready.
    pub(crate) fn introduce_players(&self, out: &mut Outbox) {
        for client in self.clients.all.iter().map(|(_, it)| it) {
            if let (Mind::Player(player), Some(rules)) = (&client.mind, self.rules) {
                out.send(rules, ToConceptual::Connect(client.line.connection, player.0.clone(), player.1));
            }
        }
    }

    /// Players stay connected while the rules are away, and their verbs wait. Creatures are dealt afresh.
    pub(crate) fn rules_lost(&mut self, out: &mut Outbox) {
        self.rules = None;
        self.rules_ready = false;
        self.assets.forget_requests();
        self.clients.all.iter_mut().map(|(_, it)| it).for_each(|client| client.admitted = false);
        let creatures = self.clients.all.iter().map(|(_, it)| it).filter(|client| client.is_creature());
        for connection in Vec::from_iter(creatures.map(|client| client.line.connection)) {
            self.forget(connection, false, out);
        }
    }

    /// Tells the rules what a player has been caught at.
    pub(crate) fn accuse(&mut self, connection: ConnectionId, violation: Violation, out: &mut Outbox) {
        let accused = self.clients.on(connection).filter(|client| client.admitted && !client.is_creature());
        if let Some(rules) = accused.and(self.rules) {
            out.send(rules, ToConceptual::Violation(connection, violation));
        }
    }

    pub(crate) fn dismiss_strangers(&mut self, now: Time, out: &mut Outbox) {
        let silent = self.strangers.iter().filter(|(_, stranger)| now >= stranger.hello_due);
        for connection in Vec::from_iter(silent.map(|(connection, _)| *connection)) {
            self.hang_up(connection, "no greeting in time", out);
        }
    }

    pub(crate) fn close(&mut self, connection: ConnectionId, reason: String, out: &mut Outbox) {
        self.end(connection, ClientOutput::Close(reason), false, out);
    }

    pub(crate) fn hang_up(&mut self, connection: ConnectionId, reason: &'static str, out: &mut Outbox) {
        self.end(connection, ClientOutput::HangUp(reason), false, out);
    }

    /// Ends a connection. A creature has none, and stays until the rules retire it.
    pub(crate) fn end(
        &mut self,
        connection: ConnectionId,
        ending: ClientOutput,
        quit: bool,
        out: &mut Outbox,
    ) {
        if self.strangers.contains_key(&connection)
            || self.clients.on(connection).is_some_and(|client| !client.is_creature())
        {
            self.outputs.clients.push((connection, ending));
            self.forget(connection, quit, out);
        }
    }

    pub(crate) fn forget(&mut self, connection: ConnectionId, quit: bool, out: &mut Outbox) {
        self.strangers.remove(&connection);
        let Some(mut client) = self.clients.remove(connection) else { return };
        client.view.bodies().for_each(|body| self.mirror.bodies[body].remove_viewer(client.slot));
        self.watch.leave(client.post.take());
        if let Some(creature) = client.avatar.filter(|_| client.is_creature()) {
            self.outputs.creatures.push((creature, CreatureEvent::Left));
        } else if let Some(rules) = self.ready_rules() {
            out.send(rules, ToConceptual::Disconnect { connection, quit });
        }
    }
}

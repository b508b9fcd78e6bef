//! What clients send: checked, limited, stamped, and passed to the rules or to a zone.

use std::time::Duration;

use dee_protocol::client::{Act, FromClient, Hello, Reply, ToClient, check_name};
use dee_protocol::ids::{ConnectionId, EntityId};
use dee_protocol::input::InputPacket;
use dee_protocol::limits::MAX_VERBS_IN_FLIGHT;
use dee_protocol::message::ToConceptual;
use dee_protocol::role::Outbox;
use dee_protocol::time::Time;

use super::client::Client;
use super::reach::measure;
use super::{ClientOutput, Gateway};

/// How long a connection has to say who it is.
const HELLO_WITHIN: Duration = Duration::from_secs(10);
/// A client with more than this unsent has stopped reading. It is above the largest single message.
const MAX_BACKLOG_BYTES: usize = dee_protocol::limits::MAX_SERVER_MESSAGE_BYTES + (1 << 20);

impl Gateway {
    /// A client has connected.
    pub fn client_connected(&mut self, now: Time, connection: ConnectionId) {
        self.strangers.insert(connection, now + HELLO_WITHIN);
    }

    /// A client's connection has ended without its saying so.
    pub fn client_lost(&mut self, _now: Time, connection: ConnectionId, out: &mut Outbox) {
        self.forget(connection, false, out);
    }

    /// Says how many reliable bytes are waiting to go to a client.
    pub fn set_backlog(&mut self, connection: ConnectionId, unsent_bytes: usize) {
        if let Some(client) = self.clients.get_mut(&connection) {
            client.line.backlog_bytes = unsent_bytes;
        }
    }

    /// A reliable message has come from a client.
    pub fn client_message(
        &mut self,
        now: Time,
        connection: ConnectionId,
        message: FromClient,
        out: &mut Outbox,
    ) {
        if self.strangers.contains_key(&connection) {
            return match message {
                FromClient::Hello(hello) => self.greet(connection, hello, out),
                _ => self.close(connection, "a client must begin by saying who it is".to_owned(), out),
            };
        }
        let Some(client) = self.clients.get_mut(&connection) else { return };
        if !client.messages.spend(now) {
            return self.close(connection, "too many messages".to_owned(), out);
        }
        let rules = self.rules.filter(|_| client.admitted);
        match message {
            FromClient::Hello(_) => {
                self.close(connection, "a client says who it is only once".to_owned(), out)
            }
            FromClient::Act(act) => self.act(now, connection, act, out),
            FromClient::Menu(target) => match rules.filter(|_| client.verbs.spend(now)) {
                Some(rules) => {
                    let reach = measure(&self.mirror, now, client.avatar, target);
                    out.send(rules, ToConceptual::Menu(connection, target, reach));
                }
                None => client.line.tell(&ToClient::Menu(target, Vec::new()), &mut self.outputs),
            },
            FromClient::Heard(number) => {
                if let Some(rules) = rules {
                    out.send(rules, ToConceptual::Heard(connection, number));
                }
            }
            FromClient::Overlay(on) => client.overlay = on,
            FromClient::Quit => {
                self.outputs.push(connection, ClientOutput::Close(String::new()));
                self.forget(connection, true, out);
            }
        }
    }

    /// A datagram has come from a client.
    pub fn client_datagram(
        &mut self,
        now: Time,
        connection: ConnectionId,
        datagram: &[u8],
        out: &mut Outbox,
    ) {
        let Some(client) = self.clients.get_mut(&connection) else { return };
        if !client.datagrams.spend(now) {
            return;
        }
        let packet = match InputPacket::decode(datagram) {
            Ok(packet) => packet,
            Err(error) => return self.close(connection, error.to_string(), out),
        };
        if let Some(acks) = packet.acks {
            client.view.acknowledged(now, acks);
        }
        if let Some((node, run)) = client.avatar.and_then(|avatar| client.helm.take(avatar, &packet)) {
            self.inputs.entry(node).or_default().push(run);
        }
    }

    fn greet(&mut self, connection: ConnectionId, hello: Hello, out: &mut Outbox) {
        if let Err(reason) = check_name(&hello.name) {
            return self.close(connection, reason, out);
        }
        self.strangers.remove(&connection);
        if let Some(rules) = self.rules.filter(|_| self.rules_ready) {
            out.send(rules, ToConceptual::Connect(connection, hello.clone()));
        }
        self.clients.insert(connection, Client::new(connection, hello));
    }

    pub(super) fn admit(&mut self, now: Time, connection: ConnectionId, avatar: EntityId, out: &mut Outbox) {
        let (Some(client), Some(rules)) = (self.clients.get_mut(&connection), self.rules) else { return };
        if client.avatar.is_some_and(|known| known != avatar) {
            return self.close(connection, "your avatar has been replaced; connect again".to_owned(), out);
        }
        client.admitted = true;
        client.hello.resuming = true;
        for (act, reach) in &client.unanswered {
            out.send(rules, ToConceptual::Act(connection, act.clone(), *reach));
        }
        if client.avatar.replace(avatar).is_none() {
            let catalog = self.mirror.catalog().clone();
            client.line.tell(&ToClient::Welcome { avatar, catalog, now }, &mut self.outputs);
            self.avatars.insert(avatar, connection);
            self.take_helm(avatar);
        }
    }

    fn act(&mut self, now: Time, connection: ConnectionId, act: Act, out: &mut Outbox) {
        let Some(client) = self.clients.get_mut(&connection) else { return };
        if client.unanswered.len() >= MAX_VERBS_IN_FLIGHT || !client.verbs.spend(now) {
            let reply =
                Reply { number: act.number, refusal: Some("You are doing that too often.".to_owned()) };
            return client.line.tell(&ToClient::Reply(reply), &mut self.outputs);
        }
        let reach = measure(&self.mirror, now, client.avatar, act.target);
        if let Some(rules) = self.rules.filter(|_| client.admitted) {
            out.send(rules, ToConceptual::Act(connection, act.clone(), reach));
        }
        client.unanswered.push_back((act, reach));
    }

    pub(super) fn reply(&mut self, connection: ConnectionId, reply: Reply) {
        if let Some(client) = self.clients.get_mut(&connection) {
            client.unanswered.retain(|(act, _)| act.number != reply.number);
            client.line.tell(&ToClient::Reply(reply), &mut self.outputs);
        }
    }

    /// Clients stay connected while the rules are away. Their verbs wait.
    pub(super) fn rules_lost(&mut self) {
        self.rules = None;
        self.rules_ready = false;
        self.clients.values_mut().for_each(|client| client.admitted = false);
    }

    pub(super) fn close_laggards(&mut self, now: Time, out: &mut Outbox) {
        let silent =
            self.strangers.iter().filter(|(_, due)| now >= **due).map(|(id, _)| (*id, "no greeting in time"));
        let deaf = self.clients.iter().filter(|(_, client)| client.line.backlog_bytes > MAX_BACKLOG_BYTES);
        let laggards: Vec<_> =
            silent.chain(deaf.map(|(id, _)| (*id, "the connection is too slow"))).collect();
        laggards.into_iter().for_each(|(connection, reason)| self.hang_up(connection, reason, out));
    }

    pub(super) fn close(&mut self, connection: ConnectionId, reason: String, out: &mut Outbox) {
        self.end(connection, ClientOutput::Close(reason), out);
    }

    pub(super) fn hang_up(&mut self, connection: ConnectionId, reason: &'static str, out: &mut Outbox) {
        self.end(connection, ClientOutput::HangUp(reason), out);
    }

    fn end(&mut self, connection: ConnectionId, ending: ClientOutput, out: &mut Outbox) {
        if self.strangers.contains_key(&connection) || self.clients.contains_key(&connection) {
            self.outputs.push(connection, ending);
            self.forget(connection, false, out);
        }
    }

    fn forget(&mut self, connection: ConnectionId, quit: bool, out: &mut Outbox) {
        self.strangers.remove(&connection);
        let Some(mut client) = self.clients.remove(&connection) else { return };
        client.view.clear(connection, &mut self.mirror);
        self.watch.leave(client.post);
        if let Some(avatar) = client.avatar.filter(|avatar| self.avatars.get(avatar) == Some(&connection)) {
            self.avatars.remove(&avatar);
        }
        if let Some(rules) = self.rules.filter(|_| self.rules_ready) {
            out.send(rules, ToConceptual::Disconnect { connection, quit });
        }
    }
}

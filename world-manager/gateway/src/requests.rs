//! What clients send: checked, limited, stamped, and passed to the rules or to a zone.
//!
//! No message names an actor. Whatever comes on a connection is done by that connection's avatar.

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{Act, FromClient, Reply, ToClient};
use dee_cluster_protocol::message::{ToConceptual, ToDynamic, Violation};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::interface::TOO_OFTEN;
use dee_model::limits::MAX_VERBS_IN_FLIGHT;
use dee_model::time::Time;
use dee_model::weapon::Shot;

use crate::client::reach::Observer;
use crate::client::{DATAGRAM_RATE, EMOTE_RATE, MESSAGE_RATE, VERB_RATE};
use crate::{ClientOutput, Gateway};

impl Gateway {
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
        let Some(client) = self.clients.on(connection) else { return };
        // Fetches are limited by their own window.
        if !matches!(message, FromClient::Fetch(_)) && !client.messages.try_take(MESSAGE_RATE, now) {
            self.accuse(connection, Violation::Flooding, out);
            return self.close(connection, "too many messages".to_owned(), out);
        }
        match message {
            FromClient::Hello(_) => {
                self.close(connection, "a client says who it is only once".to_owned(), out)
            }
            FromClient::Act(act) => self.act(now, connection, act, out),
            FromClient::Menu(target) => self.ask_menu(now, connection, target, out),
            FromClient::Heard(number) => {
                if let Some(rules) = self.rules.filter(|_| client.admitted) {
                    out.send(rules, ToConceptual::Heard(connection, number));
                }
            }
            FromClient::Overlay(on) => client.overlay = on,
            FromClient::Fetch(fetch) => self.fetch(connection, fetch, out),
            FromClient::Fire(shot) => self.fire(connection, shot, out),
            FromClient::Emote(name) => self.emote(now, connection, name, out),
            FromClient::Quit => self.end(connection, ClientOutput::Close(String::new()), true, out),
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
        self.notice_stall(now);
        let Some(client) = self.clients.on(connection) else { return };
        if !client.datagrams.try_take(DATAGRAM_RATE, now) {
            return;
        }
        let packet = match InputPacket::decode(datagram) {
            // An honest client may claim a move before it hears that it is no longer trusted.
            Ok(packet) => InputPacket { claim: packet.claim.filter(|_| client.trusted), ..packet },
            Err(error) => return self.close(connection, error.to_string(), out),
        };
        let written_after = packet.acks.and_then(|acks| client.view.acknowledged(now, acks, &self.mirror));
        self.inputs.extend(client.avatar.and_then(|avatar| client.helm.take(avatar, &packet)));
        if client.input_clock.runs_fast(now, &packet, written_after) {
            self.accuse(connection, Violation::FastClock, out);
        }
    }

    fn act(&mut self, now: Time, connection: ConnectionId, act: Act, out: &mut Outbox) {
        let Some(client) = self.clients.on(connection) else { return };
        if client.unanswered.len() >= MAX_VERBS_IN_FLIGHT || !client.verbs.try_take(VERB_RATE, now) {
            let refusal = Some(TOO_OFTEN.to_owned());
            return client.tell(ToClient::Reply(Reply { number: act.number, refusal }), &mut self.outputs);
        }
        let vantage =
            Observer { mirror: &self.mirror, now, actor: client.avatar, view: &client.view }.for_verb(&act);
        if let Some(rules) = self.rules.filter(|_| client.admitted) {
            out.send(rules, ToConceptual::Act(connection, act.clone(), vantage.clone()));
        }
        client.unanswered.push(act, vantage, now);
    }

    pub(crate) fn reply(&mut self, connection: ConnectionId, reply: Reply) {
        if let Some(client) = self.clients.on(connection) {
            client.unanswered.remove(reply.number);
            client.tell(ToClient::Reply(reply), &mut self.outputs);
        }
    }

    fn ask_menu(&mut self, now: Time, connection: ConnectionId, target: EntityId, out: &mut Outbox) {
        let Some(client) = self.clients.on(connection) else { return };
        match self.rules.filter(|_| client.admitted && client.verbs.try_take(VERB_RATE, now)) {
            Some(rules) => {
                let vantage =
                    Observer { mirror: &self.mirror, now, actor: client.avatar, view: &client.view }
                        .for_menu(target);
                out.send(rules, ToConceptual::Menu(connection, target, vantage));
            }
            None => client.tell(ToClient::Menu(target, Vec::new()), &mut self.outputs),
        }
    }

    /// The zone knows the weapon, so it judges the rest.
    fn fire(&mut self, connection: ConnectionId, shot: Shot, out: &mut Outbox) {
        let Some(client) = self.clients.on(connection) else { return };
        if let Some((avatar, node)) = client.avatar.zip(client.helm.owner())
            && shot.direction.norm_squared().is_normal()
        {
            out.send(node, ToDynamic::Fire(avatar, shot));
        }
    }

    /// An emote that the avatar lacks is no offence, since a reload may just have taken it away.
    fn emote(&mut self, now: Time, connection: ConnectionId, name: String, out: &mut Outbox) {
        let Some(client) = self.clients.on(connection) else { return };
        let Some((avatar, node)) = client.avatar.zip(client.helm.owner()) else { return };
        let visual = self.mirror.get(avatar).and_then(|body| self.mirror.type_of(body)?.visual.as_ref());
        let Some(emote) = visual.and_then(|visual| visual.emotes.get(&name)) else { return };
        let muted_until = self.mirror.get(avatar).and_then(|body| body.outward.as_ref()?.muted_until);
        let is_silenced = muted_until.is_some_and(|end| now < end) && emote.lines().next().is_some();
        if !is_silenced && client.emotes.try_take(EMOTE_RATE, now) {
            out.send(node, ToDynamic::Emote(avatar, name));
        }
    }
}

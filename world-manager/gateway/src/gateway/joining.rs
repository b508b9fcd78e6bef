//! How a connection becomes a client, and how it ends: pending, then queued, then put to the rules, then playing.

use dee_client_protocol::message::{FromClient, Hello, check_name};
use dee_cluster_protocol::message::{ClientOrigin, ToConceptual};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{ConnectionId, ContentVersion, EntityId, NodeId, WorldId};
use dee_model::locale;
use dee_model::space::Vector;
use dee_model::time::Time;

use super::{Gateway, connection_of};
use crate::admission::Applicant;
use crate::client::Client;
use crate::error::ClientError;
use crate::output::{ClientOutput, CreatureEvent};

impl Gateway {
    /// Takes a message from a client that has not said who it is.
    pub(super) fn greet(
        &mut self,
        now: Time,
        connection: ConnectionId,
        message: FromClient,
        out: &mut Outbox,
    ) -> Result<(), ClientError> {
        match (message, self.clients.by_connection(connection)) {
            (FromClient::Hello(hello), _) => self.introduce(now, connection, hello, None, out),
            (FromClient::Arrive(hello, version), _) => {
                self.introduce(now, connection, Hello { resuming: true, ..hello }, Some(version), out)
            }
            (FromClient::Title(tag), None) => {
                self.pending.request_title(now, connection, tag.as_deref().and_then(locale::normalise));
                self.clients.add(|slot| Client::visitor(slot, connection));
            }
            (FromClient::Title(_), Some(_)) => return Err(ClientError::SecondTitle),
            (FromClient::Fetch(fetch), Some(visitor)) => self.assets.fetch(visitor, fetch)?,
            _ => return Err(ClientError::NoHello),
        }
        Ok(())
    }

    /// Visitors wait until the gateway has had a catalog.
    pub(super) fn send_titles(&mut self) {
        if self.client_catalog.worlds.is_empty() {
            return;
        }
        for (connection, locale) in self.pending.take_title_requests() {
            let title = self.languages.title(locale.as_deref());
            self.with_client(connection, |visitor, outputs| visitor.send_encoded(title, outputs));
        }
    }

    /// Takes a message from a client in the queue.
    pub(super) fn hear_applicant(
        &mut self,
        connection: ConnectionId,
        message: FromClient,
        out: &mut Outbox,
    ) -> Result<(), ClientError> {
        match (message, self.admission.applicant(connection)) {
            (FromClient::Quit, _) => self.close(connection, String::new(), out),
            (FromClient::Locale(tag), Some(Applicant { hello, .. })) => {
                hello.locale = locale::normalise(&tag).or(hello.locale.take())
            }
            _ => return Err(ClientError::NotYetIn),
        }
        Ok(())
    }

    /// A client that arrives from another gateway, with this catalog, never queues: it can play on where it is.
    fn introduce(
        &mut self,
        now: Time,
        connection: ConnectionId,
        mut hello: Hello,
        arriving_with: Option<ContentVersion>,
        out: &mut Outbox,
    ) {
        if let Err(reason) = check_name(&hello.name) {
            return self.close(connection, reason.to_string(), out);
        }
        if arriving_with.is_some() && !(self.admission.takes_arrivals() && self.ready()) {
            return self.hang_up(connection, "this gateway has no room", out);
        }
        hello.locale = hello.locale.as_deref().and_then(locale::normalise);
        // A visitor's unanswered fetches end with its visit.
        self.clients.remove(connection);
        let applicant = Applicant { connection, hello, address: self.pending.remove(connection) };
        if let Some(version) = arriving_with {
            self.add_player(applicant, out).begin_arrival(now, version);
        } else if self.admission.enqueue(now, applicant) {
            self.admit_queued(out);
        } else {
            self.outputs.clients.push((connection, ClientOutput::Close(ClientError::QueueFull.to_string())));
        }
    }

    pub(super) fn admit_queued(&mut self, out: &mut Outbox) {
        while let Some(applicant) = self.admission.next(&self.clients) {
            self.add_player(applicant, out);
        }
    }

    fn add_player(
        &mut self,
        Applicant { connection, hello, address }: Applicant,
        out: &mut Outbox,
    ) -> &mut Client {
        let origin = ClientOrigin { address, admitted: false };
        let client = self.clients.add(|slot| Client::player(slot, connection, hello, origin));
        if let Some(rules) = self.links.ready_rules() {
            client.request_admission(rules, out);
        }
        client
    }

    pub(super) fn admit_player(
        &mut self,
        now: Time,
        rules: NodeId,
        connection: ConnectionId,
        avatar: EntityId,
        out: &mut Outbox,
    ) {
        let Some(client) =
            self.clients.by_connection(connection).filter(|it| !it.is_creature() && !it.is_visitor())
        else {
            return;
        };
        let is_first = client.avatar().is_none();
        if let Err(error) = client.admit(now, rules, avatar, &self.mirror, &mut self.outputs, out) {
            self.reject(connection, &error, out);
        } else if is_first {
            client.welcome(now, avatar, self.client_catalog.clone(), &mut self.languages, &mut self.outputs);
            self.admission.forget(connection);
            client.follow_owner(&self.mirror, &mut self.inputs);
            self.clients.bind_avatar(connection, avatar);
        }
    }

    pub(super) fn add_creature(
        &mut self,
        now: Time,
        rules: NodeId,
        creature: EntityId,
        world: WorldId,
        position: Vector,
    ) {
        let connection = connection_of(creature);
        if self.clients.by_connection(connection).is_none() {
            let client = self.clients.add(|slot| Client::creature(slot, connection, creature));
            client.follow_owner(&self.mirror, &mut self.inputs);
            self.clients.bind_avatar(connection, creature);
            self.outputs.creatures.push((creature, CreatureEvent::Joined));
        }
        self.with_client(connection, |client, _| {
            client.admit_creature(rules, creature);
            client.set_location_hint(now, world, position);
        });
    }

    pub(super) fn reject(&mut self, connection: ConnectionId, error: &ClientError, out: &mut Outbox) {
        if let Some(violation) = error.violation() {
            self.with_client(connection, |client, _| client.report_violation(violation, out));
        }
        self.close(connection, error.to_string(), out);
    }

    pub(super) fn close(&mut self, connection: ConnectionId, reason: String, out: &mut Outbox) {
        self.disconnect(connection, ClientOutput::Close(reason), false, out);
    }

    pub(super) fn hang_up(&mut self, connection: ConnectionId, reason: &'static str, out: &mut Outbox) {
        self.disconnect(connection, ClientOutput::HangUp(reason), false, out);
    }

    /// Ends a connection. A creature has none, and stays until the rules retire it.
    pub(super) fn disconnect(
        &mut self,
        connection: ConnectionId,
        ending: ClientOutput,
        quit: bool,
        out: &mut Outbox,
    ) {
        if self.pending.contains(connection)
            || self.admission.applicant(connection).is_some()
            || self.clients.by_connection(connection).is_some_and(|client| !client.is_creature())
        {
            self.outputs.clients.push((connection, ending));
            self.remove_client(connection, quit, out);
        }
    }

    pub(super) fn remove_client(&mut self, connection: ConnectionId, quit: bool, out: &mut Outbox) {
        self.pending.remove(connection);
        self.admission.forget(connection);
        let Some(client) = self.clients.remove(connection) else { return };
        if let Some((avatar, node)) = client.avatar().zip(client.inputs().owner())
            && self.clients.by_avatar(avatar).is_none()
        {
            self.inputs.unfollow(node, avatar);
        }
        if let Some(creature) = client.avatar().filter(|_| client.is_creature()) {
            self.outputs.creatures.push((creature, CreatureEvent::Left));
        } else if let Some(rules) = self.links.ready_rules().filter(|_| !client.is_visitor()) {
            out.send(rules, ToConceptual::Disconnect { connection, quit });
        }
        client.release(&mut self.mirror, &mut self.zones);
    }
}

//! Connections that have yet to send their `Hello`, which may meanwhile visit the title screen.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use dee_client_protocol::message::{FromClient, Hello, check_name};
use dee_model::ids::{ConnectionId, ContentVersion};
use dee_model::locale;
use dee_model::time::Time;

use crate::applicant::Applicant;
use crate::asset_server::AssetServer;
use crate::client::Client;
use crate::clients::Clients;
use crate::error::ClientError;
use crate::languages::Languages;
use crate::output::Outputs;

/// A client that has not said who it is by then is disconnected.
const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// A visitor to the title screen has this long, in which to fetch its fonts and pictures.
const VISIT_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug)]
struct PendingConnection {
    deadline: Time,
    address: Option<IpAddr>,
    /// The locale of a title screen that it has asked for and not been sent.
    title: Option<Option<String>>,
}

/// A client that has said who it is.
pub(crate) struct Greeting {
    pub(crate) applicant: Applicant,
    /// The version of its catalog, if it is playing on another gateway.
    pub(crate) arriving_with: Option<ContentVersion>,
}

#[derive(Debug, Default)]
pub(crate) struct PendingConnections(BTreeMap<ConnectionId, PendingConnection>);

impl PendingConnections {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, connection: ConnectionId) -> bool {
        self.0.contains_key(&connection)
    }

    pub(crate) fn add(&mut self, now: Time, connection: ConnectionId, address: Option<IpAddr>) {
        self.0.insert(connection, PendingConnection { deadline: now + HELLO_TIMEOUT, address, title: None });
    }

    /// Takes a message from one of them.
    pub(crate) fn receive(
        &mut self,
        now: Time,
        connection: ConnectionId,
        message: FromClient,
        clients: &mut Clients,
        assets: &mut AssetServer,
    ) -> Result<Option<Greeting>, ClientError> {
        let Some(pending) = self.0.get_mut(&connection) else { return Ok(None) };
        let (mut hello, arriving_with) = match (message, clients.by_connection(connection)) {
            (FromClient::Hello(hello), _) => (hello, None),
            (FromClient::Arrive(hello, version), _) => (Hello { resuming: true, ..hello }, Some(version)),
            (FromClient::Title(tag), None) => {
                (pending.deadline, pending.title) =
                    (now + VISIT_TIMEOUT, Some(tag.as_deref().and_then(locale::normalise)));
                clients.add(|slot| Client::visitor(slot, connection));
                return Ok(None);
            }
            (FromClient::Title(_), Some(_)) => return Err(ClientError::SecondTitle),
            (FromClient::Fetch(fetch), Some(visitor)) => return assets.fetch(visitor, fetch).map(|()| None),
            _ => return Err(ClientError::NoHello),
        };
        check_name(&hello.name)?;
        hello.locale = hello.locale.as_deref().and_then(locale::normalise);
        let applicant =
            Applicant { connection, is_resuming: hello.resuming, hello, address: pending.address };
        self.remove(connection);
        // A visitor's unanswered fetches end with its visit.
        clients.remove(connection);
        Ok(Some(Greeting { applicant, arriving_with }))
    }

    /// Sends the title screen to each visitor that has asked for it.
    pub(crate) fn send_titles(
        &mut self,
        clients: &mut Clients,
        languages: &mut Languages,
        outputs: &mut Outputs,
    ) {
        for (connection, pending) in &mut self.0 {
            if let Some(locale) = pending.title.take()
                && let Some(visitor) = clients.by_connection(*connection)
            {
                visitor.feed_mut().send_encoded(languages.title(locale.as_deref()), outputs);
            }
        }
    }

    pub(crate) fn remove(&mut self, connection: ConnectionId) {
        self.0.remove(&connection);
    }

    pub(crate) fn timed_out(&self, now: Time) -> Vec<ConnectionId> {
        self.0
            .iter()
            .filter(|(_, pending)| now >= pending.deadline)
            .map(|(connection, _)| *connection)
            .collect()
    }
}

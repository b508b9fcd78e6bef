//! Connections that have yet to send their `Hello`.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use dee_model::ids::ConnectionId;
use dee_model::time::Time;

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

    pub(crate) fn request_title(&mut self, now: Time, connection: ConnectionId, locale: Option<String>) {
        if let Some(pending) = self.0.get_mut(&connection) {
            (pending.deadline, pending.title) = (now + VISIT_TIMEOUT, Some(locale));
        }
    }

    pub(crate) fn take_title_requests(&mut self) -> Vec<(ConnectionId, Option<String>)> {
        self.0.iter_mut().filter_map(|(id, pending)| Some((*id, pending.title.take()?))).collect()
    }

    /// Returns the address that it came from, if that is known.
    pub(crate) fn remove(&mut self, connection: ConnectionId) -> Option<IpAddr> {
        self.0.remove(&connection)?.address
    }

    pub(crate) fn timed_out(&self, now: Time) -> Vec<ConnectionId> {
        self.0
            .iter()
            .filter(|(_, pending)| now >= pending.deadline)
            .map(|(connection, _)| *connection)
            .collect()
    }
}

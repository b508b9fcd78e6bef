//! What the tests of native QUIC and of WebTransport share.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use dee_client_protocol::CLIENT_PROTOCOL;
use dee_model::ids::ConnectionId;
use dee_transport::{CloseReason, Endpoint, Event, Impairment};

pub(crate) const TIMEOUT: Duration = Duration::from_secs(60);

/// A server and a client socket, with everything that each has received.
pub(crate) struct Pair {
    pub(crate) address: SocketAddr,
    pub(crate) server: Endpoint,
    pub(crate) client: Endpoint,
    pub(crate) at_server: Vec<Event>,
    pub(crate) at_client: Vec<Event>,
}

impl Pair {
    pub(crate) fn around(server: Endpoint, impairment: Option<Impairment>) -> Self {
        let address = server.address().unwrap();
        let client = Endpoint::client(CLIENT_PROTOCOL, address, impairment).unwrap();
        Self { address, server, client, at_server: Vec::new(), at_client: Vec::new() }
    }

    pub(crate) fn until<T>(&mut self, found: impl Fn(&Self) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            for (end, received) in
                [(&mut self.client, &mut self.at_client), (&mut self.server, &mut self.at_server)]
            {
                end.flush();
                end.wait(Duration::from_millis(1));
                end.receive();
                received.extend(std::iter::from_fn(|| end.poll()));
            }
            if let Some(found) = found(self) {
                return found;
            }
            assert!(started.elapsed() < TIMEOUT, "{:?}\n{:?}", self.at_server, self.at_client);
        }
    }

    /// Waits for a connection, and returns it as the server knows it.
    pub(crate) fn accept(&mut self, near: ConnectionId) -> ConnectionId {
        self.until(|pair| pair.at_client.contains(&Event::Connected(near)).then_some(()));
        let connected = |event: &Event| if let Event::Connected(id) = event { Some(*id) } else { None };
        self.at_server.iter().rev().find_map(connected).unwrap()
    }

    pub(crate) fn ending(&mut self, near: ConnectionId) -> CloseReason {
        self.until(|pair| {
            pair.at_client.iter().find_map(|event| match event {
                Event::Closed(id, ending) if *id == near => Some(ending.clone()),
                _ => None,
            })
        })
    }
}

pub(crate) fn messages(events: &[Event]) -> Vec<Bytes> {
    let message =
        |event: &Event| if let Event::Message(_, bytes) = event { Some(bytes.clone()) } else { None };
    events.iter().filter_map(message).collect()
}

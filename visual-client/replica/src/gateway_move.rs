//! A move to the gateway of the avatar's region, as a state machine without I/O.
//!
//! The client goes on playing over its first connection while it opens a second. What the new gateway sends is held
//! back until that says the view is whole, and is then applied at once, so nothing blinks and no input is missed.
//! Verbs that are still unanswered are sent again, and the rules run each only once. A move that fails leaves the
//! client where it was.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::limits::MAX_SERVER_MESSAGE_BYTES;
use dee_client_protocol::message::{FromClient, ToClient};
use dee_model::time::Time;
use dee_model::wire;

use crate::decoder::decode;
use crate::dialer::TransportEvent;
use crate::replica::Replica;

const MOVE_TIMEOUT: Duration = Duration::from_secs(4);

/// What the owner of the two connections must do next.
#[derive(Debug, PartialEq, Eq)]
pub enum MoveStep {
    Wait,
    /// Send this message on the second connection.
    Send(Bytes),
    /// Close the first connection, and give the second to the [`Dialer`](crate::Dialer) in its place.
    Switch,
    /// Close the second connection.
    Abandon,
}

#[derive(Debug)]
pub struct GatewayMove {
    give_up_at: Time,
    /// The locale that the new gateway was told.
    locale: Option<String>,
    held: Vec<ToClient>,
    held_bytes: usize,
}

impl GatewayMove {
    /// Takes up the gateway's offer of a move, if it has made one. The owner then connects to the address. One that
    /// is unspecified is on the host of the present gateway.
    pub fn begin(now: Time, replica: &mut Replica) -> Option<(Self, SocketAddr)> {
        let address = replica.take_move_offer()?.parse().ok()?;
        Some((
            Self { give_up_at: now + MOVE_TIMEOUT, locale: None, held: Vec::new(), held_bytes: 0 },
            address,
        ))
    }

    /// Whether the owner must abandon it. Ask once a tick.
    pub fn has_lapsed(&self, now: Time, replica: &Replica) -> bool {
        now >= self.give_up_at || !replica.is_admitted() || replica.is_quitting()
    }

    /// Takes an event of the second connection.
    #[must_use]
    pub fn handle_event(&mut self, now: Time, replica: &mut Replica, event: TransportEvent) -> MoveStep {
        match event {
            _ if self.has_lapsed(now, replica) => MoveStep::Abandon,
            TransportEvent::Connected => {
                self.locale = replica.locale().map(str::to_owned);
                MoveStep::Send(wire::encode(&FromClient::Arrive(replica.hello(), replica.catalog().version)))
            }
            TransportEvent::Message(bytes) => match decode(bytes) {
                Ok(ToClient::Arrived) => {
                    replica.arrive(now, std::mem::take(&mut self.held), self.locale.as_deref());
                    MoveStep::Switch
                }
                Ok(message) if self.held_bytes < MAX_SERVER_MESSAGE_BYTES => {
                    self.held_bytes += bytes.len();
                    self.held.push(message);
                    MoveStep::Wait
                }
                _ => MoveStep::Abandon,
            },
            TransportEvent::Datagram(_) => MoveStep::Wait,
            TransportEvent::Closed(_) => MoveStep::Abandon,
        }
    }
}

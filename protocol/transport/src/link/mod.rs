//! TCP links between the processes of a cluster.
//!
//! ```text
//! both       preamble                      in the clear, so that any release can name the other's version
//! both       TLS 1.3                       each shows its role's credential
//! dialler    Hello ───────────────────▶
//!                                   ◀── Result<Welcome, reason>    listener
//! both       frames of messages            only those that the sender's role may send; an empty one is a heartbeat
//! ```
//!
//! Each handshake blocks a thread of its own, so that a busy core does not delay it. A command goes on using the
//! [`BlockingLink`] that results; a node hands it to its [`Links`].

mod admission;
mod blocking;
mod clock;
mod connection;
mod dialler;
mod handshake;
mod heartbeat;
mod listener;
mod set;
mod tls_session;

pub use self::admission::{InvalidNodeName, check_node_name, random_node_id};
pub use self::blocking::{BlockingLink, DialError};
pub use self::clock::ClusterClock;
pub use self::connection::LinkTraffic;
pub use self::handshake::{LinkIdentity, Welcome, dial, dial_manager};
pub use self::heartbeat::{HEARTBEAT_INTERVAL, MAX_MISSED_HEARTBEATS};
pub use self::set::{LinkEvent, Links};

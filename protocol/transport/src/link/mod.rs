//! TCP links between the processes of a cluster.
//!
//! ```text
//! both       preamble                      in the clear, so that any release can name the other's version
//! both       TLS 1.3                       each shows its role's credential
//! dialler    Hello ───────────────────▶
//!                                   ◀── Result<Welcome, reason>    listener
//! both       frames of Message             only those that the sender's role may send; an empty one is a heartbeat
//! ```
//!
//! A handshake blocks a thread of its own, so that a busy core does not hold it up. A command goes on using
//! the [`Line`] that results; a node hands it to its [`Links`].

mod admission;
mod cipher;
mod door;
mod line;
mod links;
mod open;
#[cfg(test)]
mod tests;
mod wire;

pub(crate) use self::admission::node_id;
pub(crate) use self::door::Door;
pub(crate) use self::line::{Credentials, DialError, Line, Welcome};
pub(crate) use self::links::{LinkEvent, Links};
pub(crate) use self::wire::{PULSE, SILENT_PULSES};

//! TCP links between the processes of a cluster.
//!
//! ```text
//! both       preamble                      in the clear, so that any release can name the other's version
//! both       TLS 1.3                       the listener shows the certificate that the secret gives
//! dialler    Hello, with the secret ──▶
//!                                   ◀── Result<Welcome, reason>    listener
//! both       frames of Message             an empty one is a heartbeat
//! ```
//!
//! A handshake blocks a thread of its own, so that a busy core does not hold it up. A command goes on using
//! the [`Line`] that results; a node hands it to its [`Links`].

mod door;
mod line;
mod links;
mod open;
mod secret;
mod wire;

pub(crate) use self::door::Door;
pub(crate) use self::line::{Credentials, DialError, Line, Welcome};
pub(crate) use self::links::{LinkEvent, Links};
pub(crate) use self::secret::Secret;
pub(crate) use self::wire::{PULSE, SILENT_PULSES};

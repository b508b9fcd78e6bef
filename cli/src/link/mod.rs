//! TCP links between the processes of a cluster.
//!
//! ```text
//! dialler    preamble, Hello ──▶
//!                            ◀── preamble, Result<Welcome, reason>    listener
//! both       frames of Message
//! ```
//!
//! A handshake blocks a thread of its own, so that a busy core does not hold it up. A command goes on using
//! the [`Line`] that results; a node hands it to its [`Links`].

mod door;
mod line;
mod links;

pub(crate) use self::door::Door;
pub(crate) use self::line::{Credentials, DialError, Line};
pub(crate) use self::links::{LinkEvent, Links};

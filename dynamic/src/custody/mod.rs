//! The bodies that a tile owns: taking them in, giving them up, and saving them.

mod owned;
mod request_queue;
mod spawn;

pub(crate) use owned::{Custody, PendingBody};
pub(crate) use request_queue::{Progress, RequestQueue, RequestQueues};
pub(crate) use spawn::spawn_body;

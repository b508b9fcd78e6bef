//! What nodes say to each other, the body records that they store, and the [`Core`](role::Core) trait of every role.

pub mod border;
pub mod codec;
pub mod limits;
pub mod link;
pub mod message;
mod packed;
pub mod permissions;
pub mod record;
pub mod regions;
pub mod role;
pub mod scripts;

/// Raise it whenever the encoding of a [`Message`](message::Message) changes, or of anything that one carries.
pub const NODE_PROTOCOL_VERSION: u32 = 8;

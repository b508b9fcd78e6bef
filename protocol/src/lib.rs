//! What DEE's processes say to each other, and how it travels.
//!
//! The crate is internal to the engine: it is the vocabulary that the roles share, so that they need
//! not depend on each other.

pub mod asset;
pub mod bits;
pub mod border;
pub mod catalog;
pub mod client;
pub mod console;
pub mod idempotency;
pub mod ids;
pub mod input;
pub mod interface;
pub mod limits;
pub mod look;
pub mod mesh;
pub mod message;
pub mod motion;
pub mod operator;
mod permissions;
pub mod record;
pub mod role;
mod shape;
pub mod snapshot;
pub mod space;
pub mod text;
pub mod time;
pub mod timeline;
pub mod transport;
pub mod value;
pub mod weapon;
pub mod wire;

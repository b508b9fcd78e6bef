//! What DEE's processes say to each other, and how it travels.
//!
//! The crate is internal to the engine: it is the vocabulary that the roles share, so that they need
//! not depend on each other.

pub mod bits;
pub mod border;
pub mod catalog;
pub mod client;
pub mod ids;
pub mod input;
pub mod limits;
pub mod message;
pub mod motion;
pub mod operator;
pub mod record;
pub mod role;
pub mod snapshot;
pub mod space;
pub mod time;
pub mod transport;
pub mod value;
pub mod wire;

//! A client's replica and dialer, as WebAssembly.
//!
//! JavaScript has the sockets, the timers and the cache, and drives a [`Core`] with them. The player's wasm and the
//! SDK's wasm each link this crate, and add their own ways to read and use the replica.

mod assets;
mod core;
mod stream;

pub use crate::core::{Core, Traffic, time_at};

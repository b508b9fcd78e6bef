//! WebTransport over the loopback interface.

mod bad_clients;
mod raw;
mod script;
mod sessions;
#[path = "../support/mod.rs"]
mod support;

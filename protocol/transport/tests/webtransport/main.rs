//! WebTransport over the loopback interface.

mod bad_clients;
mod raw;
mod script;
mod sessions;

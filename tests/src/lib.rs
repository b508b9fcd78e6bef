//! Helpers for tests that start the real `dee` binary, which `cargo test --workspace` builds first.

mod http;
mod mock_service;
mod postgres;
mod process;
mod world;

pub use http::{Api, Reply};
pub use mock_service::{MockReply, MockRequest, MockService};
pub use postgres::{Postgres, PostgresOptions};
pub use process::{Process, dee, failure, is_alive, signal, success, until};
pub use world::World;

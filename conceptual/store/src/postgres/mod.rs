//! Everything that speaks to PostgreSQL.

mod connection;
mod connector;
pub(crate) mod lease;
pub(crate) mod players_key;
mod session;
pub(crate) mod tables;
mod tls;
pub(crate) mod url;

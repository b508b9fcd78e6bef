//! The state of a client's connection.

/// How a client stands with its server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ConnectionState {
    /// It has yet to be let in.
    #[default]
    Connecting,
    /// It is in.
    Connected,
    /// It has been in, and is trying to get back.
    Reconnecting,
    /// It has quit, or has been refused or put out for this reason.
    Ended(String),
}

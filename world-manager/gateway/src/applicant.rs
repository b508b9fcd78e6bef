//! A client that has said who it is, and has yet to be put to the rules.

use std::net::IpAddr;

use dee_client_protocol::message::Hello;
use dee_model::ids::ConnectionId;

#[derive(Debug)]
pub(crate) struct Applicant {
    pub(crate) connection: ConnectionId,
    pub(crate) hello: Hello,
    pub(crate) address: Option<IpAddr>,
    /// Whether it says that its session is in the world, and the rules have not said otherwise. It then goes first.
    pub(crate) is_resuming: bool,
}

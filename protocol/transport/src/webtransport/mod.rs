//! WebTransport over HTTP/3, for browsers, on the same [`Endpoint`](crate::Endpoint) as native clients.
//!
//! A client asks for it by the TLS application protocol `h3`. A connection holds one session, and the client opens
//! exactly two bidirectional streams:
//!
//! 1. The *request stream* carries the `CONNECT` request and its response, and at last the capsule that closes the
//!    session: with code 1 if the other end is refused, or 2 if it is lost, and the reason.
//! 2. The *message stream* carries a short header, and then what a native connection's stream does.
//!
//! Datagrams are QUIC's own. One of a single byte is a ping, which the server echoes. A server closes a
//! session from which nothing has come for [`CONNECTION_TIMEOUT`](dee_model::limits::CONNECTION_TIMEOUT). QUIC's
//! acknowledgements do not count, since a browser goes on sending those for a frozen page.

mod error;
mod frames;
mod liveness;
mod reader;
mod session;

pub use self::error::SessionError;
pub use self::reader::{MAX_FRAME_BYTES, RequestItem, RequestReader};
pub use self::session::OriginCheck;
pub(crate) use self::session::{MAX_OTHER_STREAMS, Session};
pub use crate::tls::Certificates;

/// What a server needs in order to accept WebTransport.
#[derive(Clone)]
pub struct Options {
    pub certificates: Certificates,
    pub allows_origin: OriginCheck,
}

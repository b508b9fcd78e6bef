//! What the command line and the HTTP API ask of a running world, and its replies.
//!
//! To add a request, give it a variant in `request.rs`, and one in `reply.rs` if no reply fits. Its data goes in the
//! module of its topic.
//!
//! Types that derive `ToSchema` are also the API's JSON, and their comments are its description, so their fields and
//! schema names never change. In them, times are seconds since the epoch, and values are as
//! [`Value::to_json`](dee_model::value::Value::to_json) writes them.

pub mod accounts;
pub mod cluster;
pub mod content;
pub mod debugging;
pub mod entities;
mod error;
pub mod idempotency;
pub mod paging;
mod reply;
mod request;
pub mod sign_in;
pub mod versions;
pub mod worlds;

pub use self::error::{AdminError, AdminErrorKind, Outage, SourceError};
pub use self::reply::{AdminReply, AdminResult};
pub use self::request::{AdminRequest, AuthoredRequest, KeyedRequest, KeyedStep, RequestId, RulesRequest};

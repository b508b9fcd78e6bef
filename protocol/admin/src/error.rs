//! Why a request failed.

use std::time::Duration;

use dee_model::interface::PlayerRefusal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why a request failed. Unless its kind is [`AdminErrorKind::Unavailable`], nothing has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{detail}")]
pub struct AdminError {
    pub kind: AdminErrorKind,
    /// The sentence that the user reads.
    pub detail: String,
    /// The errors in content or in a chunk of Lua, if those are the cause.
    pub errors: Vec<SourceError>,
    /// How long until another attempt would be accepted, if the caller is rate limited.
    pub wait: Duration,
}

impl From<AdminError> for PlayerRefusal {
    fn from(error: AdminError) -> Self {
        Self(error.detail)
    }
}

impl AdminError {
    pub fn new(kind: AdminErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), errors: Vec::new(), wait: Duration::ZERO }
    }

    /// An error of the kind [`AdminErrorKind::Failed`].
    pub fn failed(detail: impl ToString) -> Self {
        Self::new(AdminErrorKind::Failed, detail.to_string())
    }

    /// An error of the kind [`AdminErrorKind::Unavailable`].
    pub fn unavailable(detail: impl ToString) -> Self {
        Self::new(AdminErrorKind::Unavailable, detail.to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AdminErrorKind {
    NotFound,
    /// A value, a file or a chunk is wrong.
    Invalid,
    /// The name is taken, the edit is stale, or the rules refused.
    Conflict,
    /// The password or token is wrong, or has expired.
    Unauthenticated,
    /// The caller is banned, or its role is not above the account's.
    Forbidden,
    RateLimited,
    /// It was not carried out, for a reason that only the detail gives.
    Failed,
    /// An [`Outage`], or a broken link. It is temporary, and the request may have taken effect.
    Unavailable,
}

/// Why a request got no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Outage {
    #[error("the world is stopping")]
    Stopping,
    /// The manager has yet to hear from the rules.
    #[error("the world is still starting")]
    Starting,
    #[error("the rules process is not running")]
    NoRules,
    #[error("the rules process ended before it answered; the command happened whole or not at all")]
    RulesEnded,
    #[error("the rules process is not answering; the command may yet happen")]
    RulesSilent,
    /// A change of content with an idempotency key was dropped while it was being prepared.
    #[error("this attempt at a change gave way to a later change, or to the world's end")]
    GaveWay,
}

impl From<Outage> for AdminError {
    fn from(outage: Outage) -> Self {
        Self::unavailable(outage)
    }
}

/// A mistake at a line of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Mistake)]
pub struct SourceError {
    /// The file's path in the game's folder.
    pub file: String,
    /// The line, from 1; zero for the file as a whole.
    pub line: u32,
    /// What is wrong.
    pub message: String,
}

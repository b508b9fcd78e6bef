//! What a player is told when a verb or a connection is refused.

use dee_accounts::ReportError;
use dee_admin_protocol::AdminError;
use serde::{Deserialize, Serialize};

use crate::runtime::Failure;
use crate::state::RuleError;

/// A sentence for a player. It is stored in receipts as plain text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
#[serde(transparent)]
pub(crate) struct PlayerRefusal(pub(crate) String);

impl From<String> for PlayerRefusal {
    fn from(reason: String) -> Self {
        Self(reason)
    }
}

impl From<&str> for PlayerRefusal {
    fn from(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

impl From<RuleError> for PlayerRefusal {
    fn from(error: RuleError) -> Self {
        Self(error.0)
    }
}

impl From<ReportError> for PlayerRefusal {
    fn from(error: ReportError) -> Self {
        Self(error.to_string())
    }
}

impl From<AdminError> for PlayerRefusal {
    fn from(error: AdminError) -> Self {
        Self(error.detail)
    }
}

/// A script's error is for the log, so a player is not shown it.
impl From<Failure> for PlayerRefusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(reason) => Self(reason),
            Failure::Fault(_) => "That did not work, because of an error in the game's rules.".into(),
        }
    }
}

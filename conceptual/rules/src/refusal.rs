//! What a player is told of a failure in the rules.

use dee_model::interface::PlayerRefusal;
use dee_model::tr;

use crate::runtime::Failure;
use crate::state::RuleError;

impl From<RuleError> for PlayerRefusal {
    fn from(error: RuleError) -> Self {
        Self(error.0)
    }
}

/// A script's error is for the log, so a player is not shown it.
impl From<Failure> for PlayerRefusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(reason) => Self(reason),
            Failure::Fault(_) => tr!("That did not work, because of an error in the game's rules.").into(),
        }
    }
}

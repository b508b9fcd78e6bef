//! Why something about an account is refused.

use std::time::Duration;

use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_model::interface::PlayerRefusal;
use dee_model::tr;

pub(crate) const MAX_REASON_BYTES: usize = 4 << 10;
/// The longest that a mute, a timed ban or a named token lasts.
const MAX_SECONDS: f64 = 1e9;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ModerationError {
    #[error("a reason is over the limit of {MAX_REASON_BYTES} bytes")]
    ReasonTooLong,
    #[error("{what} must be a number from 0 to {MAX_SECONDS}, not {}", numeral(*.seconds))]
    BadDuration { what: &'static str, seconds: f64 },
    #[error(
        "{0:?} is a guest with no token yet, so its next visitor would get the role; have its player join by \
         the server's address or sign up, or make a token of that name"
    )]
    UnclaimedGuest(String),
}

/// Why a player's report does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReportError {
    #[error("{}", tr!("You cannot report yourself."))]
    OwnAccount,
    #[error("{}", tr!("You have reported that player already."))]
    AlreadyReported,
    #[error("{}", tr!("You have made too many reports today."))]
    TooMany,
}

impl From<ReportError> for PlayerRefusal {
    fn from(error: ReportError) -> Self {
        Self(error.to_string())
    }
}

pub fn name_taken(name: &str) -> AdminError {
    conflict(format!("the name {name:?} is taken, as is any that looks like it"))
}

pub(crate) fn invalid(why: impl ToString) -> AdminError {
    AdminError::new(AdminErrorKind::Invalid, why.to_string())
}

pub(crate) fn unauthenticated(why: impl Into<String>) -> AdminError {
    AdminError::new(AdminErrorKind::Unauthenticated, why)
}

pub(crate) fn missing(why: String) -> AdminError {
    AdminError::new(AdminErrorKind::NotFound, why)
}

pub(crate) fn conflict(why: String) -> AdminError {
    AdminError::new(AdminErrorKind::Conflict, why)
}

pub(crate) fn checked_duration(seconds: f64, what: &'static str) -> Result<Duration, ModerationError> {
    if (0.0..=MAX_SECONDS).contains(&seconds) {
        Ok(Duration::from_secs_f64(seconds))
    } else {
        Err(ModerationError::BadDuration { what, seconds })
    }
}

/// A duration in the largest unit that it has two of, rounded up.
pub(crate) fn roughly(span: Duration) -> String {
    let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let seconds = span.as_secs_f64().max(2.0);
    let (unit, name) = units.into_iter().find(|(unit, _)| seconds >= 2.0 * unit).unwrap_or((1.0, "seconds"));
    format!("{} {name}", (seconds / unit).ceil())
}

/// A number as other messages about arguments write it.
fn numeral(number: f64) -> String {
    match number {
        f64::INFINITY => "infinity".to_owned(),
        f64::NEG_INFINITY => "-infinity".to_owned(),
        _ if (1e-6..1e15).contains(&number.abs()) => number.to_string(),
        _ => format!("{number:e}"),
    }
}

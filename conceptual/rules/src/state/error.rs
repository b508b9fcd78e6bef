//! The error of everything that a script can ask of the state.

use dee_compiler::InvalidValue;

/// A sentence for the designer whose script has asked for something that cannot be done.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct RuleError(pub(crate) String);

impl From<String> for RuleError {
    fn from(message: String) -> Self {
        Self(message)
    }
}

impl From<&str> for RuleError {
    fn from(message: &str) -> Self {
        Self(message.to_owned())
    }
}

impl From<InvalidValue> for RuleError {
    fn from(error: InvalidValue) -> Self {
        Self(error.into())
    }
}

impl From<RuleError> for String {
    fn from(error: RuleError) -> Self {
        error.0
    }
}

impl From<RuleError> for mlua::Error {
    fn from(error: RuleError) -> Self {
        Self::RuntimeError(error.0)
    }
}

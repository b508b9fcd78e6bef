//! The error of checking a single value.

/// Why a value from a script, a client or a command was refused, as a sentence for whoever gave it.
///
/// Unlike a [`Diagnostic`](dee_script::Diagnostic) it has no file or line; the caller knows where the value came from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(String);

impl InvalidValue {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<InvalidValue> for String {
    fn from(error: InvalidValue) -> Self {
        error.0
    }
}

impl PartialEq<&str> for InvalidValue {
    fn eq(&self, message: &&str) -> bool {
        self.0 == *message
    }
}

//! Why a typed command was not carried out.

/// A sentence for the player. It is printed, and play goes on.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct CommandError(String);

impl From<String> for CommandError {
    fn from(sentence: String) -> Self {
        Self(sentence)
    }
}

impl From<&str> for CommandError {
    fn from(sentence: &str) -> Self {
        Self(sentence.to_owned())
    }
}

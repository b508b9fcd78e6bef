//! Why a simulated cluster could not do what was asked.

use dee_compiler::Diagnostic;
use dee_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum SimError {
    /// The game does not load.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Content(Vec<Diagnostic>),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The engine or the simulator refused a request, with this message for its user.
    #[error("{0}")]
    Refused(String),
    /// A fault run found an invariant broken.
    #[error("{0}")]
    InvariantBroken(String),
    #[error("gave up waiting for {0}")]
    Stuck(&'static str),
}

//! Why a change of content is refused.

use dee_compiler::Diagnostic;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ChangeError {
    /// The content has these mistakes of its own.
    #[error("{}", listed(.0))]
    Mistakes(Vec<Diagnostic>),
    /// It conflicts with other authors' changes to these files.
    #[error(
        "{}\n`dee pull DIR` writes the live content into a folder, and `dee reload --overwrite` replaces it with the \
         folder's",
        listed(.0)
    )]
    Conflicts(Vec<Diagnostic>),
    #[error("{0} was not sent, and the live content does not have it; reload again")]
    NotSent(String),
    #[error(transparent)]
    Tune(#[from] TuneError),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TuneError {
    #[error("name a field as Class.field, not as \"{0}\"")]
    BadName(String),
    #[error("there is no class \"{class}\"{suggestion}")]
    NoSuchClass { class: String, suggestion: String },
    /// With the compiler's own sentence.
    #[error("{0}")]
    NoSuchField(String),
    #[error("{name} needs a value written as JSON, such as 5, true or [0, 1, 0], not {typed}")]
    NotJson { name: String, typed: String },
    #[error("{name} {reason}")]
    BadValue { name: String, reason: String },
    #[error("{0} has a default, so it cannot be nil")]
    Nil(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ArchiveError {
    /// Nobody is shown this: the request is tried again once the store has been read.
    #[error("")]
    NotYetRead,
    #[error("{0}")]
    Failed(String),
}

fn listed(errors: &[Diagnostic]) -> String {
    errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

//! Every way in which a store, a lease or a backup is refused.

use std::io::{self, ErrorKind};

use dee_model::ids::Term;

/// Why a store cannot be opened, read or written.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store is open in another process; stop that world first, or use another folder or database")]
    InUse,
    #[error("it has format {found} and this release of DEE reads format {known}; use a newer release")]
    Newer { found: u32, known: u32 },
    /// It is of a format from before the first release.
    #[error("it has format {found}, which no release of DEE wrote; the oldest that can be read is {oldest}")]
    Older { found: u32, oldest: u32 },
    #[error("it is a database, but not a DEE store; use another folder or database")]
    Foreign,
    #[error("no world is stored there")]
    Empty,
    #[error("it holds a world already; restore into an empty folder or database")]
    Occupied,
    #[error("the store is damaged ({0}); restore it from a backup")]
    Damaged(String),
    /// A file is not a whole backup, or a backup cannot be written.
    #[error("{0}")]
    BadBackup(String),
    /// A URL cannot be used. The text never quotes it, since it may hold a password.
    #[error("the store's URL {0}")]
    BadUrl(String),
    /// Another rules process has committed a later term.
    #[error("the store is at term {stored} and this process at term {ours}, so another has taken over")]
    Fenced {
        stored: Term,
        /// The term that the commit followed.
        ours: Term,
    },
    #[error("the disk is full; free some space and start again (everything confirmed so far is kept)")]
    Full,
    /// The database is down, is out of reach or has ended the session. A later try may work.
    #[error("no connection to the database ({0})")]
    Unreachable(String),
    /// The disk or the database failed in some other way.
    #[error("the store cannot be used: {0}")]
    Other(String),
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Other(error.to_string()),
        }
    }
}

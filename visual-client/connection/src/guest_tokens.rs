//! The tokens that prove that a guest account belongs to this user. Each server has its own, in its own file.
//!
//! A token is saved before it is first sent, so a visit whose reply is lost cannot lock its player out.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dee_client_protocol::message::{Credential, GuestProof};
use dee_model::asset::Hash;
use dee_model::secret::Secret;
use dee_transport::Trust;
use tempfile::NamedTempFile;

use crate::error::JoinError;
use crate::folders::config_folder;

/// The environment variable in which `dee play` gives the 3D client a [`GuestProof::pass`].
pub const PASS_VARIABLE: &str = "DEE_PASS";

/// A user's guest tokens. Each goes only to the server that it was made for.
#[derive(Debug)]
pub struct GuestTokens(PathBuf);

impl GuestTokens {
    /// This user's proof for a server. With a pass, it succeeds even if no token can be saved.
    pub fn proof(server: &Trust, pass: Option<Secret>) -> Result<GuestProof, JoinError> {
        match config_folder().map_err(JoinError::from).and_then(|folder| Self::in_folder(&folder).get(server))
        {
            Err(error) if pass.is_none() => Err(error),
            token => Ok(GuestProof { token: token.ok(), pass }),
        }
    }

    /// The tokens under a configuration folder.
    pub fn in_folder(folder: &Path) -> Self {
        Self(folder.join("guest_tokens"))
    }

    /// The token for the server that is recognised in this way. It is made and saved if there is none.
    pub fn get(&self, server: &Trust) -> Result<Secret, JoinError> {
        let file = self.file(server);
        let token = match read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                // If another process is first, its token is the one that is read.
                self.save_if_absent(&file, &new_token()).and_then(|()| read(&file))
            }
            read => read,
        };
        token.map_err(|error| JoinError::File(file, error))
    }

    /// Copies a server's token to the file for its new certificate.
    pub(crate) fn migrate(&self, before: &Trust, now: &Trust) -> Result<(), JoinError> {
        let (old, new) = (self.file(before), self.file(now));
        match read(&old) {
            Ok(token) => self.save_if_absent(&new, &token).map_err(|error| JoinError::File(new, error)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(JoinError::File(old, error)),
        }
    }

    fn file(&self, server: &Trust) -> PathBuf {
        self.0.join(match server {
            Trust::Pinned(fingerprint) => fingerprint.to_string(),
            Trust::Named(host) => format!("host-{}", host.to_lowercase().replace(['/', '\\', ':'], "_")),
            Trust::Probing(_) => unreachable!("that only ever probes"),
        })
    }

    /// Only its owner may read the file.
    fn save_if_absent(&self, file: &Path, token: &Secret) -> io::Result<()> {
        std::fs::create_dir_all(&self.0)?;
        let mut draft = NamedTempFile::new_in(&self.0)?;
        writeln!(draft, "{}", token.0)?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(file) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
            _ => std::fs::File::open(&self.0)?.sync_all(),
        }
    }
}

fn read(file: &Path) -> io::Result<Secret> {
    let text = std::fs::read_to_string(file)?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Err(io::Error::other("it is empty; restore it from a copy, or delete it to start afresh")),
        token => Ok(Secret(token.to_owned())),
    }
}

fn new_token() -> Secret {
    Secret(Hash(rand::random()).to_string())
}

/// A guest whose token is saved nowhere and ends with this process, as a benchmark's players do.
pub fn temporary_guest() -> Credential {
    static TOKEN: LazyLock<Secret> = LazyLock::new(new_token);
    Credential::guest(&TOKEN.0)
}

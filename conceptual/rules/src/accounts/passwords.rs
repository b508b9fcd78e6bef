//! Signing up and in. Argon2 is slow on purpose, so each password is a job for the rules' shell to run elsewhere.

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use unicode_normalization::UnicodeNormalization;

/// A password to hash or to check, which takes some tens of milliseconds.
pub struct PasswordJob {
    pub(crate) number: u64,
    pub(crate) password: String,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    Hash(Vec<u8>),
    Check(String),
}

/// What a [`PasswordJob`] came to.
pub struct PasswordOutcome {
    pub(crate) number: u64,
    /// The hash that the password has or was found to match.
    pub(crate) hash: Option<String>,
}

impl PasswordJob {
    /// Does the work, on any thread.
    pub fn run(self) -> PasswordOutcome {
        // Keyboards differ in how they compose an accent.
        let (argon2, password) = (Argon2::default(), self.password.nfkc().collect::<String>());
        let hash = match self.work {
            Work::Hash(salt) => {
                argon2.hash_password_with_salt(password.as_bytes(), &salt).ok().map(|it| it.to_string())
            }
            Work::Check(hash) => {
                argon2.verify_password(password.as_bytes(), hash.as_str()).is_ok().then_some(hash)
            }
        };
        PasswordOutcome { number: self.number, hash }
    }
}

//! Hashing and verifying passwords. Argon2 is slow on purpose, so each is a job to be run on another thread.

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use dee_admin_protocol::AdminError;
use dee_model::secret::Secret;
use unicode_normalization::UnicodeNormalization;

use crate::error::invalid;
use crate::secrets::{SALT_BYTES, SecretSource};

const MIN_PASSWORD_CHARS: usize = 8;
const MAX_PASSWORD_CHARS: usize = 256;

/// Only a new password has a minimum length.
pub fn check_password_length(password: &Secret, is_new: bool) -> Result<(), AdminError> {
    let min_chars = if is_new { MIN_PASSWORD_CHARS } else { 0 };
    if (min_chars..=MAX_PASSWORD_CHARS).contains(&password.0.chars().count()) {
        Ok(())
    } else {
        Err(invalid(format!("a password has {MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS} characters")))
    }
}

/// A password to hash or to verify, which takes some tens of milliseconds.
pub struct PasswordJob {
    number: u64,
    password: Secret,
    work: Work,
}

enum Work {
    Hash { salt: [u8; SALT_BYTES] },
    Verify { hash: String },
    Replace { old: Secret, old_hash: String, salt: [u8; SALT_BYTES] },
}

pub struct PasswordOutcome {
    number: u64,
    hash: Option<String>,
}

impl PasswordJob {
    /// `number` is the caller's own, and comes back in the outcome.
    pub fn hash(number: u64, password: Secret, secrets: &mut SecretSource) -> Self {
        Self { number, password, work: Work::Hash { salt: secrets.salt() } }
    }

    pub fn verify(number: u64, password: Secret, hash: String) -> Self {
        Self { number, password, work: Work::Verify { hash } }
    }

    /// Hashes `password` if `old` matches `old_hash`.
    pub fn replace(
        number: u64,
        password: Secret,
        (old, old_hash): (Secret, String),
        secrets: &mut SecretSource,
    ) -> Self {
        Self { number, password, work: Work::Replace { old, old_hash, salt: secrets.salt() } }
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn run(self) -> PasswordOutcome {
        let argon2 = Argon2::default();
        // Keyboards differ in how they compose an accent.
        let composed = |password: &Secret| password.0.nfkc().collect::<String>().into_bytes();
        let matches =
            |password: &Secret, hash: &str| argon2.verify_password(&composed(password), hash).is_ok();
        let hashed = |salt: &[u8]| {
            argon2.hash_password_with_salt(&composed(&self.password), salt).ok().map(|it| it.to_string())
        };
        let hash = match &self.work {
            Work::Hash { salt } => hashed(salt),
            Work::Verify { hash } => matches(&self.password, hash).then(|| hash.clone()),
            Work::Replace { old, old_hash, salt } => matches(old, old_hash).then(|| hashed(salt)).flatten(),
        };
        PasswordOutcome { number: self.number, hash }
    }
}

impl PasswordOutcome {
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The new hash, or the one that the password matched. `None` if it did not match.
    pub fn into_hash(self) -> Option<String> {
        self.hash
    }
}

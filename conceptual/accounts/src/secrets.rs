//! Where tokens and salts come from.

use dee_model::asset::Hash;
use dee_model::secret::Secret;
use ring::hmac;

pub(crate) const SALT_BYTES: usize = 16;

/// HMAC of a counter, so that a seeded run repeats and nobody without the key can guess the next value.
#[derive(Default)]
pub struct SecretSource {
    key: Hash,
    counter: u64,
}

impl SecretSource {
    pub fn new(seed: &[u8]) -> Self {
        Self { key: Hash::of(seed), counter: 0 }
    }

    pub fn set_key(&mut self, key: [u8; 32]) {
        self.key = Hash(key);
    }

    pub(crate) fn token(&mut self, prefix: &str) -> Secret {
        Secret(format!("{prefix}{}", self.next()))
    }

    pub(crate) fn salt(&mut self) -> [u8; SALT_BYTES] {
        self.next().0.as_chunks().0[0]
    }

    fn next(&mut self) -> Hash {
        self.counter += 1;
        let key = hmac::Key::new(hmac::HMAC_SHA256, &self.key.0);
        Hash::of(hmac::sign(&key, &self.counter.to_le_bytes()).as_ref())
    }
}

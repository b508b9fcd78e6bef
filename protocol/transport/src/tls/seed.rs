//! The secrets from which keys are made.

use std::io;

use ring::hmac;
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde::{Deserialize, Serialize};

/// PKCS #8 for an Ed25519 key, up to its 32 bytes (RFC 8410).
const ED25519_KEY_PREFIX: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

/// The 32 secret bytes of an Ed25519 key.
#[derive(Clone, Serialize, Deserialize)]
pub struct KeySeed([u8; 32]);

impl KeySeed {
    pub fn random() -> Self {
        Self(rand::random())
    }

    /// Derives a key from a secret. The same secret and purpose always give the same key.
    pub fn derive(secret: &str, purpose: &str) -> Self {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), purpose.as_bytes());
        Self(tag.as_ref().try_into().expect("SHA-256 is 32 bytes"))
    }

    /// Reads 64 hexadecimal digits.
    pub fn from_hex(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }

    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn pkcs8(&self) -> PrivatePkcs8KeyDer<'static> {
        [&ED25519_KEY_PREFIX[..], &self.0].concat().into()
    }

    pub(super) fn key_pair(&self) -> io::Result<rcgen::KeyPair> {
        rcgen::KeyPair::from_pkcs8_der_and_sign_algo(&self.pkcs8(), &rcgen::PKCS_ED25519)
            .map_err(io::Error::other)
    }
}

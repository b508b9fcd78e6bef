//! What the rules store under an HTTP request's `Idempotency-Key`, in the commit that has the request's effect.

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::interface::PlayerRefusal;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};

/// The most that is kept of one answer or reply.
pub const MAX_KEPT_BYTES: usize = 16 << 10;

/// A verb's result as a client is sent it.
pub type VerbOutcome = Result<(), PlayerRefusal>;

/// How far a request with a key has got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    /// It has no reply yet.
    Unfinished {
        /// What its verb came to, if one has run.
        verb: Option<VerbOutcome>,
    },
    /// This was its reply.
    Replied(HttpReply),
}

/// A reply of the HTTP API. It is stored as an array, so a new field goes last, with a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HttpReply {
    pub status: u16,
    /// Its JSON, if it has any.
    pub body: Bytes,
}

fn cipher(secret: &[u8]) -> LessSafeKey {
    // The store has plain hashes of tokens, so the key must be something else.
    let key = ring::hmac::sign(&ring::hmac::Key::new(ring::hmac::HMAC_SHA256, secret), b"receipt");
    LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, key.as_ref()).expect("SHA-256 is 32 bytes"))
}

/// Encrypts something that has a token in it, so that it can be stored.
pub fn seal(secret: &[u8], plain: &[u8]) -> Bytes {
    // A core has no source of nonces, and a token makes each text unique and unguessable.
    let nonce: [u8; NONCE_LEN] = *Hash::of(plain).0.first_chunk().expect("a hash is longer than a nonce");
    let mut sealed = plain.to_vec();
    cipher(secret)
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed)
        .expect("it is far shorter than the cipher's limit");
    [&nonce[..], &sealed].concat().into()
}

/// What was sealed; nothing if that was with another secret.
pub fn unseal(secret: &[u8], sealed: &[u8]) -> Option<Bytes> {
    let (nonce, sealed) = sealed.split_first_chunk()?;
    let mut buffer = sealed.to_vec();
    let plain = cipher(secret).open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), &mut buffer);
    plain.ok().map(|plain| Bytes::copy_from_slice(plain))
}

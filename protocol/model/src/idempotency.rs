//! The key that makes a repeated HTTP request take effect once.

use serde::{Deserialize, Serialize};

use crate::asset::Hash;
use crate::value::Value;

/// A verb carries its key as its last argument, under this name. Like the engine's own verbs, it begins with `$`.
const ARGUMENT: &str = "$key";

/// An idempotency key, bound to the request that it came with. Each caller has its own keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdempotencyKey {
    /// The hash of the key.
    pub id: Hash,
    /// The hash of `id` and the request.
    pub fingerprint: Hash,
}

impl IdempotencyKey {
    /// The key for a header's value and a whole request.
    pub fn new(key: &[u8], request: &[u8]) -> Self {
        let id = Hash::of(key);
        Self { id, fingerprint: Hash::of(&[&id.0, request].concat()) }
    }

    /// Encodes the key as a verb's last argument.
    pub fn to_argument(self) -> (String, Value) {
        (ARGUMENT.to_owned(), format!("{}{}", self.id, self.fingerprint).as_str().into())
    }

    /// Takes the key off a verb's arguments, if they end with one.
    pub fn take_from(args: &mut Vec<(String, Value)>) -> Option<Self> {
        let (_, Value::Text(text)) = args.last().filter(|(name, _)| name == ARGUMENT)? else { return None };
        let bytes: [u8; 64] = hex::FromHex::from_hex(text.as_bytes()).ok()?;
        let (halves, _) = bytes.as_chunks();
        args.pop();
        Some(Self { id: Hash(halves[0]), fingerprint: Hash(halves[1]) })
    }
}

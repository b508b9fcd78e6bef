//! Messages between nodes as bytes. These functions are not generic, so they are compiled once, fully optimised.

use bytes::Bytes;
use dee_model::wire::{self, WireError};

use crate::message::Message;

pub fn encode_message(message: &Message) -> Bytes {
    wire::encode(message)
}

pub fn decode_message(bytes: &[u8]) -> Result<Message, WireError> {
    wire::decode(bytes)
}

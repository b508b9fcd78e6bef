//! The client's decoder against the encoder. Every test of the whole engine also sends its messages through it.

use std::sync::Arc;

use dee_client_protocol::download::Chunk;
use dee_client_protocol::message::{Notice, ToClient};
use dee_model::asset::Hash;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::{EntityId, WorldId};
use dee_model::limits::MAX_VALUE_DEPTH;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::wire;
use dee_replica::{DecodeError, decode};

fn field(value: Value) -> ToClient {
    ToClient::Fields { entity: EntityId(u64::MAX), whole: true, fields: vec![("é".to_owned(), value)] }
}

fn nested(depth: usize) -> ToClient {
    field((0..depth).fold(Value::Nil, |inner, _| Value::list([inner])))
}

fn samples() -> Vec<ToClient> {
    let worlds = [(WorldId::MAIN, World::new(WorldId::MAIN, "main"))].into();
    let catalog = Arc::new(Catalog { worlds, trusted_sample: Some(0.5), ..Catalog::default() });
    let integers = [0, -1, -33, 200, -200, 70_000, i64::MIN, i64::MAX].map(Value::Integer);
    vec![
        ToClient::Welcome { avatar: EntityId(1), catalog, now: Time(1 << 50) },
        ToClient::Chunk(Chunk { hash: Hash::of(b"x"), offset: 9, bytes: vec![7; 300].into() }),
        ToClient::Notice(1, Notice::Published { channel: "a".repeat(40), from: None, text: String::new() }),
        ToClient::Dialog(None),
        field(Value::list(integers)),
        field(Value::record([
            ("at", Value::Vector(Vector::new(1.0, -0.5, 1e9))),
            ("on", Value::Boolean(true)),
        ])),
        nested(MAX_VALUE_DEPTH),
    ]
}

#[test]
fn a_message_is_decoded_whole_and_no_part_of_one_is() {
    for message in samples() {
        let bytes = wire::encode(&message);
        assert_eq!(decode(&bytes), Ok(message));
        assert!((0..bytes.len()).all(|length| decode::<ToClient>(&bytes[..length]).is_err()));
    }
}

#[test]
fn a_damaged_message_is_refused_or_read_as_the_general_decoder_reads_it() {
    for bytes in samples().iter().map(wire::encode) {
        for (index, bit) in (0..bytes.len()).flat_map(|index| (0..8).map(move |bit| (index, bit))) {
            let mut damaged = bytes.to_vec();
            damaged[index] ^= 1 << bit;
            if let Ok(message) = decode::<ToClient>(&damaged) {
                assert_eq!(
                    wire::encode(&message),
                    wire::encode(&wire::decode::<ToClient>(&damaged).unwrap())
                );
            }
        }
    }
}

#[test]
fn nesting_that_could_exhaust_the_stack_is_refused() {
    assert_eq!(decode::<ToClient>(&wire::encode(&nested(200))), Err(DecodeError::TooDeep));
}

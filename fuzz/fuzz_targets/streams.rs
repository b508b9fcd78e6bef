//! Reads each input as a connection's bytes: a preamble, then frames that hold reliable messages from a
//! client, a server or a node. The whole input is tried as one message too, so that a mutation need not keep
//! a length right.

#![no_main]

use bytes::{Bytes, BytesMut};
use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_client_protocol::download::Fetch;
use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_NAME_CHARS};
use dee_client_protocol::message::{
    Act, Credential, FromClient, Hello, Notice, ShownEntity, ToClient, check_name,
};
use dee_cluster_protocol::border::{Border, BorderEvent, GhostState, TileId};
use dee_cluster_protocol::message::{Message, ToDynamic, ToGateway, ToManager, ZoneContents, ZoneState};
use dee_fuzz::{NOW, Sample, sow};
use dee_model::ids::{ContentVersion, EntityId, SessionId, Term, TypeId, WorldId};
use dee_model::limits::MAX_VALUE_DEPTH;
use dee_model::motion::Motion;
use dee_model::mount::{Mount, MountPoint};
use dee_model::node::Peer;
use dee_model::terrain::{PatchEdit, PatchId};
use dee_model::value::Value;
use dee_model::weapon::Shot;
use dee_model::wire::{self, PREAMBLE_BYTES};
use serde::Serialize;
use serde::de::DeserializeOwned;

libfuzzer_sys::fuzz_target!(init: sow("streams", seeds()), |bytes: &[u8]| {
    check_message(bytes);
    if let Some((preamble, stream)) = bytes.split_first_chunk::<PREAMBLE_BYTES>() {
        assert_eq!(wire::check_preamble(*preamble, CLIENT_PROTOCOL_VERSION).is_ok(), *preamble == wire::preamble(CLIENT_PROTOCOL_VERSION));
        check_stream(stream);
    }
});

/// The frames of a stream that arrives in pieces of this size, and whether it was then refused.
fn frames(stream: &[u8], piece_bytes: usize) -> (Vec<Bytes>, bool) {
    let (mut unread, mut frames) = (BytesMut::new(), Vec::new());
    for piece in stream.chunks(piece_bytes) {
        unread.extend_from_slice(piece);
        loop {
            match wire::take_frame(&mut unread, MAX_CLIENT_MESSAGE_BYTES) {
                Ok(Some(frame)) => frames.push(frame),
                Ok(None) => break,
                Err(_) => return (frames, true),
            }
        }
        assert!(unread.len() < MAX_CLIENT_MESSAGE_BYTES + 4, "a peer can make us hold more than the limit");
    }
    (frames, false)
}

fn check_stream(stream: &[u8]) {
    let whole = frames(stream, usize::MAX);
    assert_eq!(whole, frames(stream, 3 + stream.len() / 16));
    let mut again = BytesMut::new();
    for frame in &whole.0 {
        assert!(frame.len() <= MAX_CLIENT_MESSAGE_BYTES);
        wire::put_frame(&mut again, frame);
        check_message(frame);
    }
    assert!(stream.starts_with(&again));
}

fn check_message(bytes: &[u8]) {
    if let Some((message, again)) = round_trip::<FromClient>(bytes) {
        assert_eq!(wire::encode(&message), wire::encode(&again));
        match message {
            FromClient::Hello(Hello { name, .. }) if check_name(&name).is_ok() => {
                assert!((1..=MAX_NAME_CHARS).contains(&name.chars().count()));
            }
            // The rules refuse a value past the limit. The decoder has only to keep the stack safe.
            FromClient::Act(act) => assert!(act.args.iter().all(|arg| depth(&arg.1) <= 2 * MAX_VALUE_DEPTH)),
            _ => {}
        }
    }
    if let Some((peer, again)) = round_trip::<Peer>(bytes) {
        assert_eq!((peer.id, peer.name, peer.role), (again.id, again.name, again.role));
    }
    // Clients have a decoder of their own, which must read whatever a gateway can write.
    _ = dee_replica::decode::<ToClient>(bytes);
    if let Some((message, again)) = round_trip::<ToClient>(bytes) {
        let decoded: ToClient = dee_replica::decode(&wire::encode(&message)).unwrap();
        assert_eq!(wire::encode(&decoded), wire::encode(&again));
    }
    round_trip::<Message>(bytes);
}

/// What is accepted can be passed on, as gateways and the manager do. Its motions may be rounded again.
fn round_trip<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Option<(T, T)> {
    let message: T = wire::decode(bytes).ok()?;
    let encoded = wire::encode(&message);
    assert!(wire::decode::<T>(&encoded[..encoded.len() - 1]).is_err(), "part of a message is accepted");
    Some((message, wire::decode(&encoded).unwrap()))
}

fn depth(value: &Value) -> usize {
    let Value::Table(table) = value else { return 0 };
    1 + table.values().map(depth).max().unwrap_or(0)
}

fn seeds() -> Vec<Bytes> {
    let Sample { rules, mut messages, .. } = Sample::play();
    let (entity, motion) = (EntityId(3), Motion { tick: NOW.tick(), ..Motion::default() });
    let deep = (0..MAX_VALUE_DEPTH).fold(Value::Number(1.5), |inner, _| Value::list([inner]));
    let fields = vec![("deep".to_owned(), deep), ("who".to_owned(), Value::Entity(entity))];
    let credential = Credential::Password("correct horse".to_owned());
    let from_client = [
        FromClient::Hello(Hello {
            name: "ann".to_owned(),
            session: SessionId(7),
            resuming: true,
            locale: None,
            credential,
        }),
        FromClient::Act(Act { number: 1, target: entity, verb: "open".to_owned(), args: fields.clone() }),
        FromClient::Menu(entity),
        FromClient::Fetch(Fetch { hash: Default::default(), offset: 0, bytes: 9 }),
        FromClient::Fire(Shot { direction: motion.velocity, seen: NOW }),
        FromClient::Press(entity, "shoot".to_owned()),
        FromClient::Quit,
    ];
    let edit = PatchEdit {
        raised: vec![(3, -70)],
        painted: vec![("dirt".to_owned(), vec![3])],
        cleared: vec![("trees".to_owned(), vec![(-1, 8)])],
    };
    let to_client = [
        ToClient::Welcome { avatar: entity, catalog: rules.catalog(), now: NOW },
        ToClient::Show(ShownEntity {
            entity,
            entity_type: TypeId(0),
            overrides: Vec::new(),
            motion,
            fields,
            visual_state: Some(Default::default()),
            mount: Some(Box::new(Mount { carrier: entity, point: MountPoint::Seat("driver".to_owned()) })),
        }),
        ToClient::Land(vec![(PatchId { x: -1, z: 2 }, edit.into())]),
        ToClient::WorldLook(Default::default()),
        ToClient::Notice(1, Notice::Tell("hello".to_owned())),
        ToClient::Overlay(Default::default()),
    ];
    let fill = messages.iter().find_map(|message| match message {
        Message::Manager(ToManager::ZoneContents(fill)) => Some(fill.clone()),
        _ => None,
    });
    messages.push(ToDynamic::Border(border(fill.unwrap())).into());
    messages.push(ToGateway::State(ZoneState { moved: vec![(entity, motion)], ..Default::default() }).into());

    let mut stream = BytesMut::from(&wire::preamble(CLIENT_PROTOCOL_VERSION)[..]);
    from_client.iter().for_each(|message| wire::put_frame(&mut stream, &wire::encode(message)));
    let clients = from_client.iter().map(wire::encode).chain(to_client.iter().map(wire::encode));
    clients.chain(messages.iter().map(wire::encode)).chain([stream.freeze()]).collect()
}

fn border(fill: ZoneContents) -> Border {
    let tile = TileId { world: WorldId::MAIN, x: 0, z: -1 };
    let handoffs = fill.bodies.into_iter().map(|record| BorderEvent::Handoff(record.into(), Vec::new()));
    let (position, rotation) = ([1.0; 3], [0.5; 4]);
    let (entity, velocity, spin) = (EntityId(3), position, position);
    Border {
        from: tile,
        to: tile,
        term: Term(1),
        version: ContentVersion(1),
        tick: NOW.tick(),
        has_awake_bodies: true,
        notes: handoffs.chain([BorderEvent::Confirm(fill.zone, fill.zone)]).collect(),
        states: vec![GhostState { entity, position, rotation, velocity, spin, activity: 0, near: true }],
    }
}

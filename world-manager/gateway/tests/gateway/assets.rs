//! Assets and colliders on their way through a gateway.

use bytes::Bytes;
use dee_client_protocol::download::{Fetch, MAX_CHUNK_BYTES, MAX_FETCH_WINDOW_BYTES};
use dee_client_protocol::message::{FromClient, ToClient};
use dee_cluster_protocol::message::{ToConceptual, ToGateway, Violation};
use dee_gateway::ClientOutput;
use dee_model::asset::{Asset, Hash, MAX_ASSET_BYTES};
use dee_model::ids::{ConnectionId, WorldId};

use crate::gateway::{RULES, Rig, WALKER, catalog};

/// A gateway with clients 1 and 2, in a game with assets of these lengths. The nth has the hash `[n; 32]`.
fn rig_with(lengths: &[u32]) -> Rig {
    let mut catalog = catalog();
    for (number, &bytes) in (0..).zip(lengths) {
        catalog
            .assets
            .insert(number.to_string(), Asset { hash: Hash([number; 32]), bytes, needs: Vec::new() });
    }
    let mut rig = Rig::new(catalog);
    (1..=2).for_each(|client| rig.join(client));
    rig.sent_to_rules();
    rig
}

fn fetch(asset: u8, offset: u32, bytes: u32) -> FromClient {
    FromClient::Fetch(Fetch { hash: Hash([asset; 32]), offset, bytes })
}

fn chunks(rig: &mut Rig) -> Vec<Bytes> {
    rig.ticks(2);
    let bytes = |told| if let ToClient::Chunk(chunk) = told { Some(chunk.bytes) } else { None };
    rig.told().into_iter().filter_map(bytes).collect()
}

#[test]
fn the_rules_are_asked_once_for_what_many_fetch_and_never_for_what_is_not_listed() {
    let mut rig = rig_with(&[6]);
    for (client, message) in
        [(1, fetch(0, 0, 4)), (1, fetch(0, 4, 2)), (1, fetch(77, 0, 9)), (2, fetch(0, 1, 2))]
    {
        rig.say(client, message);
    }
    assert!(chunks(&mut rig).is_empty());
    assert!(matches!(rig.sent_to_rules()[..], [ToConceptual::Asset(Hash([0, ..]))]));
    rig.hear(RULES, ToGateway::Asset(Hash([0; 32]), Some("abcdef".into())));
    assert_eq!(chunks(&mut rig), ["abcd", "ef", "", "bc"]);
    rig.say(2, fetch(0, 0, 6));
    assert_eq!(chunks(&mut rig), ["abcdef"]);
    assert!(rig.sent_to_rules().is_empty());
}

#[test]
fn a_fetch_outlives_the_rules_that_it_was_asked_of() {
    let mut rig = rig_with(&[2]);
    rig.say(1, fetch(0, 0, 2));
    rig.ticks(1);
    rig.link_rules();
    rig.sent_to_rules();
    rig.ticks(1);
    assert!(matches!(rig.sent_to_rules()[..], [ToConceptual::Asset(_)]));
}

#[test]
fn a_welcome_has_no_triangles_and_a_collider_is_fetched_by_its_hash() {
    let mut rig = rig_with(&[]);
    let ToClient::Welcome { catalog, .. } = rig.told().remove(0) else { panic!("no welcome") };
    let mesh = catalog.meshes().next().unwrap();
    assert!(mesh.triangles.is_none());
    rig.say(1, FromClient::Fetch(Fetch { hash: mesh.hash, offset: 0, bytes: mesh.bytes }));
    assert_eq!(Hash::of(&chunks(&mut rig)[0]), mesh.hash);
}

#[test]
fn an_asset_waits_for_a_slow_line_and_does_not_keep_the_world_from_being_shown() {
    let mut rig = rig_with(&[4 * MAX_CHUNK_BYTES]);
    rig.hear(RULES, ToGateway::Asset(Hash([0; 32]), Some(vec![7; 4 * MAX_CHUNK_BYTES as usize].into())));
    (0..4).for_each(|part| rig.say(1, fetch(0, part * MAX_CHUNK_BYTES, MAX_CHUNK_BYTES)));
    rig.ticks(1);
    rig.told();
    rig.gateway.set_backlog(ConnectionId(1), MAX_CHUNK_BYTES as usize);
    rig.put(1, WALKER, WorldId::MAIN, [0.0, 0.0]);
    rig.ticks(9);
    assert!(matches!(rig.told()[..], [ToClient::World(_), ToClient::Show(_)]));
    rig.gateway.set_backlog(ConnectionId(1), 0);
    assert_eq!(chunks(&mut rig).len(), 2);
}

#[test]
fn a_full_cache_drops_what_has_gone_longest_unused() {
    let mut rig = rig_with(&[MAX_ASSET_BYTES; 5]);
    let bytes = Bytes::from(vec![0; MAX_ASSET_BYTES as usize]);
    let mut asks_the_rules = |asset: u8| {
        rig.say(1, fetch(asset, 0, 1));
        rig.ticks(1);
        let asked = !rig.sent_to_rules().is_empty();
        rig.hear(RULES, ToGateway::Asset(Hash([asset; 32]), Some(bytes.clone())));
        assert_eq!(chunks(&mut rig).len(), 1);
        asked
    };
    assert_eq!(
        [0, 1, 2, 3, 0, 4, 0, 1].map(&mut asks_the_rules),
        [true, true, true, true, false, true, false, true]
    );
}

#[test]
fn a_client_that_fetches_past_its_window_or_an_assets_end_is_reported_and_closed() {
    let too_many =
        vec![fetch(0, 0, MAX_CHUNK_BYTES); (MAX_FETCH_WINDOW_BYTES / MAX_CHUNK_BYTES) as usize + 1];
    for (messages, offence) in
        [(too_many, Violation::Flooding), (vec![fetch(0, u32::MAX, 1)], Violation::Probing)]
    {
        let mut rig = rig_with(&[1 << 20]);
        messages.into_iter().for_each(|message| rig.say(1, message));
        assert!(
            matches!(rig.sent_to_rules()[0], ToConceptual::Violation(ConnectionId(1), it) if it == offence)
        );
        assert!(matches!(
            rig.gateway.drain_clients().last(),
            Some((ConnectionId(1), ClientOutput::Close(_)))
        ));
    }
}

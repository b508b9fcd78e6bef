//! Assets and colliders on their way through a gateway.

use bytes::Bytes;
use dee_client_protocol::download::{Fetch, MAX_CHUNK_BYTES, MAX_FETCH_WINDOW_BYTES};
use dee_client_protocol::message::{FromClient, ToClient};
use dee_cluster_protocol::message::{ToConceptual, ToGateway, Violation};
use dee_gateway::ClientOutput;
use dee_model::asset::{Asset, Hash, MAX_ASSET_BYTES};
use dee_model::ids::{ConnectionId, WorldId};

use crate::harness::{Harness, RULES, WALKER, catalog};

/// A gateway with clients 1 and 2, in a game with assets of these lengths. The nth has the hash `[n; 32]`.
fn harness_with(lengths: &[u32]) -> Harness {
    let mut catalog = catalog();
    for (number, &bytes) in (0..).zip(lengths) {
        catalog
            .assets
            .insert(number.to_string(), Asset { hash: Hash([number; 32]), bytes, needs: Vec::new() });
    }
    let mut harness = Harness::new(catalog);
    (1..=2).for_each(|client| harness.join(client));
    harness.sent_to_rules();
    harness
}

fn fetch(asset: u8, offset: u32, bytes: u32) -> FromClient {
    FromClient::Fetch(Fetch { hash: Hash([asset; 32]), offset, bytes })
}

fn chunks(harness: &mut Harness) -> Vec<Bytes> {
    harness.ticks(2);
    let bytes = |told| if let ToClient::Chunk(chunk) = told { Some(chunk.bytes) } else { None };
    harness.sent_to_clients().into_iter().filter_map(bytes).collect()
}

#[test]
fn the_rules_are_asked_once_for_what_many_fetch_and_never_for_what_is_not_listed() {
    let mut harness = harness_with(&[6]);
    for (client, message) in
        [(1, fetch(0, 0, 4)), (1, fetch(0, 4, 2)), (1, fetch(77, 0, 9)), (2, fetch(0, 1, 2))]
    {
        harness.client_sends(client, message);
    }
    assert!(chunks(&mut harness).is_empty());
    assert!(matches!(harness.sent_to_rules()[..], [ToConceptual::Asset(Hash([0, ..]))]));
    harness.receive(RULES, ToGateway::Asset(Hash([0; 32]), Some("abcdef".into())));
    assert_eq!(chunks(&mut harness), ["abcd", "ef", "", "bc"]);
    harness.client_sends(2, fetch(0, 0, 6));
    assert_eq!(chunks(&mut harness), ["abcdef"]);
    assert!(harness.sent_to_rules().is_empty());
}

#[test]
fn a_fetch_outlives_the_rules_that_it_was_asked_of() {
    let mut harness = harness_with(&[2]);
    harness.client_sends(1, fetch(0, 0, 2));
    harness.ticks(1);
    harness.link_rules();
    harness.sent_to_rules();
    harness.ticks(1);
    assert!(matches!(harness.sent_to_rules()[..], [ToConceptual::Asset(_)]));
}

#[test]
fn a_welcome_has_no_triangles_and_a_collider_is_fetched_by_its_hash() {
    let mut harness = harness_with(&[]);
    let ToClient::Welcome { catalog, .. } = harness.sent_to_clients().remove(0) else { panic!("no welcome") };
    let mesh = catalog.meshes().next().unwrap();
    assert!(mesh.triangles.is_none());
    harness.client_sends(1, FromClient::Fetch(Fetch { hash: mesh.hash, offset: 0, bytes: mesh.bytes }));
    assert_eq!(Hash::of(&chunks(&mut harness)[0]), mesh.hash);
}

#[test]
fn an_asset_waits_for_a_slow_connection_and_does_not_keep_the_world_from_being_shown() {
    let mut harness = harness_with(&[4 * MAX_CHUNK_BYTES]);
    harness
        .receive(RULES, ToGateway::Asset(Hash([0; 32]), Some(vec![7; 4 * MAX_CHUNK_BYTES as usize].into())));
    (0..4).for_each(|part| harness.client_sends(1, fetch(0, part * MAX_CHUNK_BYTES, MAX_CHUNK_BYTES)));
    harness.ticks(1);
    harness.sent_to_clients();
    harness.gateway.set_backlog(ConnectionId(1), MAX_CHUNK_BYTES as usize);
    harness.put(1, WALKER, WorldId::MAIN, [0.0, 0.0]);
    harness.ticks(9);
    assert!(matches!(harness.sent_to_clients()[..], [ToClient::World(_), ToClient::Show(_)]));
    harness.gateway.set_backlog(ConnectionId(1), 0);
    assert_eq!(chunks(&mut harness).len(), 2);
}

#[test]
fn a_full_cache_drops_what_has_gone_longest_unused() {
    let mut harness = harness_with(&[MAX_ASSET_BYTES; 5]);
    let bytes = Bytes::from(vec![0; MAX_ASSET_BYTES as usize]);
    let mut asks_the_rules = |asset: u8| {
        harness.client_sends(1, fetch(asset, 0, 1));
        harness.ticks(1);
        let asked = !harness.sent_to_rules().is_empty();
        harness.receive(RULES, ToGateway::Asset(Hash([asset; 32]), Some(bytes.clone())));
        assert_eq!(chunks(&mut harness).len(), 1);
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
        let mut harness = harness_with(&[1 << 20]);
        messages.into_iter().for_each(|message| harness.client_sends(1, message));
        assert!(
            matches!(harness.sent_to_rules()[0], ToConceptual::Violation(ConnectionId(1), it) if it == offence)
        );
        assert!(matches!(
            harness.gateway.drain_clients().last(),
            Some((ConnectionId(1), ClientOutput::Close(_)))
        ));
    }
}

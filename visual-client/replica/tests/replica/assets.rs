//! Fetching assets and colliders.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::download::{Chunk, Fetch};
use dee_client_protocol::message::{FromClient, ToClient};
use dee_model::asset::{Asset, Hash, MAX_ASSET_BYTES};
use dee_model::catalog::Shape;
use dee_model::input::{Input, MovementState, PlayerState};
use dee_model::mesh::{Mesh, Triangles};
use dee_model::space::Vector;
use dee_model::wire;
use dee_replica::{CacheRequest, Detail, DownloadError};

use crate::rig::{AVATAR, OTHER, Rig, STANDING, WALL, catalog};

fn asset(fill: u8, length: usize) -> (Hash, Bytes) {
    let bytes = Bytes::from(vec![fill; length]);
    (Hash::of(&bytes), bytes)
}

fn fetches(rig: &mut Rig) -> Vec<Fetch> {
    let fetch = |message| if let FromClient::Fetch(fetch) = message { Some(fetch) } else { None };
    rig.said().into_iter().filter_map(fetch).collect()
}

fn answer(rig: &mut Rig, Fetch { hash, offset, bytes }: Fetch, whole: &Bytes) {
    let bytes = whole.slice(offset as usize..(offset + bytes) as usize);
    rig.tell(ToClient::Chunk(Chunk { hash, offset, bytes }));
}

fn kept(rig: &mut Rig) -> Vec<(Hash, Result<Bytes, DownloadError>)> {
    let keep =
        |request| if let CacheRequest::Store(hash, outcome) = request { Some((hash, outcome)) } else { None };
    std::iter::from_fn(|| rig.replica.poll_cache_request()).filter_map(keep).collect()
}

/// Serves assets over a link that carries so many bytes a tick. Returns the most ticks that a chunk queued for.
fn serve(rig: &mut Rig, assets: &[(Hash, Bytes)], bytes_a_tick: u32, ticks: u32) -> u32 {
    let (mut queue, mut credit, mut longest) = (VecDeque::<Fetch>::new(), 0, 0);
    for _ in 0..ticks {
        rig.pass(1);
        queue.extend(fetches(rig));
        longest = longest.max(queue.iter().map(|fetch| fetch.bytes).sum::<u32>() / bytes_a_tick);
        credit = if queue.is_empty() { 0 } else { credit + bytes_a_tick };
        while let Some(fetch) = queue.pop_front_if(|fetch| fetch.bytes <= credit) {
            credit -= fetch.bytes;
            answer(rig, fetch, &assets.iter().find(|(hash, _)| *hash == fetch.hash).unwrap().1);
        }
    }
    longest
}

fn caching_rig() -> Rig {
    let mut rig = Rig::new(Detail::Full);
    rig.replica.use_cache();
    rig
}

#[test]
fn the_nearest_asset_arrives_first_and_progress_counts_both() {
    let (mut rig, assets) = (caching_rig(), [asset(1, 50_000), asset(2, 30_000)]);
    rig.replica.fetch(assets[0].0, 50_000, 40.0);
    rig.replica.fetch(assets[1].0, 30_000, 3.0);
    assert_eq!((rig.replica.progress().done_bytes, rig.replica.progress().total_bytes), (0, 80_000));
    serve(&mut rig, &assets, 10_000, 60);
    assert_eq!(kept(&mut rig), [1, 0].map(|index| (assets[index].0, Ok(assets[index].1.clone()))));
    assert_eq!(rig.replica.progress().total_bytes, 0);
}

#[test]
fn a_download_fills_a_slow_link_without_making_the_game_wait_behind_it() {
    const MEGABIT_BYTES_A_TICK: u32 = 125_000 / 60;
    let (mut rig, assets) = (caching_rig(), [asset(1, 5_000_000)]);
    rig.replica.fetch(assets[0].0, 5_000_000, 1.0);
    let longest_queue_ticks = serve(&mut rig, &assets, MEGABIT_BYTES_A_TICK, 600);
    assert!(longest_queue_ticks <= 9, "{longest_queue_ticks}");
    assert!(rig.replica.progress().done_bytes > 1_100_000, "{:?}", rig.replica.progress());
}

#[test]
fn a_client_that_stalls_for_each_frame_does_not_take_that_for_a_slow_link() {
    let (mut rig, assets) = (caching_rig(), [asset(1, 2_000_000)]);
    rig.replica.fetch(assets[0].0, 2_000_000, 1.0);
    serve(&mut rig, &assets, 100_000, 1);
    for _ in 0..20 {
        rig.pass(1);
        let asked = fetches(&mut rig);
        rig.stall(15);
        asked.into_iter().for_each(|fetch| answer(&mut rig, fetch, &assets[0].1));
    }
    assert_eq!(kept(&mut rig).len(), 1, "{:?}", rig.replica.progress());
}

#[test]
fn an_asset_that_does_not_match_its_hash_or_is_too_large_is_refused() {
    let (mut rig, (hash, _)) = (caching_rig(), asset(1, 1000));
    rig.replica.fetch(hash, 1000, 1.0);
    serve(&mut rig, &[(hash, asset(2, 1000).1)], 10_000, 3);
    rig.replica.fetch(Hash::default(), MAX_ASSET_BYTES + 1, 1.0);
    let causes =
        Vec::from_iter(kept(&mut rig).into_iter().map(|(_, outcome)| outcome.unwrap_err().to_string()));
    assert_eq!(causes, ["what arrived does not match its hash", "it is over the limit of 64 MiB"]);
}

#[test]
fn a_chunk_that_was_not_asked_for_takes_no_memory() {
    let (mut rig, (hash, bytes)) = (caching_rig(), asset(1, 100_000));
    rig.replica.fetch(hash, 100_000, 1.0);
    rig.tell(ToClient::Chunk(Chunk { hash, offset: 0, bytes }));
    assert_eq!(rig.replica.progress().done_bytes, 0);
}

#[test]
fn a_download_goes_on_from_where_it_was_on_a_new_connection() {
    let (mut rig, assets) = (caching_rig(), [asset(1, 100_000)]);
    let mut game = catalog();
    game.assets.insert("big".into(), Asset { hash: assets[0].0, bytes: 100_000, needs: vec![] });
    rig.replica.fetch(assets[0].0, 100_000, 1.0);
    serve(&mut rig, &assets, 4000, 10);
    let done = rig.replica.progress().done_bytes;
    rig.replica.connected(rig.now());
    rig.tell(ToClient::Welcome { avatar: AVATAR, catalog: Arc::new(game), now: rig.tick().start() });
    assert!(done > 0 && rig.replica.progress().done_bytes == done);
    serve(&mut rig, &assets, 100_000, 30);
    assert_eq!(kept(&mut rig), [(assets[0].0, Ok(assets[0].1.clone()))]);
}

#[test]
fn an_avatar_does_not_fall_through_a_floor_whose_collider_is_on_its_way() {
    let vertices = vec![[-9.0, 0.0, -9.0], [-9.0, 0.0, 9.0], [9.0, 0.0, 9.0], [9.0, 0.0, -9.0]];
    let triangles = Triangles { vertices, indices: vec![[0, 1, 2], [0, 2, 3]] };
    let (mesh, mut game) = (Mesh::new(triangles.clone()), catalog());
    game.types.get_mut(&WALL).unwrap().dynamic.as_mut().unwrap().shape = Shape::Mesh(mesh.clone().into());
    let (mut rig, floor) = (Rig::new(Detail::Full), Vector::new(0.0, 5.0, 0.0));
    rig.tell(ToClient::Catalog(Arc::new(game.for_clients())));
    rig.show(OTHER, WALL, rig.resting_at(floor));
    let movement = MovementState { position: floor + STANDING, grounded: true, ..MovementState::default() };
    rig.send(Some(PlayerState { movement, ..PlayerState::default() }), &[]);
    rig.replica.set_input(Input::toward(Vector::x(), 1.0));
    rig.pass(20);
    assert!(rig.replica.awaits_colliders());
    assert!((rig.replica.movement().unwrap().position - movement.position).norm() < 0.001);

    for fetch in fetches(&mut rig) {
        answer(&mut rig, fetch, &wire::encode(&triangles));
    }
    rig.pass(30);
    let walked = rig.replica.movement().unwrap().position - movement.position;
    assert!(!rig.replica.awaits_colliders() && walked.x > 1.9 && walked.y.abs() < 0.02, "{walked}");
}

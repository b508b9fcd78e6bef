//! Edits of the land and worlds' looks, on their way from the rules to clients.

use std::collections::BTreeSet;
use std::sync::Arc;

use dee_client_protocol::download::Fetch;
use dee_client_protocol::message::{FromClient, ToClient};
use dee_cluster_protocol::message::{Message, ToConceptual, ToGateway};
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, ContentVersion, EntityId, WorldId};
use dee_model::sky::WorldLook;
use dee_model::space::Vector;
use dee_model::terrain::{
    Area, HeightSource, Material, PatchEdit, PatchEdits, PatchId, Raster, RasterTile, Terrain,
};

use crate::harness::{Harness, RULES, WALKER, catalog};

const MAIN: WorldId = WorldId::MAIN;

/// A game whose land is level at y = -1.
fn with_terrain() -> Catalog {
    let terrain = Terrain {
        source: HeightSource::Heightmap(Raster::new(2, 2, (64.0, 64.0), &[0; 4])),
        heights: (-1.0, 9.0),
        sea: None,
        materials: vec![Material { name: "grass".to_owned(), color: Default::default(), suits: None }],
        material_map: None,
    };
    let mut catalog = catalog();
    let main = catalog.worlds.get_mut(&MAIN).unwrap();
    (main.terrain, main.ground) = (Some(Arc::new(terrain)), false);
    catalog
}

/// A patch with so many of its samples raised by so many metres.
fn raised([x, z]: [i32; 2], samples: u16, metres: i32) -> (PatchId, Arc<PatchEdit>) {
    let raised = (0..samples).map(|index| (index, metres * 1024)).collect();
    (PatchId { x, z }, Arc::new(PatchEdit { raised, ..PatchEdit::default() }))
}

/// The areas that the rules have been asked to watch, and to stop watching, since the last call.
fn watches(harness: &mut Harness) -> (Vec<Area>, Vec<Area>) {
    let (mut watched, mut released) = (Vec::new(), Vec::new());
    for (_, message) in harness.out.drain() {
        match message {
            Message::Conceptual(ToConceptual::WatchAreas(areas)) => watched.extend(areas),
            Message::Conceptual(ToConceptual::UnwatchAreas(areas)) => released.extend(areas),
            _ => {}
        }
    }
    (watched, released)
}

/// Runs a round, and answers what it asks for as rules with these edits would.
fn answer(harness: &mut Harness, edits: &PatchEdits) {
    harness.ticks(3);
    let within =
        |area: Area| edits.iter().filter(|(patch, _)| patch.area(area.world) == area).cloned().collect();
    let areas = watches(harness).0.into_iter().map(|area| (area, within(area))).collect();
    harness.receive(RULES, ToGateway::Areas(areas));
}

/// Client 1 at the origin, with the rules' answer just in.
fn arrive(edits: &PatchEdits) -> Harness {
    let mut harness = Harness::new(with_terrain());
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    answer(&mut harness, edits);
    harness
}

fn edits_in(told: &[ToClient]) -> PatchEdits {
    told.iter()
        .flat_map(|it| if let ToClient::Land(edits) = it { edits.clone() } else { Vec::new() })
        .collect()
}

fn edits_after(harness: &mut Harness, ticks: usize) -> PatchEdits {
    harness.ticks(ticks);
    edits_in(&harness.sent_to_clients())
}

#[test]
fn near_edits_come_before_the_avatar_and_the_rest_nearest_first_a_few_in_a_round() {
    let edits = Vec::from_iter([0, 1, -2, 5, -9, 20, 60].map(|x| raised([x, 0], 1024, 1)));
    let beyond = raised([90, 0], 1, 1);
    let mut harness = arrive(&[edits.clone(), vec![beyond]].concat());
    assert!(matches!(harness.sent_to_clients()[..], [ToClient::Welcome { .. }, ToClient::World(MAIN)]));
    let mut told = Vec::new();
    for _ in 0..10 {
        harness.ticks(3);
        let round = harness.sent_to_clients();
        assert!(edits_in(&round).len() <= 2);
        told.extend(round);
    }
    assert_eq!(edits_in(&told), edits);
    let shown_at = told.iter().position(|it| matches!(it, ToClient::Show(_))).unwrap();
    assert_eq!(edits_in(&told[..shown_at]), edits[..4]);
}

#[test]
fn far_edits_wait_for_an_empty_stream_and_only_the_last_of_many_is_sent() {
    let mut harness = arrive(&Vec::new());
    harness.gateway.set_backlog(ConnectionId(1), 100);
    for metres in 1..=50 {
        harness.receive(
            RULES,
            ToGateway::Land(MAIN, vec![raised([0, 0], 1, metres), raised([9, 9], 1, metres)]),
        );
    }
    assert_eq!(edits_after(&mut harness, 30), [raised([0, 0], 1, 50)]);
    harness.gateway.set_backlog(ConnectionId(1), 0);
    assert_eq!(edits_after(&mut harness, 30), [raised([9, 9], 1, 50)]);
}

#[test]
fn crossing_untouched_land_sends_a_client_nothing_and_the_areas_behind_are_released() {
    let mut harness = arrive(&Vec::new());
    harness.ticks(3);
    harness.sent_to_clients();
    let (mut watched, mut released) = (0, 0);
    for step in 1..=80 {
        harness.put(1, WALKER, MAIN, [f64::from(step) * 128.0, 0.0]);
        harness.ticks(3);
        let (more, fewer) = watches(&mut harness);
        (watched, released) = (watched + more.len(), released + fewer.len());
        harness.receive(RULES, ToGateway::Areas(more.into_iter().map(|area| (area, Vec::new())).collect()));
    }
    assert_eq!(harness.sent_to_clients(), []);
    assert!(watched >= 160 && released + 16 >= watched, "{watched} watched and {released} released");
    harness.client_sends(1, FromClient::Quit);
    harness.ticks(3);
    assert!(harness.gateway.land(MAIN).is_none());
}

#[test]
fn an_area_that_is_left_is_forgotten_and_is_sent_again_on_return() {
    let edits = vec![raised([1, 1], 4, 2)];
    let mut harness = arrive(&edits);
    assert_eq!(edits_after(&mut harness, 3), edits);
    harness.put(1, WALKER, MAIN, [5000.0, 0.0]);
    answer(&mut harness, &edits);
    assert_eq!(harness.sent_to_clients(), [ToClient::ForgetArea(Area { world: MAIN, x: 0, z: 0 })]);
    assert_eq!(harness.gateway.land(MAIN).unwrap().edits().count(), 0);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    answer(&mut harness, &edits);
    assert_eq!(edits_after(&mut harness, 3), edits);
}

#[test]
fn after_a_lost_link_clients_get_just_what_has_changed_and_no_patch_is_left_stale() {
    let [kept, undone, changed] = [0, 1, 2].map(|x| raised([x, 0], 4, 1));
    let mut harness = arrive(&vec![kept.clone(), undone.clone(), changed]);
    harness.ticks(3);
    harness.sent_to_clients();
    harness.link_rules();
    let now = vec![kept, raised([2, 0], 4, 7)];
    answer(&mut harness, &now);
    assert_eq!(edits_after(&mut harness, 3), [(undone.0, Arc::default()), now[1].clone()]);
    let mirrored = harness.gateway.land(MAIN).unwrap().edits().map(|(patch, edit)| (patch, edit.clone()));
    assert_eq!(Vec::from_iter(mirrored), now);
}

#[test]
fn a_second_client_is_served_from_the_mirror_and_an_instance_has_its_own_land() {
    let edits = vec![raised([0, 0], 4, 2)];
    let mut harness = arrive(&edits);
    harness.ticks(3);
    harness.sent_to_clients();
    harness.join(2);
    harness.put(2, WALKER, MAIN, [1.0, 0.0]);
    assert_eq!(edits_after(&mut harness, 3), edits);
    assert_eq!(watches(&mut harness), (Vec::new(), Vec::new()));

    harness.put(2, WALKER, MAIN.instance(1), [1.0, 0.0]);
    answer(&mut harness, &Vec::new());
    harness.receive(RULES, ToGateway::Land(MAIN, vec![raised([0, 0], 4, 3)]));
    assert_eq!(edits_after(&mut harness, 3), [raised([0, 0], 4, 3)], "only client 1 is sent it");
    assert_eq!(harness.gateway.land(MAIN.instance(1)).unwrap().edits().count(), 0);
}

#[test]
fn a_flat_world_is_watched_once_for_its_look_until_a_reload_gives_it_terrain() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    for x in [0.0, 900.0, -9000.0] {
        harness.put(1, WALKER, MAIN, [x, 0.0]);
        harness.ticks(3);
    }
    assert_eq!(watches(&mut harness), (vec![Area { world: MAIN, x: 0, z: 0 }], Vec::new()));
    assert!(harness.sent_to_clients().iter().any(|it| matches!(it, ToClient::Show(_))));
    let look = Arc::new(WorldLook { seconds: 3.0, ..WorldLook::default() });
    for expected in [vec![ToClient::WorldLook(look.clone())], Vec::new()] {
        harness.receive(RULES, ToGateway::WorldLook(MAIN, look.clone()));
        harness.ticks(3);
        assert_eq!(harness.sent_to_clients(), expected);
    }

    let hilly = Catalog { version: ContentVersion(2), ..with_terrain() };
    harness.receive(RULES, ToGateway::Catalog(hilly.into()));
    let edits = vec![raised([-282, 0], 1, 1)];
    answer(&mut harness, &edits);
    assert_eq!(edits_after(&mut harness, 3), edits);
    assert_eq!(harness.gateway.land(MAIN).unwrap().height(-282.0 * 32.0, 0.0), 0.0);
}

#[test]
fn a_ridge_blocks_sight_until_it_is_levelled() {
    let mut harness = arrive(&vec![raised([0, 0], 32, 3)]);
    harness.put(1, WALKER, MAIN, [9.0, -2.0]);
    harness.put(2, WALKER, MAIN, [9.0, 2.0]);
    for in_sight in [false, true] {
        harness.client_sends(1, FromClient::Menu(EntityId(2)));
        let Some(ToConceptual::Menu(_, _, info)) = harness.sent_to_rules().pop() else { panic!("no menu") };
        assert_eq!(info.reach.unwrap().in_sight, in_sight);
        harness.receive(RULES, ToGateway::Land(MAIN, vec![raised([0, 0], 0, 0)]));
    }
}

#[test]
fn a_creature_follows_only_the_land_near_it_and_releases_that_when_it_is_retired() {
    let mut harness = Harness::new(with_terrain());
    let at = Vector::new(250.0, 0.0, 250.0);
    harness.receive(RULES, ToGateway::Creatures(vec![(EntityId(1), MAIN, at)]));
    harness.put(1, WALKER, MAIN, [at.x, at.z]);
    harness.ticks(3);
    let area = Area { world: MAIN, x: 0, z: 0 };
    assert_eq!(watches(&mut harness).0, [area]);
    assert!(harness.gateway.creature_view(harness.now).awaits_land(MAIN, at));
    harness.receive(RULES, ToGateway::Areas(vec![(area, vec![raised([7, 7], 1024, 2)])]));
    let view = harness.gateway.creature_view(harness.now);
    assert_eq!((view.awaits_land(MAIN, at), view.land(MAIN).unwrap().height(at.x, at.z)), (false, 1.0));
    harness.receive(RULES, ToGateway::Retired(vec![EntityId(1)]));
    harness.ticks(1);
    assert_eq!(BTreeSet::from_iter(watches(&mut harness).1), [area].into());
}

#[test]
fn a_heightmaps_tile_is_served_without_asking_the_rules() {
    let mut harness = arrive(&Vec::new());
    let tile = with_terrain().rasters().next().unwrap().tiles[0].clone();
    harness.client_sends(1, FromClient::Fetch(Fetch { hash: tile.hash, offset: 0, bytes: tile.bytes }));
    harness.ticks(3);
    let chunk = |told| if let ToClient::Chunk(chunk) = told { Some(chunk.bytes) } else { None };
    assert_eq!(harness.sent_to_clients().into_iter().find_map(chunk), Some(RasterTile::encode(&[0; 4])));
    assert!(harness.sent_to_rules().is_empty());
}

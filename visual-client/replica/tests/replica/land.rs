//! The land: its tiles, its edits and changes to its declaration.

use std::sync::Arc;

use dee_client_protocol::download::{Chunk, Fetch};
use dee_client_protocol::message::{FromClient, ToClient};
use dee_geometry::terrain::{Brush, Stroke};
use dee_model::asset::Hash;
use dee_model::catalog::Catalog;
use dee_model::color::Color;
use dee_model::ids::WorldId;
use dee_model::input::{Input, MovementState, PlayerState};
use dee_model::sky::WorldLook;
use dee_model::space::Vector;
use dee_model::terrain::{HeightSource, Material, PatchId, Raster, RasterTile, Terrain};
use dee_replica::{CacheRequest, Detail};

use crate::rig::{Rig, STANDING, catalog};

fn game(source: HeightSource, heights: (f64, f64)) -> Catalog {
    let materials = vec![Material { name: "grass".to_owned(), color: Color::default(), suits: None }];
    let mut game = catalog();
    for world in game.worlds.values_mut() {
        let terrain = Terrain {
            source: source.clone(),
            heights,
            sea: None,
            materials: materials.clone(),
            material_map: None,
        };
        (world.ground, world.terrain) = (false, Some(Arc::new(terrain)));
    }
    game
}

fn plateau(height: f64) -> Catalog {
    game(HeightSource::Noise { seed: 1, scale: 100.0 }, (height, height))
}

/// Four tiles along x, each 2,560 m wide, and each a little higher than the last.
fn terraces() -> Raster {
    let pixels = Vec::from_iter((0..2048).map(|index| index % 1024 / 256));
    Raster::new(1024, 2, (10_230.0, 100.0), &pixels)
}

fn standing_in(game: &Catalog, feet: Vector, detail: Detail) -> Rig {
    let mut rig = Rig::new(detail);
    rig.tell(ToClient::Catalog(Arc::new(game.for_clients())));
    stand_at(&mut rig, feet);
    rig
}

fn stand_at(rig: &mut Rig, feet: Vector) {
    let movement = MovementState { position: feet + STANDING, grounded: true, ..MovementState::default() };
    rig.send(Some(PlayerState { movement, ..PlayerState::default() }), &[]);
}

/// Answers what has been asked for, and returns which tiles those were.
fn serve(rig: &mut Rig, raster: &Raster) -> Vec<usize> {
    rig.pass(1);
    let mut served = Vec::new();
    for message in rig.said() {
        let FromClient::Fetch(Fetch { hash, offset, bytes }) = message else { continue };
        served.push(raster.tiles.iter().position(|tile| tile.hash == hash).unwrap());
        let whole = RasterTile::encode(raster.tiles[served[served.len() - 1]].pixels.as_ref().unwrap());
        let bytes = whole.slice(offset as usize..(offset + bytes) as usize);
        rig.tell(ToClient::Chunk(Chunk { hash, offset, bytes }));
    }
    served
}

fn height(rig: &Rig, x: f64) -> f64 {
    rig.replica.land().unwrap().height(x, 0.0)
}

#[test]
fn tiles_in_sight_are_fetched_nearest_first_and_nothing_is_predicted_without_them() {
    let (raster, feet) = (terraces(), Vector::new(-500.0, 6.0, 0.0));
    let game = game(HeightSource::Heightmap(raster.clone()), (5.0, 5.0 + 65535.0));
    let mut rig = standing_in(&game, feet, Detail::Full);
    let revision = rig.replica.land().unwrap().revision();
    rig.replica.set_input(Input::toward(Vector::x(), 1.0));
    rig.pass(20);
    assert!(rig.replica.awaits_colliders());
    assert!((rig.replica.movement().unwrap().position - feet - STANDING).norm() < 0.001);

    assert_eq!(serve(&mut rig, &raster), [1, 2, 0]);
    assert_eq!(rig.replica.land_changes(revision), Some([1, 2, 0].map(|it| raster.tile_bounds(it)).into()));
    rig.pass(30);
    let walked = rig.replica.movement().unwrap().position - feet - STANDING;
    assert!(!rig.replica.awaits_colliders() && walked.x > 1.9 && walked.y.abs() < 0.02, "{walked}");

    rig.tell(ToClient::Catalog(Arc::new(game.for_clients())));
    assert_eq!((serve(&mut rig, &raster), height(&rig, 500.0)), (vec![], 7.0));
    stand_at(&mut rig, Vector::new(1000.0, 7.0, 0.0));
    assert_eq!(serve(&mut rig, &raster), [3]);
}

#[test]
fn tiles_come_from_the_cache_and_a_light_client_wants_none() {
    let raster = terraces();
    let (game, feet) = (game(HeightSource::Heightmap(raster.clone()), (0.0, 65535.0)), Vector::x() * 4900.0);
    assert_eq!(serve(&mut standing_in(&game, feet, Detail::Light), &raster), [0; 0]);

    let mut rig = standing_in(&game, feet, Detail::Full);
    rig.replica.use_cache();
    rig.pass(1);
    let bytes = RasterTile::encode(raster.tiles[3].pixels.as_ref().unwrap());
    assert!(
        matches!(rig.replica.poll_cache_request(), Some(CacheRequest::Load(hash)) if hash == Hash::of(&bytes))
    );
    rig.replica.cache_loaded(Hash::of(&bytes), Some(&bytes));
    assert_eq!((serve(&mut rig, &raster), height(&rig, 4900.0)), (vec![], 3.0));
}

#[test]
fn edits_are_walked_on_outlast_a_reload_and_are_forgotten_by_area_or_world() {
    let mut rig = standing_in(&plateau(5.0), Vector::new(8.0, 5.0, 0.0), Detail::Full);
    let land = rig.replica.land().unwrap();
    let edits = land.sculpt(&Brush { x: 16.0, z: 0.0, radius: 8.0, stroke: Stroke::Raise(2.0) });
    let (revision, changed) =
        (land.revision(), Vec::from_iter(edits.iter().map(|(patch, _)| patch.bounds())));
    rig.tell(ToClient::Land(edits.clone()));
    assert_eq!(rig.replica.land_changes(revision), Some(changed));
    rig.replica.set_input(Input::toward(Vector::x(), 1.0));
    rig.pass(120);
    assert!(rig.replica.movement().unwrap().position.y > 7.7);

    rig.tell(ToClient::Catalog(Arc::new(plateau(9.0))));
    assert_eq!((height(&rig, 16.0), rig.replica.land_changes(revision)), (11.0, None));
    rig.tell(ToClient::ForgetArea(PatchId { x: 0, z: 0 }.area(WorldId::MAIN)));
    assert_eq!((height(&rig, 16.0), rig.replica.land().unwrap().edits().count()), (9.0, 1));

    rig.tell(ToClient::WorldLook(Arc::new(WorldLook { seconds: 3.0, ..WorldLook::default() })));
    assert_eq!(rig.replica.world_look().seconds, 3.0);
    rig.tell(ToClient::World(WorldId(1)));
    assert_eq!((rig.replica.land().unwrap().edits().count(), rig.replica.world_look().seconds), (0, 0.0));
    rig.tell(ToClient::Land(edits));
    rig.tell(ToClient::Catalog(Arc::new(catalog())));
    assert!(rig.replica.land().is_none() && rig.replica.patch_edit(PatchId { x: 0, z: 0 }).is_some());
}

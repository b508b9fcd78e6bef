//! The land: its sources, its edits, and queries against it.

use std::sync::Arc;

use dee_geometry::terrain::{Brush, Land, Stroke};
use dee_geometry::{Obstacle, SightLine, Solid, sweep_land};
use dee_model::catalog::{BodyKind, Dynamic, Shape, World};
use dee_model::color::Color;
use dee_model::ids::WorldId;
use dee_model::space::{Angles, Bounds, Pose, Vector};
use dee_model::terrain::{HeightSource, LandFilter, Material, PatchEdit, PatchId, Raster, Terrain};
use proptest::prelude::*;

use crate::walking::{CAPSULE, v};

pub(crate) fn land_of(source: HeightSource, heights: (f64, f64)) -> Land {
    let material = |name: &str, suits| Material { name: name.to_owned(), color: Color::default(), suits };
    let materials = vec![
        material("grass", Some(LandFilter::default())),
        material("rock", Some(LandFilter { min_slope: Some(35.0), ..LandFilter::default() })),
        material("dirt", None),
    ];
    let terrain = Some(Arc::new(Terrain { source, heights, sea: None, materials, material_map: None }));
    Land::of(&World { terrain, ..World::new(WorldId::MAIN, "main") }).expect("it has terrain")
}

pub(crate) fn seeded(seed: i64) -> Land {
    land_of(HeightSource::Noise { seed, scale: 600.0 }, (-30.0, 120.0))
}

/// Hills a few metres apart, with many faces that are too steep to stand on.
pub(crate) fn crags(seed: i64) -> Land {
    land_of(HeightSource::Noise { seed, scale: 20.0 }, (0.0, 25.0))
}

/// Flat land at 0, with these heights within 32 m of `origin`, which is the corner of a patch.
pub(crate) fn shaped(origin: Vector, height: impl Fn(f64, f64) -> f64) -> Land {
    let (mut land, middle) =
        (land_of(HeightSource::Noise { seed: 0, scale: 600.0 }, (0.0, 0.0)), PatchId::at(origin));
    for (x, z) in [(-1, -1), (-1, 0), (0, -1), (0, 0)] {
        let at = |patch: i32, sample: u16| f64::from(patch * 32 + i32::from(sample));
        let rise =
            |index: u16| (index, (height(at(x, index % 32), at(z, index / 32)) * 1024.0).round() as i32);
        let edit = PatchEdit { raised: (0..1024).map(rise).collect(), ..PatchEdit::default() };
        land.apply(PatchId { x: middle.x + x, z: middle.z + z }, Arc::new(edit));
    }
    land
}

pub(crate) fn stroke(land: &mut Land, (x, z): (f64, f64), radius: f64, stroke: Stroke) -> usize {
    let edits = land.sculpt(&Brush { x, z, radius, stroke });
    edits.iter().for_each(|(patch, edit)| land.apply(*patch, edit.clone()));
    edits.len()
}

pub(crate) fn seeded_cases(cases: u32) -> ProptestConfig {
    let rng_seed = prop::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn grid(side: i32, apart: i32) -> impl Iterator<Item = (i32, i32)> {
    (0..side * side).map(move |index| ((index % side - side / 2) * apart, (index / side - side / 2) * apart))
}

/// Saved worlds stand on these heights. If this fails, put the noise back: do not change the numbers.
#[test]
fn seeded_land_never_changes() {
    let places = [(0, 0), (1, 0), (-350, 720), (5_000, -9_001), (1_000_000, -1_000_000), (-99_999_999, 7)];
    let samples = [7, -1].map(|seed| places.map(|(x, z)| seeded(seed).sample(x, z)));
    let land = seeded(42);
    let digest =
        grid(100, 97).fold(0_i32, |sum, (x, z)| sum.wrapping_mul(31).wrapping_add(land.sample(x, z)));
    let pinned = [
        [14_287, 14_335, -18_819, 80_113, 13_148, -10_614],
        [14_974, 15_019, 16_917, 44_171, 10_411, 24_817],
    ];
    assert_eq!((samples, digest), (pinned, 961_683_354));
}

#[test]
fn seeded_land_fills_its_heights_and_is_mostly_gentle_and_starts_dry() {
    for seed in [1, 7, 42] {
        let land = seeded(seed);
        let points = Vec::from_iter(grid(120, 100).map(|(x, z)| (f64::from(x) + 0.2, f64::from(z) + 0.2)));
        let share = |has: &dyn Fn(f64, f64) -> bool| {
            points.iter().filter(|(x, z)| has(*x, *z)).count() as f64 / points.len() as f64
        };
        assert_eq!(share(&|x, z| (-30.0..=120.0).contains(&land.height(x, z))), 1.0);
        assert!(
            share(&|x, z| land.height(x, z) < -27.0) > 0.0 && share(&|x, z| land.height(x, z) > 110.0) > 0.0
        );
        assert!((0.15..0.45).contains(&share(&|x, z| land.height(x, z) < 0.0)));
        assert!((0.85..0.99).contains(&share(&|x, z| land.normal(x, z).y > 25_f64.to_radians().cos())));
    }
    for seed in 0..200 {
        assert!((5.0..30.0).contains(&seeded(seed).height(0.0, 0.0)), "seed {seed}");
    }
}

#[test]
fn the_cache_never_confuses_places_or_lands() {
    let lands = [seeded(1), seeded(2), land_of(HeightSource::Noise { seed: 1, scale: 50.0 }, (-30.0, 120.0))];
    for (x, z) in grid(12, 1).chain(grid(12, 512)).chain(grid(12, 1)).chain([(i32::MAX, i32::MIN)]) {
        for land in &lands {
            assert_eq!(land.sample(x, z), land.sample_uncached(x, z));
        }
    }
}

#[test]
fn a_heightmap_is_exact_at_its_pixels_blended_between_and_continued_beyond() {
    let raster = Raster::new(3, 2, (8.0, 20.0), &[0, 65_535, 13_107, 26_214, 39_321, 52_428]);
    let land = land_of(HeightSource::Heightmap(raster), (-10.0, 40.0));
    let heights = |places: [(f64, f64); 3]| places.map(|(x, z)| land.height(x, z));
    assert_eq!(heights([(-4.0, -10.0), (0.0, -10.0), (4.0, -10.0)]), [-10.0, 40.0, 0.0]);
    assert_eq!(heights([(-4.0, 10.0), (0.0, 10.0), (4.0, 10.0)]), [10.0, 20.0, 30.0]);
    assert_eq!(heights([(-3.0, -10.0), (0.0, 0.0), (-2.0, 0.0)]), [2.5, 30.0, 15.0]);
    assert_eq!(heights([(-1e6, -1e6), (0.0, 1e6), (99.0, 0.0)]), [-10.0, 20.0, 15.0]);
}

#[test]
fn land_is_unknown_only_near_the_tiles_that_are_missing() {
    let mut raster = Raster::new(513, 2, (512.0, 1.0), &[9; 1026]);
    raster.tiles[0].pixels = None;
    let land = land_of(HeightSource::Heightmap(raster), (0.0, 1.0));
    let known = [-900.0, -1.0, 10.0].map(|x| land.is_known(&Bounds::point(v(x, 0.0, 0.0))));
    assert_eq!(known, [false, false, true]);
}

#[test]
fn cells_are_split_as_parrys_height_field_splits_them() {
    use parry3d::math;
    use parry3d::query::{Ray, RayCast};
    let land = shaped(Vector::zeros(), |x, z| f64::from((x, z) == (1.0, 1.0)));
    let heights = parry3d::utils::Array2::new(2, 2, vec![0.0, 0.0, 0.0, 1.0]);
    let field = parry3d::shape::HeightField::new(heights, math::Vector::ONE);
    for (x, z) in [(0.3, 0.4), (0.8, 0.6), (0.1, 0.95)] {
        let ray = Ray::new(math::Vector::new(x - 0.5, 2.0, z - 0.5), -math::Vector::Y);
        let theirs = 2.0 - field.cast_local_ray(&ray, 9.0, true).expect("it is over the field");
        assert!((land.height(x.into(), z.into()) - f64::from(theirs)).abs() < 1e-5);
    }
    let mut upward = Vec::new();
    let cell = Bounds::around(v(0.5, 0.0, 0.5), v(0.1, 9.0, 0.1));
    land.triangles(&cell, |[a, b, c]| upward.push((b - a).cross(&(c - a)).y));
    assert_eq!((upward, land.height_range(&cell)), (vec![1.0, 1.0], (0.0, 1.0)));
}

#[test]
fn raising_lifts_the_centre_exactly_and_fades_to_nothing_and_can_be_undone() {
    for (at, radius) in
        [((0.0, 0.0), 10.0), ((31.6, -0.3), 4.0), ((1e6 + 0.5, 7.25), 40.0), ((3.3, 3.9), 0.2)]
    {
        let (before, mut land) = (seeded(3), seeded(3));
        stroke(&mut land, at, radius, Stroke::Raise(5.0));
        let rise = |away: f64| land.height(at.0 + away, at.1) - before.height(at.0 + away, at.1);
        assert!((rise(0.0) - 5.0).abs() < 1e-9 && rise(radius + 2.0) == 0.0, "{at:?}");
        assert!(radius < 1.0 || (rise(radius / 2.0) - 2.5).abs() < 0.2);
        assert_eq!(land.base_height(at.0, at.1), before.height(at.0, at.1));
        assert_ne!(land.revision(), before.revision());
        stroke(&mut land, at, radius, Stroke::Raise(-5.0));
        assert_eq!(land.edits().count(), 0);
    }
}

#[test]
fn levelling_is_flat_inside_and_edits_stay_on_top_of_new_land() {
    let mut land = crags(1);
    assert_eq!(stroke(&mut land, (0.5, 0.5), 12.0, Stroke::Level(3.0)), 4);
    assert!(grid(11, 1).all(|(x, z)| land.sample(x, z) == 3 * 1024));
    assert_eq!(land.sample(13, 0), crags(1).sample(13, 0));
    let rise = land.height(2.0, 2.0) - land.base_height(2.0, 2.0);
    land.set_terrain(seeded(2).terrain().clone());
    assert_eq!(land.height(2.0, 2.0), seeded(2).height(2.0, 2.0) + rise);
    land.retain(|patch| patch.x < 0);
    assert_eq!((land.edits().count(), land.sample(2, 2)), (2, seeded(2).sample(2, 2)));
}

#[test]
fn no_stroke_takes_the_land_past_its_limits() {
    let mut land = seeded(1);
    stroke(&mut land, (0.0, 0.0), 5.0, Stroke::Raise(1e12));
    stroke(&mut land, (50.0, 0.0), 5.0, Stroke::Level(-1e12));
    assert_eq!([land.height(0.0, 0.0), land.height(50.0, 0.0)], [9000.0, -900.0]);
    assert_eq!(stroke(&mut land, (0.0, 0.0), 1.0, Stroke::Raise(1.0)), 0);
    assert!(stroke(&mut land, (0.0, 0.0), 1e9, Stroke::Raise(1.0)) <= 81);
}

#[test]
fn paint_covers_the_map_which_covers_height_and_slope() {
    let mut land = seeded(1);
    let material_map = Some(Raster::new(2, 2, (100.0, 100.0), &[0, 2, 0, 99]));
    land.set_terrain(Arc::new(Terrain { material_map, ..Terrain::clone(land.terrain()) }));
    let at = |land: &Land, x, z| land.material(x, z, 0.0, 10.0);
    assert_eq!(
        [at(&land, -9, -9), land.material(-9, -9, 0.0, 40.0), at(&land, 9, -9), at(&land, 9, 9)],
        [0, 1, 1, 0]
    );
    stroke(&mut land, (9.0, -9.0), 3.0, Stroke::Paint("dirt".to_owned()));
    stroke(&mut land, (12.0, -9.0), 1.0, Stroke::Paint("grass".to_owned()));
    assert_eq!([5, 6, 10, 11, 13, 14].map(|x| at(&land, x, -9)), [1, 2, 2, 0, 0, 1]);
    assert_eq!(stroke(&mut land, (8.0, -9.0), 1.0, Stroke::Paint("dirt".to_owned())), 0);
}

#[test]
fn a_hill_hides_what_is_behind_it_but_not_what_lies_on_it() {
    let land = shaped(Vector::zeros(), |x, _| (5.0 - x.abs()).max(0.0));
    let is_hidden = |target| SightLine::new(v(-10.0, 1.0, 0.0), target).is_blocked_by_land(&land);
    let targets = [v(10.0, 1.0, 0.0), v(10.0, 12.0, 0.0), v(-3.0, 1.8, 0.0), v(-7.0, -5.0, 0.0)];
    assert_eq!(targets.map(is_hidden), [true, false, false, true]);
}

#[test]
fn rays_end_whatever_they_are() {
    let land = shaped(Vector::zeros(), |x, _| f64::from(x == 5.0));
    assert_eq!(land.cast_ray(v(0.0, 0.5, 0.0), -Vector::x(), f64::INFINITY), None);
    assert_eq!(land.cast_ray(v(f64::NAN, 0.5, 0.0), Vector::x(), f64::INFINITY), None);
    assert_eq!(land.cast_ray(v(0.0, 1e6, 0.0), -Vector::y(), f64::INFINITY), Some((1e6, Vector::y())));
    assert_eq!(land.cast_ray(v(0.0, 0.5, 0.0), Vector::x(), 4.4), None);
    assert_eq!(land.cast_ray(v(0.0, 0.5, 0.0), Vector::x(), 4.6).map(|hit| hit.0), Some(4.5));
    assert_eq!(land.cast_ray(v(0.0, -1.0, 0.0), Vector::y(), 0.1).map(|hit| hit.0), Some(0.0));
}

#[test]
fn volumes_are_those_of_the_shapes() {
    let pi = std::f64::consts::PI;
    let pair = Shape::Compound(vec![(Pose::default(), Shape::Box { size: v(1.0, 2.0, 3.0) }); 2]);
    let cylinder = Shape::Cylinder { radius: 1.0, height: 2.0 };
    let capsule = Shape::Capsule { radius: 3.0, height: 7.0 };
    for (shape, volume) in [(pair, 12.0), (cylinder, 2.0 * pi), (capsule, 45.0 * pi)] {
        assert!((Solid::new(&shape).volume_m3() - volume).abs() < 1e-9, "{shape:?}");
    }
}

fn shapes() -> impl Strategy<Value = Shape> {
    let block = Shape::Box { size: v(1.6, 0.6, 3.0) };
    prop::sample::select(vec![
        CAPSULE,
        block,
        Shape::Ball { radius: 1.3 },
        Shape::Cylinder { radius: 0.7, height: 1.0 },
    ])
}

/// The least height above the land of the corners of a solid's faces.
fn least_height(land: &Land, solid: &Solid, pose: &Pose) -> f64 {
    let mut least = f64::INFINITY;
    solid.triangles(pose, &solid.bounds(pose), |corners| {
        least = corners.iter().fold(least, |least, at| least.min(at.y - land.height(at.x, at.z)));
    });
    least
}

proptest! {
    #![proptest_config(seeded_cases(300))]

    #[test]
    fn a_ray_stops_where_it_first_meets_the_land(
        x in -1e6..1e6, z in -1e6..1e6, above in 0.1..30.0, yaw in -3.2..3.2, pitch in -1.5..0.1,
    ) {
        let land = crags(5);
        let origin = v(x, land.height(x, z) + above, z);
        let direction = Angles { yaw, pitch, roll: 0.0 }.rotation() * -Vector::z();
        let over = |metres: f64| {
            let point = origin + direction * metres;
            point.y - land.height(point.x, point.z)
        };
        let hit = land.cast_ray(origin, direction, 60.0);
        prop_assert!(hit.is_none_or(|(metres, normal)| over(metres).abs() < 1e-6 && normal.dot(&direction) < 0.0));
        let clear_m = hit.map_or(60.0, |hit| hit.0);
        prop_assert!((0..300).all(|part| over(clear_m * f64::from(part) / 300.0) > 0.0));
    }

    #[test]
    fn a_shape_that_drops_by_its_clearance_touches_the_land_as_a_sweep_finds(
        shape in shapes(), x in -1e6..1e6, z in -1e6..1e6, y in -20.0..60.0,
        yaw in -3.2..3.2, pitch in prop_oneof![Just(0.0), -1.5..1.5], aside in prop_oneof![Just(0.0), Just(1e-9)],
    ) {
        let (land, solid) = (crags(6), Solid::new(&shape));
        let mut pose = Pose { position: v(x, y, z), rotation: Angles { yaw, pitch, roll: 0.0 }.rotation() };
        pose.position.y -= land.clearance(&solid, &pose);
        prop_assert!(least_height(&land, &solid, &pose) > -0.02, "{}", least_height(&land, &solid, &pose));
        pose.position.y += 5.0;
        let mover = Obstacle::new(solid, &Dynamic::new(BodyKind::Fixed, shape), pose);
        // A sweep that is not quite vertical is worked out in another way than a clearance is.
        let hit = sweep_land(&mover, v(aside, -10.0, 0.0), &land).expect("it is over the land");
        prop_assert!((hit.fraction - 0.5).abs() * 10.0 * hit.normal.y < 0.01, "{hit:?}");
        prop_assert!((hit.point.y - land.height(hit.point.x, hit.point.z)).abs() * hit.normal.y < 0.02);
    }

    #[test]
    fn a_long_sweep_passes_through_no_land(
        shape in shapes(), x in -1e6..1e6, z in -1e6..1e6, yaw in -3.2..3.2, pitch in -0.6..0.2,
    ) {
        let (land, solid) = (crags(7), Solid::new(&shape));
        let mut pose = Pose::new(v(x, 0.0, z), 1.0);
        pose.position.y -= land.clearance(&solid, &pose) - 1.0;
        let travel = Angles { yaw, pitch, roll: 0.0 }.rotation() * Vector::z() * -30.0;
        let mover = Obstacle::new(solid.clone(), &Dynamic::new(BodyKind::Fixed, shape), pose);
        let hit = sweep_land(&mover, travel, &land);
        let clearance = |share: f64| {
            let position = pose.position + travel * hit.map_or(1.0, |hit| hit.fraction) * share;
            land.clearance(&solid, &Pose { position, ..pose })
        };
        prop_assert!((1..=20).all(|part| clearance(f64::from(part) / 20.0) > -0.05));
        prop_assert!(hit.is_none_or(|hit| clearance(1.0) * hit.normal.y < 0.01), "{hit:?} {}", clearance(1.0));
    }
}

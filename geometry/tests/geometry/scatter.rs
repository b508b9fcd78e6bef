//! Where scattered things stand.

use dee_geometry::terrain::{Land, Spot, Stroke, scatter_cell, scattered};
use dee_model::terrain::{Clumps, LandFilter, Scatter};

use crate::terrain::{seeded, stroke};

fn oaks() -> Scatter {
    let (name, entity_type) = ("oaks".to_owned(), "oak".to_owned());
    Scatter {
        name,
        entity_type,
        spacing: 20.0,
        seed: 0,
        filter: LandFilter::default(),
        area: None,
        clumps: None,
    }
}

/// Those of the 10,000 cells round the origin.
fn spots(scatter: &Scatter, land: Option<&Land>) -> Vec<Spot> {
    (0..10_000).filter_map(|index| scattered(scatter, land, (index % 100 - 50, index / 100 - 50))).collect()
}

/// Saved worlds remember felled trees by cell. If this fails, put the code back: do not change the numbers.
#[test]
fn scattered_places_never_change() {
    let millimetres = |it: Spot| [it.x, it.z, it.yaw].map(|value| (value * 1000.0).round() as i64);
    let places =
        [(0, 0), (-1, 2), (50_000, -50_000)].map(|cell| scattered(&oaks(), None, cell).map(millimetres));
    let woods = Scatter { seed: 3, clumps: Some(Clumps { size: 150.0, cover: 0.4 }), ..oaks() };
    let digest: i64 = spots(&woods, None).into_iter().flat_map(millimetres).sum();
    let pinned = [[12_436, 10_277, 4213], [-14_233, 48_594, 4755], [1_000_005_166, -999_988_374, 5917]];
    assert_eq!((places, digest), (pinned.map(Some), 50_141_448));
}

#[test]
fn each_cell_has_one_thing_whose_place_depends_only_on_the_name_and_the_seed() {
    let all = spots(&oaks(), None);
    for (index, spot) in (0..).zip(&all) {
        assert_eq!(scatter_cell(&oaks(), spot.x, spot.z), (index % 100 - 50, index / 100 - 50));
    }
    assert_eq!(all.len(), 10_000);
    assert_eq!(spots(&Scatter { entity_type: "elm".to_owned(), ..oaks() }, Some(&seeded(1))), all);
    for other in [Scatter { seed: 1, ..oaks() }, Scatter { name: "oakt".to_owned(), ..oaks() }] {
        let apart = |(a, b): (Spot, &Spot)| (a.x - b.x).hypot(a.z - b.z);
        let close = spots(&other, None).into_iter().zip(&all).map(apart).filter(|metres| *metres < 1.0);
        assert!(close.count() < 200);
    }
}

#[test]
fn filters_only_leave_things_out_and_ignore_sculpting() {
    let (mut land, all) = (seeded(7), spots(&oaks(), None));
    let filter = LandFilter { above: Some(2.0), below: Some(40.0), min_slope: None, max_slope: Some(12.0) };
    let picky = Scatter { filter, area: Some([(-700.0, -50.0), (300.0, 900.0)]), ..oaks() };
    let suits = |&Spot { x, z, .. }: &Spot| {
        filter.admits(land.height(x, z), land.normal(x, z).y.acos().to_degrees())
            && (-700.0..=300.0).contains(&x)
            && (-50.0..=900.0).contains(&z)
    };
    let expected = Vec::from_iter(all.into_iter().filter(suits));
    assert!(expected.len() > 100);
    stroke(&mut land, (0.0, 0.0), 100.0, Stroke::Raise(90.0));
    assert_eq!(spots(&picky, Some(&land)), expected);
    assert_eq!(spots(&picky, None), []);
}

#[test]
fn clumps_cover_their_share_and_stand_together() {
    for cover in [0.0, 0.1, 0.35, 0.5, 0.8, 1.0] {
        let woods = Scatter { clumps: Some(Clumps { size: 100.0, cover }), ..oaks() };
        let trees = spots(&woods, None);
        assert!((trees.len() as f64 / 10_000.0 - cover).abs() < 0.05, "{} for {cover}", trees.len());
        let has_neighbour =
            |tree: &&Spot| scattered(&woods, None, scatter_cell(&woods, tree.x + 20.0, tree.z)).is_some();
        assert!(trees.iter().filter(has_neighbour).count() * 5 >= trees.len() * 2, "for {cover}");
    }
}

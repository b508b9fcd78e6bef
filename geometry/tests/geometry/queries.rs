//! Rays, nearest points, gaps and the grid, against answers worked out another way.

use dee_geometry::{Grid, Solid, cast_ray, nearest_point};
use dee_model::catalog::Shape;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use proptest::prelude::*;

fn v(x: f64, y: f64, z: f64) -> Vector {
    Vector::new(x, y, z)
}

#[test]
fn every_shape_is_met_at_its_surface_however_far_out() {
    let ball = Shape::Ball { radius: 1.0 };
    let pair = Shape::Compound(vec![
        (Pose::new(v(0.0, 0.0, 4.0), 0.0), ball.clone()),
        (Pose::default(), ball.clone()),
    ]);
    let capsule = Shape::Capsule { radius: 1.0, height: 5.0 };
    let cylinder = Shape::Cylinder { radius: 1.0, height: 5.0 };
    for shape in [ball, pair, capsule, cylinder, Shape::Box { size: v(9.0, 3.0, 2.0) }] {
        for centre in [Vector::zeros(), v(1e6, 5.0, -1e6)] {
            let (pose, from) = (Pose::new(centre, std::f64::consts::FRAC_PI_2), centre - Vector::x() * 200.0);
            let distance = cast_ray(&shape, &pose, from, Vector::x(), 250.0).expect("it is in the way");
            assert!((distance - 199.0).abs() < 1e-3, "{shape:?} {distance}");
            assert_eq!(cast_ray(&shape, &pose, from, Vector::x(), 198.0), None);
            assert_eq!(cast_ray(&shape, &pose, from, -Vector::x(), 250.0), None);
            assert_eq!(cast_ray(&shape, &pose, centre, Vector::x(), 1.0), Some(0.0));
            assert!((nearest_point(&shape, &pose, from) - (centre - Vector::x())).norm() < 1e-6);
            assert_eq!(nearest_point(&shape, &pose, centre), centre);
        }
    }
}

#[test]
fn a_crate_on_a_floor_ten_kilometres_wide_touches_it_and_no_more() {
    let (floor, cube) = (
        Solid::new(&Shape::Box { size: v(1e4, 1.0, 1e4) }),
        Solid::new(&Shape::Box { size: v(1.0, 1.0, 1.0) }),
    );
    for height in [-0.1, 0.0, 0.1] {
        let pose = Pose::new(v(4321.0, 1.0 + height, -4000.0), 0.3);
        let gap = cube.gap(&pose, &floor, &Pose::default(), 1.0).expect("they are near");
        assert!((gap.distance - height).abs() < 1e-3 && gap.normal.y > 0.999, "{gap:?}");
    }
}

fn vector(limit: f64) -> impl Strategy<Value = Vector> {
    [-limit..limit, -limit..limit, -limit..limit].prop_map(Vector::from)
}

fn bounds() -> impl Strategy<Value = Bounds> {
    (vector(60.0), -2.0..2.5_f64).prop_map(|(centre, scale)| Bounds::point(centre).grown(10f64.powf(scale)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_gap_from_a_capsule_to_a_box_is_the_least_along_its_line(at in vector(4.0), turn in vector(3.0), box_turn in vector(3.0)) {
        let block = Shape::Box { size: v(3.0, 1.0, 2.0) };
        let pose = Pose { position: at, rotation: Rotation::from_scaled_axis(turn) };
        let box_pose = Pose { position: Vector::zeros(), rotation: Rotation::from_scaled_axis(box_turn) };
        let line = (-500..=500).map(|along| at + pose.rotation * Vector::y() * f64::from(along) / 500.0);
        let least = line.map(|point| (nearest_point(&block, &box_pose, point) - point).norm()).fold(f64::MAX, f64::min);
        let capsule = Solid::new(&Shape::Capsule { radius: 0.25, height: 2.5 });
        let gap = capsule.gap(&pose, &Solid::new(&block), &box_pose, 20.0).expect("they are near");
        prop_assert!((gap.distance.max(-0.25) - (least - 0.25)).abs() < 0.002);
    }

    #[test]
    fn the_grid_visits_every_overlapping_box_once(moves in prop::collection::vec((bounds(), bounds()), 40), query in bounds()) {
        let mut grid = Grid::<_>::default();
        for (key, (from, to)) in moves.iter().enumerate() {
            grid.insert(key, from);
            grid.shift(key, from, to);
        }
        let mut visited = Vec::new();
        grid.visit(&query, |key| visited.extend(moves[key].1.overlaps(&query).then_some(key)));
        visited.sort_unstable();
        prop_assert!(visited.into_iter().eq((0..moves.len()).filter(|key| moves[*key].1.overlaps(&query))));
        moves.iter().enumerate().for_each(|(key, (_, to))| grid.remove(key, to));
        prop_assert!(grid.is_empty());
    }
}

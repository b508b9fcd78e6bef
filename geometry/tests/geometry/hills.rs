//! The movement function on land.

use dee_geometry::Solid;
use dee_geometry::terrain::{Land, Stroke};
use dee_model::catalog::{Dynamic, Setting, Shape};
use dee_model::input::{Input, MovementState};
use dee_model::space::{Pose, Vector};
use dee_model::terrain::HeightSource;
use proptest::prelude::*;

use crate::terrain::{crags, land_of, seeded, seeded_cases, shaped, stroke};
use crate::walking::{CAPSULE, Scene, character, person, scenes, v};

impl Scene {
    /// Gives it land, and stands the character on that.
    pub(crate) fn on(mut self, land: Land) -> Self {
        self.world.ground = false;
        self.index.set_land(Some(land));
        self.movement.position.y -= self.clearance();
        self
    }

    /// Gives it land of these heights, by x and z from its origin.
    pub(crate) fn shaped(self, height: impl Fn(f64, f64) -> f64) -> Self {
        let land = shaped(self.origin, height);
        self.on(land)
    }

    fn clearance(&self) -> f64 {
        let solid = self.character.solid_in(self.movement.stance.modes);
        self.index.land().expect("it has land").clearance(solid, &Pose::new(self.movement.position, 0.0))
    }
}

/// Flat up to x = 2, and then a slope.
fn hillside(degrees: f64) -> impl Fn(f64, f64) -> f64 {
    move |x, _| (x - 2.0).max(0.0) * degrees.to_radians().tan()
}

fn person_with(settings: &[Setting]) -> Dynamic {
    person(&CAPSULE).with(settings)
}

#[test]
fn a_hill_is_walked_at_full_speed_and_stood_on() {
    for scene in scenes() {
        let mut scene = scene.shaped(hillside(45.0));
        scene.walk_grounded(Vector::x(), 120);
        assert!((scene.feet().x - 8.0).abs() < 1e-6 && scene.clearance().abs() < 0.003, "{:?}", scene.feet());
        scene.assert_stays_still();
        assert!(scene.is_at_rest());
        scene.walk_grounded(-Vector::x(), 120);
        scene.assert_at(Vector::zeros(), 0.003);
    }
}

#[test]
fn no_speed_bounces_down_a_hill() {
    for (speed, step) in [(8.0, 0.35), (8.0, 0.0), (30.0, 0.35), (120.0, 0.35)] {
        for has_wall in [false, true] {
            let runner = person_with(&[Setting::Speed(speed), Setting::Step(step)]);
            let mut scene = Scene::with(&runner, Vector::zeros()).shaped(hillside(-48.0));
            if has_wall {
                scene.add(v(60.0, 99.0, 1.0), v(0.0, 0.0, 0.9));
            }
            scene.walk_grounded(v(1.0, 0.0, 0.1), (25.0 * 60.0 / speed) as usize);
            assert!(scene.feet().x > 23.0, "{:?} at {speed}", scene.feet());
        }
    }
}

#[test]
fn land_that_is_too_steep_is_not_climbed_even_by_jumping_and_is_slid_down() {
    for (limit, degrees) in [(50.0, 54.0), (50.0, 80.0), (30.0, 34.0), (10.0, 14.0)] {
        let climber = person_with(&[Setting::Slope(limit)]);
        for (jump, sideways) in [(false, 0.0), (false, 3.0), (true, 0.0), (true, 1.0)] {
            let mut scene = Scene::with(&climber, Vector::zeros()).shaped(hillside(degrees));
            let highest = scene.hold(Input { jump, ..Input::toward(v(1.0, 0.0, sideways), 1.0) }, 420);
            assert!(highest < if jump { 1.35 } else { 0.05 }, "{highest} up {degrees}, {jump} {sideways}");
            assert!(jump || sideways == 0.0 || scene.feet().z > 25.0, "it slides along: {:?}", scene.feet());
        }
        let mut scene = Scene::with(&climber, Vector::zeros());
        scene.movement.position.x = 6.0;
        let mut scene = scene.shaped(hillside(degrees));
        scene.hold(Input::default(), 240);
        assert!(scene.feet().y < 0.05 && scene.is_at_rest(), "{:?} on {degrees}", scene.movement);
    }
    let mut goat = Scene::with(&person_with(&[Setting::Slope(70.0)]), Vector::zeros()).shaped(hillside(65.0));
    goat.walk_grounded(Vector::x(), 120);
    assert!(goat.feet().y > 12.0);
}

#[test]
fn a_character_is_lifted_when_the_land_rises_and_falls_when_it_sinks() {
    for scene in scenes() {
        let mut scene = scene.shaped(|_, _| 0.0);
        let at = (scene.origin.x, scene.origin.z);
        stroke(scene.index.land_mut().expect("it has land"), at, 20.0, Stroke::Level(6.0));
        assert!(!scene.is_at_rest());
        scene.step(Input::default());
        scene.assert_at(v(0.0, 6.0, 0.0), 0.003);
        stroke(scene.index.land_mut().expect("it has land"), at, 20.0, Stroke::Level(-2.0));
        assert!(scene.hold(Input::default(), 5) > 5.9 && !scene.movement.grounded);
        scene.hold(Input::default(), 90);
        scene.assert_at(v(0.0, -2.0, 0.0), 0.003);
    }
}

#[test]
fn a_porch_on_a_hill_is_stepped_onto_and_its_wall_is_not_passed() {
    for scene in scenes() {
        let mut scene = scene.shaped(|x, _| x * 0.2);
        scene.add(v(4.0, 2.0, 4.0), v(5.0, -0.2, 0.0));
        scene.add(v(1.0, 9.0, 4.0), v(4.5, 0.0, 0.0));
        scene.walk_grounded(Vector::x(), 90);
        scene.assert_at(v(3.6, 0.8, 0.0), 0.01);
        scene.assert_stays_still();
        scene.walk_grounded(-Vector::x(), 54);
        assert!(scene.feet().x.abs() < 0.02 && scene.clearance().abs() < 0.003);
    }
}

#[test]
fn the_hardest_fall_or_knock_does_not_pass_through_the_land() {
    for momentum in [v(0.0, -400.0, 0.0), v(390.0, 0.0, 0.0), v(280.0, -280.0, 0.0)] {
        let mut scene = Scene::new(&CAPSULE, Vector::zeros()).shaped(|x, _| if x == 4.0 { 9.0 } else { 0.0 });
        (scene.movement.position.y, scene.movement.momentum, scene.movement.grounded) =
            (3.0, momentum, false);
        scene.hold(Input::default(), 120);
        assert!(scene.feet().x < 3.0 && scene.feet().y.abs() < 0.003, "{:?}", scene.feet());
    }
}

#[test]
fn a_long_walk_over_seeded_hills_stays_on_them() {
    let mut scene = Scene::new(&CAPSULE, Vector::zeros()).on(seeded(7));
    scene.walk_grounded(v(-1.0, 0.0, 0.3), 3600);
    assert!((scene.feet().xz().norm() - 240.0).abs() < 0.01 && scene.clearance().abs() < 1e-9);
}

fn inputs() -> impl Strategy<Value = Vec<Input>> {
    let input = (any::<u16>(), prop::bool::weighted(0.3)).prop_map(|(heading, jump)| Input {
        heading,
        throttle: 255,
        jump,
        ..Input::default()
    });
    prop::collection::vec(input, 15)
}

proptest! {
    #![proptest_config(seeded_cases(48))]

    #[test]
    fn no_inputs_get_a_character_under_the_land(
        seed in any::<i64>(),
        shape in prop::sample::select(vec![CAPSULE, CAPSULE, Shape::Ball { radius: 0.05 }, Shape::Box { size: v(0.8, 1.8, 0.8) }]),
        speed in prop::sample::select(vec![4.0, 12.0, 90.0]),
        rocks in prop::collection::vec((-9.0..9.0, -9.0..9.0), 6),
        inputs in inputs(),
    ) {
        let (land, origin) = (crags(seed), v(1e6, 0.0, -1e6));
        let mut scene = Scene::new(&shape, origin);
        scene.character = character(&person(&shape).with(&[Setting::Speed(speed)]));
        let mut scene = scene.on(land.clone());
        for (x, z) in rocks {
            scene.add(v(2.0, 2.0, 2.0), v(x, land.height(origin.x + x, origin.z + z), z));
        }
        let solid = Solid::new(&shape);
        for input in inputs.into_iter().flat_map(|input| [input; 20]) {
            scene.step(input);
            let at = scene.movement.position;
            prop_assert!(at.y > land.height(at.x, at.z));
            // A graze of a few millimetres is deeper than that when measured up a cliff.
            prop_assert!(land.clearance(&solid, &Pose::new(at, 0.0)) > -0.06, "{:?}", scene.movement);
        }
    }

    #[test]
    fn the_same_crags_are_walked_the_same_way_1000_km_out(seed in any::<i64>(), inputs in inputs()) {
        let hills = crags(seed);
        let [mut near, mut far] = [0.0, 1e6]
            .map(|far| Scene::new(&CAPSULE, v(far, 0.0, -far)).shaped(|x, z| hills.height(x + 40.0, z)));
        for input in inputs.into_iter().flat_map(|input| [input; 20]) {
            // Sliding among crags magnifies the last bit of a position, so each step starts from the same one.
            near.movement = MovementState { position: far.movement.position - far.origin, ..far.movement };
            near.step(input);
            far.step(input);
            prop_assert!((near.feet() - far.feet()).norm() < 1e-4, "{:?} and {:?}", near.feet(), far.feet());
        }
    }

    #[test]
    fn the_same_hills_are_walked_the_same_way_1000_km_out(seed in any::<i64>(), inputs in inputs()) {
        let hills = land_of(HeightSource::Noise { seed, scale: 60.0 }, (0.0, 20.0));
        let [near, far] = [0.0, 1e6].map(|far| {
            let mut scene = Scene::new(&CAPSULE, v(far, 0.0, -far)).shaped(|x, z| hills.height(x + 40.0, z));
            inputs.iter().for_each(|input| _ = scene.hold(*input, 20));
            scene.feet()
        });
        prop_assert!((near - far).norm() < 1e-4, "{near:?} and {far:?}");
    }
}

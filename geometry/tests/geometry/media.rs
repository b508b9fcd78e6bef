//! Water, ladders and pushes.

use std::sync::Arc;

use dee_geometry::surroundings;
use dee_model::body::{Medium, VolumeEffect};
use dee_model::catalog::{BodyKind, Dynamic, Shape};
use dee_model::color::Color;
use dee_model::input::Input;
use dee_model::sky::Sea;
use dee_model::space::{Bounds, Vector, yawed};
use dee_model::terrain::Terrain;

use crate::modes::lifting;
use crate::walking::{CAPSULE, Scene, scenes, v};

/// How far under the surface the feet of a floating character are.
const DRAUGHT_M: f64 = 1.26;

impl Scene {
    /// A sea at -0.5, from a shore that slopes down from x = 2 to a bed at -9.
    fn by_the_sea(self, degrees: f64) -> Self {
        let mut scene = self.shaped(|x, _| ((2.0 - x) * degrees.to_radians().tan()).clamp(-9.0, 0.0));
        let land = scene.index.land_mut().expect("it has land");
        let sea = Some(Sea { level: -0.5, color: Color::default() });
        land.set_terrain(Arc::new(Terrain { sea, ..Terrain::clone(land.terrain()) }));
        scene
    }

    /// Water up to `level`, beside a deck that ends at x = 2.
    fn by_a_pool(mut self, level: f64) -> Self {
        self.world.ground = false;
        self.add(v(20.0, 20.0, 20.0), v(-8.0, -10.0, 0.0));
        self.add(v(60.0, 1.0, 20.0), v(0.0, -12.5, 0.0));
        self.add_sensor(
            v(28.0, 20.0, 20.0),
            v(16.0, level - 10.0, 0.0),
            Some(Medium::Water),
            Vector::zeros(),
        );
        self
    }

    /// A tower 5 m high from x = 2, with a ladder of this height.
    fn by_a_ladder(mut self, height: f64) -> Self {
        self.add(v(20.0, 5.0, 8.0), v(12.0, 2.5, 0.0));
        self.add_sensor(
            v(0.4, height, 1.0),
            v(1.8, height / 2.0, 0.0),
            Some(Medium::Ladder),
            Vector::zeros(),
        );
        self
    }

    /// Gives each medium that it was in, once for each time.
    fn media(&mut self, input: Input, ticks: usize) -> Vec<Option<Medium>> {
        let mut media = vec![self.movement.stance.medium];
        for _ in 0..ticks {
            self.step(input);
            media.push(self.movement.stance.medium);
        }
        media.dedup();
        media
    }
}

fn toward(x: f64) -> Input {
    Input::toward(v(x, 0.0, 0.0), 1.0)
}

#[test]
fn a_character_wades_in_floats_swims_and_climbs_out_on_any_shore() {
    for degrees in [10.0, 40.0, 60.0, 85.0] {
        for scene in scenes() {
            let mut scene = scene.by_the_sea(degrees);
            assert_eq!(scene.media(toward(1.0), 330), [None, Some(Medium::Water)], "on {degrees}");
            scene.hold(Input::default(), 240);
            let x = scene.feet().x;
            scene.assert_at(v(x, -0.5 - DRAUGHT_M, 0.0), 1e-4);
            assert!(scene.is_at_rest());
            scene.hold(Input { jump: true, ..toward(1.0) }, 60);
            scene.assert_at(v(x + 2.0, -0.5 - DRAUGHT_M, 0.0), 1e-4);
            assert_eq!(scene.media(toward(-1.0), 600), [Some(Medium::Water), None], "on {degrees}");
            assert!(scene.feet().x < 1.0 && scene.feet().y.abs() < 0.01, "{:?} on {degrees}", scene.feet());
        }
    }
}

#[test]
fn a_swimmer_dives_to_the_bottom_and_comes_up_by_itself_or_faster_by_choice() {
    for scene in scenes() {
        let mut scene = scene.by_a_pool(-0.3);
        scene.hold(toward(1.0), 120);
        scene.hold(Input::default(), 240);
        let at = |y| v(scene.feet().x, y, 0.0);
        let [dived, bottom, drifted, swum, afloat] =
            [-2.3 - DRAUGHT_M, -12.0, -11.0, -9.0, -0.3 - DRAUGHT_M].map(at);
        let (down, idle, up) = (lifting(-1.0), Input::default(), lifting(1.0));
        for (input, ticks, feet) in
            [(down, 60, dived), (down, 300, bottom), (idle, 60, drifted), (up, 60, swum), (up, 300, afloat)]
        {
            assert_eq!(scene.media(input, ticks), [Some(Medium::Water)]);
            scene.assert_at(feet, 0.01);
        }
    }
}

#[test]
fn a_pools_edge_is_climbed_if_it_is_within_reach() {
    for (level, is_climbed) in [(0.0, true), (-0.9, true), (-1.5, false)] {
        for scene in scenes() {
            let mut scene = scene.by_a_pool(level);
            scene.hold(toward(1.0), 90);
            scene.hold(Input::default(), 180);
            let media = scene.media(toward(-1.0), 200);
            assert_eq!(scene.feet().x < 1.0 && scene.feet().y.abs() < 0.01, is_climbed, "{:?}", scene.feet());
            assert_eq!(media.len(), 1 + usize::from(is_climbed));
        }
    }
}

#[test]
fn water_cushions_a_fall() {
    let mut scene = Scene::new(&CAPSULE, Vector::zeros()).by_a_pool(0.0);
    scene.movement.position = v(9.0, 40.0, 0.0);
    let depths = (0..600).map(|_| -scene.hold(Input::default(), 1));
    assert!((2.0..7.0).contains(&depths.fold(0.0, f64::max)));
    scene.assert_at(v(9.0, -DRAUGHT_M, 0.0), 1e-4);
}

#[test]
fn a_ladder_is_climbed_hung_on_topped_and_descended() {
    for height in [4.8, 5.0, 6.0] {
        for scene in scenes() {
            let mut scene = scene.by_a_ladder(height);
            scene.hold(Input::toward(v(1.0, 0.0, 0.1), 1.0), 60);
            let before = scene.feet();
            scene.hold(Input::toward(v(1.0, 0.0, 0.5), 1.0), 60);
            scene.assert_at(before + v(0.0, 2.0, 0.0), 0.01);
            assert_eq!(scene.media(Input::default(), 60), [Some(Medium::Ladder)]);
            assert!(scene.is_at_rest());
            assert_eq!(scene.media(toward(1.0), 120), [Some(Medium::Ladder), None]);
            assert!(scene.feet().x > 3.0 && (scene.feet().y - 5.0).abs() < 0.01, "{:?}", scene.movement);
            let fastest_fall = (0..270).map(|_| scene.feet().y - scene.hold(toward(-1.0), 1)).skip(100);
            let fastest_m_s = fastest_fall.fold(0.0, f64::max) * 60.0;
            // A ladder that ends short of the top can be missed on the way down.
            assert!(height < 5.0 || fastest_m_s < 2.01, "{fastest_m_s} on {height} as {:?}", scene.character);
            assert!(scene.feet().x < 1.0 && scene.feet().y.abs() < 0.01, "{:?} on {height}", scene.movement);
        }
    }
}

#[test]
fn a_ladder_is_passed_by_and_jumped_from_and_a_bare_wall_is_not_climbed() {
    for scene in scenes() {
        let mut scene = scene.by_a_ladder(5.0);
        scene.movement.position += v(1.55, 0.0, -2.0);
        assert_eq!(scene.media(Input::toward(Vector::z(), 1.0), 60), [None]);
        assert!(scene.hold(toward(1.0), 60) < 0.01);
        scene.hold(Input::toward(-Vector::z(), 1.0), 30);
        scene.hold(toward(1.0), 90);
        assert_eq!(scene.media(Input { jump: true, ..toward(-1.0) }, 30), [Some(Medium::Ladder), None]);
        assert!(scene.feet().y > 4.0 && scene.feet().x < 0.0, "{:?}", scene.feet());
    }
}

#[test]
fn a_wind_accelerates_a_standing_character_until_it_is_out_of_it() {
    for acceleration in [0.5, 10.0] {
        for mut scene in scenes() {
            let wind = scene.add_sensor(v(40.0, 4.0, 4.0), Vector::zeros(), None, v(acceleration, 0.0, 0.0));
            assert!(!scene.is_at_rest());
            assert!(scene.hold(Input::default(), 60).abs() < 1e-9);
            assert!((0.8..1.05).contains(&(scene.feet().x / (acceleration / 2.0))), "{:?}", scene.feet());
            scene.index.remove(wind);
            scene.hold(Input::default(), 60);
            assert!(scene.is_at_rest() && !scene.index.has_effects());
        }
    }
}

#[test]
fn a_jump_pad_throws_a_character_only_if_it_is_stronger_than_gravity() {
    for (upward, least, most) in [(9.0, -0.01, 0.01), (100.0, 4.5, 6.0)] {
        for mut scene in scenes() {
            scene.add_sensor(v(2.0, 1.0, 2.0), Vector::zeros(), None, v(0.0, upward, 0.0));
            let highest = scene.hold(Input::default(), 90);
            assert!((least..most).contains(&highest), "{highest}");
        }
    }
}

#[test]
fn sensors_act_within_their_shapes_and_not_their_boxes() {
    let mut scene = Scene::new(&CAPSULE, v(1e6, 0.0, 1e6));
    let sensor = |shape, medium, push| Dynamic {
        effect: VolumeEffect { medium, push },
        ..Dynamic::new(BodyKind::Sensor, shape)
    };
    let river = sensor(Shape::Box { size: v(20.0, 2.2, 2.0) }, Some(Medium::Water), Vector::x());
    scene.add_body(river, Vector::zeros(), yawed(45_f64.to_radians()));
    scene.add_body(sensor(Shape::Ball { radius: 6.0 }, None, Vector::z()), Vector::zeros(), yawed(0.0));
    let at = |point: Vector| {
        let found = surroundings(&Bounds::point(scene.origin + point).grown(0.2), &scene.index);
        (found.water_level, found.push)
    };
    assert_eq!(at(v(1.0, 0.0, -1.0)), (Some(1.1), v(1.0, 0.0, 1.0)));
    assert_eq!(at(v(5.0, 1.2, -5.0)), (Some(1.1), Vector::x()));
    assert_eq!(at(v(1.0, -2.0, -1.0)), (None, Vector::z()));
    assert_eq!(at(v(5.0, 0.0, 5.0)), (None, Vector::zeros()));
}

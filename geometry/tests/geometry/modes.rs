//! A character's own keys, and the modes that change them.

use dee_model::body::{Facing, Mode, ModeId, Modes};
use dee_model::catalog::{Dynamic, Setting, Shape};
use dee_model::input::{Controls, Input};
use dee_model::space::{Vector, yaw_toward};

use crate::walking::{CAPSULE, Scene, character, person, v};

const SPRINT: Modes = Modes(1);
const CROUCH: Modes = Modes(2);
const SOAR: Modes = Modes(4);

fn athlete(settings: &[Setting]) -> Dynamic {
    let mode = |name: &str, shape, settings: &[Setting]| Mode {
        name: name.to_owned(),
        key: None,
        toggle: false,
        shape,
        settings: settings.to_vec(),
        allowed: true,
    };
    let modes = [
        mode("sprint", None, &[Setting::Speed(8.0)]),
        mode("crouch", Some(Shape::Capsule { radius: 0.4, height: 1.0 }), &[Setting::Speed(1.5)]),
        mode("soar", None, &[Setting::Fly(true), Setting::Speed(12.0)]),
    ];
    Dynamic { modes: modes.into(), ..person(&CAPSULE) }.with(settings)
}

/// On the flat ground and on flat land, at the origin and 1,000 km out.
fn scenes(settings: &[Setting]) -> [Scene; 4] {
    let scene = |far: f64| Scene::with(&athlete(settings), v(far, 0.0, far));
    [scene(0.0), scene(1e6), scene(0.0).shaped(|_, _| 0.0), scene(1e6).shaped(|_, _| 0.0)]
}

fn east(modes: Modes) -> Input {
    Input { modes, ..Input::toward(Vector::x(), 1.0) }
}

pub(crate) fn lifting(lift: f64) -> Input {
    Input { controls: Controls::new(0.0, 0.0, lift), ..Input::default() }
}

#[test]
fn a_mode_lays_its_keys_over_the_bodys_and_the_later_of_two_wins() {
    for mut scene in scenes(&[]) {
        for (modes, x) in [(SPRINT, 8.0), (Modes(0), 12.0), (CROUCH, 13.5), (Modes(3), 15.0)] {
            scene.hold(east(modes), 60);
            scene.assert_at(v(x, 0.0, 0.0), 1e-6);
            assert_eq!(scene.movement.stance.modes, modes);
        }
        assert!((scene.movement.position.y - 0.5).abs() < 1e-9 && scene.is_at_rest());
        assert_eq!(scene.character.top_speed(), 12.0);
    }
}

#[test]
fn a_mode_that_is_forbidden_or_undeclared_gives_nothing() {
    for mut scene in scenes(&["sprint", "soar"].map(|name| Setting::Allow(ModeId::of(name), false))) {
        scene.hold(Input { modes: Modes(!CROUCH.0), controls: lifting(1.0).controls, ..east(SPRINT) }, 60);
        scene.assert_at(v(4.0, 0.0, 0.0), 1e-6);
        assert_eq!((scene.movement.stance.modes, scene.character.top_speed()), (Modes(0), 4.0));
    }
}

#[test]
fn a_crouch_lasts_until_there_is_room_to_stand_even_if_it_is_forbidden() {
    for mut scene in scenes(&[]) {
        scene.add(v(3.0, 0.05, 9.0), v(2.5, 1.2, 0.0));
        scene.hold(east(Modes(0)), 60);
        scene.assert_at(v(0.6, 0.0, 0.0), 0.01);
        scene.hold(east(CROUCH), 60);
        scene.character = character(&athlete(&[Setting::Allow(ModeId::of("crouch"), false)]));
        scene.hold(east(SPRINT), 60);
        scene.assert_at(v(3.6, 0.0, 0.0), 0.01);
        assert!(scene.movement.stance.modes == Modes(3) && scene.is_at_rest());
        scene.hold(east(Modes(0)), 60);
        assert!(scene.movement.stance.modes.is_empty() && (scene.movement.position.y - 0.9).abs() < 1e-6);
    }
}

#[test]
fn a_character_can_stand_up_while_it_leans_on_a_wall() {
    for mut scene in scenes(&[]) {
        scene.add(v(1.0, 4.0, 9.0), v(1.5, 2.0, 0.0));
        scene.hold(east(CROUCH), 60);
        scene.step(east(Modes(0)));
        assert!(scene.movement.stance.modes.is_empty());
    }
}

#[test]
fn step_sets_the_highest_ledge_and_slope_the_steepest_ramp() {
    for (step, height, is_climbed) in
        [(0.8, 0.8, true), (0.8, 0.85, false), (0.1, 0.2, false), (0.0, 0.2, false)]
    {
        for mut scene in scenes(&[Setting::Step(step)]) {
            scene.add(v(10.0, height, 4.0), v(6.0, height / 2.0, 0.0));
            scene.walk_grounded(Vector::x(), 60);
            assert_eq!(scene.feet().x > 3.0, is_climbed, "{:?} with {step} at {height}", scene.feet());
        }
    }
    for (slope, degrees, is_climbed) in [(30.0, 30.0, true), (30.0, 33.0, false), (65.0, 60.0, true)] {
        for mut scene in scenes(&[Setting::Slope(slope)]) {
            scene.add_ramp(degrees);
            assert_eq!(scene.hold(east(Modes(0)), 120) > 1.0, is_climbed, "{slope} on {degrees}");
        }
    }
}

#[test]
fn gravity_scales_a_jump() {
    for mut scene in scenes(&[Setting::Gravity(0.25)]) {
        scene.step(Input { jump: true, ..Input::default() });
        assert!((scene.hold(Input::default(), 260) - 4.0 * 25.0 / 2.0 / 9.81).abs() < 0.06);
        assert!(scene.is_at_rest());
    }
}

#[test]
fn each_air_jump_needs_a_fresh_press_and_landing_gives_them_back() {
    let (jump, once) = (Input { jump: true, ..Input::default() }, 25.0 / 2.0 / 9.81);
    for air_jumps in [0, 1, 2] {
        for mut scene in scenes(&[Setting::AirJumps(air_jumps)]) {
            assert!((scene.hold(jump, 55) - once).abs() < 0.06);
            for _ in 0..2 {
                scene.hold(Input::default(), 120);
                let peaks = [(); 5].map(|()| scene.hold(jump, 1).max(scene.hold(Input::default(), 29)));
                let highest = peaks.into_iter().fold(0.0, f64::max);
                assert!((highest / once - f64::from(air_jumps + 1)).abs() < 0.15, "{peaks:?}");
            }
        }
    }
}

#[test]
fn a_flier_rises_hovers_and_sinks_at_its_speed_and_falls_when_it_stops() {
    for mut scene in scenes(&[]) {
        scene.hold(Input { modes: SOAR, ..lifting(1.0) }, 30);
        scene.hold(Input { modes: SOAR, jump: true, ..Input::default() }, 30);
        scene.hold(east(SOAR), 60);
        scene.assert_at(v(12.0, 12.0, 0.0), 1e-6);
        assert!(scene.is_at_rest() && !scene.movement.grounded);
        scene.hold(Input { controls: lifting(1.0).controls, ..east(SOAR) }, 60);
        assert!(((scene.feet() - v(12.0, 12.0, 0.0)).norm() - 12.0).abs() < 1e-6);
        scene.hold(Input { modes: SOAR, ..lifting(-1.0) }, 120);
        assert!(scene.feet().y.abs() < 1e-6);
        scene.hold(Input { modes: SOAR, ..lifting(1.0) }, 30);
        scene.hold(Input::default(), 90);
        assert!(scene.feet().y.abs() < 1e-6 && scene.movement.grounded);
    }
}

#[test]
fn a_character_that_faces_its_aim_strafes() {
    for (face, faces) in [(Facing::Movement, Vector::x()), (Facing::Aim, v(-1.0, 0.0, -1.0))] {
        let [mut scene, ..] = scenes(&[Setting::Face(face)]);
        scene.hold(east(Modes(0)).aiming(v(-1.0, 0.0, -1.0)), 60);
        scene.assert_at(v(4.0, 0.0, 0.0), 1e-6);
        assert!((scene.movement.yaw - yaw_toward(faces)).cos() > 0.9999 && scene.is_at_rest());
    }
}

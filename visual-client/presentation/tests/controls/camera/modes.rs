//! The cameras that a game can ask for, and their timelines.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use dee_client_protocol::message::ToClient;
use dee_model::camera::{CameraMode, CameraSettings, CameraStep, CameraTarget};
use dee_model::look::Playback;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::timeline::{Ease, Step, Timeline};
use dee_presentation::input::{InputEvent, KeyCode, MouseButton};
use glam::Vec2;

use crate::rig::{CHEST, DESKTOP, PLAYER, Rig, SPEED_M_PER_S, WALL, assert_near};

const HEAD: Vector = Vector::new(0.0, 1.53, 0.0);

fn in_mode(mode: CameraMode, others: CameraSettings) -> Rig {
    let mut rig = Rig::new(DESKTOP);
    rig.tell(ToClient::Camera(CameraSettings { mode: Some(mode), ..others }));
    rig.frames(120);
    rig
}

/// Tries to turn, tilt and zoom the camera, and to change the view.
fn meddle(rig: &mut Rig) {
    rig.drag(MouseButton::Right, &[Vec2::splat(300.0), Vec2::splat(400.0)]);
    rig.send(InputEvent::Wheel { notches: -3.0 });
    rig.press(&[KeyCode::KeyV]);
    rig.frames(60);
}

fn step(step: CameraStep, seconds: f64) -> Timeline {
    Timeline::Step(Step::Camera(step, Ease::Linear), seconds)
}

/// Has the camera play steps that began so long ago.
fn play(rig: &mut Rig, ago_s: f64, steps: Vec<Timeline>) {
    let began = Time(rig.presentation.frame().now.0 - (ago_s * 1e6) as u64);
    let timeline = Arc::new(Timeline::Sequence(steps));
    rig.tell(ToClient::CameraPlay(Playback { number: 1, began, timeline }));
    rig.update();
}

#[test]
fn a_types_camera_can_be_first_person_and_the_player_cannot_leave_it() {
    let mut rig = Rig::new(DESKTOP);
    rig.reload(|catalog| {
        let camera = CameraSettings { mode: Some(CameraMode::First), fov: Some(90.0), ..Default::default() };
        catalog.types.get_mut(&PLAYER).unwrap().visual.as_mut().unwrap().camera = camera;
    });
    meddle(&mut rig);
    assert_near(rig.eye(), HEAD);
    assert!(rig.presentation.picker().camera.is_inside_avatar() && rig.turn_radians() > 0.1);
    assert!((rig.presentation.draw_list().camera.vertical_fov_radians - FRAC_PI_2).abs() < 1e-4);
}

#[test]
fn a_side_camera_stays_level_through_walls_and_right_is_east() {
    let mut rig = in_mode(CameraMode::Side, CameraSettings { distance: Some(100.0), ..Default::default() });
    rig.spawn(WALL, Vector::new(0.0, 1.5, 3.0));
    rig.drag(MouseButton::Right, &[Vec2::splat(300.0), Vec2::splat(400.0)]);
    assert_near(rig.eye(), HEAD + Vector::z() * 100.0);
    rig.key(KeyCode::KeyD, true);
    assert_near(rig.velocity(), Vector::x() * SPEED_M_PER_S);
}

#[test]
fn a_top_camera_turns_and_zooms_but_does_not_tilt_and_forward_is_up_the_screen() {
    let mut rig = in_mode(CameraMode::Top, CameraSettings::default());
    let before = rig.eye() - HEAD;
    meddle(&mut rig);
    let after = rig.eye() - HEAD;
    assert!(before.y > 12.0 && after.y < before.y - 2.0 && after.x.abs() > 0.5, "{before:?} {after:?}");
    assert!((before.normalize().y - after.normalize().y).abs() < 0.01);
    rig.key(KeyCode::KeyW, true);
    let ahead = HEAD + rig.velocity();
    let moved = rig.on_screen(ahead) - rig.on_screen(HEAD);
    assert!(moved.y < -50.0 && moved.x.abs() < 1.0, "{moved}");
}

#[test]
fn a_locked_camera_stays_as_the_game_set_it_until_that_is_taken_back() {
    let locked = CameraSettings { distance: Some(3.0), locked: Some(true), ..Default::default() };
    let mut rig = in_mode(CameraMode::Orbit, locked);
    let eye = rig.eye();
    meddle(&mut rig);
    assert_near(rig.eye(), eye);
    assert_eq!((eye - HEAD).norm().round(), 3.0);
    rig.tell(ToClient::Camera(CameraSettings::default()));
    rig.frames(120);
    assert_near(rig.eye(), Rig::new(DESKTOP).eye());
}

#[test]
fn a_chase_camera_swings_behind_the_avatar_but_does_not_spin_when_it_backs_up() {
    let mut rig = in_mode(CameraMode::Chase, CameraSettings::default());
    rig.key(KeyCode::KeyD, true);
    rig.frames(30);
    rig.key(KeyCode::KeyD, false);
    rig.frames(240);
    let facing = rig.presentation.frame().avatar.unwrap().pose.rotation * -Vector::z();
    let turned = rig.turn_radians();
    assert!(turned > FRAC_PI_2 && (turned - facing.x.atan2(-facing.z) as f32).abs() < 0.05, "{turned}");
    rig.key(KeyCode::KeyS, true);
    rig.frames(60);
    let turned = rig.turn_radians();
    rig.frames(60);
    assert!((rig.turn_radians() - turned).abs() < 0.05);
}

#[test]
fn a_cut_scene_is_joined_midway_keeps_its_target_and_goes_back_to_the_avatar() {
    let mut rig = in_mode(CameraMode::First, CameraSettings::default());
    let (at, to) = (Vector::new(5.0, 0.5, -5.0), Vector::new(10.0, 9.53, 0.0));
    let chest = rig.spawn(CHEST, at);
    let look_at = Some(CameraTarget::Entity(chest, Vector::zeros()));
    let glide = step(CameraStep::Move { to: Some(CameraTarget::Position(to)), look_at }, 4.0);
    play(&mut rig, 2.0, vec![glide, Timeline::Step(Step::Wait, 1.0)]);
    assert_near(rig.eye(), (HEAD + to) / 2.0);
    let camera = rig.presentation.picker().camera;
    assert!(camera.is_in_cut_scene() && !camera.is_inside_avatar());
    rig.tell(ToClient::Hide(chest));
    rig.frames(150);
    assert_near(rig.eye(), to);
    assert!(rig.on_screen(at).distance(DESKTOP / 2.0) < 1.0);
    rig.frames(90);
    assert_near(rig.eye(), HEAD);
    assert!(!rig.presentation.picker().camera.is_in_cut_scene());
}

#[test]
fn a_shake_dies_away_and_a_fade_keeps_its_colour_as_it_lifts() {
    let mut rig = Rig::new(DESKTOP);
    let eye = rig.eye();
    let fades = [[255; 4], [0; 4]].map(|color| step(CameraStep::Fade(color), 1.0));
    play(&mut rig, 0.0, [vec![step(CameraStep::Shake(0.5), 1.0)], fades.to_vec()].concat());
    let mut furthest_m = || {
        let apart_m = |_| {
            rig.frames(1);
            (rig.eye() - eye).norm()
        };
        (0..30).map(apart_m).fold(0.0, f64::max)
    };
    let [early, late, after] = [furthest_m(), furthest_m(), furthest_m()];
    assert!(early > late && late > 0.05 && after < 0.01, "{early} {late} {after}");
    for _ in 0..2 {
        let camera = rig.presentation.picker().camera;
        assert!(matches!(camera.fade(), Some([255, 255, 255, 115..=140])) && !camera.is_in_cut_scene());
        rig.frames(60);
    }
    assert_eq!(rig.presentation.picker().camera.fade(), None);
}

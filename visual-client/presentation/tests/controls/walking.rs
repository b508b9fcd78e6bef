//! Keys and gamepads move the avatar.

use dee_model::space::Vector;
use dee_presentation::input::{
    Action, Control, Device, InputEvent, KeyCode, MouseButton, PadAxis, PadButton,
};
use glam::Vec2;

use crate::rig::{DESKTOP, Rig, SPEED_M_PER_S, STANDING, assert_near};

const NORTH: Vector = Vector::new(0.0, 0.0, -SPEED_M_PER_S);
const EAST: Vector = Vector::new(SPEED_M_PER_S, 0.0, 0.0);

fn stick(axis: PadAxis, value: f32) -> InputEvent {
    InputEvent::PadAxis { pad: 3, axis, value }
}

#[test]
fn forward_is_the_way_that_the_camera_faces() {
    let mut rig = Rig::new(DESKTOP);
    rig.key(KeyCode::KeyW, true);
    assert_near(rig.velocity(), NORTH);
    rig.drag(MouseButton::Left, &[Vec2::new(100.0, 100.0), Vec2::new(414.0, 100.0)]);
    assert_near(rig.velocity(), EAST);
    rig.key(KeyCode::ShiftLeft, true);
    assert_near(rig.velocity(), EAST * 0.3);
}

#[test]
fn a_rebound_key_walks_except_in_the_menu() {
    let mut rig = Rig::new(DESKTOP);
    rig.presentation.settings_mut().keys.bind(Action::Forward, Control::Key(KeyCode::KeyZ));
    rig.key(KeyCode::KeyW, true);
    assert_near(rig.velocity(), Vector::zeros());
    rig.key(KeyCode::KeyZ, true);
    assert_near(rig.velocity(), NORTH);
    rig.press(&[KeyCode::Escape]);
    assert_near(rig.velocity(), Vector::zeros());
}

#[test]
fn a_tap_shorter_than_a_tick_jumps() {
    let mut rig = Rig::new(DESKTOP);
    for pressed in [true, false] {
        rig.key(KeyCode::Space, pressed);
        rig.update();
    }
    rig.frames(10);
    assert!(rig.position().y > STANDING.y + 0.3);
}

#[test]
fn losing_the_focus_releases_everything() {
    let mut rig = Rig::new(DESKTOP);
    rig.arm();
    rig.key(KeyCode::KeyW, true);
    rig.send(stick(PadAxis::LeftX, 1.0));
    rig.send(InputEvent::ScreenButton { action: Action::Fire, pressed: true });
    assert_near(rig.velocity(), (NORTH + EAST) / 2_f64.sqrt());
    assert!(!rig.shots().is_empty());
    rig.send(InputEvent::Focused(false));
    rig.send(stick(PadAxis::LeftX, 1.0));
    rig.frames(20);
    assert_near(rig.velocity(), Vector::zeros());
    assert!(rig.shots().is_empty());
}

#[test]
fn a_key_whose_release_command_hid_does_not_stick() {
    let mut rig = Rig::new(DESKTOP);
    rig.key(KeyCode::KeyW, true);
    rig.frames(1);
    rig.press(&[KeyCode::SuperLeft]);
    assert_near(rig.velocity(), Vector::zeros());
}

#[test]
fn a_gamepad_walks_and_looks_until_it_is_unplugged() {
    let mut rig = Rig::new(DESKTOP);
    rig.send(stick(PadAxis::LeftY, 0.05));
    assert_eq!(rig.velocity().xz().norm(), 0.0, "a stick near its middle is at rest");
    rig.send(stick(PadAxis::LeftY, 1.0));
    assert_near(rig.velocity(), NORTH);
    assert_eq!(rig.presentation.input().device(), Device::Pad);
    rig.send(stick(PadAxis::RightX, -1.0));
    rig.frames(10);
    assert!((rig.turn_radians() + 0.55).abs() < 0.01, "{}", rig.turn_radians());
    rig.send(InputEvent::PadDisconnected(3));
    assert_near(rig.velocity(), Vector::zeros());
}

#[test]
fn a_polled_button_is_pressed_once_and_a_trigger_does_not_chatter() {
    let mut rig = Rig::new(DESKTOP);
    let states = [0.5, 0.9, 0.9, 0.7, 0.8, 0.2].map(|value| {
        rig.send(InputEvent::PadButton { pad: 0, button: PadButton::RightTrigger2, value });
        rig.frames(1);
        let actions = rig.presentation.input().actions();
        u8::from(actions.pressed(Action::Fire)) + u8::from(actions.held(Action::Fire))
    });
    assert_eq!(states, [0, 2, 1, 1, 1, 0]);
}

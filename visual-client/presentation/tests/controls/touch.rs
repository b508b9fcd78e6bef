//! Fingers on a phone's screen.

use dee_model::space::Vector;
use dee_presentation::input::TouchPhase::{Cancelled, Ended, Moved, Started};
use dee_presentation::input::{Action, InputEvent};

use crate::rig::{CHEST, PHONE, Rig, SPEED_M_PER_S, STANDING, assert_near};

const CHEST_AT: Vector = Vector::new(1.5, 0.5, -5.0);

#[test]
fn the_stick_appears_under_the_left_thumb_and_follows_it() {
    let mut rig = Rig::new(PHONE);
    rig.touch(1, Started, (80.0, 700.0));
    rig.touch(1, Moved, (80.0, 500.0));
    assert_near(rig.velocity(), -Vector::z() * SPEED_M_PER_S);
    let stick = rig.presentation.input().thumb_stick().unwrap();
    assert_eq!(stick.centre.y, 500.0 + stick.radius);
    rig.touch(1, Moved, (80.0, stick.centre.y + stick.radius / 2.0));
    let back = rig.velocity().z / SPEED_M_PER_S;
    assert!((0.4..0.5).contains(&back), "{back}");
    rig.touch(1, Cancelled, (0.0, 0.0));
    assert_near(rig.velocity(), Vector::zeros());
    assert_eq!((rig.presentation.input().thumb_stick(), rig.turn_radians()), (None, 0.0));
}

#[test]
fn three_fingers_walk_look_and_jump_at_once() {
    let mut rig = Rig::new(PHONE);
    rig.touch(1, Started, (80.0, 700.0));
    rig.touch(2, Started, (270.0, 650.0));
    rig.touch(1, Moved, (80.0, 640.0));
    rig.touch(2, Moved, (370.0, 650.0));
    rig.send(InputEvent::ScreenButton { action: Action::Jump, pressed: true });
    let velocity = rig.velocity();
    assert!((rig.turn_radians() - 0.7).abs() < 0.01, "{}", rig.turn_radians());
    assert!(velocity.x > 0.0 && velocity.y > 0.0 && velocity.z < 0.0, "{velocity:?}");
}

#[test]
fn a_pinch_zooms_and_does_nothing_else_even_where_the_stick_would_be() {
    for y in [300.0, 600.0] {
        let mut rig = Rig::new(PHONE);
        let back_m = rig.eye().z;
        for (phase, gap) in [(Started, 50.0), (Moved, 100.0), (Ended, 100.0)] {
            rig.touch(1, phase, (195.0 - gap, y));
            rig.touch(2, phase, (195.0 + gap, y));
            rig.frames(2);
        }
        assert!((rig.eye().z - back_m / 2.0).abs() < 0.01, "{:?}", rig.eye());
        assert_near(rig.position(), STANDING);
        assert_eq!((rig.turn_radians(), rig.presentation.ui().pie_target()), (0.0, None));
    }
}

#[test]
fn a_tap_opens_verbs_even_while_walking_and_a_cancelled_one_does_not() {
    let mut rig = Rig::new(PHONE);
    let chest = rig.spawn(CHEST, CHEST_AT);
    rig.touch(1, Started, (80.0, 700.0));
    rig.touch(1, Moved, (80.0, 680.0));
    let at = rig.on_screen(CHEST_AT);
    rig.touch(2, Started, at);
    rig.touch(2, Cancelled, at);
    rig.frames(2);
    assert_eq!(rig.presentation.ui().pie_target(), None);
    rig.tap(at);
    assert_eq!(rig.presentation.ui().pie_target(), Some(chest));
    assert!(rig.velocity().z < 0.0);
}

#[test]
fn when_armed_a_tap_fires_and_a_long_press_opens_verbs() {
    let mut rig = Rig::new(PHONE);
    let chest = rig.spawn(CHEST, CHEST_AT);
    rig.arm();
    let face = CHEST_AT + Vector::z() * 0.5;
    let at = rig.on_screen(face);
    rig.tap(at);
    rig.frames(30);
    let [shot] = rig.shots()[..] else { panic!("there is not one shot") };
    assert_near(shot, (face - STANDING).normalize());
    rig.touch(1, Started, at);
    rig.frames(35);
    rig.touch(1, Ended, at);
    rig.frames(2);
    assert_eq!((rig.presentation.ui().pie_target(), rig.shots().len()), (Some(chest), 0));
}

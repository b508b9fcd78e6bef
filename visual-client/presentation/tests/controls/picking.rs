//! What a click, the interact key and a shot are aimed at.

use dee_model::space::Vector;
use dee_presentation::Cursor;
use dee_presentation::input::{InputEvent, KeyCode, MouseButton};
use glam::Vec2;

use crate::rig::{AVATAR, CHEST, DESKTOP, PLAYER, Rig, STANDING, WALL, assert_near};

const FAR: Vector = Vector::new(3.0, 0.5, -6.0);

#[test]
fn a_click_opens_what_is_under_the_cursor_and_a_drag_does_not() {
    let mut rig = Rig::new(DESKTOP);
    let chest = rig.spawn(CHEST, FAR);
    let at = rig.on_screen(FAR);
    rig.drag(MouseButton::Left, &[at, at + Vec2::X * 20.0, at]);
    assert_eq!((rig.presentation.ui().pie_target(), rig.presentation.cursor()), (None, Cursor::Pointer));
    rig.drag(MouseButton::Left, &[at]);
    assert_eq!(rig.presentation.ui().pie_target(), Some(chest));
}

#[test]
fn a_wall_hides_what_is_behind_it_but_the_avatar_does_not() {
    let mut rig = Rig::new(DESKTOP);
    let at = rig.on_screen(STANDING + Vector::y() * 0.6);
    assert_eq!(rig.presentation.picker().under(at, true), Some(AVATAR));
    let chest = rig.spawn(CHEST, Vector::new(0.0, 0.5, -3.0));
    assert_eq!(rig.presentation.picker().under(at, true), Some(chest));
    rig.spawn(WALL, Vector::new(0.0, 1.5, -1.5));
    assert_eq!(rig.presentation.picker().under(at, false), None);
}

#[test]
fn the_interact_key_opens_the_nearest_thing_with_verbs_whatever_the_cursor_is_on() {
    let mut rig = Rig::new(DESKTOP);
    rig.spawn(CHEST, FAR);
    rig.spawn(PLAYER, STANDING - Vector::x());
    rig.spawn(CHEST, Vector::new(-3.0, 0.5, 0.0));
    let nearest = rig.spawn(CHEST, Vector::new(2.0, 0.5, 0.0));
    rig.send(InputEvent::CursorMoved(rig.on_screen(FAR)));
    rig.frames(1);
    rig.press(&[KeyCode::KeyE]);
    assert_eq!(rig.presentation.ui().pie_target(), Some(nearest));
}

#[test]
fn when_armed_the_left_button_fires_and_the_right_one_opens() {
    let mut rig = Rig::new(DESKTOP);
    let chest = rig.spawn(CHEST, FAR);
    rig.arm();
    let face = FAR + Vector::z() * 0.5;
    let at = rig.on_screen(face);
    rig.drag(MouseButton::Left, &[at]);
    assert_near(rig.shots()[0], (face - STANDING).normalize());
    assert_eq!(rig.presentation.ui().pie_target(), None);
    rig.frames(20);
    rig.drag(MouseButton::Right, &[at]);
    assert_eq!(rig.presentation.ui().pie_target(), Some(chest));
    rig.drag(MouseButton::Left, &[Vec2::ONE]);
    assert_eq!(
        (rig.presentation.ui().pie_target(), rig.shots().len()),
        (None, 0),
        "closing it fires nothing"
    );
}

#[test]
fn a_shot_is_aimed_at_what_is_under_the_cursor_beyond_the_avatar() {
    let mut rig = Rig::new(DESKTOP);
    rig.spawn(CHEST, FAR);
    let face = FAR + Vector::z() * 0.5;
    rig.spawn(CHEST, rig.eye().lerp(&face, 0.25));
    rig.arm();
    rig.drag(MouseButton::Left, &[rig.on_screen(face)]);
    assert_near(rig.shots()[0], (face - STANDING).normalize());
}

#[test]
fn a_hill_hides_what_is_behind_it_and_is_itself_a_place() {
    let mut rig = Rig::new(DESKTOP);
    rig.spawn(CHEST, FAR);
    rig.shape_land(None, |_, z| if (-4.0..=-2.0).contains(&z) { 3.0 } else { 0.0 });
    let (picker, at) = (rig.presentation.picker(), rig.on_screen(FAR));
    let place = picker.place_under(at).unwrap();
    assert!(picker.under(at, false).is_none() && place.z > -2.0 && place.y > 1.0, "{place:?}");
}

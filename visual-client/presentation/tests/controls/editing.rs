//! Edit mode sends the edits that a designer means.

use dee_client_protocol::message::{Act, FromClient, Reply, ToClient};
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_presentation::edit::Export;
use dee_presentation::input::{InputEvent, KeyCode, MouseButton};

use crate::rig::{CHEST, DESKTOP, Rig, STANDING, assert_near};

const CHEST_AT: Vector = Vector::new(2.0, 0.5, -3.0);
const GROUND_AT: Vector = Vector::new(-2.1, 0.0, -3.9);

/// The one edit that has been sent.
fn edit(rig: &mut Rig) -> Act {
    let act = |message| if let FromClient::Act(act) = message { Some(act) } else { None };
    let [act] = Vec::from_iter(rig.said().into_iter().filter_map(act)).try_into().unwrap();
    act
}

fn argument(act: &Act, name: &str) -> Value {
    act.args.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone()).unwrap_or_default()
}

fn begun(refusal: Option<&str>) -> Rig {
    let mut rig = Rig::new(DESKTOP);
    rig.press(&[KeyCode::F4]);
    let begin = edit(&mut rig);
    assert_eq!(argument(&begin, "do"), "begin".into());
    rig.tell(ToClient::Reply(Reply { number: begin.number, refusal: refusal.map(str::to_owned) }));
    rig.frames(1);
    rig
}

#[test]
fn only_the_server_starts_it() {
    assert!(!begun(Some("you are no designer")).presentation.picker().is_editing());
}

#[test]
fn the_camera_flies_within_sight_of_the_avatar_and_returns() {
    let mut rig = begun(None);
    let eye = rig.eye();
    rig.key(KeyCode::KeyW, true);
    rig.frames(30);
    assert_near(rig.eye(), eye - Vector::z() * 6.0);
    rig.frames(300);
    let view_distance = rig.presentation.frame().world.as_ref().unwrap().view_distance;
    assert!(((rig.eye() - STANDING).norm() - view_distance).abs() < 0.05);
    rig.key(KeyCode::KeyW, false);
    rig.press(&[KeyCode::F4]);
    rig.frames(1);
    assert_near(rig.eye(), eye);
}

#[test]
fn a_thing_is_picked_up_turned_previewed_and_put_down() {
    let mut rig = begun(None);
    let chest = rig.spawn(CHEST, CHEST_AT);
    rig.arm();
    rig.drag(MouseButton::Left, &[rig.on_screen(CHEST_AT)]);
    rig.send(InputEvent::CursorMoved(rig.on_screen(GROUND_AT)));
    rig.press(&[KeyCode::KeyT]);
    let snapped = Vector::new(-2.0, 0.5, -4.0);
    assert_near(rig.presentation.frame().extras[0].pose.position, snapped);
    rig.drag(MouseButton::Left, &[rig.on_screen(GROUND_AT)]);
    let moved = edit(&mut rig);
    assert_eq!(
        ["do", "entity", "at", "yaw"].map(|name| argument(&moved, name)),
        ["move".into(), Value::Entity(chest), Value::Vector(snapped), Value::Number(45.0)]
    );
    assert!(rig.presentation.frame().extras.is_empty());
}

#[test]
fn with_no_cursor_commands_apply_to_what_was_tapped_or_is_tapped_next() {
    let mut rig = begun(None);
    rig.spawn(CHEST, CHEST_AT);
    rig.tap(rig.on_screen(CHEST_AT));
    rig.press(&[KeyCode::KeyC]);
    rig.tap(rig.on_screen(GROUND_AT));
    let placed = edit(&mut rig);
    assert_eq!(["do", "type"].map(|name| argument(&placed, name)), ["place".into(), "chest".into()]);
    rig.press(&[KeyCode::KeyB]);
    rig.tap(rig.on_screen(GROUND_AT));
    let Value::Vector(at) = argument(&edit(&mut rig), "at") else { panic!("the avatar is sent nowhere") };
    assert_near(at, GROUND_AT + STANDING);
}

#[test]
fn a_browser_keeps_its_shortcuts_but_for_those_that_edit() {
    let taken = |rig: Rig| [KeyCode::KeyS, KeyCode::KeyR].map(|key| rig.presentation.uses_shortcut(key));
    assert_eq!([Rig::new(DESKTOP), begun(None)].map(taken), [[false, false], [true, false]]);
}

#[test]
fn a_modifier_counts_only_for_the_keys_pressed_with_it_however_slow_the_frame() {
    let mut rig = begun(None);
    rig.key(KeyCode::KeyS, true);
    rig.press(&[KeyCode::ControlLeft, KeyCode::KeyZ]);
    assert_eq!(argument(&edit(&mut rig), "do"), "undo".into());
}

#[test]
fn only_an_export_that_was_asked_for_is_saved() {
    let mut rig = begun(None);
    let export = |rig: &mut Rig| {
        rig.tell(ToClient::Export { world: "../main".into(), lua: "-- empty".into() });
        rig.frames(1);
        rig.presentation.take_export()
    };
    assert_eq!(export(&mut rig), None);
    let eye = rig.eye();
    rig.press(&[KeyCode::SuperLeft, KeyCode::KeyS]);
    assert_eq!(argument(&edit(&mut rig), "do"), "export".into());
    assert_eq!(rig.eye(), eye, "the S of a shortcut does not fly backward");
    assert_eq!(export(&mut rig), Some(Export { name: "___main".into(), lua: "-- empty".into() }));
}

#[test]
fn a_thing_is_put_down_on_a_slope_at_the_height_where_it_snaps_to() {
    let mut rig = begun(None);
    rig.shape_land(None, |x, _| x.min(0.0) * -0.5);
    rig.spawn(CHEST, CHEST_AT);
    rig.drag(MouseButton::Left, &[rig.on_screen(CHEST_AT)]);
    rig.drag(MouseButton::Left, &[rig.on_screen(Vector::new(-2.2, 1.1, -3.9))]);
    let moved = edit(&mut rig);
    let expected = [Value::Vector(Vector::new(-2.0, 1.5, -4.0)), Value::Boolean(true)];
    assert_eq!(["at", "on_ground"].map(|name| argument(&moved, name)), expected);
}

#[test]
fn each_brush_sculpts_the_land_under_the_cursor_even_behind_a_thing() {
    let mut rig = begun(None);
    rig.shape_land(None, |_, z| if z < -2.0 { 1.0 } else { 0.0 });
    let at = Vector::new(2.0, 1.0, -6.0);
    rig.spawn(CHEST, at);
    let mut stroke = |keys: &[KeyCode], name| {
        keys.iter().for_each(|&key| rig.press(&[key]));
        rig.drag(MouseButton::Left, &[rig.on_screen(at)]);
        let sculpt = edit(&mut rig);
        let Value::Vector(centre) = argument(&sculpt, "at") else { panic!("{sculpt:?}") };
        assert_near(centre, at);
        assert_eq!(argument(&sculpt, "do"), "sculpt".into());
        (argument(&sculpt, "radius").number().unwrap(), argument(&sculpt, name))
    };
    assert_eq!(stroke(&[KeyCode::Digit1], "raise"), (8.0, Value::Number(1.0)));
    assert_eq!(stroke(&[KeyCode::Digit2, KeyCode::BracketRight], "raise"), (12.0, Value::Number(-1.5)));
    assert!((stroke(&[KeyCode::Digit3], "level").1.number().unwrap() - 1.0).abs() < 0.01);
    assert_eq!(
        stroke(&[KeyCode::Digit4, KeyCode::Digit4, KeyCode::BracketLeft], "paint"),
        (8.0, "rock".into())
    );
}

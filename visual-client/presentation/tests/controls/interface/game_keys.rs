//! A game's own keys: modes, and aimed and held verbs.

use dee_client_protocol::message::{FromClient, HeldEntity, MenuEntry, ToClient};
use dee_model::body::{Facing, Mode, ModeId};
use dee_model::catalog::Setting;
use dee_model::ids::EntityId;
use dee_model::interface::{Range, Verb};
use dee_model::space::{Vector, yaw_toward};
use dee_model::value::Value;
use dee_presentation::Cursor;
use dee_presentation::input::{Device, InputEvent, KeyCode, MouseButton, PadButton};
use dee_presentation::ui::{Role, ViewEvent};
use glam::Vec2;

use super::fair::{fair, verb};
use super::{control, dialog, shown};
use crate::rig::{AVATAR, CHEST, DESKTOP, PHONE, PLAYER, Rig, SPEED_M_PER_S, STANDING, assert_near};

const TARGET: Vector = Vector::new(3.0, 0.0, -6.0);

fn mode(name: &str, key: &str, toggle: bool, setting: Setting) -> Mode {
    Mode {
        name: name.into(),
        key: Some(key.into()),
        toggle,
        shape: None,
        settings: vec![setting],
        allowed: true,
    }
}

/// The avatar sprints with Shift, sneaks with Ctrl, soars with X, shoots with the left button and kicks with the right.
fn archer(viewport: Vec2, device: Device) -> Rig {
    let mut rig = Rig::new(viewport);
    rig.send(InputEvent::DeviceUsed(device));
    rig.reload(|catalog| {
        let player = catalog.types.get_mut(&PLAYER).unwrap();
        player.dynamic.as_mut().unwrap().modes = [
            mode("sneak", "Ctrl", false, Setting::Speed(1.0)),
            mode("soar", "X", true, Setting::Fly(true)),
            mode("sprint", "Shift", false, Setting::Speed(8.0)),
        ]
        .into();
        let shoot =
            Verb { aim: true, hold: true, ..verb("Shoot", Range::Own, Some("MouseLeft"), Vec::new()) };
        player.verbs = [verb("Kick", Range::Own, Some("MouseRight"), Vec::new()), shoot].into();
    });
    rig
}

impl Rig {
    fn speed(&mut self) -> f64 {
        (self.velocity().xz().norm() * 10.0).round() / 10.0
    }

    /// Each press and verb since the last look, with any aim.
    fn uses(&mut self) -> Vec<(String, Option<Vector>)> {
        let read = |message| match message {
            FromClient::Press(_, verb) => Some((format!("press {verb}"), None)),
            FromClient::Act(act) => match act.args[..] {
                [(_, Value::Vector(aim))] => Some((act.verb, Some(aim))),
                _ => Some((act.verb, None)),
            },
            _ => None,
        };
        self.said().into_iter().filter_map(read).collect()
    }

    fn names_used(&mut self) -> Vec<String> {
        self.uses().into_iter().map(|(name, _)| name).collect()
    }

    fn is_charging(&self) -> bool {
        shown(self.ui()).any(|view| matches!(&view.role, Role::Meter { name, .. } if name == "Shoot"))
    }

    fn left_button(&mut self, pressed: bool) {
        self.send(InputEvent::MouseButton { button: MouseButton::Left, pressed });
        self.frames(1);
    }
}

#[test]
fn a_mode_holds_while_its_key_does_and_takes_over_creeping_even_when_forbidden() {
    let mut rig = archer(DESKTOP, Device::Keyboard);
    rig.key(KeyCode::KeyW, true);
    let speeds = [true, false].map(|pressed| {
        rig.key(KeyCode::ShiftRight, pressed);
        rig.speed()
    });
    assert_eq!(speeds, [8.0, SPEED_M_PER_S]);
    rig.show(AVATAR, PLAYER, STANDING, |it| it.overrides = vec![Setting::Allow(ModeId::of("sprint"), false)]);
    rig.key(KeyCode::ShiftLeft, true);
    assert_eq!(rig.speed(), SPEED_M_PER_S);
    assert!(matches!(control(rig.ui(), "Shift Sprint").role, Role::Button { unavailable: true, .. }));
}

#[test]
fn a_toggled_mode_flies_up_and_down_until_its_next_press() {
    let mut rig = archer(DESKTOP, Device::Keyboard);
    rig.press(&[KeyCode::KeyX]);
    rig.frames(2);
    rig.key(KeyCode::Space, true);
    rig.frames(60);
    rig.key(KeyCode::Space, false);
    rig.frames(30);
    assert_near(rig.velocity(), Vector::zeros());
    rig.key(KeyCode::KeyC, true);
    assert!(rig.velocity().y < -1.0 && rig.position().y > 3.0);
    rig.key(KeyCode::KeyC, false);
    rig.press(&[KeyCode::KeyX]);
    rig.frames(90);
    assert_near(rig.position(), STANDING);
}

#[test]
fn ctrl_keeps_a_browsers_shortcuts_away_and_c_stands_in_for_it() {
    let mut rig = archer(DESKTOP, Device::Keyboard);
    rig.key(KeyCode::KeyW, true);
    let mut holding = |key| {
        rig.key(key, true);
        let seen = (rig.speed(), rig.presentation.uses_shortcut(KeyCode::KeyW));
        rig.key(key, false);
        rig.frames(1);
        seen
    };
    assert_eq!([KeyCode::ControlLeft, KeyCode::KeyC].map(&mut holding), [(1.0, true), (1.0, false)]);
}

#[test]
fn a_held_verb_is_pressed_then_used_toward_what_is_under_the_cursor_as_it_is_let_go() {
    let mut rig = archer(DESKTOP, Device::Keyboard);
    rig.arm();
    rig.send(InputEvent::CursorMoved(Vec2::splat(300.0)));
    rig.left_button(true);
    rig.frames(20);
    assert_eq!((rig.names_used(), rig.is_charging()), (vec!["press shoot".to_owned()], true));
    assert_eq!(rig.presentation.cursor(), Cursor::Crosshair);
    rig.send(InputEvent::CursorMoved(rig.on_screen(TARGET)));
    rig.left_button(false);
    let [(_, Some(aim))] = rig.uses()[..] else { panic!("there is not one aimed verb") };
    assert_near(aim, (TARGET - STANDING).normalize());
    rig.frames(3);
    assert_eq!((rig.is_charging(), rig.turn_radians(), rig.shots().len()), (false, 0.0, 0));
}

#[test]
fn losing_the_focus_lets_go_of_verbs_and_modes() {
    let mut rig = archer(DESKTOP, Device::Keyboard);
    rig.send(InputEvent::CursorMoved(Vec2::splat(300.0)));
    rig.key(KeyCode::ShiftLeft, true);
    rig.left_button(true);
    rig.send(InputEvent::Focused(false));
    rig.send(InputEvent::Focused(true));
    rig.key(KeyCode::KeyW, true);
    assert_eq!(rig.speed(), SPEED_M_PER_S);
    assert_eq!(rig.names_used(), ["press shoot", "shoot"]);
}

#[test]
fn with_both_buttons_taken_a_right_drag_still_looks_and_the_middle_button_opens_menus() {
    let mut rig = archer(DESKTOP, Device::Keyboard);
    let chest = rig.spawn(CHEST, TARGET);
    rig.drag(MouseButton::Right, &[rig.on_screen(TARGET)]);
    assert_eq!((rig.names_used(), rig.ui().pie_target()), (vec!["kick".to_owned()], None));
    rig.drag(MouseButton::Right, &[Vec2::splat(100.0), Vec2::new(140.0, 100.0)]);
    assert!(rig.uses().is_empty() && rig.turn_radians() > 0.1);
    rig.drag(MouseButton::Middle, &[rig.on_screen(TARGET)]);
    assert_eq!(rig.ui().pie_target(), Some(chest));
}

#[test]
fn a_character_that_faces_its_aim_strafes() {
    let mut rig = Rig::new(DESKTOP);
    rig.show(AVATAR, PLAYER, STANDING, |it| it.overrides = vec![Setting::Face(Facing::Aim)]);
    rig.send(InputEvent::CursorMoved(rig.on_screen(TARGET)));
    rig.frames(30);
    assert!((rig.movement().yaw - yaw_toward(TARGET)).sin().abs() < 0.05, "{}", rig.movement().yaw);
    rig.send(InputEvent::CursorLeft);
    rig.key(KeyCode::KeyD, true);
    rig.frames(30);
    assert!(rig.velocity().x > 3.9 && rig.movement().yaw.cos() > 0.99);
}

#[test]
fn a_finger_toggles_a_mode_and_holds_a_verb_that_goes_to_the_crosshair() {
    let mut rig = archer(PHONE, Device::Touch);
    rig.click("Sprint");
    assert!(matches!(control(rig.ui(), "Sprint").role, Role::Button { chosen: Some(true), .. }));
    rig.click("Shoot");
    rig.frames(10);
    assert!(rig.is_charging() && !rig.movement().stance.modes.is_empty());
    rig.report(ViewEvent::Release { id: control(rig.ui(), "Shoot").id });
    let middle = rig.presentation.picker().place_under(PHONE / 2.0).unwrap();
    let [_, (_, Some(aim))] = rig.uses()[..] else { panic!("it was not pressed and then used") };
    assert_near(aim, (middle - STANDING).normalize());
}

#[test]
fn a_gamepad_has_a_button_for_each_key_or_else_a_list() {
    let mut rig = archer(DESKTOP, Device::Pad);
    [PadButton::RightTrigger2, PadButton::LeftTrigger2, PadButton::DPadUp]
        .into_iter()
        .for_each(|it| rig.press_pad(it));
    assert_eq!(rig.names_used(), ["press shoot", "shoot", "kick"]);
    assert!(matches!(control(rig.ui(), "D-pad ↑ Soar").role, Role::Button { chosen: Some(true), .. }));

    let mut rig = fair(DESKTOP, Device::Pad);
    [PadButton::DPadLeft, PadButton::DPadDown].into_iter().for_each(|it| rig.press_pad(it));
    assert_eq!((rig.acts(), dialog(rig.ui())), (vec!["cheer".to_owned()], Some("Actions")));
}

#[test]
fn of_two_held_things_with_one_key_it_uses_the_one_that_is_on_offer() {
    let mut rig = Rig::new(DESKTOP);
    let swing = verb("Swing", Range::Holder, Some("Q"), Vec::new());
    rig.reload(|catalog| catalog.types.get_mut(&CHEST).unwrap().verbs = [swing].into());
    let [spare, wielded] = [EntityId(20), EntityId(21)];
    for entity in [spare, wielded] {
        let held = HeldEntity { entity, entity_type: CHEST, holder: AVATAR, label: None, fields: Vec::new() };
        rig.tell(ToClient::Held(held));
    }
    rig.frames(70);
    assert!(rig.said().contains(&FromClient::Menu(spare)));
    let refused = MenuEntry { verb: "swing".into(), label: "Swing".into(), refusal: Some("Packed.".into()) };
    rig.tell(ToClient::Menu(spare, vec![refused]));
    rig.frames(1);
    rig.press(&[KeyCode::KeyQ]);
    assert!(rig.said().iter().any(|it| matches!(it, FromClient::Act(act) if act.target == wielded)));
}

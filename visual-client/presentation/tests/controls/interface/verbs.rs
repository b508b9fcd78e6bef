//! Pie menus, prompts, dialogues, panels, hotkeys and chat.

use std::time::Duration;

use dee_client_protocol::message::{FromClient, Notice, ToClient};
use dee_model::interface::{Button, Dialog, Panel, Range, Row};
use dee_model::value::Value;
use dee_presentation::input::{Device, InputEvent, KeyCode, PadAxis, PadButton};
use dee_presentation::ui::{FieldPurpose, Role, ViewEvent};

use super::fair::{STALL, fair, verb};
use super::{alerts, control, dialog, field, focused, name, shown};
use crate::rig::{AVATAR, DESKTOP, Rig};

fn at_the_stall() -> Rig {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.press(&[KeyCode::KeyE]);
    rig.offer();
    rig
}

fn ask(rig: &mut Rig) {
    let choices = vec!["Yes".to_owned(), "No".to_owned()];
    rig.tell(ToClient::Dialog(Some(Dialog {
        number: 4,
        title: Some("Clerk".into()),
        text: "Well?".into(),
        choices,
    })));
    rig.frames(1);
}

#[test]
fn a_verbs_arguments_are_asked_for_in_turn_and_checked() {
    let mut rig = at_the_stall();
    assert_eq!(rig.ui().status().title, "Chest · DEE · ada");
    rig.click("Buy");
    assert_eq!(focused(rig.ui()).as_deref(), Some("Count"));
    assert_eq!(field(rig.ui(), "Count").1.purpose, FieldPurpose::Decimal);
    rig.enter("Count", "12");
    assert_eq!(alerts(rig.ui()), ["Type a whole number from 1 to 9."]);
    rig.click("Less");
    assert_eq!(field(rig.ui(), "Count").1.value, "9");
    rig.click("OK");
    rig.press(&[KeyCode::Digit2]);
    assert_eq!(rig.acts(), ["buy count=Integer(9) wrapped=Boolean(false)"]);
    assert_eq!(dialog(rig.ui()), None);
}

#[test]
fn a_verb_that_is_not_on_offer_says_why_and_is_not_sent() {
    let mut rig = at_the_stall();
    assert!(matches!(control(rig.ui(), "Rob Guarded.").role, Role::Button { unavailable: true, .. }));
    rig.press(&[KeyCode::Digit4]);
    assert_eq!((alerts(rig.ui()), rig.acts()), (vec!["Guarded.".to_owned()], Vec::new()));
}

#[test]
fn a_second_click_on_a_screen_that_has_gone_does_nothing() {
    let mut rig = at_the_stall();
    let id = control(rig.ui(), "Look").id;
    rig.frames(40);
    rig.report(ViewEvent::Press { id });
    rig.press(&[KeyCode::KeyE]);
    assert_eq!(rig.acts(), ["look"]);
    rig.frames(40);
    rig.offer();
    rig.report(ViewEvent::Press { id });
    assert_eq!((rig.acts(), dialog(rig.ui())), (Vec::new(), Some("Chest")));
}

#[test]
fn a_gamepad_points_at_a_slice_and_answers_a_dialogue() {
    let mut rig = fair(DESKTOP, Device::Pad);
    rig.press_pad(PadButton::West);
    rig.offer();
    for value in [1.0, 0.0] {
        rig.send(InputEvent::PadAxis { pad: 0, axis: PadAxis::LeftX, value });
        rig.frames(1);
    }
    assert_eq!(focused(rig.ui()).as_deref(), Some("Look"));
    rig.press_pad(PadButton::South);
    assert_eq!(rig.acts(), ["look"]);

    ask(&mut rig);
    [PadButton::DPadDown, PadButton::DPadDown, PadButton::South].into_iter().for_each(|it| rig.press_pad(it));
    rig.press_pad(PadButton::East);
    assert_eq!(rig.acts(), [r#"$answer dialog=Integer(4) choice=Text("No")"#, "$answer dialog=Integer(4)"]);
}

#[test]
fn a_panels_button_sends_its_arguments_and_the_panel_outlasts_a_dialogue() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let verb = verb("Sell", Range::Any, None, Vec::new());
    let button =
        Button { label: "Sell".into(), target: STALL, verb, args: vec![("count".into(), Value::Integer(2))] };
    let rows = vec![Row { text: "Apples".into(), buttons: vec![button], ..Row::default() }];
    rig.tell(ToClient::Panel(Some(Panel { title: Some("Shop".into()), text: None, rows })));
    rig.frames(1);
    let id = control(rig.ui(), "Sell").id;
    ask(&mut rig);
    assert_eq!(dialog(rig.ui()), Some("Clerk"));
    rig.report(ViewEvent::Press { id });
    assert!(rig.acts().is_empty(), "a covered button cannot be pressed");
    rig.tell(ToClient::Dialog(None));
    rig.frames(1);
    rig.report(ViewEvent::Press { id });
    assert_eq!(rig.acts(), ["sell count=Integer(2)"]);
    rig.click("Close");
    assert_eq!(dialog(rig.ui()), None);
}

#[test]
fn a_hotkey_is_used_by_its_key_or_its_button_and_counts_down() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.press(&[KeyCode::KeyH]);
    rig.click("J Jig");
    assert_eq!(rig.acts(), ["heal", "jig"]);
    let ends = rig.presentation.frame().now + Duration::from_millis(2700);
    rig.tell(ToClient::Cooldown(AVATAR, "heal".into(), ends));
    rig.frames(1);
    assert!(matches!(control(rig.ui(), "3 s Heal").role, Role::Button { unavailable: true, .. }));
    rig.frames(180);
    assert!(matches!(control(rig.ui(), "H Heal").role, Role::Button { unavailable: false, .. }));
}

#[test]
fn a_sentence_typed_within_one_frame_is_said_and_uses_no_hotkey() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.key(KeyCode::Enter, true);
    for (code, letter) in [(KeyCode::KeyH, "h"), (KeyCode::KeyI, "i")] {
        rig.send(InputEvent::Key {
            code,
            key: letter.into(),
            text: letter.into(),
            pressed: true,
            repeat: false,
        });
    }
    rig.key(KeyCode::Enter, false);
    rig.key(KeyCode::Enter, true);
    rig.frames(3);
    assert_eq!(rig.acts(), [r#"say text=Text("hi")"#]);
}

#[test]
fn a_hosts_text_is_cut_to_the_limit_and_an_empty_line_only_closes_the_chat() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    for text in ["a\nvery long sentence", "  "] {
        rig.press(&[KeyCode::Enter]);
        assert_eq!(focused(rig.ui()).as_deref(), Some("Say"));
        rig.enter("Say", text);
        assert_eq!(focused(rig.ui()), None);
    }
    assert_eq!(rig.acts(), [r#"say text=Text("avery long s")"#]);
}

#[test]
fn the_log_keeps_the_last_200_lines_and_each_keeps_its_id() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.press(&[KeyCode::Enter]);
    let mut tell = |numbers: std::ops::RangeInclusive<u64>| {
        numbers.for_each(|number| rig.tell(ToClient::Notice(number, Notice::Tell(number.to_string()))));
        rig.frames(1);
        let log = shown(rig.ui()).find(|view| view.role == Role::Log).unwrap();
        Vec::from_iter(log.children.iter().map(|line| (name(line), line.id)))
    };
    let (before, after) = (tell(1..=200), tell(201..=201));
    assert_eq!((before.len(), &before[1..]), (200, &after[..199]));
    assert_eq!(after[199].0, "201");
}

#[test]
fn an_emote_is_chosen_from_its_own_pie_and_its_words_are_shown_while_it_lasts() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.press(&[KeyCode::KeyG]);
    rig.click("Wave");
    assert!(rig.said().contains(&FromClient::Emote("wave".into())));
    let speaks_after = |rig: &mut Rig, frames| {
        rig.frames(frames);
        shown(rig.ui()).any(|view| name(view) == "Good day!")
    };
    assert_eq!([speaks_after(&mut rig, 2), speaks_after(&mut rig, 90)], [true, false]);
}

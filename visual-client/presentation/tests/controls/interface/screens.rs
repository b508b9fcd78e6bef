//! The game's own screens, worked by every device.

use std::sync::Arc;

use dee_client_protocol::message::{Reply, ToClient};
use dee_model::interface::ValueKind;
use dee_model::look::VisualState;
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_model::widget::{
    Amount, Anchor, Call, FieldBinding, InputControl, MeterWidget, Widget, WidgetKind, WidgetStyle,
};
use dee_presentation::input::{Device, InputEvent, KeyCode, MouseButton, PadButton};
use dee_presentation::ui::{Layer, Role, Ui, ViewEvent};
use glam::Vec2;

use super::fair::{STALL, fair};
use super::forge::{LINE, button, call, column, input, slot, styled, text, texts, widget, with_text};
use super::{control, dialog, field, focused, name, shown};
use crate::rig::{CHEST, DESKTOP, PHONE, Rig};

const COUNT: InputControl = InputControl::Slider { min: 0.0, max: 10.0, step: 1.0 };

fn dialogs(ui: &Ui) -> Vec<&str> {
    shown(ui)
        .filter_map(|view| if let Role::Dialog { name } = &view.role { Some(name.as_str()) } else { None })
        .collect()
}

fn bag() -> Widget {
    let slots = [slot("Apple", Some(7), None), slot("Hand", None, None), slot("Ring", None, Some("worn"))];
    widget(WidgetKind::Grid(3), slots)
}

const PUT: &str = r#"put onto=Text("Hand") dragged=Integer(7)"#;

impl Rig {
    fn type_in(&mut self, name: &str, text: &str) {
        let (id, _) = field(self.ui(), name);
        self.report(ViewEvent::Focus { id: Some(id) });
        self.report(ViewEvent::Text { id, text: text.into() });
    }

    fn drag_slot(&mut self, from: &str, onto: &str) {
        let over = Some(control(self.ui(), onto).id);
        self.report(ViewEvent::Grab { id: control(self.ui(), from).id, at: [100.0, 100.0] });
        self.report(ViewEvent::Drag { at: [200.0, 100.0], over });
        assert_eq!(
            texts(self.ui()).iter().filter(|it| **it == from).count(),
            2,
            "it is under the pointer too"
        );
        self.report(ViewEvent::Drop { at: [200.0, 100.0], over });
    }
}

#[test]
fn a_form_fills_its_verb_and_the_player_is_asked_for_the_rest() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let open = [
        ("price", ValueKind::Integer),
        ("count", ValueKind::Integer),
        ("hue", ValueKind::Integer),
        ("note", ValueKind::String),
    ];
    let hues =
        InputControl::Choice(vec![("Red".into(), Value::Integer(1)), ("Blue".into(), Value::Integer(2))]);
    let inputs = [("price", LINE), ("count", COUNT), ("hue", hues)]
        .map(|(name, it)| input(name, it, Value::Nil, None));
    rig.draw("Sell", column(inputs.into_iter().chain([button("List", call("list", &open))])));
    rig.type_in("Price", "25");
    let id = shown(rig.ui()).find(|view| matches!(view.role, Role::Slider { .. })).unwrap().id;
    rig.report(ViewEvent::Grab { id, at: [0.0, 0.0] });
    rig.report(ViewEvent::Drop { at: [500.0, 0.0], over: None });
    rig.click("Blue");
    rig.click("List");
    rig.enter("Note", "cheap");
    assert_eq!(rig.acts(), [r#"list price=Integer(25) count=Integer(10) hue=Integer(2) note=Text("cheap")"#]);
    assert_eq!(field(rig.ui(), "Price").1.value, "25");
}

#[test]
fn typing_and_tabs_survive_redraws_and_text_stays_with_its_row() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let lot = |number| {
        let bid = Call {
            args: vec![("lot".into(), Value::Integer(number))],
            ..call("bid", &[("sum", ValueKind::Integer)])
        };
        widget(WidgetKind::Row, [input("sum", LINE, Value::Nil, None), button(&format!("Bid {number}"), bid)])
    };
    let house = |notice: Option<&str>, lots: &[i64]| {
        let pages = [text("Welcome"), column(lots.iter().copied().map(lot))];
        column(
            notice
                .map(text)
                .into_iter()
                .chain([widget(WidgetKind::Tabs(vec!["Home".into(), "Lots".into()]), pages)]),
        )
    };
    rig.draw("House", house(None, &[1, 2]));
    rig.click("Lots");
    rig.type_in("Sum", "40");
    rig.draw("House", house(Some("Lot 1 is sold."), &[2, 3]));
    assert!(rig.ui().status().typing && !texts(rig.ui()).contains(&"Welcome"));
    rig.press(&[KeyCode::KeyB]);
    rig.click("Bid 3");
    rig.click("Bid 2");
    assert_eq!(
        rig.acts(),
        ["bid lot=Integer(3)", "bid lot=Integer(2) sum=Integer(40)"],
        "B is no hotkey while typing"
    );
}

#[test]
fn an_input_takes_a_new_value_from_the_rules_and_is_emptied_once_enter_has_been_taken() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let line =
        |value: &str| input("words", LINE, value.into(), Some(call("post", &[("words", ValueKind::String)])));
    rig.draw("Post", line("old"));
    rig.type_in("Words", "mine");
    rig.draw("Post", line(""));
    assert_eq!(field(rig.ui(), "Words").1.value, "");
    rig.report(ViewEvent::Compose { text: "に".into() });
    assert_eq!(field(rig.ui(), "Words").1.composing, "に");
    for (number, refusal, left) in [(1, Some("No.".to_owned()), "日本"), (2, None, "")] {
        rig.enter("Words", "日本\u{FDD0}");
        assert_eq!(rig.acts(), [r#"post words=Text("日本")"#]);
        rig.tell(ToClient::Reply(Reply { number, refusal }));
        rig.frames(1);
        assert_eq!(field(rig.ui(), "Words").1.value, left);
    }
}

#[test]
fn a_slot_is_dragged_by_a_finger_only_within_its_group_and_a_tap_uses_it() {
    let mut rig = fair(PHONE, Device::Touch);
    rig.draw("Bag", bag());
    rig.drag_slot("Apple", "Ring");
    rig.drag_slot("Apple", "Hand");
    let id = control(rig.ui(), "Apple").id;
    rig.report(ViewEvent::Grab { id, at: [9.0, 9.0] });
    rig.report(ViewEvent::Drop { at: [10.0, 9.0], over: Some(id) });
    assert_eq!(rig.acts(), [PUT, "eat"]);
}

#[test]
fn a_slot_is_dragged_by_the_mouse_of_a_host_that_reports_no_drags() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.draw("Bag", bag());
    for (slot, pressed) in [("Apple", true), ("Hand", false)] {
        rig.send(InputEvent::CursorMoved(Vec2::new(-1.0, 20.0 * control(rig.ui(), slot).id.0 as f32)));
        rig.frames(1);
        rig.send(InputEvent::MouseButton { button: MouseButton::Left, pressed });
        rig.frames(1);
    }
    assert_eq!(rig.acts(), [PUT]);
}

#[test]
fn a_gamepad_picks_a_slot_up_puts_it_down_and_closes_the_window() {
    use PadButton::{DPadDown, East, South};
    let mut rig = fair(DESKTOP, Device::Pad);
    rig.draw("Bag", bag());
    [DPadDown, DPadDown].into_iter().for_each(|button| rig.press_pad(button));
    assert_eq!(focused(rig.ui()).as_deref(), Some("Apple"));
    [South, South, South, East, South].into_iter().for_each(|button| rig.press_pad(button));
    rig.draw("Bag", bag());
    [DPadDown, South, East].into_iter().for_each(|button| rig.press_pad(button));
    assert_eq!(rig.acts(), ["eat", PUT, r#"$close screen=Text("bag")"#]);
}

#[test]
fn the_arrows_move_a_slider_and_nothing_disabled_is_used() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let slider =
        input("count", COUNT, Value::Integer(9), Some(call("set", &[("count", ValueKind::Integer)])));
    let off = styled(
        column([button("Off", call("off", &[]))]),
        WidgetStyle { disabled: true, ..WidgetStyle::default() },
    );
    rig.draw("Dial", column([slider, off]));
    for key in [KeyCode::Tab, KeyCode::Tab, KeyCode::ArrowRight, KeyCode::ArrowRight, KeyCode::ArrowLeft] {
        rig.press(&[key]);
    }
    rig.click("Off");
    assert_eq!(rig.acts(), [10, 10, 9].map(|count| format!("set count=Integer({count})")));
    assert!(matches!(control(rig.ui(), "Off").role, Role::Button { unavailable: true, .. }));
}

#[test]
fn a_long_press_shows_a_tooltip_and_does_not_press() {
    let mut rig = fair(PHONE, Device::Touch);
    let tip = WidgetStyle { tooltip: Some("Costs 3 iron".into()), ..WidgetStyle::default() };
    rig.draw("Forge", styled(button("Make", call("make", &[])), tip));
    let id = control(rig.ui(), "Make").id;
    for (frames, tips, acts) in [(40, &["Costs 3 iron"][..], 0), (5, &[], 1)] {
        rig.report(ViewEvent::Hover { id: Some(id) });
        rig.frames(frames);
        assert_eq!(Vec::from_iter(shown(rig.ui()).filter(|view| view.role == Role::Tooltip).map(name)), tips);
        rig.report(ViewEvent::Hover { id: None });
        rig.report(ViewEvent::Press { id });
        assert_eq!(rig.acts().len(), acts);
    }
}

#[test]
fn windows_share_a_desktop_and_take_turns_on_a_phone() {
    for (viewport, device, open) in [
        (DESKTOP, Device::Keyboard, &["Bag", "Bank", "Trade"][..]),
        (PHONE, Device::Touch, &["Bank", "Trade"]),
    ] {
        let mut rig = fair(viewport, device);
        ["Bag", "Bank", "Trade"].into_iter().for_each(|title| rig.draw(title, text("Things")));
        assert_eq!(dialogs(rig.ui()), open);
        if device == Device::Touch {
            rig.click("Bag");
            assert_eq!(dialogs(rig.ui()), ["Bag", "Trade"]);
        }
        rig.click("Close");
        assert_eq!(rig.acts(), [r#"$close screen=Text("trade")"#]);
    }
}

#[test]
fn an_anchored_screen_takes_no_focus_until_tab_is_pressed() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.draw_at(Some(Anchor::TopRight), "Tools", button("Map", call("map", &[])));
    assert!(dialog(rig.ui()).is_none() && !rig.ui().status().has_screen);
    let corner = shown(rig.ui())
        .filter(|view| ["Menu, DEE", "Map"].iter().all(|it| view.shown().any(|view| name(view) == *it)));
    assert!(
        corner.last().unwrap().shown().all(|view| view.style.position.is_none()),
        "they are stacked in one corner"
    );
    for key in [KeyCode::KeyB, KeyCode::Tab, KeyCode::ArrowDown, KeyCode::Enter, KeyCode::Escape] {
        rig.press(&[key]);
    }
    assert_eq!(rig.acts(), ["bow", "map"]);
    assert!(!rig.ui().status().has_screen);
}

#[test]
fn a_window_follows_a_field_and_is_otherwise_left_alone() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let hp = FieldBinding { entity: STALL, field: "hp".into() };
    let meter =
        MeterWidget { value: Amount::Field(hp.clone()), max: Amount::Given(Value::Integer(20)), label: None };
    let kinds = [WidgetKind::Text("{value} left".into(), Some(hp)), WidgetKind::Meter(meter.into())];
    rig.draw("Stall", column(kinds.map(|kind| widget(kind, []))));
    for (hp, share) in [(5, 0.25), (10, 0.5)] {
        rig.show(STALL, CHEST, Vector::new(9.0, 0.5, 9.0), |it| {
            it.fields = vec![("hp".into(), Value::Integer(hp))]
        });
        with_text(rig.ui(), &format!("{hp} left"));
        assert!(shown(rig.ui()).any(|view| view.role == Role::Meter { name: String::new(), share }));
    }
    let revision = |rig: &Rig| {
        let has_window =
            |layer: &&Layer| layer.view.shown().any(|view| matches!(view.role, Role::Dialog { .. }));
        rig.ui().layers().iter().find(has_window).unwrap().revision
    };
    let before = revision(&rig);
    rig.frames(400);
    assert_eq!(revision(&rig), before);
}

#[test]
fn a_sign_shrinks_with_distance_and_then_goes() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let sizes = [3.0, 20.0, 60.0].map(|metres| {
        let state =
            Arc::new(VisualState { sign: Some(Arc::new(text("For sale"))), ..VisualState::default() });
        rig.tell(ToClient::Hide(STALL));
        rig.show(STALL, CHEST, Vector::new(2.0, 0.5, -metres), |it| it.visual_state = Some(state));
        shown(rig.ui()).find_map(|view| Some(view.text.as_ref().filter(|it| it.words == "For sale")?.size))
    });
    assert_eq!(sizes, [Some(15.0), Some(10.0), None]);
}

//! The buttons that stand in for keys on a touch screen.

use dee_presentation::input::{Action, Device};
use dee_presentation::ui::style::Length;
use dee_presentation::ui::{ViewEvent, theme};

use super::fair::fair;
use super::{control, controls, dialog, name, shown};
use crate::rig::{PHONE, Rig};

#[test]
fn every_screen_has_big_named_buttons_and_no_pictures_of_keys() {
    let mut rig = fair(PHONE, Device::Touch);
    let check = |rig: &Rig| {
        let is_big = |least| matches!(least, Length::Units(units) if units >= 44.0);
        for view in controls(rig.ui()) {
            assert!(is_big(view.style.min_width) && is_big(view.style.min_height) && !name(view).is_empty());
        }
        assert!(shown(rig.ui()).all(|view| view.style.background_color != theme::KEY));
    };
    rig.click("Use");
    rig.offer();
    let path =
        ["Buy", "Close", "Chat", "Close", "More…", "Close", "Menu, DEE", "Settings", "Close", "Your avatar"];
    for name in path.into_iter().chain(["Done"]) {
        check(&rig);
        rig.click(name);
    }
    check(&rig);
}

#[test]
fn hotkeys_that_do_not_fit_are_in_a_list() {
    let mut rig = fair(PHONE, Device::Touch);
    assert!(controls(rig.ui()).all(|view| name(view) != "Nap"));
    ["Heal", "More…", "Nap"].into_iter().for_each(|name| rig.click(name));
    assert_eq!(rig.acts(), ["heal", "nap"]);
    assert_eq!(dialog(rig.ui()), None);
}

#[test]
fn jump_is_held_until_the_finger_lifts_or_its_button_goes() {
    let mut rig = fair(PHONE, Device::Touch);
    let is_held = |rig: &mut Rig| {
        rig.frames(3);
        rig.presentation.input().actions().held(Action::Jump)
    };
    rig.click("Jump");
    assert!(is_held(&mut rig));
    rig.report(ViewEvent::Release { id: control(rig.ui(), "Jump").id });
    assert!(!is_held(&mut rig));
    ["Jump", "Emotes", "Close Emotes"].into_iter().for_each(|name| rig.click(name));
    assert!(!is_held(&mut rig));
}

#[test]
fn fire_appears_with_a_weapon_and_shoots() {
    let mut rig = fair(PHONE, Device::Touch);
    assert!(controls(rig.ui()).all(|view| name(view) != "Fire"));
    rig.arm();
    rig.click("Fire");
    assert_eq!(rig.shots().len(), 1);
}

#[test]
fn a_place_is_picked_with_a_tap() {
    let mut rig = fair(PHONE, Device::Touch);
    rig.click("Use");
    rig.offer();
    rig.click("Move");
    rig.tap(PHONE * 0.75);
    assert!(rig.acts()[0].starts_with("move to=Vector"));
}

#[test]
fn the_menu_has_what_the_function_keys_do() {
    let mut rig = fair(PHONE, Device::Touch);
    ["Menu, DEE", "Tools", "Network figures"].into_iter().for_each(|name| rig.click(name));
    assert!(shown(rig.ui()).any(|view| name(view) == "Round trip"));
    ["Menu, DEE", "Tools", "Edit mode"].into_iter().for_each(|name| rig.click(name));
    assert_eq!(rig.acts(), [r#"$edit do=Text("begin")"#]);
}

//! The menu, its settings and controls, and the wardrobe.

use dee_client_protocol::message::{Notice, ToClient};
use dee_presentation::input::{Action, Control, Device, KeyCode};
use dee_presentation::quality::Quality;
use dee_presentation::ui::{Role, ViewEvent};

use super::fair::{GREEN, fair};
use super::{control, controls, dialog, focused, name};
use crate::rig::{DESKTOP, Rig};

#[test]
fn the_keys_reach_the_settings_and_escape_goes_back_a_page_at_a_time() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.press(&[KeyCode::Escape]);
    assert!(controls(rig.ui()).all(|view| name(view) != "Quit"), "a page cannot close itself");
    (0..3).for_each(|_| rig.press(&[KeyCode::ArrowDown]));
    assert_eq!(focused(rig.ui()).as_deref(), Some("Settings"));
    rig.press(&[KeyCode::Enter]);
    rig.click("Low");
    assert_eq!(rig.presentation.settings().quality, Some(Quality::Low));
    assert!(matches!(control(rig.ui(), "Low").role, Role::Button { chosen: Some(true), .. }));
    for page in [Some("Menu"), None] {
        rig.press(&[KeyCode::Escape]);
        assert_eq!(dialog(rig.ui()), page);
    }
}

#[test]
fn a_focused_button_keeps_the_focus_while_it_changes_a_setting() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.click("Menu, DEE");
    rig.click("Settings");
    let id = control(rig.ui(), "More").id;
    rig.report(ViewEvent::Focus { id: Some(id) });
    (0..3).for_each(|_| rig.report(ViewEvent::Press { id }));
    assert_eq!((rig.presentation.settings().sensitivity, rig.ui().status().focused), (1.3, Some(id)));
}

#[test]
fn the_key_after_an_action_is_chosen_is_bound_to_it_and_does_nothing_else() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    ["Menu, DEE", "Controls", "Space, Pad South"].into_iter().for_each(|name| rig.click(name));
    assert!(rig.ui().status().rebinding);
    rig.press(&[KeyCode::KeyH]);
    assert_eq!(rig.presentation.settings().keys.of(Action::Jump)[0], Control::Key(KeyCode::KeyH));
    assert_eq!((rig.ui().status().rebinding, rig.acts()), (false, Vec::new()));
}

#[test]
fn a_new_account_tries_a_colour_on_before_wearing_it() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.presentation.enter_world(true);
    rig.frames(2);
    assert_eq!(dialog(rig.ui()), Some("Your avatar"));
    rig.report(ViewEvent::Hover { id: Some(control(rig.ui(), "Colour 2").id) });
    let preview = rig.ui().look_preview(rig.presentation.frame());
    assert_eq!((preview.and_then(|look| look.color), rig.acts()), (Some(GREEN), Vec::new()));
    rig.click("Colour 2");
    assert!(rig.acts()[0].starts_with("$dress color=Integer(2)"));
    rig.click("Done");
    assert_eq!(rig.ui().look_preview(rig.presentation.frame()), None);
}

#[test]
fn only_a_layer_that_has_changed_has_a_new_revision() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let changes = |rig: &mut Rig| {
        let before = Vec::from_iter(rig.ui().layers().iter().map(|layer| layer.revision));
        rig.frames(5);
        rig.ui().layers().iter().zip(before).filter(|(layer, before)| layer.revision != *before).count()
    };
    rig.frames(60);
    assert_eq!(changes(&mut rig), 0);
    rig.tell(ToClient::Notice(1, Notice::Tell("Welcome.".into())));
    assert_eq!(changes(&mut rig), 1);
}

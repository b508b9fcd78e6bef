//! The Escape menu, with its settings and controls.

use bevy::prelude::*;

use super::ui_action::{MAX_SENSITIVITY, Page, SETTING_STEP, SettingChange, UiAction};
use super::view::{View, ViewRole, row, text};
use super::widgets::{bar, button, note, option, screen, scrolling, window};
use crate::bindings::{Action, Bindings, Control};
use crate::quality::Quality;
use crate::settings::Settings;
use crate::theme::{self, BODY, INK};

const QUALITIES: [(&str, Option<Quality>); 5] = [
    ("Auto", None),
    ("Lowest", Some(Quality::Lowest)),
    ("Low", Some(Quality::Low)),
    ("Medium", Some(Quality::Medium)),
    ("High", Some(Quality::High)),
];

/// The first of an action's controls on the gamepad, or off it.
pub(super) fn control_name(keys: &Bindings, action: Action, on_pad: bool) -> String {
    let control = keys.of(action).iter().find(|control| control.is_on_pad() == on_pad);
    control.map_or("none".to_owned(), Control::to_string)
}

pub(super) fn view(page: Page, settings: &Settings, has_wardrobe: bool) -> View {
    let sheet = match page {
        Page::Main => {
            let entries = [
                Some(("Back to the game", UiAction::Close)),
                has_wardrobe.then_some(("Your avatar", UiAction::Wardrobe)),
                Some(("Settings", UiAction::Menu(Page::Settings))),
                Some(("Controls", UiAction::Menu(Page::Controls(None)))),
                Some(("Leave this world", UiAction::Leave)),
                Some(("Quit", UiAction::Quit)),
            ];
            let entries =
                entries.into_iter().flatten().map(|(label, press)| button(label, press).padded(12.0, 9.0));
            window(page.heading(), 280.0).child(scrolling(entries))
        }
        Page::Settings => window(page.heading(), 540.0).child(scrolling(choices(settings))),
        Page::Controls(waiting) => window(page.heading(), 540.0).children([
            note("Choose an action, then press a key or a button. Escape leaves it as it was.").rigid(),
            scrolling(controls(&settings.keys, waiting)),
        ]),
    };
    screen().centred().filled(Color::BLACK.with_alpha(0.5), 0.0).role(ViewRole::Solid).child(sheet)
}

fn setting(name: &str, controls: impl IntoIterator<Item = View>) -> View {
    let line = row(6.0).padded(9.0, 5.0).filled(theme::STRIPE, 7.0);
    line.child(text(name, BODY, INK).growing()).children(controls)
}

fn choices(settings: &Settings) -> [View; 5] {
    let dial = |name, value: f32, most: f32, change: fn(f32) -> SettingChange| {
        let amount = text(format!("{:.0} %", value * 100.0), BODY, INK).unbroken().wide(56.0);
        let (less, more) =
            (UiAction::Set(change(value - SETTING_STEP)), UiAction::Set(change(value + SETTING_STEP)));
        setting(
            name,
            [
                amount,
                button("−", less),
                bar((value / most).into(), theme::ACCENT, 8.0).wide(170.0),
                button("+", more),
            ],
        )
    };
    let quality = |(name, quality)| {
        option(name, settings.quality == quality, UiAction::Set(SettingChange::Quality(quality)))
    };
    let invert =
        |(name, on)| option(name, settings.invert_look == on, UiAction::Set(SettingChange::InvertLook(on)));
    [
        setting("Quality", QUALITIES.map(quality)),
        dial("Volume", settings.volume, 1.0, SettingChange::Volume),
        dial("Music", settings.music, 1.0, SettingChange::Music),
        dial("Sensitivity", settings.sensitivity, MAX_SENSITIVITY, SettingChange::Sensitivity),
        setting("Invert up and down", [("No", false), ("Yes", true)].map(invert)),
    ]
}

fn controls(keys: &Bindings, waiting: Option<Action>) -> impl Iterator<Item = View> {
    let rows = Action::ALL.into_iter().map(move |(action, name, _)| {
        let (is_waiting, names) =
            (waiting == Some(action), Vec::from_iter(keys.of(action).iter().map(Control::to_string)));
        let label = match names.join(", ") {
            _ if is_waiting => "Press a key…".to_owned(),
            names if names.is_empty() => "none".to_owned(),
            names => names,
        };
        let change = option(&label, is_waiting, UiAction::Menu(Page::Controls(Some(action))));
        setting(name, [change.with_layout(|node| node.min_width = px(300))])
    });
    rows.chain([button("Put them all back", UiAction::Set(SettingChange::ResetControls))])
}

//! The Escape menu, with its settings and controls.

use bevy::prelude::*;

use super::ui_action::Press;
use super::view::{Role, View, row, text};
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
const STEP: f32 = 0.1;
const MOST_SENSITIVE: f32 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Page {
    Main,
    Settings,
    /// With the action that is waiting for a control.
    Controls(Option<Action>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Quality(Option<Quality>),
    Volume(f32),
    Music(f32),
    Sensitivity(f32),
    InvertLook(bool),
    ResetControls,
}

impl Change {
    pub(super) fn apply(self, settings: &mut Settings) {
        let tidy = |value: f32, least, most| ((value * 100.0).round() / 100.0).clamp(least, most);
        match self {
            Self::Quality(quality) => settings.quality = quality,
            Self::Volume(volume) => settings.volume = tidy(volume, 0.0, 1.0),
            Self::Music(volume) => settings.music = tidy(volume, 0.0, 1.0),
            Self::Sensitivity(factor) => settings.sensitivity = tidy(factor, STEP, MOST_SENSITIVE),
            Self::InvertLook(inverted) => settings.invert_look = inverted,
            Self::ResetControls => settings.keys = default(),
        }
    }
}

/// The first of an action's controls on the gamepad, or off it.
pub(super) fn control_name(keys: &Bindings, action: Action, on_pad: bool) -> String {
    let control = keys.of(action).iter().find(|control| control.is_on_pad() == on_pad);
    control.map_or("none".to_owned(), Control::to_string)
}

impl Page {
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Main => "Menu",
            Self::Settings => "Settings",
            Self::Controls(_) => "Controls",
        }
    }

    pub(super) fn view(self, settings: &Settings, has_wardrobe: bool) -> View {
        let sheet = match self {
            Self::Main => {
                let entries = [
                    Some(("Back to the game", Press::Close)),
                    has_wardrobe.then_some(("Your avatar", Press::Wardrobe)),
                    Some(("Settings", Press::Menu(Self::Settings))),
                    Some(("Controls", Press::Menu(Self::Controls(None)))),
                    Some(("Leave this world", Press::Leave)),
                    Some(("Quit", Press::Quit)),
                ];
                let entries = entries
                    .into_iter()
                    .flatten()
                    .map(|(label, press)| button(label, press).padded(12.0, 9.0));
                window(self.heading(), 280.0).child(scrolling(entries))
            }
            Self::Settings => window(self.heading(), 540.0).child(scrolling(choices(settings))),
            Self::Controls(waiting) => window(self.heading(), 540.0).children([
                note("Choose an action, then press a key or a button. Escape leaves it as it was.").rigid(),
                scrolling(controls(&settings.keys, waiting)),
            ]),
        };
        screen().centred().filled(Color::BLACK.with_alpha(0.5), 0.0).role(Role::Solid).child(sheet)
    }
}

fn setting(name: &str, controls: impl IntoIterator<Item = View>) -> View {
    let line = row(6.0).padded(9.0, 5.0).filled(theme::STRIPE, 7.0);
    line.child(text(name, BODY, INK).growing()).children(controls)
}

fn choices(settings: &Settings) -> [View; 5] {
    let dial = |name, value: f32, most: f32, change: fn(f32) -> Change| {
        let amount = text(format!("{:.0} %", value * 100.0), BODY, INK).unbroken().wide(56.0);
        let (less, more) = (Press::Set(change(value - STEP)), Press::Set(change(value + STEP)));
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
    let quality =
        |(name, quality)| option(name, settings.quality == quality, Press::Set(Change::Quality(quality)));
    let invert = |(name, on)| option(name, settings.invert_look == on, Press::Set(Change::InvertLook(on)));
    [
        setting("Quality", QUALITIES.map(quality)),
        dial("Volume", settings.volume, 1.0, Change::Volume),
        dial("Music", settings.music, 1.0, Change::Music),
        dial("Sensitivity", settings.sensitivity, MOST_SENSITIVE, Change::Sensitivity),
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
        let change = option(&label, is_waiting, Press::Menu(Page::Controls(Some(action))));
        setting(name, [change.laid(|node| node.min_width = px(300))])
    });
    rows.chain([button("Put them all back", Press::Set(Change::ResetControls))])
}

//! The screens that are shown before a world has been joined.

use super::labels;
use super::role::Role;
use super::screen::Screen;
use super::style::{JustifyContent, Rgba};
use super::text_field::TextField;
use super::theme::{self, INK, SMALL};
use super::ui_action::UiAction;
use super::view::{View, column, text};
use super::widgets::{button, heading, note, sheet};
use crate::settings::Settings;

pub const CONNECTING: &str = "Connecting…";
const MAX_ERROR_CHARS: usize = 400;

pub trait Lobby {
    /// Names the screen. When it changes, the screen is a new one.
    fn heading(&self) -> &'static str;

    /// The index of the field that is typed in.
    fn caret(&self) -> usize;

    fn field(&mut self, index: usize) -> Option<&mut TextField>;

    fn press(&mut self, press: &UiAction, settings: &mut Settings);

    fn view(&self, settings: &Settings, screen: Screen) -> View;
}

pub fn backdrop(screen: Screen, heading: &str, sheet: View) -> View {
    let backdrop = screen.view().centred().filled(Rgba::rgb(0.02, 0.04, 0.12).with_alpha(0.55), 0.0).solid();
    // A phone's keyboard covers the bottom of the screen.
    let along = if screen.touch { JustifyContent::FlexStart } else { JustifyContent::Center };
    backdrop.justified(along).child(sheet.role(Role::Dialog { name: heading.to_owned() }))
}

pub fn connecting(place: &str) -> View {
    let words = [heading(CONNECTING), note(place)];
    sheet(300.0).children(words.map(View::centred)).child(button("Cancel", UiAction::Close))
}

/// An error's message, with a capital and a full stop.
pub fn sentence(message: &str) -> String {
    let message = labels::line(message.trim_end_matches('.'), MAX_ERROR_CHARS);
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

pub fn error_banner(error_text: Option<&str>) -> View {
    let banner = column(0.0).padded(10.0, 6.0).filled(theme::ALERT, 7.0).rigid().role(Role::Alert);
    banner.child(text(error_text.unwrap_or_default(), SMALL + 1.0, INK)).hidden(error_text.is_none())
}

//! The screens that are shown before a world has been joined.

use std::sync::Arc;

use dee_model::text;
use dee_model::theme::TitleScreen;
use dee_model::tr;
use glam::Vec2;

use super::labels;
use super::picture::Picture;
use super::role::Role;
use super::screen::Screen;
use super::style::{JustifyContent, Rgba};
use super::text_field::TextField;
use super::theme::{self, INK, SMALL};
use super::ui_action::UiAction;
use super::view::{View, column, text};
use super::widgets::{button, heading, note, sheet};
use crate::settings::Settings;

pub const CONNECTING: &str = tr!("Connecting…");
const MAX_ERROR_CHARS: usize = 400;

pub trait Lobby {
    /// Names the screen. When it changes, the screen is a new one.
    fn heading(&self) -> &'static str;

    /// The index of the field that is typed in.
    fn caret(&self) -> usize;

    fn field(&mut self, index: usize) -> Option<&mut TextField>;

    fn press(&mut self, press: &UiAction, settings: &mut Settings);

    fn view(&self, settings: &Settings, screen: Screen) -> View;

    /// What gives its views their theme and their language.
    fn title_screen(&self) -> Option<&Arc<TitleScreen>> {
        None
    }
}

/// What is behind a lobby: as much of the title picture as fills the screen, or else a shade.
pub(super) fn scenery(picture: Option<(Picture, Vec2)>, screen: Screen) -> View {
    let picture = picture.map(|(picture, pixels)| {
        let shares = screen.size.max(Vec2::ONE) / pixels;
        picture.cropped(Vec2::splat(0.5), shares / shares.max_element())
    });
    View::default().covering().filled(Rgba::rgb(0.02, 0.04, 0.12).with_alpha(0.55), 0.0).pictured(picture)
}

pub fn backdrop(screen: Screen, heading: &str, sheet: View) -> View {
    let backdrop = screen.view().centred().solid();
    // A phone's keyboard covers the bottom of the screen.
    let along = if screen.touch { JustifyContent::FlexStart } else { JustifyContent::Center };
    backdrop.justified(along).child(sheet.role(Role::Dialog { name: heading.to_owned() }))
}

pub fn connecting(place: &str) -> View {
    let words = [heading(CONNECTING), note(place)];
    sheet(300.0).children(words.map(View::centred)).child(button(tr!("Cancel"), UiAction::Close))
}

/// What is said to a player who waits for a full gateway.
pub fn queued(place: u32) -> String {
    tr!("The server is full. You are number {n} in the queue.", n = place)
}

/// An error's message, with a capital and a full stop, unless it has yet to be translated.
pub fn sentence(message: &str) -> String {
    if text::has_markers(message) {
        return message.to_owned();
    }
    let message = labels::line(message.trim_end_matches('.'), MAX_ERROR_CHARS);
    let stop = (!message.ends_with(['!', '?', '。', '؟'])).then_some('.');
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(stop).collect()
}

pub fn error_banner(error_text: Option<&str>) -> View {
    let banner = column(0.0).padded(10.0, 6.0).filled(theme::ALERT, 7.0).rigid().role(Role::Alert);
    banner.child(text(error_text.unwrap_or_default(), SMALL + 1.0, INK)).hidden(error_text.is_none())
}

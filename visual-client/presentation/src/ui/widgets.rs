//! The pieces that screens are made of.

use dee_model::theme::FramedPart;
use dee_model::tr;

use super::role::Role;
use super::style::Length::{Percent, Units};
use super::style::{AlignItems, JustifyContent, Rgba};
use super::theme::{self, ACCENT, BODY, INK, MUTED, SMALL};
use super::ui_action::UiAction;
use super::view::{View, column, row, text};

/// The longest that a button's words are shown.
const MAX_BUTTON_CHARS: usize = 60;
const MAX_ANSWER_CHARS: usize = 1000;

/// A sheet with a heading, and a button that closes it.
pub fn window(title: &str, width: f32) -> View {
    let top = row(8.0).rigid().children([heading(title).growing(), close_button(UiAction::Dismiss)]);
    sheet(width).role(Role::Dialog { name: title.to_owned() }).child(top)
}

pub(super) fn close_button(press: UiAction) -> View {
    let cross = text("×", theme::TITLE, MUTED);
    View { part: None, ..pressable(press) }.named(tr!("Close")).sized(28.0, 28.0).centred().child(cross)
}

pub fn heading(words: &str) -> View {
    text(words, theme::TITLE, ACCENT).cut(MAX_BUTTON_CHARS).in_heading_font().role(Role::Heading)
}

pub fn sheet(width: f32) -> View {
    let sheet = column(10.0).wide(width).padded(16.0, 14.0).filled(theme::PANEL, 12.0).edged(theme::RIM, 1.0);
    sheet
        .framed_as(FramedPart::Panel)
        .solid()
        .styled(|style| (style.max_height, style.min_height) = (Percent(100.0), Units(0.0)))
}

/// A dark background for text that is over the world.
pub(super) fn glass(view: View) -> View {
    view.padded(10.0, 6.0).filled(theme::GLASS, 8.0)
}

/// A column that scrolls when its sheet has no more room.
pub fn scrolling(rows: impl IntoIterator<Item = View>) -> View {
    scrolling_with_gap(5.0, rows)
}

pub(super) fn scrolling_with_gap(gap: f32, rows: impl IntoIterator<Item = View>) -> View {
    // Bevy counts the height that wrapped text would have at its narrowest as content, unless its row clips.
    let list =
        column(gap).role(Role::List).solid().children(rows.into_iter().map(|row| row.rigid().clipped()));
    let shrinking = |view: View| view.styled(|style| style.min_height = Units(0.0));
    shrinking(column(0.0)).child(shrinking(list))
}

/// A button with nothing on it yet.
pub fn pressable(press: UiAction) -> View {
    row(8.0).filled(theme::BUTTON, 7.0).edged(Rgba::NONE, 1.5).framed_as(FramedPart::Button).on(press)
}

pub fn button(label: &str, press: UiAction) -> View {
    let label = text(label, BODY, INK).cut(MAX_BUTTON_CHARS).unbroken();
    pressable(press).padded(11.0, 5.0).centred().rigid().child(label)
}

/// The button that a screen suggests.
pub fn primary(label: &str, press: UiAction) -> View {
    button(label, press).filled(theme::CHOSEN, 7.0).padded(16.0, 7.0)
}

/// One of several buttons, which stands out when it is the one chosen.
pub(super) fn option(label: &str, is_chosen: bool, press: UiAction) -> View {
    button(label, press).chosen(is_chosen).filled(if is_chosen { theme::CHOSEN } else { theme::BUTTON }, 7.0)
}

/// The button that Enter presses.
pub fn submit(label: &str) -> View {
    primary(label, UiAction::Submit)
}

/// One of a list of answers, with the digit that chooses it.
pub(super) fn answer(index: usize, label: &str, press: UiAction) -> View {
    pressable(press)
        .padded(8.0, 6.0)
        .children([digit(index), text(label, BODY, INK).cut(MAX_ANSWER_CHARS).growing()])
}

pub(super) fn digit(index: usize) -> View {
    key(&(index + 1).to_string()).role(Role::Decoration).hidden(index >= 9)
}

/// The picture of a key.
pub(super) fn key(name: &str) -> View {
    // A letter on a key is not the compass's point of that name.
    let name = if name.chars().count() == 1 { super::labels::verbatim(name) } else { name.to_owned() };
    let key =
        row(0.0).padded(6.0, 1.0).filled(theme::KEY, 4.0).rigid().child(text(name, SMALL, INK).unbroken());
    View { needs_keys: true, ..key }
}

pub fn note(words: impl Into<String>) -> View {
    text(words, SMALL, MUTED)
}

pub(super) fn dot(color: Rgba, side: f32) -> View {
    View::default().sized(side, side).filled(color, side / 2.0).round()
}

/// A name on the left and its value on the right.
pub(super) fn labelled_value(name: &str, value: &str, color: Rgba) -> View {
    let line = row(14.0).justified(JustifyContent::SpaceBetween).aligned(AlignItems::FlexStart);
    line.children([note(name).cut(32).unbroken().hidden(name.is_empty()), text(value, SMALL, color).cut(120)])
}

/// A bar that is full at 1.
pub(super) fn bar(name: &str, share: f64, color: Rgba, height: f32) -> View {
    let share = if share.is_nan() { 0.0 } else { (share.clamp(0.0, 1.0) as f32 * 200.0).round() / 200.0 };
    let filling =
        View::default().filled(color, height / 2.0).styled(|style| style.width = Percent(share * 100.0));
    let well = View::default().filled(theme::WELL, height / 2.0).styled(|style| style.height = Units(height));
    well.role(Role::Meter { name: name.to_owned(), share }).child(filling)
}

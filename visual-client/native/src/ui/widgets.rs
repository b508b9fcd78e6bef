//! The pieces that screens are made of.

use bevy::prelude::*;

use super::labels;
use super::ui_action::UiAction;
use super::view::{View, ViewRole, column, row, text};
use crate::theme::{self, ACCENT, BODY, INK, MARGIN, MUTED, SMALL};

/// The longest that a button's words are shown.
const MAX_BUTTON_CHARS: usize = 60;

/// The whole screen, less a margin.
pub(super) fn screen() -> View {
    column(8.0).covering().padded(MARGIN, MARGIN)
}

/// A sheet with a heading, and a button that closes it.
pub(super) fn window(heading: &str, width: f32) -> View {
    let close =
        pressable(UiAction::Dismiss).sized(28.0, 28.0).centred().child(text("×", theme::TITLE, MUTED));
    let heading = text(labels::line(heading, MAX_BUTTON_CHARS), theme::TITLE, ACCENT).growing();
    sheet(width).child(row(8.0).rigid().children([heading, close]))
}

pub(super) fn sheet(width: f32) -> View {
    let sheet = column(10.0).wide(width).padded(16.0, 14.0).filled(theme::PANEL, 12.0).edged(theme::RIM, 1.0);
    sheet.role(ViewRole::Solid).with_layout(|node| (node.max_height, node.min_height) = (percent(100), px(0)))
}

/// A dark background for text that is over the world.
pub(super) fn glass(view: View) -> View {
    view.padded(10.0, 6.0).filled(theme::GLASS, 8.0)
}

/// A column that scrolls when its sheet has no more room.
pub(super) fn scrolling(rows: impl IntoIterator<Item = View>) -> View {
    // Bevy counts the height that wrapped text would have at its narrowest as content, unless its row clips.
    let list =
        column(5.0).role(ViewRole::Scroller).children(rows.into_iter().map(|row| row.rigid().clipped()));
    let list = list.with_layout(|node| (node.overflow, node.min_height) = (Overflow::scroll_y(), px(0)));
    let thumb = View::default().role(ViewRole::Thumb).filled(theme::DIM, 2.0).with_layout(|node| {
        (node.position_type, node.right, node.width) = (PositionType::Absolute, px(-10), px(4));
    });
    column(0.0).with_layout(|node| node.min_height = px(0)).children([list, thumb])
}

/// A button with nothing on it yet.
pub(super) fn pressable(press: UiAction) -> View {
    row(8.0).filled(theme::BUTTON, 7.0).edged(Color::NONE, 1.5).on(press)
}

pub(super) fn button(label: &str, press: UiAction) -> View {
    let label = text(labels::line(label, MAX_BUTTON_CHARS), BODY, INK).unbroken();
    pressable(press).padded(11.0, 5.0).centred().rigid().child(label)
}

/// A button that stands out when it is the one chosen.
pub(super) fn option(label: &str, is_chosen: bool, press: UiAction) -> View {
    button(label, press).filled(if is_chosen { theme::CHOSEN } else { theme::BUTTON }, 7.0)
}

/// The button that Enter presses.
pub(super) fn submit(label: &str) -> View {
    option(label, true, UiAction::Submit).padded(16.0, 7.0)
}

/// One of a list of answers, with the digit that chooses it.
pub(super) fn answer(index: usize, label: &str, press: UiAction) -> View {
    pressable(press).padded(8.0, 6.0).children([digit(index), text(label, BODY, INK).growing()])
}

pub(super) fn digit(index: usize) -> View {
    key(&(index + 1).to_string()).hidden(index >= 9)
}

/// The picture of a key.
pub(super) fn key(name: &str) -> View {
    row(0.0).padded(6.0, 1.0).filled(theme::KEY, 4.0).rigid().child(text(name, SMALL, INK).unbroken())
}

pub(super) fn note(words: impl AsRef<str>) -> View {
    text(words, SMALL, MUTED)
}

/// A name on the left and its value on the right.
pub(super) fn labelled_value(name: &str, value: &str, color: Color) -> View {
    let line = row(14.0).with_layout(|node| {
        (node.justify_content, node.align_items) = (JustifyContent::SpaceBetween, AlignItems::Start);
    });
    line.children([note(name).unbroken().hidden(name.is_empty()), text(value, SMALL, color)])
}

/// A bar that is full at 1.
pub(super) fn bar(share: f64, color: Color, height: f32) -> View {
    let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) as f32 };
    let filling = View::default().filled(color, height / 2.0);
    let filling = filling.with_layout(|node| node.width = percent((share * 200.0).round() / 2.0));
    View::default()
        .filled(theme::WELL, height / 2.0)
        .with_layout(|node| node.height = px(height))
        .child(filling)
}

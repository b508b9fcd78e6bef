//! What stands in for keys on a touch screen.

use dee_model::tr;
use glam::Vec2;

use super::context::UiContext;
use super::game_ui::GameUi;
use super::hints;
use super::hotkey_views::Slot;
use super::prompt::Prompt;
use super::role::Role;
use super::screen::Screen;
use super::style::{AlignItems, Rgba};
use super::theme::{self, BODY, INK, SMALL};
use super::ui_action::UiAction;
use super::view::{View, column, row, text};
use super::widgets::{close_button, dot, glass, heading, pressable, sheet, submit};
use crate::input::Action;

/// The side of the square that each thumb's controls take.
pub(super) const THUMB_ROOM: f32 = 140.0;
const RESTING_STICK_RADIUS: f32 = 48.0;
const FIRE_SIDE: f32 = 68.0;
const KNOB_SHARE: f32 = 0.45;
const SHADE: Rgba = theme::GLASS.with_alpha(0.6);
const OUTLINE: Rgba = Rgba::WHITE.with_alpha(0.55);

fn stick_ring(radius: f32, alpha: f32) -> View {
    let ring = dot(SHADE.with_alpha(alpha / 2.0), radius * 2.0).edged(Rgba::WHITE.with_alpha(alpha), 2.0);
    ring.role(Role::Decoration)
}

fn stick_knob(radius: f32, alpha: f32) -> View {
    dot(Rgba::WHITE.with_alpha(alpha), radius * 2.0 * KNOB_SHARE)
}

/// The stick under the thumb.
pub(super) fn thumb_stick(context: &UiContext) -> Option<View> {
    let stick = context.thumb_stick?;
    let radius = stick.radius / context.screen().scale;
    let parts = [(stick_ring(radius, 0.7), stick.centre), (stick_knob(radius, 0.7), stick.knob)];
    let parts = parts.map(|(part, at)| part.at(context.in_units(at).round(), Vec2::splat(0.5)));
    Some(View::default().covering().children(parts))
}

/// Shows where the left thumb goes, while it is not there.
pub(super) fn resting_stick(is_in_use: bool) -> View {
    let stick =
        stick_ring(RESTING_STICK_RADIUS, 0.45).centred().child(stick_knob(RESTING_STICK_RADIUS, 0.45));
    row(0.0)
        .sized(THUMB_ROOM - 12.0, RESTING_STICK_RADIUS * 2.0 + 8.0)
        .centred()
        .child(stick.hidden(is_in_use))
}

pub(super) fn round_button(label: &str, side: f32, press: UiAction) -> View {
    let button =
        pressable(press).sized(side, side).centred().filled(SHADE, side / 2.0).round().edged(OUTLINE, 2.0);
    button.child(text(label, BODY, INK).unbroken())
}

/// The buttons under the right thumb. Use is lit when something is in reach.
pub(super) fn actions(context: &UiContext, primary: Option<&Slot>) -> View {
    let UiContext { picker, candidates, situation, .. } = *context;
    let using = round_button(tr!("Use"), 60.0, UiAction::Act(Action::Use));
    let can_use = candidates.usable().or(candidates.carrier()).is_some();
    let using = if can_use { using.edged(theme::ACCENT, 2.0) } else { using };
    let down = if hints::descending(situation) == "dive" { tr!("Dive") } else { tr!("Down") };
    let down = round_button(down, 60.0, UiAction::Hold(Action::Descend));
    let fire = round_button(tr!("Fire"), FIRE_SIDE, UiAction::Hold(Action::Fire));
    let fire = fire.filled(theme::ALERT.with_alpha(0.7), FIRE_SIDE / 2.0).hidden(!picker.frame.armed);
    let fire = primary.map_or(fire, |slot| slot.round_view(FIRE_SIDE));
    let up = round_button(
        if situation.has_lift() { tr!("Up") } else { tr!("Jump") },
        72.0,
        UiAction::Hold(Action::Jump),
    );
    let left = column(8.0).centred().children([down.hidden(!situation.has_lift()), using]);
    let right =
        column(8.0).centred().children([fire, up.hidden(!situation.has_lift() && !situation.can_jump())]);
    row(8.0).rigid().aligned(AlignItems::FlexEnd).children([left, right])
}

/// A button at the top of the screen.
pub(super) fn chip(label: &str, press: UiAction) -> View {
    glass(pressable(press)).padded(8.0, 6.0).centred().rigid().child(text(label, SMALL + 1.0, INK).unbroken())
}

/// The log, under the line that is typed, since the system's keyboard covers the bottom of the screen.
pub(super) fn chat(game_ui: &GameUi, screen: Screen) -> View {
    let top = match game_ui.prompt().and_then(Prompt::chat_line) {
        Some(line) => row(6.0).children([line.growing(), submit(tr!("Send")).padded(10.0, 7.0)]),
        None => row(6.0).child(heading(tr!("Messages")).growing()),
    };
    let sheet = sheet(560.0).padded(8.0, 8.0).role(Role::Dialog { name: tr!("Messages").to_owned() });
    let sheet =
        sheet.children([top.rigid().child(close_button(UiAction::Dismiss)), game_ui.log.history(screen)]);
    screen.view().aligned(AlignItems::Center).child(sheet)
}

//! Edit mode's two panels: the brushes and the types that can be placed, and the commands.

use dee_model::tr;

use super::context::UiContext;
use super::role::Role;
use super::screen::Screen;
use super::style::Length::{Percent, Units};
use super::style::{AlignItems, JustifyContent, Rgba};
use super::theme::{self, ACCENT, BODY, INK, SMALL};
use super::touch_controls::{resting_stick, round_button};
use super::ui_action::UiAction;
use super::view::{View, column, row, text};
use super::widgets::{button, glass, heading, key, note, pressable, primary, scrolling_with_gap};
use crate::edit::{EditCommand, Palette};
use crate::input::Action;

const HINTS: [(&str, &str); 2] =
    [(tr!("Click"), tr!("Pick up, put down")), ("Space  Shift", tr!("Up, down"))];
const BRUSH_HINTS: [(&str, &str); 2] =
    [("1 2 3 4", tr!("Raise, lower, level, paint")), ("[  ]", tr!("Brush size"))];

pub(super) fn view(palette: &Palette, context: &UiContext) -> View {
    let screen = context.screen();
    let layer = row(8.0).covering().padded(screen.margin(), screen.margin());
    let layer = layer.justified(JustifyContent::SpaceBetween).aligned(AlignItems::FlexStart);
    let right = column(6.0).aligned(AlignItems::FlexEnd).styled(|style| style.height = Percent(100.0));
    let right = if screen.touch {
        right.growing().justified(JustifyContent::SpaceBetween).children(touch_commands(palette))
    } else {
        right.justified(JustifyContent::FlexEnd).child(commands(palette))
    };
    let left = column(6.0)
        .rigid()
        .justified(JustifyContent::SpaceBetween)
        .styled(|style| style.height = Percent(100.0));
    let stick = screen.touch.then(|| resting_stick(context.thumb_stick.is_some()));
    layer.children([left.child(types(palette, screen)).maybe(stick), right])
}

fn card() -> View {
    column(0.0).padded(14.0, 11.0).filled(theme::PANEL, 8.0).solid()
}

fn choice(label: &str, is_chosen: bool, command: EditCommand) -> View {
    let row = pressable(UiAction::Edit(command)).chosen(is_chosen).padded(6.0, 1.5);
    row.filled(if is_chosen { theme::CHOSEN } else { Rgba::NONE }, 4.0)
        .child(text(label, BODY, INK).unbroken())
}

fn brush_size(palette: &Palette) -> View {
    let step = |sign, name, command| button(sign, UiAction::Edit(command)).named(name).padded(8.0, 0.0);
    let radius = note(format!("{} m", palette.brush_radius_m)).centred().growing();
    let (less, more) = (EditCommand::SmallerBrush, EditCommand::LargerBrush);
    row(2.0).padded(0.0, 3.0).children([
        step("−", tr!("Smaller brush"), less),
        radius,
        step("+", tr!("Larger brush"), more),
    ])
}

fn types(palette: &Palette, screen: Screen) -> View {
    let brushes = palette.brushes.iter();
    let brushes =
        brushes.map(|(it, label)| choice(label, palette.brush == Some(*it), EditCommand::Sculpt(*it)));
    let types = palette.types.iter();
    let types = types.map(|(id, name)| choice(name, palette.chosen == Some(*id), EditCommand::Choose(*id)));
    let count = row(0.0).padded(0.0, 3.0).child(note(tr!("{n} type", "{n} types", n = palette.types.len())));
    let rows = brushes.chain([count]).chain(types);
    let top =
        [heading(tr!("Edit mode")), brush_size(palette).hidden(palette.brush.is_none())].map(View::rigid);
    let (width, max_height) = if screen.touch { (150.0, Units(250.0)) } else { (220.0, Percent(100.0)) };
    let card = card().role(Role::Group { name: tr!("Types").to_owned() }).wide(width);
    card.styled(|style| (style.min_height, style.max_height) = (Units(0.0), max_height))
        .children(top)
        .child(scrolling_with_gap(0.0, rows))
}

fn label(palette: &Palette, command: EditCommand, label: &str) -> String {
    match command {
        EditCommand::NextSnap => format!(
            "{}: {} m, {}°",
            dee_model::text::translatable(label),
            palette.snap_m,
            palette.snap_degrees
        ),
        _ => label.to_owned(),
    }
}

fn notice(palette: &Palette) -> View {
    text(&palette.notice, SMALL, ACCENT).role(Role::Alert).hidden(palette.notice.is_empty())
}

fn commands(palette: &Palette) -> View {
    let hints = HINTS.into_iter().chain(BRUSH_HINTS.into_iter().filter(|_| !palette.brushes.is_empty()));
    let hints = hints.map(|(keys, effect)| row(8.0).padded(1.5, 3.0).children([key(keys), note(effect)]));
    let buttons = EditCommand::ALL.map(|(command, keys, words)| {
        let button = pressable(UiAction::Edit(command)).filled(Rgba::NONE, 4.0).padded(0.0, 1.5);
        button.children([key(keys), note(label(palette, command, words))])
    });
    card().wide(260.0).children(hints).children(buttons).child(notice(palette))
}

fn touch_commands(palette: &Palette) -> [View; 2] {
    let buttons = EditCommand::ALL.map(|(command, _, words)| {
        let words = text(label(palette, command, words), SMALL, INK).unbroken();
        glass(pressable(UiAction::Edit(command))).padded(7.0, 4.0).centred().child(words)
    });
    let done = primary(tr!("Done"), UiAction::Edit(EditCommand::Toggle));
    let buttons = row(4.0).flowing().justified(JustifyContent::FlexEnd).children(buttons).child(done);
    let notice = glass(column(0.0)).child(notice(palette)).hidden(palette.notice.is_empty());
    let flight = [(tr!("Up"), Action::Jump), (tr!("Down"), Action::Creep)];
    let flight = flight.map(|(label, action)| round_button(label, 64.0, UiAction::Hold(action)));
    [column(6.0).children([buttons, notice]), row(8.0).children(flight)]
}

//! The rules' dialogue and panel, and the list of what is carried.

use dee_model::ids::EntityId;
use dee_model::interface::{Dialog, Panel, Row};
use dee_model::tr;
use dee_model::value::Value;
use dee_replica::Replica;

use super::labels;
use super::role::Role;
use super::screen::Screen;
use super::style::Length::{Percent, Units};
use super::style::{AlignItems, JustifyContent};
use super::theme::{self, BODY, INK};
use super::ui_action::UiAction;
use super::verb_call::VerbCall;
use super::view::{View, column, row, text};
use super::widgets::{answer, bar, button, note, scrolling, window};

/// The most rows or choices that are drawn, and the most buttons in a row.
const MAX_ROWS: usize = 500;
const MAX_BUTTONS: usize = 16;
/// Room for the hotkeys under a window.
const FOOT: f32 = 66.0;

pub(super) fn dialog(dialog: &Dialog, screen: Screen) -> View {
    let choices = dialog
        .choices
        .iter()
        .take(MAX_ROWS)
        .enumerate()
        .map(|(index, choice)| answer(index, choice, UiAction::Choose(choice.clone())));
    let question = column(0.0).child(text(&dialog.text, BODY, INK)).styled(|style| style.margin[2] = 6.0);
    let sheet = window(dialog.title.as_deref().unwrap_or_default(), 480.0);
    let foot = above_hotkeys(screen).aligned(AlignItems::Center).justified(JustifyContent::FlexEnd);
    foot.child(sheet.child(scrolling([question].into_iter().chain(choices))))
}

pub(super) fn panel(panel: &Panel, screen: Screen) -> View {
    let preface = panel.text.iter().map(|words| column(0.0).child(text(words, BODY - 1.0, theme::MUTED)));
    let rows = preface.chain(panel.rows.iter().take(MAX_ROWS).map(panel_row));
    beside(window(panel.title.as_deref().unwrap_or_default(), 420.0).child(scrolling(rows)), screen)
}

/// A touch screen hides its hotkeys while a window is open.
pub(super) fn above_hotkeys(screen: Screen) -> View {
    screen.view().styled(|style| style.padding[2] = if screen.touch { screen.margin() } else { FOOT })
}

/// On the right or, where there is no room, at the bottom, so that the avatar and the log stay in sight.
pub(super) fn beside(sheet: View, screen: Screen) -> View {
    let layer = above_hotkeys(screen).aligned(AlignItems::FlexEnd);
    if screen.is_narrow() && !screen.is_short() {
        layer.justified(JustifyContent::FlexEnd).child(sheet.styled(|style| style.max_height = Percent(66.0)))
    } else {
        layer.child(sheet)
    }
}

fn panel_row(line: &Row) -> View {
    let color = line.color.map(theme::color);
    let name = line.text.clone();
    let mut label = column(2.0).styled(|style| (style.flex_grow, style.flex_basis) = (1.0, Units(130.0)));
    label = label.child(text(&line.text, BODY, color.unwrap_or(INK)));
    label = label.children(line.detail.iter().map(note));
    label = label.children(
        line.meter.map(|(value, most)| bar(&name, value / most, color.unwrap_or(theme::GOOD), 8.0)),
    );
    let buttons = line.buttons.iter().take(MAX_BUTTONS).map(|it| {
        let call = VerbCall { args: it.args.clone(), asks_all: false, ..VerbCall::new(it.target, &it.verb) };
        button(&it.label, UiAction::Use(call.into())).padded(9.0, 4.0)
    });
    let buttons =
        row(5.0).flowing().role(Role::Group { name }).children(buttons).hidden(line.buttons.is_empty());
    row(8.0).flowing().padded(9.0, 6.0).filled(theme::STRIPE, 7.0).children([label, buttons])
}

/// What the avatar holds, each with its name. Things of one name are counted, and the first stands for them.
pub(super) fn holdings(replica: &Replica) -> Vec<(EntityId, String)> {
    let mut kinds = Vec::<(EntityId, String, usize)>::new();
    for (&id, held) in replica.personal().held.iter().take(MAX_ROWS) {
        let name = labels::name_of(replica, id);
        let is_alike = |other: EntityId| replica.personal().held[&other].fields == held.fields;
        match kinds.iter_mut().find(|(other, other_name, _)| *other_name == name && is_alike(*other)) {
            Some((.., count)) => *count += 1,
            None => kinds.push((id, name, 1)),
        }
    }
    let named = |(id, name, count)| (id, if count > 1 { format!("{name} ×{count}") } else { name });
    kinds.into_iter().map(named).collect()
}

pub(super) fn carried(replica: &Replica, screen: Screen) -> View {
    let things = holdings(replica).into_iter().enumerate().map(|(index, (id, name))| {
        let fields = replica.personal().held[&id]
            .fields
            .iter()
            .filter(|(_, value)| !matches!(value, Value::Nil | Value::Boolean(false)));
        let fields = labels::fields(&Vec::from_iter(fields.cloned()));
        let fields =
            Vec::from_iter(fields.iter().map(|(name, value)| labels::named_value(name, value))).join(", ");
        answer(index, &name, UiAction::Open(id)).child(note(fields).cut(28).unbroken())
    });
    beside(window(tr!("Carried"), 420.0).child(scrolling(things)), screen)
}

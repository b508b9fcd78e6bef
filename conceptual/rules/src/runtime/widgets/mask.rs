//! Hides names in every text of a screen. What a client sends back, such as a call's arguments, is left as it is.

use dee_accounts::NameMask;
use dee_model::widget::{InputControl, Widget, WidgetKind};

use super::Drawing;
use crate::state::Entities;

pub(super) fn drawing(mask: &NameMask<Entities>, drawing: &mut Drawing) {
    drawing.title.iter_mut().for_each(|title| mask.string(title));
    drawing.root.iter_mut().for_each(|root| widget(mask, root));
}

fn widget(mask: &NameMask<Entities>, Widget { kind, style, children }: &mut Widget) {
    let hide = |text: &mut String| mask.string(text);
    style.iter_mut().flat_map(|style| &mut style.tooltip).for_each(hide);
    children.iter_mut().for_each(|child| widget(mask, child));
    match kind {
        WidgetKind::Text(text, _) | WidgetKind::Button(text, _) => hide(text),
        WidgetKind::Tabs(titles) => titles.iter_mut().for_each(hide),
        WidgetKind::Meter(meter) => meter.label.iter_mut().for_each(hide),
        WidgetKind::Minimap(_, marks) | WidgetKind::Compass(marks) => {
            marks.iter_mut().flat_map(|mark| &mut mark.label).for_each(hide)
        }
        WidgetKind::Slot(slot) => hide(&mut slot.label),
        WidgetKind::Input(input) => {
            input.label.iter_mut().for_each(hide);
            match &mut input.control {
                InputControl::Text { placeholder, .. } => {
                    placeholder.iter_mut().for_each(hide);
                    mask.value(&mut input.value, &[]);
                }
                InputControl::Choice(options) => options.iter_mut().for_each(|(label, _)| hide(label)),
                InputControl::Slider { .. } => {}
            }
        }
        WidgetKind::Row
        | WidgetKind::Column
        | WidgetKind::Grid(_)
        | WidgetKind::Scroll
        | WidgetKind::Stack
        | WidgetKind::Image(_)
        | WidgetKind::Model(_) => {}
    }
}

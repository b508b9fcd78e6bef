//! A screen's widgets as they are printed, and an input's value as it is typed.

use std::collections::BTreeMap;

use dee_brain::{ItemKind, ScreenItem};
use dee_model::interface::PlayerRefusal;
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::{InputControl, InputWidget};
use dee_model::widget_reading::{WidgetPath, value_words};

use crate::arguments::rounded;
use crate::narrator::compass_point;
use crate::output::{language, translate};
use crate::phrase::Phrase;

pub(crate) fn is_control(item: &ScreenItem) -> bool {
    matches!(item.kind, ItemKind::Button(_) | ItemKind::Input(_) | ItemKind::Slot(_))
}

/// Items as they are printed, with their controls numbered.
pub(crate) fn lines(items: &[ScreenItem], entered: &BTreeMap<WidgetPath, Value>) -> Vec<String> {
    let mut number = 0;
    let mut numbered = |item: &ScreenItem| {
        number += usize::from(is_control(item));
        if is_control(item) {
            format!("{number}. {}", describe(item, entered))
        } else {
            describe(item, entered)
        }
    };
    items
        .chunk_by(|a, b| a.line == b.line)
        .map(|line| Vec::from_iter(line.iter().map(&mut numbered)).join("; "))
        .collect()
}

pub(crate) fn describe(item: &ScreenItem, entered: &BTreeMap<WidgetPath, Value>) -> String {
    let value = match &item.kind {
        ItemKind::Text | ItemKind::Button(_) => String::new(),
        ItemKind::Tab => return tr!("Tab: {title}", title = item.text),
        ItemKind::Meter(value, most) => {
            tr!("{value} of {most}", value = rounded(*value), most = rounded(*most))
        }
        ItemKind::Mark(way) => {
            tr!("{n} m {direction}", n = way.xz().norm().round(), direction = compass_point(*way))
        }
        ItemKind::Input(input) => describe_input(input, entered.get(&item.path).unwrap_or(&input.value)),
        ItemKind::Slot(slot) => {
            translate(if slot.holds == Value::Nil { tr!("empty slot") } else { tr!("slot") })
        }
    };
    let main =
        Vec::from_iter([item.text.clone(), value].into_iter().filter(|part| !part.is_empty())).join(": ");
    let disabled = (is_control(item) && !item.is_enabled).then(|| translate(tr!("not now")));
    item.details
        .iter()
        .chain(&disabled)
        .fold(main, |text, detail| format!("{text} ({})", detail.replace('\n', " ")))
}

fn describe_input(input: &InputWidget, value: &Value) -> String {
    let words = value_words(value, &language());
    match &input.control {
        InputControl::Text { placeholder, .. } if words.is_empty() => {
            format!("[{}]", placeholder.clone().unwrap_or_else(|| translate(tr!("type here"))))
        }
        InputControl::Text { .. } => format!("[{words}]"),
        InputControl::Slider { min, max, .. } => {
            tr!("[{value}] from {least} to {most}", value = words, least = min, most = max)
        }
        InputControl::Choice(options) => {
            let labels = options
                .iter()
                .map(|(label, it)| if it == value { format!("[{label}]") } else { label.clone() });
            Vec::from_iter(labels).join(" / ")
        }
    }
}

pub(crate) fn read_input(input: &InputWidget, words: &Phrase) -> Result<Value, PlayerRefusal> {
    let typed = words.typed();
    match &input.control {
        InputControl::Text { max_length, .. } if typed.chars().count() > *max_length as usize => {
            Err(tr!("Type at most {n} character.", "Type at most {n} characters.", n = max_length).into())
        }
        InputControl::Text { .. } => Ok(Value::Text(typed)),
        InputControl::Slider { min, max, step } => {
            let number = typed.parse::<f64>().ok().filter(|number| (*min..=*max).contains(number));
            let number = number
                .ok_or_else(|| tr!("Give a number from {least} to {most}.", least = min, most = max))?;
            let stepped =
                if *step > 0.0 { (min + ((number - min) / step).round() * step).min(*max) } else { number };
            // Steps such as 0.1 are not exact, so a number that is on one stays as it was typed.
            Ok(Value::Number(if (stepped - number).abs() < 1e-9 { number } else { stepped }))
        }
        InputControl::Choice(options) => {
            let scored = options
                .iter()
                .rev()
                .map(|(label, value)| (Phrase::new(label).match_score(&words.trimmed().words()), value));
            let best = scored.filter(|(score, _)| *score > 0).max_by_key(|(score, _)| *score);
            best.map(|(_, value)| value.clone()).ok_or(tr!("That is not one of the choices.").into())
        }
    }
}

//! Reads the dialogues and panels that a handler shows to a player.

use dee_model::ids::EntityId;
use dee_model::interface::{Button, Dialog, Panel, Row, Verb};
use dee_model::value::Value;
use dee_model::wire;
use dee_script::did_you_mean;

use crate::error::InvalidValue;
use crate::parse::context::{MAX_LABEL_CHARS, MAX_TEXT_CHARS};
use crate::tree::node::{NodeData, ValueNode, read_value};
use crate::tree::report::Report;

const MAX_CHOICES: usize = 64;
const MAX_ROWS: usize = 500;
const MAX_BUTTONS: usize = 16;
const MAX_PANEL_BYTES: usize = 256 << 10;

pub(crate) const DIALOG_KEYS: &[&str] = &["title", "text", "choices"];
pub(crate) const PANEL_KEYS: &[&str] = &["title", "text", "rows"];

/// Finds an entity's verb, or says why it has none of that name.
type FindVerb<'a> = &'a dyn Fn(EntityId, &str) -> Result<Verb, InvalidValue>;

/// Parses the argument of `ask`. The dialogue has no number yet.
pub fn parse_dialog(value: &Value) -> Result<Dialog, InvalidValue> {
    read_value("dialog", value, |node, report| {
        node.keys(report, DIALOG_KEYS)?;
        let choices = node.items(report, "choices", MAX_CHOICES).into_iter();
        Some(Dialog {
            number: 0,
            title: words(node, "title", MAX_LABEL_CHARS, report),
            text: node.required(report, "text")?.words(report, MAX_TEXT_CHARS)?,
            choices: choices.filter_map(|choice| choice.words(report, MAX_LABEL_CHARS)).collect(),
        })
    })
}

/// Parses the argument of `show`.
pub fn parse_panel(value: &Value, find: FindVerb<'_>) -> Result<Panel, InvalidValue> {
    let panel = read_value("panel", value, |node, report| {
        node.keys(report, PANEL_KEYS)?;
        let rows = node.items(report, "rows", MAX_ROWS).into_iter();
        Some(Panel {
            title: words(node, "title", MAX_LABEL_CHARS, report),
            text: words(node, "text", MAX_TEXT_CHARS, report),
            rows: rows.map(|node| row(node, find, report)).collect::<Option<_>>()?,
        })
    })?;
    match wire::encode(&panel).len() {
        0..=MAX_PANEL_BYTES => Ok(panel),
        bytes => Err(InvalidValue::new(format!(
            "a panel may take at most {} KiB, not {}",
            MAX_PANEL_BYTES >> 10,
            bytes >> 10
        ))),
    }
}

fn words(table: &ValueNode, key: &str, most_chars: usize, report: &Report) -> Option<String> {
    table.given(key)?.words(report, most_chars)
}

fn row(node: &ValueNode, find: FindVerb<'_>, report: &Report) -> Option<Row> {
    if !matches!(node.data, NodeData::Table(_)) {
        return Some(Row { text: node.words(report, MAX_TEXT_CHARS)?, ..Row::default() });
    }
    node.keys(report, &["text", "detail", "color", "meter", "buttons"])?;
    let buttons = node.items(report, "buttons", MAX_BUTTONS).into_iter();
    Some(Row {
        text: words(node, "text", MAX_TEXT_CHARS, report).unwrap_or_default(),
        detail: words(node, "detail", MAX_TEXT_CHARS, report),
        color: node.given("color").and_then(|color| color.color(report)),
        meter: node.given("meter").and_then(|node| meter(node, report)),
        buttons: buttons.map(|node| button(node, find, report)).collect::<Option<_>>()?,
    })
}

/// `{ value = 3, max = 10 }`, or `{ 3, 10 }`.
fn meter(node: &ValueNode, report: &Report) -> Option<(f64, f64)> {
    let any = || f64::MIN..=f64::MAX;
    if node.get("value").or(node.get("max")).is_none() {
        return node.numbers(report, "value, max", any()).map(|[value, max]| (value, max));
    }
    node.keys(report, &["value", "max"])?;
    let number = |key| node.required(report, key)?.number(report, any());
    number("value").zip(number("max"))
}

fn button(node: &ValueNode, find: FindVerb<'_>, report: &Report) -> Option<Button> {
    node.keys(report, &["label", "entity", "verb", "args"])?;
    let entity = node.required(report, "entity")?;
    let NodeData::Plain(Value::Entity(target)) = entity.data else {
        return entity.wrong(report, "an entity");
    };
    let verb = find(target, node.required(report, "verb")?.text(report)?);
    let verb = verb.map_err(|why| report.note(&node.key_path, format!("{}: {why}", node.key_path))).ok()?;
    let names = || verb.args.iter().map(|argument| argument.name.as_str());
    let argument = |(name, value): (&str, &ValueNode)| {
        if names().any(|known| known == name) {
            return Some((name.to_owned(), value.value(report)?));
        }
        let hint = did_you_mean(name, names());
        report.error(
            &value.key_path,
            format!("{}: {} has no argument {name:?}{hint}", node.key_path, verb.name),
        )
    };
    let args = node.get("args").map(|args| args.named(report)).unwrap_or_default();
    Some(Button {
        label: words(node, "label", MAX_LABEL_CHARS, report).unwrap_or_else(|| verb.label.clone()),
        target,
        args: args.into_iter().map(argument).collect::<Option<_>>()?,
        verb,
    })
}

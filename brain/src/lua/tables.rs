//! The tables that a brain is given: events, offers, dialogues and panels.

use dee_model::interface::{Button, Dialog, Panel, Row};
use dee_model::text::{has_markers, plain};
use dee_model::value::Value;
use mlua::{Lua, Value as LuaValue};

use crate::events::BrainEvent;
use crate::utility::Offer;

/// A value as a brain is given it, with any text in the language that it was written in.
pub(super) fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<LuaValue> {
    if has_messages(value) {
        dee_script::to_lua(lua, &made_plain(value))
    } else {
        dee_script::to_lua(lua, value)
    }
}

fn has_messages(value: &Value) -> bool {
    match value {
        Value::Text(text) => has_markers(text),
        Value::Table(table) => table.values().any(has_messages),
        _ => false,
    }
}

fn made_plain(value: &Value) -> Value {
    match value {
        Value::Text(text) => Value::Text(plain(text).into_owned()),
        Value::Table(table) => {
            Value::Table(table.iter().map(|(key, it)| (key.clone(), made_plain(it))).collect())
        }
        other => other.clone(),
    }
}

/// The name of the handler for an event, and its argument.
pub(super) fn event(lua: &Lua, event: Option<BrainEvent>) -> mlua::Result<(&'static str, LuaValue)> {
    let (handler, value) = match event {
        None => ("think", Value::Nil),
        Some(BrainEvent::Message(line)) => ("on_message", Value::Text(line)),
        Some(BrainEvent::Noise { position, loudness, tag, source }) => {
            let noise = [
                ("position", Value::Vector(position)),
                ("loudness", Value::Number(loudness)),
                ("tag", text(Some(&tag).filter(|tag| !tag.is_empty()))),
                ("source", Value::Entity(source)),
            ];
            ("on_noise", Value::record(noise))
        }
        Some(BrainEvent::Reply { entity, verb, refusal }) => {
            let reply = [
                ("entity", Value::Entity(entity)),
                ("verb", Value::Text(verb)),
                ("ok", Value::Boolean(refusal.is_none())),
                ("reason", text(refusal.as_ref())),
            ];
            ("on_reply", Value::record(reply))
        }
    };
    Ok((handler, to_lua(lua, &value)?))
}

pub(super) fn offer(offer: &Offer<'_>, score: Option<f64>) -> Value {
    let amounts = offer.verb.offers.iter().map(|(need, amount)| (need, Value::Number(*amount)));
    Value::record([
        ("entity", Value::Entity(offer.entity)),
        ("verb", offer.verb.name.as_str().into()),
        ("offers", Value::record(amounts)),
        ("distance", Value::Number(offer.distance_m)),
        ("score", score.map(Value::Number).unwrap_or_default()),
    ])
}

pub(super) fn dialog(dialog: &Dialog) -> Value {
    let choices = Value::list(dialog.choices.iter().map(|choice| choice.as_str().into()));
    Value::record([
        ("title", text(dialog.title.as_ref())),
        ("text", dialog.text.as_str().into()),
        ("choices", choices),
    ])
}

pub(super) fn panel(panel: &Panel) -> Value {
    let rows = Value::list(panel.rows.iter().map(row));
    Value::record([
        ("title", text(panel.title.as_ref())),
        ("text", text(panel.text.as_ref())),
        ("rows", rows),
    ])
}

/// Even a plain line is a table, so that a brain can look for buttons in every row.
fn row(row: &Row) -> Value {
    let meter = |(value, max)| Value::record([("value", Value::Number(value)), ("max", Value::Number(max))]);
    Value::record([
        ("text", row.text.as_str().into()),
        ("detail", text(row.detail.as_ref())),
        ("meter", row.meter.map(meter).unwrap_or_default()),
        ("buttons", Value::list(row.buttons.iter().map(button))),
    ])
}

fn button(button: &Button) -> Value {
    Value::record([
        ("label", button.label.as_str().into()),
        ("entity", Value::Entity(button.target)),
        ("verb", button.verb.name.as_str().into()),
        ("args", Value::record(button.args.iter().cloned())),
    ])
}

fn text(text: Option<&String>) -> Value {
    text.map(|text| text.as_str().into()).unwrap_or_default()
}

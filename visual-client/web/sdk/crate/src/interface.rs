//! Verbs, menus, dialogues and panels as plain data.

use dee_client_protocol::message;
use dee_model::interface as model;
use dee_web_core::Core;
use serde::Serialize;
use serde_json::Value as Json;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::value::{Values, to_css, to_values};

/// A verb as its class declares it. Only a menu says whether it is on offer now.
#[derive(Serialize, Tsify)]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct Verb {
    name: String,
    label: String,
    /// The key that the game binds it to, such as `E`, `1`, `Enter` or `MouseLeft`.
    key: Option<String>,
    /// Whether it goes the way that the player aims.
    aim: bool,
    /// Whether it is told how long it was charged.
    hold: bool,
    args: Vec<Argument>,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct Argument {
    name: String,
    #[tsify(type = r#""boolean" | "number" | "integer" | "string" | "vector" | "table" | "entity""#)]
    kind: model::ValueKind,
    /// Null if it is required.
    #[tsify(type = "Value")]
    default: Json,
    min: Option<f64>,
    max: Option<f64>,
    /// The only values allowed, if any are listed.
    #[tsify(type = "Value[]")]
    one_of: Vec<Json>,
    /// The most characters or entries.
    max_length: Option<usize>,
}

impl From<&model::Verb> for Verb {
    fn from(verb: &model::Verb) -> Self {
        let args = verb.args.iter().map(|arg| Argument {
            name: arg.name.clone(),
            kind: arg.kind,
            default: arg.default.to_json(),
            min: arg.min,
            max: arg.max,
            one_of: arg.one_of.iter().map(|value| value.to_json()).collect(),
            max_length: arg.max_length,
        });
        Self {
            name: verb.name.clone(),
            label: verb.label.clone(),
            key: verb.key.clone(),
            aim: verb.aim,
            hold: verb.hold,
            args: args.collect(),
        }
    }
}

#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct MenuEntry {
    verb: String,
    label: String,
    /// Why it is not on offer now, if it is not.
    refusal: Option<String>,
}

impl From<message::MenuEntry> for MenuEntry {
    fn from(message::MenuEntry { verb, label, refusal }: message::MenuEntry) -> Self {
        Self { verb, label, refusal }
    }
}

/// A question to this player.
#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct Dialog {
    /// Who or what is asking.
    title: Option<String>,
    text: String,
    choices: Vec<String>,
}

/// A window of rows that the rules show to this player.
#[derive(Serialize, Tsify)]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct Panel {
    title: Option<String>,
    text: Option<String>,
    rows: Vec<Row>,
}

#[derive(Serialize, Tsify)]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct Row {
    text: String,
    /// Secondary text, such as a price.
    detail: Option<String>,
    color: Option<String>,
    /// A bar's value and maximum.
    meter: Option<(f64, f64)>,
    buttons: Vec<Button>,
}

/// A verb with some of its arguments filled in.
#[derive(Serialize, Tsify)]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct Button {
    label: String,
    target: u64,
    verb: Verb,
    #[tsify(type = "Values")]
    args: Values,
}

impl From<&model::Row> for Row {
    fn from(row: &model::Row) -> Self {
        let buttons = row.buttons.iter().map(|button| Button {
            label: button.label.clone(),
            target: button.target.0,
            verb: Verb::from(&button.verb),
            args: to_values(&button.args),
        });
        Self {
            text: row.text.clone(),
            detail: row.detail.clone(),
            color: row.color.map(to_css),
            meter: row.meter,
            buttons: buttons.collect(),
        }
    }
}

#[wasm_bindgen]
pub fn dialog(core: &Core) -> Result<Option<Ts<Dialog>>, JsError> {
    let open = core.replica().personal().dialog.clone();
    Ok(open.map(|it| Dialog { title: it.title, text: it.text, choices: it.choices }.into_ts()).transpose()?)
}

#[wasm_bindgen]
pub fn panel(core: &Core) -> Result<Option<Ts<Panel>>, JsError> {
    let Some(model::Panel { title, text, rows }) = &core.replica().personal().panel else { return Ok(None) };
    let rows = rows.iter().map(Row::from).collect();
    Ok(Some(Panel { title: title.clone(), text: text.clone(), rows }.into_ts()?))
}

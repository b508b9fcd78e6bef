//! Verbs, menus, dialogues and panels as plain data.

use dee_client_protocol::message;
use dee_model::interface as model;
use dee_model::locale::Language;
use dee_replica::Personal;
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

impl From<&model::Argument> for Argument {
    fn from(arg: &model::Argument) -> Self {
        Self {
            name: arg.name.clone(),
            kind: arg.kind,
            default: arg.default.to_json(),
            min: arg.min,
            max: arg.max,
            one_of: arg.one_of.iter().map(|value| value.to_json()).collect(),
            max_length: arg.max_length,
        }
    }
}

impl Verb {
    pub(crate) fn new(verb: &model::Verb, language: &Language) -> Self {
        Self {
            name: verb.name.clone(),
            label: language.translate(&verb.label).into(),
            key: verb.key.clone(),
            aim: verb.aim,
            hold: verb.hold,
            args: verb.args.iter().map(Argument::from).collect(),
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

impl Row {
    fn new(row: &model::Row, language: &Language) -> Self {
        let buttons = row.buttons.iter().map(|button| Button {
            label: language.translate(&button.label).into(),
            target: button.target.0,
            verb: Verb::new(&button.verb, language),
            args: to_values(&button.args),
        });
        Self {
            text: language.translate(&row.text).into(),
            detail: translated(&row.detail, language),
            color: row.color.map(to_css),
            meter: row.meter,
            buttons: buttons.collect(),
        }
    }
}

pub(crate) fn translated(text: &Option<String>, language: &Language) -> Option<String> {
    text.as_ref().map(|text| language.translate(text).into())
}

#[wasm_bindgen]
pub fn dialog(core: &Core) -> Result<Option<Ts<Dialog>>, JsError> {
    let Personal { dialog: Some(open), language, .. } = core.replica().personal() else { return Ok(None) };
    let (title, text) = (translated(&open.title, language), language.translate(&open.text).into());
    let choices = open.choices.iter().map(|choice| language.translate(choice).into()).collect();
    Ok(Some(Dialog { title, text, choices }.into_ts()?))
}

#[wasm_bindgen]
pub fn panel(core: &Core) -> Result<Option<Ts<Panel>>, JsError> {
    let Personal { panel: Some(open), language, .. } = core.replica().personal() else { return Ok(None) };
    let (title, text) = (translated(&open.title, language), translated(&open.text, language));
    let rows = open.rows.iter().map(|row| Row::new(row, language)).collect();
    Ok(Some(Panel { title, text, rows }.into_ts()?))
}

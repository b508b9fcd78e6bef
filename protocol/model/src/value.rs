//! Plain data as the rules see it: field values, verb arguments and timer arguments.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::ids::EntityId;
use crate::space::Vector;
use crate::time::Time;

/// A Lua value that can be stored or sent. The one-letter names are part of the store's format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// Nothing. A table never holds it.
    #[default]
    #[serde(rename = "_")]
    Nil,
    #[serde(rename = "b")]
    Boolean(bool),
    #[serde(rename = "i")]
    Integer(i64),
    #[serde(rename = "n")]
    Number(f64),
    #[serde(rename = "s")]
    Text(String),
    /// A vector from the engine or from `dee.vector`.
    #[serde(rename = "v")]
    Vector(Vector),
    /// A reference to an entity, which may have been destroyed.
    #[serde(rename = "e")]
    Entity(EntityId),
    #[serde(rename = "t")]
    Table(Table),
    /// A number that changes steadily. Only a whole field is one, and [`Value::at`] reads it.
    #[serde(rename = "d")]
    Drift(Box<Drift>),
}

/// A number that changes steadily within its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// What it was at `since`.
    pub value: f64,
    /// When it was last written.
    pub since: Time,
    /// Its change per second.
    pub rate: f64,
    pub min: f64,
    pub max: f64,
    /// Whether it is read as the whole number that it has last reached.
    pub whole: bool,
}

impl Drift {
    /// What it is at `now`, before any rounding.
    pub fn exact(&self, now: Time) -> f64 {
        (self.value + self.rate * now.since(self.since).as_secs_f64()).min(self.max).max(self.min)
    }

    /// What it reads as at `now`.
    pub fn at(&self, now: Time) -> Value {
        match self.exact(now) {
            number if !self.whole => Value::Number(number),
            number if self.rate < 0.0 => Value::Integer(number.ceil() as i64),
            number => Value::Integer(number.floor() as i64),
        }
    }
}

/// A table's entries, in the order that `pairs` visits them.
pub type Table = BTreeMap<Key, Value>;

/// What a stored table may be indexed by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Key {
    #[serde(rename = "i")]
    Integer(i64),
    #[serde(rename = "s")]
    Text(String),
    #[serde(rename = "e")]
    Entity(EntityId),
    #[serde(rename = "b")]
    Boolean(bool),
}

impl Value {
    /// Adds every entity that it names, at any depth and in keys too, to `found`.
    pub fn collect_entities(&self, found: &mut Vec<EntityId>) {
        match self {
            Self::Entity(id) => found.push(*id),
            Self::Table(table) => table.iter().for_each(|(key, value)| {
                if let Key::Entity(id) = key {
                    found.push(*id);
                }
                value.collect_entities(found);
            }),
            _ => {}
        }
    }

    /// The value at `now`, which is itself unless it drifts.
    pub fn at(&self, now: Time) -> Cow<'_, Self> {
        match self {
            Self::Drift(drift) => Cow::Owned(drift.at(now)),
            _ => Cow::Borrowed(self),
        }
    }

    /// The number that it is, if it is a plain one.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    /// A table whose keys are 1, 2, 3 and so on.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Table((1..).map(Key::Integer).zip(items).collect())
    }

    /// A table with names for keys. Nil values are left out.
    pub fn record<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = entries.into_iter().filter(|(_, value)| *value != Self::Nil);
        Self::Table(entries.map(|(name, value)| (Key::Text(name.into()), value)).collect())
    }

    /// The value as commands print it. Vectors and lists are arrays, a whole number has no fraction,
    /// an entity is `{ "id": 7 }`, and an entity as a key is `"#7"`.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Nil => Json::Null,
            Self::Boolean(boolean) => json!(boolean),
            Self::Integer(integer) => json!(integer),
            Self::Number(number) => number_to_json(*number),
            Self::Drift(drift) => drift.at(drift.since).to_json(),
            Self::Text(text) => json!(text),
            Self::Vector(vector) => vector_to_json(*vector),
            Self::Entity(id) => json!({ "id": id }),
            Self::Table(table) if is_list(table) => table.values().map(Self::to_json).collect(),
            Self::Table(table) => table.iter().map(|(key, value)| (key.to_name(), value.to_json())).collect(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Key {
    fn to_name(&self) -> String {
        match self {
            Self::Integer(integer) => integer.to_string(),
            Self::Text(text) => text.clone(),
            Self::Entity(id) => format!("#{id}"),
            Self::Boolean(boolean) => boolean.to_string(),
        }
    }
}

/// A vector as commands print it.
pub fn vector_to_json(vector: Vector) -> Json {
    vector.iter().copied().map(number_to_json).collect()
}

fn number_to_json(number: f64) -> Json {
    const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    if number.fract() == 0.0 && number.abs() < EXACT_INTEGERS { json!(number as i64) } else { json!(number) }
}

fn is_list(table: &Table) -> bool {
    !table.is_empty() && table.keys().zip(1..).all(|(key, index)| *key == Key::Integer(index))
}

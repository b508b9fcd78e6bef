//! What a client needs to offer a game to its player: verbs, dialogues and panels.

use serde::{Deserialize, Serialize};

use crate::color::Color;
use crate::ids::EntityId;
use crate::value::Value;

/// Verbs that the engine itself gives every avatar. They are numbered like any other, so each happens once.
pub mod built_in {
    /// Answers the open dialogue. `dialog` is its number; `choice` is a choice's text, or absent to close it.
    pub const ANSWER: &str = "$answer";
    /// Closes the open screen whose name is `screen`.
    pub const CLOSE: &str = "$close";
    /// Cancels the timed verb in progress.
    pub const CANCEL: &str = "$cancel";
    /// Chooses from the wardrobe. `color` is a place in its list, from 1; `parts` maps parts to choices, with
    /// "" for none.
    pub const DRESS: &str = "$dress";
    /// Reports a player. `player` is the avatar, and `reason` is text.
    pub const REPORT: &str = "$report";
    /// Edits the world, for a designer. `do` is begin, place (with `type`, `at` and `yaw` in degrees), move
    /// (`entity`, `at`, `yaw`), delete (`entity`), sculpt (`at`, `radius`, and one of `raise`, `level` and `paint`),
    /// undo or export.
    pub const EDIT: &str = "$edit";
}

/// The argument in which a client sends the direction of a verb that is [aimed](Verb::aim), as a vector.
pub const AIM_ARGUMENT: &str = "aim";
/// The argument in which the rules give a [held](Verb::hold) verb its seconds. No client may send it.
pub const HELD_ARGUMENT: &str = "held";

/// A verb, without its rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verb {
    pub name: String,
    pub label: String,
    pub range: Range,
    /// Whether it needs no line of sight.
    pub through: bool,
    /// Whether menus leave it out.
    pub hidden: bool,
    /// Whether it takes time.
    pub timed: bool,
    /// Whether other actors are kept from using it meanwhile.
    pub exclusive: bool,
    /// The key that it is bound to, such as `E`, `1`, `Enter`, `Shift`, `Ctrl`, `MouseLeft` or `MouseRight`.
    pub key: Option<String>,
    /// Whether it is given the direction in which the actor aims. That is not among its `args`.
    pub aim: bool,
    /// Whether it runs when its key is let go, and is given how long that was held.
    pub hold: bool,
    /// Its arguments, in order of name.
    pub args: Vec<Argument>,
    /// What it advertises to creatures: each motive, and how much the verb satisfies it.
    pub offers: Vec<(String, f64)>,
}

/// Who can reach a verb.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Range {
    /// An actor whose centre is within so many metres of the body's nearest point.
    Within(f64),
    /// Only the entity itself.
    Own,
    /// Only the avatar that holds the entity.
    Holder,
    Any,
}

/// A verb's argument, as a prompt needs it. The rules check it all again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub kind: ValueKind,
    /// Nil if it is required.
    pub default: Value,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The only values allowed, if any are listed.
    pub one_of: Vec<Value>,
    /// The most characters or entries.
    pub max_length: Option<usize>,
}

/// The type of a field or an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueKind {
    Boolean,
    Number,
    Integer,
    String,
    Vector,
    Table,
    Entity,
}

impl ValueKind {
    /// Each with its name.
    pub const ALL: [(&str, Self); 7] = [
        ("boolean", Self::Boolean),
        ("number", Self::Number),
        ("integer", Self::Integer),
        ("string", Self::String),
        ("vector", Self::Vector),
        ("table", Self::Table),
        ("entity", Self::Entity),
    ];

    /// Whether an indexed field of this type could have a value, bounds aside.
    pub fn admits(self, value: &Value) -> bool {
        match value {
            Value::Nil => true,
            Value::Boolean(_) => self == Self::Boolean,
            Value::Integer(_) => self == Self::Integer,
            Value::Number(number) => self == Self::Integer && *number as i64 as f64 == *number,
            Value::Text(_) => self == Self::String,
            Value::Entity(_) => self == Self::Entity,
            _ => false,
        }
    }

    /// Its name, as a declaration writes it.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Nil => None,
            Value::Boolean(_) => Some(Self::Boolean),
            Value::Integer(_) | Value::Number(_) | Value::Drift(_) => Some(Self::Number),
            Value::Text(_) => Some(Self::String),
            Value::Vector(_) => Some(Self::Vector),
            Value::Entity(_) => Some(Self::Entity),
            Value::Table(_) => Some(Self::Table),
        }
    }
}

/// A sentence for a player. It is stored in receipts as plain text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
#[serde(transparent)]
pub struct PlayerRefusal(pub String);

impl From<String> for PlayerRefusal {
    fn from(reason: String) -> Self {
        Self(reason)
    }
}

impl From<&str> for PlayerRefusal {
    fn from(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

/// A question to one player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    /// Rises within an account, so that an answer cannot be taken for the next question's.
    pub number: u64,
    /// Who or what is asking.
    pub title: Option<String>,
    pub text: String,
    pub choices: Vec<String>,
}

/// A window of rows that the rules show to one player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub title: Option<String>,
    pub text: Option<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub text: String,
    /// Secondary text, such as a price.
    pub detail: Option<String>,
    pub color: Option<Color>,
    /// A bar's value and maximum.
    pub meter: Option<(f64, f64)>,
    pub buttons: Vec<Button>,
}

/// A verb with some of its arguments filled in. Pressing it is checked like any other use of that verb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    /// The entity whose verb it is.
    pub target: EntityId,
    /// The verb, which the player may not otherwise know of.
    pub verb: Verb,
    pub args: Vec<(String, Value)>,
}

//! What a client needs to offer a game to its player: verbs, dialogues and panels.

use serde::{Deserialize, Serialize};

use crate::ids::EntityId;
use crate::look::Color;
use crate::value::Value;

/// Verbs that the engine itself gives every avatar. They are numbered like any other, so each happens once.
pub mod built_in {
    /// Answers the open dialogue. `dialog` is its number; `choice` is a choice's text, or absent to close it.
    pub const ANSWER: &str = "$answer";
    /// Gives up the timed verb in progress.
    pub const CANCEL: &str = "$cancel";
    /// Chooses from the wardrobe. `color` is a place in its list, from 1; `parts` maps parts to choices, with
    /// "" for none.
    pub const DRESS: &str = "$dress";
    /// Reports a player. `player` is the avatar, and `reason` is text.
    pub const REPORT: &str = "$report";
    /// Edits the world, for a designer. `do` is begin, place (with `type`, `at` and `yaw` in degrees), move
    /// (`entity`, `at`, `yaw`), delete (`entity`), undo or export.
    pub const EDIT: &str = "$edit";
}

/// A gateway's refusal of a verb that is past its client's rate.
pub const TOO_OFTEN: &str = "You are doing that too often.";

/// A verb, without its rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verb {
    /// Its name.
    pub name: String,
    /// What the player reads.
    pub label: String,
    /// Who can reach it.
    pub range: Range,
    /// Whether it needs no line of sight.
    pub through: bool,
    /// Whether menus leave it out.
    pub hidden: bool,
    /// Whether it takes time.
    pub timed: bool,
    /// Whether it keeps others off while it does.
    pub exclusive: bool,
    /// The key that it is bound to, such as `E`, `1` or `Enter`.
    pub key: Option<String>,
    /// Its arguments, in order of name.
    pub args: Vec<Argument>,
    /// What it advertises to creatures.
    pub offers: Vec<(String, f64)>,
}

/// Who can reach a verb.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Range {
    /// An actor within so many metres.
    Within(f64),
    /// Only the entity itself.
    Own,
    /// Only the actor that holds the entity.
    Holder,
    /// Anyone.
    Any,
}

/// A verb's argument, as a prompt needs it. The rules check it all again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: ValueKind,
    /// Nil if it is required.
    pub default: Value,
    /// The least that a number may be.
    pub min: Option<f64>,
    /// The most that a number may be.
    pub max: Option<f64>,
    /// The only values allowed, if any are listed.
    pub one_of: Vec<Value>,
    /// The most characters or entries.
    pub max_length: Option<usize>,
}

/// The type of a field or an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is the type of that name in Lua")]
pub enum ValueKind {
    Boolean,
    Number,
    Integer,
    String,
    Vector,
    Table,
    Entity,
}

/// A question to one player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    /// Rises within an account, so that an answer cannot be taken for the next question's.
    pub number: u64,
    /// Who or what is asking.
    pub title: Option<String>,
    /// The question.
    pub text: String,
    /// The answers.
    pub choices: Vec<String>,
}

/// A sheet that the rules show to one player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    /// Its heading.
    pub title: Option<String>,
    /// A paragraph under that.
    pub text: Option<String>,
    /// Its rows.
    pub rows: Vec<Row>,
}

/// One row of a panel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// What it is.
    pub text: String,
    /// A lesser text beside that, such as a price.
    pub detail: Option<String>,
    /// The colour of its text and bar.
    pub color: Option<Color>,
    /// A bar's value and its most.
    pub meter: Option<(f64, f64)>,
    /// What can be done.
    pub buttons: Vec<Button>,
}

/// A verb with some of its arguments filled in. Pressing it is checked like any other use of that verb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    /// What the player reads.
    pub label: String,
    /// The entity whose verb it is.
    pub target: EntityId,
    /// The verb, which the player may not otherwise know of.
    pub verb: Verb,
    /// The arguments given.
    pub args: Vec<(String, Value)>,
}

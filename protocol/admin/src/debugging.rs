//! The log, script errors, profiles, recorded transactions and creatures' minds.

use dee_model::ids::EntityId;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use utoipa::ToSchema;

use crate::content::TextFile;

/// One run of a handler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Transaction)]
pub struct TransactionSummary {
    /// Rises with each.
    pub number: u64,
    /// When it ran.
    pub time: f64,
    /// The handler, such as `Door:shut`.
    pub handler: String,
    /// Why it was undone, if it was.
    pub failure: Option<String>,
    /// Whether it was recorded line by line.
    pub recorded: bool,
}

/// A transaction, line by line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Recording {
    /// Which.
    pub transaction: TransactionSummary,
    /// Each line that it reached, in order.
    pub steps: Vec<RecordedStep>,
    /// Whether it went on past the last of those.
    pub cut_short: bool,
    /// What it wrote, made and destroyed, a sentence each.
    pub effects: Vec<String>,
    /// The files that those lines are in, as they then were.
    pub files: Vec<TextFile>,
}

/// A function at a line, before that runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Moment)]
pub struct RecordedStep {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// How many calls deep it is.
    pub depth: u32,
    /// Its locals.
    pub locals: Vec<LocalVariable>,
}

/// A local variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Local)]
pub struct LocalVariable {
    /// Its name.
    pub name: String,
    /// Its value as text, shortened.
    pub value: String,
}

/// What a chunk of Lua did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Evaluated)]
pub struct EvalOutput {
    /// What it returned; a list, if it returned several values.
    pub value: Json,
    /// What it logged.
    pub printed: Vec<String>,
}

/// The script errors that have come from one line under one handler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Fault)]
pub struct ErrorDetail {
    /// The handler, such as `Door:shut`.
    pub handler: String,
    /// The latest error, with its file and line.
    pub message: String,
    /// Its traceback.
    pub traceback: String,
    /// The locals of the function that raised it.
    pub locals: Vec<LocalVariable>,
    /// How many there have been.
    pub count: u64,
    /// When the latest was.
    pub last: f64,
}

/// One entry of the rules' log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    /// Rises with each line, across restarts too.
    pub number: u64,
    pub time: Time,
    /// Whether it reports an error, and not a `dee.log` or a change of content.
    pub error: bool,
    /// What it says. An error's first report ends with its traceback, on further lines.
    pub text: String,
}

/// The script errors that have come from one line under one handler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorGroup {
    /// The handler, such as `Door:shut`.
    pub handler: String,
    pub message: String,
    pub traceback: String,
    pub count: u64,
    pub last: Time,
}

/// What one handler has cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HandlerCost {
    /// The handler, such as `Door:shut` or `Door verb open`.
    pub handler: String,
    pub calls: u64,
    pub errors: u64,
    /// The time that they took, in milliseconds.
    pub total_ms: f64,
    /// The longest, in milliseconds.
    pub max_ms: f64,
}

/// What a creature has in mind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MindView {
    pub entity: EntityId,
    pub brain: String,
    /// The state that it is in, if its brain has states.
    pub state: Option<String>,
    /// The entities and verbs that it has queued, in order.
    pub queue: Vec<(EntityId, String)>,
    /// What it last scored, best first.
    pub options: Vec<OptionView>,
}

/// One verb that a creature has scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OptionView {
    pub entity: EntityId,
    pub entity_type: String,
    pub verb: String,
    pub score: f64,
    /// How far away it was, in metres.
    pub distance: f64,
}

//! One call of a player's script, which the rules hand to a brain node, and its outcome.

use dee_model::ids::EntityId;
use dee_model::table;
use dee_model::time::Time;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};

/// The most that a script's source, a call's input or its result may take.
pub const MAX_SCRIPT_BYTES: usize = 64 << 10;
/// How deeply the tables of an input or a result may nest.
pub const MAX_SCRIPT_DEPTH: usize = 16;

/// It carries all that the call needs, so a node keeps nothing for a script that is idle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptJob {
    /// Who pays for it. An owner has one job at a time.
    pub owner: EntityId,
    /// The path of the brain file whose function calls the script's handlers.
    pub library: String,
    pub source: String,
    pub input: Value,
    /// For `math.random`.
    pub seed: u64,
    /// When its owner's budget will be full again. The earliest goes first, so light users do not wait for heavy ones.
    pub rank: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptOutcome {
    pub result: Result<Value, ScriptFailure>,
    /// What it printed, whether or not it then failed.
    pub printed: Vec<String>,
    /// Its instructions or, if that is more, its processor time in the same unit.
    pub cost: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptFailure {
    /// The script's line, or 0 if none is to blame.
    pub line: u32,
    pub reason: String,
    /// Whether it was stopped at one of a call's limits.
    pub over_limit: bool,
}

/// Whether a value may be an input or a result.
pub fn fits_script(value: &Value) -> bool {
    table::depth(value) <= MAX_SCRIPT_DEPTH && table::bytes(value) <= MAX_SCRIPT_BYTES
}

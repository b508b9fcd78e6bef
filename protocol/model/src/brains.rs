//! The files of a game that brain nodes and bots run.

use serde::{Deserialize, Serialize};

use crate::value::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BrainFiles {
    /// Every file in `brains`, a package's before the game's, by path from the game's folder.
    pub files: Vec<(String, String)>,
    /// The sheets, as `dee.data` has them.
    pub data: Value,
}

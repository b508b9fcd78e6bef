//! Calls that are saved for later. They are data, so that they survive a restart and a reload.

use std::rc::Rc;
use std::time::Duration;

use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};

/// A method to be called later, with its arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Callback {
    pub(crate) method: Rc<str>,
    pub(crate) args: Vec<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Timer {
    pub(crate) entity: EntityId,
    pub(crate) due: Time,
    /// The period, if it repeats.
    pub(crate) every: Option<Duration>,
    pub(crate) callback: Callback,
}

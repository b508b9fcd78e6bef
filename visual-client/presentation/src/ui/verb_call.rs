//! A verb that the player has chosen, while its arguments are being collected.

use dee_model::ids::EntityId;
use dee_model::interface::{Argument, Range, ValueKind, Verb, built_in};
use dee_model::value::Value;

const MAX_REPORT_CHARS: usize = 200;

/// A verb, with the arguments that are known so far.
#[derive(Clone, PartialEq)]
pub struct VerbCall {
    pub(super) target: EntityId,
    pub(super) verb: Verb,
    pub(super) args: Vec<(String, Value)>,
    /// Whether to ask for those that have defaults too. A panel's button does not.
    pub(super) asks_all: bool,
}

impl VerbCall {
    pub(super) fn new(target: EntityId, verb: &Verb) -> Self {
        Self { target, verb: verb.clone(), args: Vec::new(), asks_all: true }
    }

    pub(super) fn report(own: EntityId, player: EntityId) -> Self {
        let reason = Argument { max_length: Some(MAX_REPORT_CHARS), ..required("reason", ValueKind::String) };
        let verb = Verb {
            name: built_in::REPORT.to_owned(),
            label: "Report to the moderators".to_owned(),
            range: Range::Own,
            through: true,
            hidden: true,
            timed: false,
            exclusive: false,
            key: None,
            aim: false,
            hold: false,
            args: vec![reason],
            offers: Vec::new(),
        };
        Self { target: own, verb, args: vec![("player".to_owned(), Value::Entity(player))], asks_all: true }
    }
}

pub(super) fn required(name: &str, kind: ValueKind) -> Argument {
    let name = name.to_owned();
    Argument { name, kind, default: Value::Nil, min: None, max: None, one_of: Vec::new(), max_length: None }
}

//! A verb that the player has chosen, while its arguments are being collected.

use dee_model::ids::EntityId;
use dee_model::interface::{Argument, Range, ValueKind, Verb, built_in};
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::Call;
use dee_replica::Replica;

use super::labels;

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
        let verb = plain_verb(built_in::REPORT, tr!("Report to the moderators"), vec![reason]);
        Self { target: own, verb, args: vec![("player".to_owned(), Value::Entity(player))], asks_all: true }
    }

    /// The call's entity may be out of view, so that its verb is not known here.
    pub(super) fn of_widget(Call { target, verb, args, open_args }: Call, replica: &Replica) -> Self {
        let verb = match replica.type_of(target).and_then(|it| it.verb(&verb)) {
            Some(known) => Verb { aim: known.aim, ..plain_verb(&verb, &known.label, open_args) },
            None => plain_verb(&verb, &labels::title(&verb), open_args),
        };
        Self { target, verb, args, asks_all: false }
    }
}

fn plain_verb(name: &str, label: &str, args: Vec<Argument>) -> Verb {
    Verb {
        name: name.to_owned(),
        label: label.to_owned(),
        range: Range::Own,
        through: true,
        hidden: true,
        timed: false,
        exclusive: false,
        key: None,
        aim: false,
        hold: false,
        args,
        offers: Vec::new(),
    }
}

pub(super) fn required(name: &str, kind: ValueKind) -> Argument {
    let name = name.to_owned();
    Argument { name, kind, default: Value::Nil, min: None, max: None, one_of: Vec::new(), max_length: None }
}

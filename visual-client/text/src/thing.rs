//! The things that a player can name, and the verbs that they can use on them.

use std::sync::Arc;

use dee_brain::SeenEntity;
use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::interface::Verb;
use dee_model::tr;
use dee_model::value::Value;

use crate::output::translate;
use crate::phrase::Phrase;

/// Something in sight or held, nearest first.
pub(crate) struct Thing {
    pub(crate) seen: SeenEntity,
    pub(crate) verbs: Arc<[Verb]>,
    pub(crate) is_self: bool,
}

/// A verb with its target and arguments: one way to parse a line.
#[derive(Clone)]
pub(crate) struct Action {
    pub(crate) target: EntityId,
    pub(crate) verb: Verb,
    pub(crate) args: Vec<(String, Value)>,
}

impl Thing {
    /// How well a name fits it: 2 if it is the whole of its label or type, 1 if it is some of their words.
    pub(crate) fn match_score(&self, name: &[&str]) -> u8 {
        if self.is_self && matches!(name, ["me" | "myself" | "self"])
            || name == [format!("#{}", self.seen.entity)]
        {
            return 2;
        }
        Phrase::new(&self.seen.label)
            .match_score(name)
            .max(Phrase::of_name(&self.seen.entity_type).match_score(name))
    }
}

/// The thing that a name fits best and, of those, the nearest. Others come before the player's own avatar.
pub(crate) fn find<'a>(things: &'a [Thing], name: &Phrase) -> Result<&'a Thing, PlayerRefusal> {
    let name = name.trimmed();
    let words = name.words();
    let fitting = things.iter().rev().filter(|thing| thing.match_score(&words) > 0);
    let best = fitting.max_by_key(|thing| (thing.seen.notable, thing.match_score(&words), !thing.is_self));
    best.ok_or_else(|| tr!("You see no {thing}.", thing = name.typed()).into())
}

/// The ways that a verb may be typed.
pub(crate) fn forms(verb: &Verb) -> [Phrase; 4] {
    [
        Phrase::of_name(&verb.name),
        Phrase::new(&verb.label),
        Phrase::new(&verb.name),
        Phrase::new(&translate(&verb.label)),
    ]
}

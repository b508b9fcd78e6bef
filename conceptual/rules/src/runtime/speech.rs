//! Enforces mutes and hidden names on whatever a handler says, so that no game has to.

use std::cell::{Cell, RefCell};

use dee_model::ids::EntityId;
use dee_model::timeline::{Step, Timeline};
use dee_model::value::Value;
use dee_script::charge;

use super::Runtime;
use crate::accounts::{NameMask, TypedText, alias};
use crate::state::State;

const MUTED: &str = "You are muted.";
/// The instructions that looking for names in one byte of text counts as.
const MASK_COST: u64 = 20;

/// What the open handler has done that bears on its words.
#[derive(Default)]
pub(super) struct Speech {
    /// The avatars with hidden names that it has read.
    names_read: RefCell<Vec<EntityId>>,
    /// A muted actor whose verb it is, and who has typed something.
    typist: Cell<Option<EntityId>>,
}

impl Speech {
    pub(super) fn begin(&self) {
        self.names_read.borrow_mut().clear();
    }

    pub(super) fn note_name_read(&self, state: &State, id: EntityId) {
        if alias(state, id).is_some() && !self.names_read.borrow().contains(&id) {
            self.names_read.borrow_mut().push(id);
        }
    }
}

impl Runtime {
    /// Runs one of a verb's handlers. If its actor is muted, it is refused should it pass on what the actor typed.
    pub(crate) fn for_verb(
        &self,
        (actor, target, verb): (EntityId, EntityId, &str),
        args: impl FnOnce() -> Value,
        call: impl FnOnce() -> mlua::Result<()>,
    ) -> mlua::Result<()> {
        let (typed, mark) = self.read(|state| {
            let verb = state.is_muted(actor).then(|| state.verb(target, verb)).flatten();
            Ok((verb.and_then(|verb| TypedText::of(state, verb, &args())), state.steps.len()))
        })?;
        let outer = self.speech.typist.replace(typed.as_ref().map(|_| actor));
        let result = self.for_actor(Some(actor), call);
        self.speech.typist.set(outer);
        result?;
        let Some(typed) = typed else { return Ok(()) };
        let escapes = self.read(|state| Ok(typed.escapes(state, &state.steps[mark..], actor)))?;
        if escapes { Err(self.refusal_for(MUTED.to_owned())) } else { Ok(()) }
    }

    /// Whether a line in an entity's name is to be heard. A muted player who has typed it is told why not. Any other
    /// is only dropped, so that a mute never keeps a player from playing.
    fn may_speak(&self, speaker: EntityId) -> mlua::Result<bool> {
        if self.speech.typist.get() == Some(speaker) {
            return Err(self.refusal_for(MUTED.to_owned()));
        }
        self.read(|state| Ok(!state.is_muted(speaker)))
    }

    /// Hides names in what an entity's timeline says or, if the entity is muted, turns that into pauses.
    pub(super) fn vet_timeline(&self, timeline: &mut Timeline, speaker: EntityId) -> mlua::Result<()> {
        match timeline {
            Timeline::Step(Step::Say(line), _) if self.may_speak(speaker)? => {
                self.mask(line.len(), None, |mask| mask.string(line))?;
            }
            Timeline::Step(step @ Step::Say(_), _) => *step = Step::Wait,
            Timeline::Step(..) => {}
            Timeline::Sequence(parts) | Timeline::Together(parts) => {
                parts.iter_mut().try_for_each(|part| self.vet_timeline(part, speaker))?;
            }
        }
        Ok(())
    }

    /// Whether a published line is to be heard. One that names the player who has caused it, as "Ada joins." does,
    /// counts as that player's.
    pub(super) fn may_publish(&self, line: &str, from: Option<EntityId>) -> mlua::Result<bool> {
        let scope = self.scope.get();
        let muted = self.read(|state| {
            let is_named = |id: &EntityId| {
                let names =
                    [state.shown_name(*id).unwrap_or_default(), state.account_of(*id).map(str::to_owned)];
                Some(*id) == from || names.iter().flatten().any(|name| line.contains(name))
            };
            Ok([from, scope.actor, scope.acting]
                .into_iter()
                .flatten()
                .filter(|id| state.is_muted(*id))
                .find(is_named))
        })?;
        muted.map_or(Ok(true), |speaker| self.may_speak(speaker))
    }

    /// Hides names in a line for one reader, or for everyone.
    pub(crate) fn masked(&self, mut line: String, reader: Option<EntityId>) -> mlua::Result<String> {
        self.mask(line.len(), reader, |mask| mask.string(&mut line)).map(|()| line)
    }

    /// Hides names in what `apply` has, which is about so many bytes.
    pub(super) fn mask(
        &self,
        bytes: usize,
        reader: Option<EntityId>,
        apply: impl FnOnce(&NameMask),
    ) -> mlua::Result<()> {
        let meant = self.speech.names_read.borrow();
        let applied = self.read(|state| Ok(NameMask::new(state, &meant, reader).map(|mask| apply(&mask))))?;
        applied.map_or(Ok(()), |()| charge(bytes as u64 * MASK_COST))
    }
}

//! Enforces mutes and hidden names on whatever a handler says, so that no game has to. Also `dee.refuse`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dee_accounts::NameMask;
use dee_model::ids::EntityId;
use dee_model::text::plain;
use dee_model::timeline::{Step, Timeline};
use dee_model::tr;
use dee_model::value::Value;
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::options::line_argument;
use super::typed_text::TypedText;
use crate::state::{Entities, Read, State};

const MUTED: &str = tr!("You are muted.");
/// The instructions that looking for names in one byte of text counts as.
const MASK_COST: u64 = 20;

pub(super) fn bind(bindings: &mut Bindings, speech: &Rc<Speech>) -> mlua::Result<()> {
    bindings.dee.add("refuse", speech, Speech::refuse)
}

pub(crate) struct Speech {
    context: Rc<HandlerContext>,
    /// The avatars with hidden names that the running handler has read.
    names_read: RefCell<Vec<EntityId>>,
    /// A muted actor whose verb is running, and who has typed something.
    muted_author: Cell<Option<EntityId>>,
}

impl Speech {
    pub(super) fn new(context: &Rc<HandlerContext>) -> Rc<Self> {
        Rc::new(Self {
            context: context.clone(),
            names_read: RefCell::default(),
            muted_author: Cell::default(),
        })
    }

    pub(super) fn begin(&self) {
        self.names_read.borrow_mut().clear();
    }

    pub(super) fn note_name_read(&self, state: &State, id: EntityId) {
        state.reads.note_all(state.entities.get(id).filter(|it| it.avatar).map(|_| Read::Account(id)));
        if state.accounts().alias(id).is_some() && !self.names_read.borrow().contains(&id) {
            self.names_read.borrow_mut().push(id);
        }
    }

    fn refuse(&self, lua: &Lua, reason: LuaValue) -> mlua::Result<()> {
        self.context.read(|_| Ok(()))?;
        let reason = if reason.is_nil() {
            tr!("Refused.").to_owned()
        } else {
            line_argument(lua, &reason, "a reason")?
        };
        Err(self.context.refuse(self.masked(reason, self.context.actor())?))
    }

    /// Runs one of a verb's handlers. If its actor is muted, it is refused should it pass on what the actor typed.
    pub(crate) fn for_verb(
        &self,
        (actor, target, verb): (EntityId, EntityId, &str),
        args: impl FnOnce() -> Value,
        call: impl FnOnce() -> mlua::Result<()>,
    ) -> mlua::Result<()> {
        let (typed, mark) = self.context.read(|state| {
            let verb = state.accounts().is_muted(actor).then(|| state.entities.verb(target, verb)).flatten();
            Ok((verb.and_then(|verb| TypedText::of(state, verb, &args())), state.undo.len()))
        })?;
        let outer = self.muted_author.replace(typed.as_ref().map(|_| actor));
        let result = self.context.for_actor(Some(actor), call);
        self.muted_author.set(outer);
        result?;
        let Some(typed) = typed else { return Ok(()) };
        let leaks = self.context.read(|state| Ok(typed.leaks(state, &state.undo[mark..], actor)))?;
        if leaks { Err(self.context.refuse(MUTED.to_owned())) } else { Ok(()) }
    }

    /// Whether a line in an entity's name is to be heard. A muted player who has typed it is told why not. Any other
    /// is only dropped, so that a mute never keeps a player from playing.
    fn may_speak(&self, speaker: EntityId) -> mlua::Result<bool> {
        if self.muted_author.get() == Some(speaker) {
            return Err(self.context.refuse(MUTED.to_owned()));
        }
        self.context.read(|state| Ok(!state.accounts().is_muted(speaker)))
    }

    /// Hides names in what an entity's timeline says or, if the entity is muted, turns that into pauses.
    pub(super) fn filter_timeline(&self, timeline: &mut Timeline, speaker: EntityId) -> mlua::Result<()> {
        match timeline {
            Timeline::Step(Step::Say(line), _) if self.may_speak(speaker)? => {
                self.mask(line.len(), None, |mask| mask.string(line))?;
            }
            Timeline::Step(step @ Step::Say(_), _) => *step = Step::Wait,
            Timeline::Step(..) => {}
            Timeline::Sequence(parts) | Timeline::Together(parts) => {
                parts.iter_mut().try_for_each(|part| self.filter_timeline(part, speaker))?;
            }
        }
        Ok(())
    }

    /// Whether a published line is to be heard. One that names the player who has caused it, as "Ada joins." does,
    /// counts as that player's.
    pub(super) fn may_publish(&self, line: &str, from: Option<EntityId>) -> mlua::Result<bool> {
        let line = plain(line);
        let muted = self.context.read(|state| {
            let is_named = |id: &EntityId| {
                let names = [
                    state.looks.shown_name(&state.entities, state.accounts(), *id).unwrap_or_default(),
                    state.entities.account_of(*id).map(str::to_owned),
                ];
                Some(*id) == from || names.iter().flatten().any(|name| line.contains(&*plain(name)))
            };
            Ok([from, self.context.actor(), self.context.acting()]
                .into_iter()
                .flatten()
                .filter(|id| state.accounts().is_muted(*id))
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
        apply: impl FnOnce(&NameMask<Entities>),
    ) -> mlua::Result<()> {
        let mentioned = self.names_read.borrow();
        let applied = self
            .context
            .read(|state| Ok(NameMask::new(state.accounts(), &mentioned, reader).map(|mask| apply(&mask))))?;
        applied.map_or(Ok(()), |()| charge(bytes as u64 * MASK_COST))
    }
}

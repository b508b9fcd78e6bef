//! Timed verbs, `dee.doing` and `dee.interrupt`.
//!
//! Each call of `start` is followed by one of `run` or one of `interrupted`.

use std::rc::Rc;
use std::time::Duration;

use dee_compiler::{Timed, Verb, VerbDuration};
use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_script::to_lua;
use dee_store::RowKind;
use mlua::{Function, Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::classes::Classes;
use super::context::HandlerContext;
use super::handles::Handle;
use super::options;
use super::speech::Speech;
use super::timers::wait_of;
use crate::limits::MAX_SECONDS;
use crate::state::{Participants, Read, TimedAction};

pub(super) fn bind(bindings: &mut Bindings, verbs: &Rc<TimedVerbs>) -> mlua::Result<()> {
    bindings.dee.add("doing", verbs, doing)?;
    bindings.dee.add("interrupt", verbs, interrupt)
}

fn doing(verbs: &TimedVerbs, lua: &Lua, actor: LuaValue) -> mlua::Result<LuaValue> {
    let actor = actor_argument(lua, &actor, "dee.doing")?;
    verbs.context.note([Read::Rows(actor, RowKind::TimedVerb)])?;
    to_lua(lua, &verbs.context.read(|state| Ok(state.timed_actions.get(actor).map_or(Value::Nil, as_table)))?)
}

fn interrupt(verbs: &TimedVerbs, lua: &Lua, actor: LuaValue) -> mlua::Result<()> {
    verbs.context.count_request()?;
    verbs.interrupt(actor_argument(lua, &actor, "dee.interrupt")?)
}

fn actor_argument(lua: &Lua, given: &LuaValue, call: &str) -> mlua::Result<EntityId> {
    Ok(options::entity(options::data(lua, given, call)?, &format!("what {call} is given"))?)
}

fn as_table(action: &TimedAction) -> Value {
    Value::record([
        ("entity", Value::Entity(action.target)),
        ("verb", (*action.verb).into()),
        ("ends", action.ends.map_or(Value::Nil, |ends| Value::Number(ends.seconds()))),
    ])
}

pub(crate) struct TimedVerbs {
    context: Rc<HandlerContext>,
    classes: Rc<Classes>,
    speech: Rc<Speech>,
}

impl TimedVerbs {
    pub(super) fn new(context: &Rc<HandlerContext>, classes: &Rc<Classes>, speech: &Rc<Speech>) -> Rc<Self> {
        Rc::new(Self { context: context.clone(), classes: classes.clone(), speech: speech.clone() })
    }

    /// Starts a timed verb, or joins it, in place of whatever the actor was doing.
    pub(crate) fn begin(
        &self,
        (actor, target): (EntityId, EntityId),
        (verb, timed): (&Verb, &Timed),
        args: Value,
    ) -> mlua::Result<()> {
        let poses = self.context.poses();
        self.interrupt(actor)?;
        let participants = self.context.write(|state| {
            state.entities.require(actor).and(state.entities.require(target))?;
            let (verb, began) = (verb.name.as_str().into(), state.now);
            state.timed_actions.set(
                &mut state.undo,
                actor,
                Some(TimedAction { target, verb, args: args.clone(), began, ends: None, poses }),
            );
            Ok(state.timed_actions.participants(&state.entities, actor))
        })?;
        let under_way = participants.iter().find_map(|(_, action)| action.ends);
        if under_way.is_none() && timed.actors.is_some_and(|(least, _)| participants.len() < least as usize) {
            return Ok(());
        }
        let now = self.context.read(|state| Ok(state.now))?;
        let ends = match under_way {
            Some(ends) => ends,
            None => now + self.duration(timed, (actor, target), &args)?,
        };
        for (member, action) in participants.iter().filter(|(_, action)| action.ends.is_none()) {
            // An earlier member's `start` may have put an end to it all.
            let started = self.context.write(|state| {
                let waiting = state.timed_actions.get(*member).is_some();
                state.timed_actions.set(
                    &mut state.undo,
                    *member,
                    waiting.then(|| TimedAction { began: now, ends: Some(ends), ..action.clone() }),
                );
                Ok(waiting)
            })?;
            if let Some(start) = timed.start.as_ref().filter(|_| started) {
                self.call_for(start, *member, action, &participants)?;
            }
        }
        Ok(())
    }

    fn duration(
        &self,
        timed: &Timed,
        (actor, target): (EntityId, EntityId),
        args: &Value,
    ) -> mlua::Result<Duration> {
        const WHAT: &str = "what a verb's duration returns";
        let seconds = match &timed.duration {
            VerbDuration::Seconds(seconds) => *seconds,
            VerbDuration::Computed(function) => {
                let lua = self.context.lua();
                let seconds = dee_script::call(
                    &lua,
                    function,
                    (Handle::Entity(target), Handle::Entity(actor), to_lua(&lua, args)?),
                )?;
                options::number(options::data(&lua, &seconds, WHAT)?, 0.0..=MAX_SECONDS, WHAT)?
            }
        };
        Ok(wait_of(seconds))
    }

    /// Calls `run` for the participants whose time is up.
    pub(crate) fn complete(&self, participants: &Participants) -> mlua::Result<()> {
        self.call_for_each(participants, participants, |verb| Some(&verb.run))
    }

    /// Takes an actor out of its timed verb, if it is in one.
    pub(super) fn interrupt(&self, actor: EntityId) -> mlua::Result<()> {
        self.context.atomically(|| {
            let (participants, stopped) = self.context.write(|state| {
                Ok((
                    state.timed_actions.participants(&state.entities, actor),
                    state.timed_actions.stop(&mut state.undo, &state.entities, actor),
                ))
            })?;
            self.call_interrupted(&stopped, &participants)
        })
    }

    /// Calls `interrupted` for the participants who have stopped.
    pub(crate) fn call_interrupted(
        &self,
        stopped: &Participants,
        participants: &Participants,
    ) -> mlua::Result<()> {
        self.call_for_each(stopped, participants, |verb| verb.timed.as_ref()?.interrupted.as_ref())
    }

    fn call_for_each(
        &self,
        members: &Participants,
        participants: &Participants,
        handler: impl Fn(&Verb) -> Option<&Function>,
    ) -> mlua::Result<()> {
        for (actor, action) in members.iter().filter(|(_, action)| action.ends.is_some()) {
            let class = self.context.read(|state| {
                Ok(state.entities.get(*actor).and(self.classes.class_of(state, action.target)))
            })?;
            if let Some(handler) = class.as_ref().and_then(|class| handler(class.verbs.get(&*action.verb)?)) {
                self.call_for(handler, *actor, action, participants)?;
            }
        }
        Ok(())
    }

    fn call_for(
        &self,
        handler: &Function,
        actor: EntityId,
        action: &TimedAction,
        participants: &Participants,
    ) -> mlua::Result<()> {
        let lua = self.context.lua();
        let actors =
            lua.create_sequence_from(participants.iter().map(|(actor, _)| Handle::Entity(*actor)))?;
        let args = to_lua(&lua, &action.args)?;
        let args = (Handle::Entity(action.target), Handle::Entity(actor), args, actors);
        let call = || self.context.acting_as(action.target, || dee_script::call(&lua, handler, args));
        let call = || self.context.with_poses(action.poses, call);
        self.speech.for_verb((actor, action.target, &action.verb), || action.args.clone(), call)
    }
}

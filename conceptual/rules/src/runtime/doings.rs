//! The handlers of timed verbs. Each call of `start` is followed by one of `run` or one of `interrupted`.

use std::rc::Rc;
use std::time::Duration;

use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_script::to_lua;
use mlua::{Function, Lua, Value as LuaValue};

use super::{Handle, Runtime, options};
use crate::limits::{MAX_SECONDS, MIN_TIMER};
use crate::state::{Doing, Party};
use dee_compiler::{Timed, Verb, VerbDuration};

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>, dee: &mlua::Table) -> mlua::Result<()> {
    let actor = |lua: &Lua, given: &LuaValue, call: &str| {
        options::entity(options::data(lua, given, call)?, &format!("what {call} is given"))
            .map_err(mlua::Error::RuntimeError)
    };
    let doing = move |runtime: &Runtime, lua: &Lua, given: LuaValue| {
        let actor = actor(lua, &given, "dee.doing")?;
        to_lua(lua, &runtime.read(|state| Ok(state.doing(actor).map_or(Value::Nil, as_table)))?)
    };
    let interrupt = move |runtime: &Runtime, lua: &Lua, given: LuaValue| {
        runtime.count_request()?;
        runtime.interrupt(actor(lua, &given, "dee.interrupt")?)
    };
    dee.set("doing", runtime.function(lua, doing)?)?;
    dee.set("interrupt", runtime.function(lua, interrupt)?)
}

fn as_table(doing: &Doing) -> Value {
    Value::record([
        ("entity", Value::Entity(doing.target)),
        ("verb", (*doing.verb).into()),
        ("ends", doing.ends.map_or(Value::Nil, |ends| Value::Number(ends.seconds()))),
    ])
}

impl Runtime {
    /// Starts a timed verb, or joins it, in place of whatever the actor was doing.
    pub(crate) fn begin(
        &self,
        (actor, target): (EntityId, EntityId),
        (verb, timed): (&Verb, &Timed),
        args: Value,
    ) -> mlua::Result<()> {
        self.interrupt(actor)?;
        let party = self.write(|state| {
            state.living(actor).and(state.living(target))?;
            let (verb, began) = (verb.name.as_str().into(), state.now);
            state.set_doing(actor, Some(Doing { target, verb, args: args.clone(), began, ends: None }));
            Ok(state.party(actor))
        })?;
        let under_way = party.iter().find_map(|(_, doing)| doing.ends);
        if under_way.is_none() && timed.actors.is_some_and(|(least, _)| party.len() < least as usize) {
            return Ok(());
        }
        let now = self.read(|state| Ok(state.now))?;
        let ends = match under_way {
            Some(ends) => ends,
            None => now + self.duration(timed, (actor, target), &args)?,
        };
        for (member, doing) in party.iter().filter(|(_, doing)| doing.ends.is_none()) {
            // An earlier member's `start` may have put an end to it all.
            let started = self.write(|state| {
                let waiting = state.doing(*member).is_some();
                state.set_doing(
                    *member,
                    waiting.then(|| Doing { began: now, ends: Some(ends), ..doing.clone() }),
                );
                Ok(waiting)
            })?;
            if let Some(start) = timed.start.as_ref().filter(|_| started) {
                self.call_for(start, *member, doing, &party)?;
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
                let lua = self.lua();
                let seconds = dee_script::call(
                    &lua,
                    function,
                    (Handle::Entity(target), Handle::Entity(actor), to_lua(&lua, args)?),
                )?;
                options::number(options::data(&lua, &seconds, WHAT)?, 0.0..=MAX_SECONDS, WHAT)
                    .map_err(mlua::Error::RuntimeError)?
            }
        };
        Ok(Duration::from_micros((seconds * 1e6).round() as u64).max(MIN_TIMER))
    }

    /// Calls `run` for a party whose time is up.
    pub(crate) fn complete(&self, party: &Party) -> mlua::Result<()> {
        self.call_for_each(party, party, |verb| Some(&verb.run))
    }

    /// Takes an actor out of its timed verb, if it is in one.
    pub(crate) fn interrupt(&self, actor: EntityId) -> mlua::Result<()> {
        self.atomically(|| {
            let (party, stopped) = self.write(|state| Ok((state.party(actor), state.give_up(actor))))?;
            self.break_off(&stopped, &party)
        })
    }

    /// Calls `interrupted` for those of a party who have stopped.
    pub(crate) fn break_off(&self, stopped: &Party, party: &Party) -> mlua::Result<()> {
        self.call_for_each(stopped, party, |verb| verb.timed.as_ref()?.interrupted.as_ref())
    }

    fn call_for_each(
        &self,
        members: &Party,
        party: &Party,
        handler: impl Fn(&Verb) -> Option<&Function>,
    ) -> mlua::Result<()> {
        for (actor, doing) in members.iter().filter(|(_, doing)| doing.ends.is_some()) {
            let class =
                self.read(|state| Ok(state.get(*actor).and(self.members.class(state, doing.target))))?;
            if let Some(handler) = class.as_ref().and_then(|class| handler(class.verbs.get(&*doing.verb)?)) {
                self.call_for(handler, *actor, doing, party)?;
            }
        }
        Ok(())
    }

    fn call_for(
        &self,
        handler: &Function,
        actor: EntityId,
        doing: &Doing,
        party: &Party,
    ) -> mlua::Result<()> {
        let lua = self.lua();
        let actors = lua.create_sequence_from(party.iter().map(|(actor, _)| Handle::Entity(*actor)))?;
        let args = to_lua(&lua, &doing.args)?;
        let args = (Handle::Entity(doing.target), Handle::Entity(actor), args, actors);
        let call = || self.acting_as(doing.target, || dee_script::call(&lua, handler, args));
        self.for_verb((actor, doing.target, &doing.verb), || doing.args.clone(), call)
    }
}

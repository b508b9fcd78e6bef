//! The basic functions of `dee`, and the engine's basic methods on entities.

use std::rc::Rc;
use std::time::Duration;

use dee_client_protocol::message::Notice;
use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_script::charge;
use mlua::{Function, Lua, Value as LuaValue, Variadic};

use super::handles::receiver;
use super::members::Methods;
use super::{Runtime, options};
use crate::limits::{MAX_DRIFT_RATE, MAX_LINE_BYTES, MAX_SECONDS, MIN_TIMER};
use crate::state::{Callback, State, Step, Timer};

/// The instructions that a logged line counts as.
const LOG_COST: u64 = 5_000;

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>, dee: &mlua::Table) -> mlua::Result<()> {
    let tostring: Function = lua.globals().get("tostring")?;
    let log = runtime.function(lua, move |runtime, _, parts| runtime.log(&tostring, &parts))?;
    lua.globals().set("print", &log)?;
    dee.set("log", log)?;
    dee.set("spawn", runtime.function(lua, Runtime::spawn)?)?;
    dee.set("refuse", runtime.function(lua, Runtime::refuse)?)?;
    dee.set("now", runtime.function(lua, |runtime, _, ()| runtime.read(|state| Ok(state.now.seconds())))?)
}

pub(super) fn entity_methods(lua: &Lua, runtime: &Rc<Runtime>) -> mlua::Result<Methods> {
    let exists = |runtime: &Runtime, _: &Lua, this| {
        let id = receiver(&this, "exists")?;
        runtime.read(|state| Ok(state.get(id).is_some()))
    };
    Ok(vec![
        ("is", runtime.function(lua, Runtime::is)?),
        ("exists", runtime.function(lua, exists)?),
        ("destroy", runtime.function(lua, |runtime, _, this| runtime.destroy(receiver(&this, "destroy")?))?),
        ("after", runtime.function(lua, |runtime, lua, args| runtime.add_timer(lua, "after", args))?),
        ("every", runtime.function(lua, |runtime, lua, args| runtime.add_timer(lua, "every", args))?),
        ("cancel", runtime.function(lua, Runtime::cancel)?),
        ("tell", runtime.function(lua, Runtime::tell)?),
        ("drift", runtime.function(lua, Runtime::drift)?),
    ])
}

pub(super) fn text(lua: &Lua, value: &LuaValue, what: &str) -> mlua::Result<String> {
    options::text(options::data(lua, value, what)?, what).map_err(mlua::Error::RuntimeError)
}

/// Text for a player. A number will do, as it does for `..`.
pub(super) fn line(lua: &Lua, value: &LuaValue, what: &str) -> mlua::Result<String> {
    let line =
        text(lua, &lua.coerce_string(value.clone())?.map_or_else(|| value.clone(), LuaValue::String), what)?;
    if line.len() > MAX_LINE_BYTES {
        return Err(mlua::Error::runtime(format!("{what} is over the limit of {MAX_LINE_BYTES} bytes")));
    }
    Ok(line)
}

/// A method of an entity's class, with arguments, to be called later.
pub(super) fn callback(
    runtime: &Runtime,
    lua: &Lua,
    id: EntityId,
    call: &str,
    args: &[LuaValue],
) -> mlua::Result<Callback> {
    let (method, args) = args.split_first().unwrap_or((&LuaValue::Nil, &[]));
    if method.is_function() {
        let message = format!("{call} takes a method's name, not a function, so that it can be saved");
        return Err(mlua::Error::runtime(message));
    }
    let method = text(lua, method, "a method's name")?;
    runtime.read(|state| state.check_method(id, &method))?;
    Ok(Callback { method: method.into(), args: options::kept(lua, args, call)? })
}

impl State {
    pub(crate) fn check_method(&self, id: EntityId, method: &str) -> Result<(), String> {
        self.living(id)?;
        self.blueprint(id).ok_or("its type has been removed")?.check_method(method)
    }
}

impl Runtime {
    fn log(&self, tostring: &Function, parts: &Variadic<LuaValue>) -> mlua::Result<()> {
        charge(LOG_COST)?;
        let mut line = String::new();
        for (index, part) in parts.iter().enumerate() {
            let text = tostring.call::<mlua::LuaString>(part)?;
            line.extend([if index == 0 { "" } else { " " }, &text.to_string_lossy()]);
            if line.len() > MAX_LINE_BYTES {
                line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
                break;
            }
        }
        match &*self.state.borrow() {
            Some(state) => state.borrow_mut().said.push(line),
            None => tracing::info!(target: "rules", "{line}"),
        }
        Ok(())
    }

    fn refuse(&self, lua: &Lua, reason: LuaValue) -> mlua::Result<()> {
        self.read(|_| Ok(()))?;
        let reason = if reason.is_nil() { "Refused.".to_owned() } else { line(lua, &reason, "a reason")? };
        Err(self.refusal_for(self.masked(reason, self.scope.get().actor)?))
    }

    /// The error that ends a handler which is refused.
    pub(super) fn refusal_for(&self, reason: String) -> mlua::Error {
        let error = mlua::Error::runtime(format!("refused: {reason}"));
        self.refusal.borrow_mut().get_or_insert(reason);
        error
    }

    fn is(&self, lua: &Lua, (this, family): (LuaValue, LuaValue)) -> mlua::Result<bool> {
        let (id, family) = (receiver(&this, "is")?, text(lua, &family, "the name of a type or class")?);
        self.read(|state| match state.type_of(id) {
            Some(entity_type) if state.schema.type_name(entity_type) == family => Ok(true),
            entity_type => Ok(state.schema.family(&family)?.iter().any(|it| Some(*it) == entity_type)),
        })
    }

    fn add_timer(
        &self,
        lua: &Lua,
        call: &str,
        (this, seconds, rest): (LuaValue, LuaValue, Variadic<LuaValue>),
    ) -> mlua::Result<()> {
        self.count_request()?;
        let (entity, repeats) = (receiver(&this, call)?, call == "every");
        let (seconds, callback) =
            (options::data(lua, &seconds, call)?, callback(self, lua, entity, call, &rest)?);
        self.write(|state| {
            let least = if repeats { MIN_TIMER.as_secs_f64() } else { 0.0 };
            let seconds = options::number(seconds, least..=MAX_SECONDS, "a timer's seconds")?;
            let wait = Duration::from_micros((seconds * 1e6).round() as u64).max(MIN_TIMER);
            state.add_timer(Timer { entity, due: state.now + wait, every: repeats.then_some(wait), callback })
        })
    }

    fn cancel(&self, lua: &Lua, (this, method): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, method) = (receiver(&this, "cancel")?, text(lua, &method, "a method's name")?);
        self.write(|state| {
            // A timer may outlive its method, and must be cancellable then too.
            let mark = state.steps.len();
            state.cancel(id, Some(&method));
            if state.steps.len() == mark { state.check_method(id, &method) } else { Ok(()) }
        })
    }

    fn tell(&self, lua: &Lua, (this, told): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.count_request()?;
        let (id, told) = (receiver(&this, "tell")?, line(lua, &told, "a told line")?);
        charge(told.len() as u64)?;
        let told = self.masked(told, Some(id))?;
        self.write(|state| {
            if state.has_player(id, "told")? {
                state.steps.push(Step::Told(id, Rc::new(Notice::Tell(told))));
            }
            Ok(())
        })
    }

    fn drift(&self, lua: &Lua, (this, field, rate): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, field) = (receiver(&this, "drift")?, text(lua, &field, "a field's name")?);
        let rate = if rate.is_nil() { Value::Integer(0) } else { options::data(lua, &rate, "drift")? };
        self.write(|state| {
            state.drift(
                id,
                &field,
                options::number(rate, -MAX_DRIFT_RATE..=MAX_DRIFT_RATE, "a drift's rate")?,
            )
        })
    }
}

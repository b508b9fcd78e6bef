//! `dee.now`, `e:after`, `e:every` and `e:cancel`.

use std::rc::Rc;
use std::time::Duration;

use dee_model::ids::EntityId;
use mlua::{Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::handles::receiver;
use super::options::{self, text_argument};
use crate::limits::{MAX_SECONDS, MIN_TIMER};
use crate::state::{Callback, Read, Timer};

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("now", context, |context, _, ()| {
        context.note([Read::Clock])?;
        context.read(|state| Ok(state.now.seconds()))
    })?;
    bindings.entity.add("after", context, |context, lua, args| add_timer(context, lua, "after", args))?;
    bindings.entity.add("every", context, |context, lua, args| add_timer(context, lua, "every", args))?;
    bindings.entity.add("cancel", context, cancel)
}

/// Reads the name of a method of an entity's class, and the arguments that it will be called with later.
pub(super) fn callback(
    context: &HandlerContext,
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
    let method = text_argument(lua, method, "a method's name")?;
    context.read(|state| state.entities.check_method(id, &method))?;
    Ok(Callback { method: method.into(), args: options::saved_arguments(lua, args, call)? })
}

/// A wait of so many seconds, to the microsecond, and no shorter than [`MIN_TIMER`].
pub(super) fn wait_of(seconds: f64) -> Duration {
    Duration::from_micros((seconds * 1e6).round() as u64).max(MIN_TIMER)
}

fn add_timer(
    context: &HandlerContext,
    lua: &Lua,
    call: &str,
    (this, seconds, rest): (LuaValue, LuaValue, Variadic<LuaValue>),
) -> mlua::Result<()> {
    context.count_request()?;
    let (entity, repeats) = (receiver(&this, call)?, call == "every");
    let (seconds, callback) =
        (options::data(lua, &seconds, call)?, callback(context, lua, entity, call, &rest)?);
    context.write(|state| {
        let least = if repeats { MIN_TIMER.as_secs_f64() } else { 0.0 };
        let wait = wait_of(options::number(seconds, least..=MAX_SECONDS, "a timer's seconds")?);
        let timer = Timer { entity, due: state.now + wait, every: repeats.then_some(wait), callback };
        state.timers.add(&mut state.undo, &state.entities, timer)
    })
}

fn cancel(context: &HandlerContext, lua: &Lua, (this, method): (LuaValue, LuaValue)) -> mlua::Result<()> {
    let (id, method) = (receiver(&this, "cancel")?, text_argument(lua, &method, "a method's name")?);
    context.write(|state| {
        // A timer may outlive its method, and must be cancellable then too.
        let cancelled = state.timers.cancel(&mut state.undo, id, Some(&method));
        if cancelled { Ok(()) } else { state.entities.check_method(id, &method) }
    })
}

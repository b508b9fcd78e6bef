//! `dee.check_script`, `dee.run_script` and `dee.script_owners`: scripts that players have written.

use std::rc::Rc;

use dee_cluster_protocol::scripts::{MAX_SCRIPT_BYTES, MAX_SCRIPT_DEPTH, fits_script};
use dee_model::value::Value;
use dee_script::{charge, did_you_mean, syntax_error, to_lua};
use mlua::{Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::{HandlerContext, ITEM_COST};
use super::options::{self, Options};
use super::timers::callback;
use crate::plain::{make_plain, without_markers};
use crate::state::{Read, RuleError, ScriptCall, State, Step};

const CALL: &str = "dee.run_script";
const MAX_FEE: f64 = 1e9;
const OWNERS_LISTED: usize = 100;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("check_script", context, check_script)?;
    bindings.dee.add("run_script", context, run_script)?;
    bindings.dee.add("script_owners", context, script_owners)
}

/// Whether it compiles and, if not, why and at which line.
fn check_script(
    _: &HandlerContext,
    lua: &Lua,
    given: LuaValue,
) -> mlua::Result<(bool, Option<String>, Option<u32>)> {
    let source = source(options::data(lua, &given, "dee.check_script")?, "a script")?;
    Ok(match syntax_error(lua, &source)? {
        None => (true, None, None),
        Some(it) => (false, Some(without_markers(it.message)), (it.line > 0).then_some(it.line)),
    })
}

/// Whether the call was made. It is not if its owner has one under way.
fn run_script(
    context: &HandlerContext,
    lua: &Lua,
    (entity, given, rest): (LuaValue, LuaValue, Variadic<LuaValue>),
) -> mlua::Result<bool> {
    context.count_request()?;
    let id = options::entity_argument(lua, &entity, "the first argument of dee.run_script")?;
    let keys = ["owner", "library", "source", "input", "fee"];
    let mut given = Options::new(options::data(lua, &given, CALL)?, "a script's call", &keys)?;
    let owner = given.take("owner", options::entity)?.ok_or_else(|| RuleError(given.missing("owner")))?;
    let library = given.take("library", options::text)?.ok_or_else(|| RuleError(given.missing("library")))?;
    let source = given.take("source", source)?.ok_or_else(|| RuleError(given.missing("source")))?;
    let input = given.take("input", input)?.unwrap_or_default();
    let fee = given.number("fee", 0.0..=MAX_FEE)?.unwrap_or(0.0) as u64;
    let listener = (id, callback(context, lua, id, CALL, &rest)?);
    charge(context.read(|state| Ok(state.undo.len() as u64))?)?;
    context.write(|state| {
        state.entities.require(owner)?;
        let library = library_path(state, &library)?;
        let is_owners = |step: &Step| matches!(step, Step::CalledScript(call) if call.owner == owner);
        if state.script_calls.is_busy(owner) || state.undo.iter().any(is_owners) {
            return Ok(false);
        }
        let call = ScriptCall { owner, library, source, input, fee, listener };
        state.undo.push(Step::CalledScript(Box::new(call)));
        Ok(true)
    })
}

fn source(given: Value, what: &str) -> Result<String, RuleError> {
    let source = options::text(given, what)?;
    if source.len() > MAX_SCRIPT_BYTES {
        return Err(RuleError(format!("{what} is over the limit of {MAX_SCRIPT_BYTES} bytes")));
    }
    Ok(source)
}

fn input(mut given: Value, what: &str) -> Result<Value, RuleError> {
    let mut entities = Vec::new();
    given.collect_entities(&mut entities);
    make_plain(&mut given);
    if !entities.is_empty() {
        Err(RuleError(format!("{what} cannot hold an entity; give its id")))
    } else if !fits_script(&given) {
        Err(RuleError(format!("{what} is over {MAX_SCRIPT_BYTES} bytes or {MAX_SCRIPT_DEPTH} tables deep")))
    } else {
        Ok(given)
    }
}

fn library_path(state: &State, name: &str) -> Result<String, RuleError> {
    let modules = &state.schema().brain_modules;
    modules.get(name).cloned().ok_or_else(|| {
        let hint = did_you_mean(name, modules.keys().map(String::as_str));
        RuleError(format!("there is no module {name:?} in a brains folder{hint}"))
    })
}

fn script_owners(context: &HandlerContext, lua: &Lua, (): ()) -> mlua::Result<LuaValue> {
    context.note([Read::Clock])?;
    let (count, listed) = context.read(|state| {
        let owners = state.script_calls.costliest(state.now);
        let present = owners.iter().filter(|(owner, ..)| state.entities.get(*owner).is_some());
        let listed = present.take(OWNERS_LISTED).map(|&(owner, instructions, left)| {
            Value::record([
                ("owner", Value::Entity(owner)),
                ("instructions", Value::Integer(instructions as i64)),
                ("budget_left", Value::Number(left)),
            ])
        });
        Ok((owners.len(), Value::list(listed)))
    })?;
    charge(count as u64 * ITEM_COST)?;
    to_lua(lua, &listed)
}

//! `dee.text`: a line that each reader's client puts into its own language.

use std::fmt::Display;
use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::text;
use dee_model::value::Value;
use dee_model::widget::FIELD_PLACEHOLDER;
use dee_script::{charge, describe, did_you_mean};
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::options::{self, text_argument};
use crate::state::{RuleError, State};

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("text", context, message)
}

/// It needs the world only for an argument that is an entity, so it works while files load.
fn message(
    context: &HandlerContext,
    lua: &Lua,
    (source, given, plural): (LuaValue, LuaValue, LuaValue),
) -> mlua::Result<String> {
    let source = text_argument(lua, &source, "the line of dee.text")?;
    let plural =
        (!plural.is_nil()).then(|| text_argument(lua, &plural, "the plural of dee.text")).transpose()?;
    if given.is_nil() && plural.is_none() {
        return Ok(text::translatable(&source));
    } else if text::has_markers(&source) || plural.as_deref().is_some_and(text::has_markers) {
        return Err(mlua::Error::runtime(
            "the line of dee.text cannot hold another; pass that as an argument",
        ));
    }
    let mut arguments = Vec::new();
    for (name, value) in options::named(options::data(lua, &given, "dee.text")?, "the arguments of dee.text")?
    {
        let shown = match value {
            Value::Text(text) => text,
            Value::Integer(integer) => integer.to_string(),
            Value::Number(number) => number.to_string(),
            Value::Boolean(boolean) => boolean.to_string(),
            Value::Entity(id) => context.read(|state| label(state, id))?,
            other => {
                return Err(mlua::Error::runtime(format!(
                    "\"{name}\" in dee.text must be a string, a number or an entity, not {}",
                    describe(&other)
                )));
            }
        };
        arguments.push((name, shown));
    }
    let names = || arguments.iter().map(|(name, _)| name.as_str());
    let is_filled = |wanted: &str| {
        names().any(|name| name == wanted) || FIELD_PLACEHOLDER.trim_matches(['{', '}']) == wanted
    };
    let mut wanted = text::placeholders(&source).chain(plural.iter().flat_map(|it| text::placeholders(it)));
    if let Some(missing) = wanted.find(|name| !is_filled(name)) {
        let hint = did_you_mean(missing, names());
        return Err(mlua::Error::runtime(format!("dee.text is given no value for {{{missing}}}{hint}")));
    }
    let shown = Vec::from_iter(arguments.iter().map(|(name, value)| (&**name, value as &dyn Display)));
    let message = text::message(&source, plural.as_deref(), &shown);
    charge(message.len() as u64 * (1 + shown.len() as u64 / 8)).map(|()| message)
}

/// A player's name is never looked up as a line.
fn label(state: &State, id: EntityId) -> Result<String, RuleError> {
    let label = state.read_label(id)?.unwrap_or_default();
    Ok(if state.entities.account_of(id).is_some() { label } else { text::translatable(&label) })
}

//! `dee.log`, which is also `print`.

use std::rc::Rc;

use dee_model::text::plain;
use dee_script::charge;
use mlua::{Function, Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::HandlerContext;
use crate::limits::MAX_LINE_BYTES;

/// The instructions that a logged line counts as.
const LOG_COST: u64 = 5_000;

pub(super) fn bind(lua: &Lua, bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    let tostring: Function = lua.globals().get("tostring")?;
    bindings.dee.add("log", context, move |context, _, parts| log(context, &tostring, &parts))?;
    lua.globals().set("print", bindings.dee.get("log"))
}

fn log(context: &HandlerContext, tostring: &Function, parts: &Variadic<LuaValue>) -> mlua::Result<()> {
    charge(LOG_COST)?;
    let mut line = String::new();
    for (index, part) in parts.iter().enumerate() {
        let text = tostring.call::<mlua::LuaString>(part)?;
        line.extend([if index == 0 { "" } else { " " }, &plain(&text.to_string_lossy())]);
        if line.len() > MAX_LINE_BYTES {
            line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
            break;
        }
    }
    context.print(line);
    Ok(())
}

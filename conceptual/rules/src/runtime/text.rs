//! `dee.fold`, `dee.words` and `dee.one_line`: what a word filter needs of Unicode.

use std::rc::Rc;

use dee_accounts::text::{fold, one_line, words};
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::Runtime;
use super::calls::text;

/// The instructions that one byte counts as.
const BYTE_COST: u64 = 40;

fn argument(lua: &Lua, given: &LuaValue, call: &str) -> mlua::Result<String> {
    let text = text(lua, given, &format!("what {call} is given"))?;
    charge(text.len() as u64 * BYTE_COST).map(|()| text)
}

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>, dee: &mlua::Table) -> mlua::Result<()> {
    let list_words = |_: &Runtime, lua: &Lua, given: LuaValue| {
        let list = lua.create_table()?;
        for word in words(&argument(lua, &given, "dee.words")?) {
            let entry = lua.create_table_from([("first", word.span.start + 1), ("last", word.span.end)])?;
            entry.raw_set("folded", word.folded)?;
            list.raw_push(entry)?;
        }
        Ok(list)
    };
    dee.set("words", runtime.function(lua, list_words)?)?;
    dee.set("fold", runtime.function(lua, |_, lua, given| Ok(fold(&argument(lua, &given, "dee.fold")?)))?)?;
    let flatten = |_: &Runtime, lua: &Lua, given| Ok(one_line(&argument(lua, &given, "dee.one_line")?));
    dee.set("one_line", runtime.function(lua, flatten)?)
}

//! `dee.fold`, `dee.words` and `dee.one_line`: what a word filter needs of Unicode.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use dee_accounts::text::{fold, one_line, words};
use dee_model::text::{has_markers, plain};
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::options::text_argument;

/// The instructions that one byte counts as.
const BYTE_COST: u64 = 40;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("words", context, list_words)?;
    bindings
        .dee
        .add("fold", context, |_, lua, given| Ok(fold(&shown(&argument(lua, &given, "dee.fold")?)?)))?;
    bindings
        .dee
        .add("one_line", context, |_, lua, given| Ok(one_line(&argument(lua, &given, "dee.one_line")?)))
}

fn list_words(_: &HandlerContext, lua: &Lua, given: LuaValue) -> mlua::Result<mlua::Table> {
    let list = lua.create_table()?;
    let text = argument(lua, &given, "dee.words")?;
    let mut found = words(&text);
    if has_markers(&text) {
        // The names of a message's arguments are in the string, but nobody reads them.
        let read = BTreeSet::from_iter(words(&shown(&text)?).into_iter().map(|word| word.folded));
        found.retain(|word| read.contains(&word.folded));
    }
    for word in found {
        let entry = lua.create_table_from([("first", word.span.start + 1), ("last", word.span.end)])?;
        entry.raw_set("folded", word.folded)?;
        list.raw_push(entry)?;
    }
    Ok(list)
}

/// A text with its messages written out, which may make it longer.
fn shown(text: &str) -> mlua::Result<Cow<'_, str>> {
    let shown = plain(text);
    charge(shown.len().saturating_sub(text.len()) as u64 * BYTE_COST).map(|()| shown)
}

fn argument(lua: &Lua, given: &LuaValue, call: &str) -> mlua::Result<String> {
    let text = text_argument(lua, given, &format!("what {call} is given"))?;
    charge(text.len() as u64 * BYTE_COST).map(|()| text)
}

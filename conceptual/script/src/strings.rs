//! The functions of the string library that are replaced so that they pay for their work.

use std::cell::Cell;
use std::ops::Range;

use mlua::{Function, IntoLuaMulti, Lua, LuaString, MultiValue, Table, Value};

use crate::arguments::Arguments;
use crate::meter::{
    BYTES_PER_INSTRUCTION, CALLBACK_INSTRUCTIONS, MAX_STRING_BYTES, Overrun, charge, exhausted,
};
use crate::pattern::{Capture, Matcher};

/// What a call costs before it matches anything, and what each result costs.
const CALL_INSTRUCTIONS: u64 = 4 * CALLBACK_INSTRUCTIONS;

pub(crate) fn install(lua: &Lua) -> mlua::Result<()> {
    let string: Table = lua.globals().get("string")?;
    string.raw_remove("dump")?;
    string.set("find", lua.create_function(find)?)?;
    string.set("match", lua.create_function(first_match)?)?;
    string.set("gmatch", lua.create_function(gmatch)?)?;
    string.set("gsub", lua.create_function(gsub)?)?;
    string.set("rep", lua.create_function(rep)?)
}

/// The subject, the pattern and the position to start at.
fn search_arguments(
    lua: &Lua,
    function: &'static str,
    (subject, pattern, init): (Value, Value, Value),
) -> mlua::Result<(LuaString, LuaString, Option<i64>)> {
    let arguments = Arguments { lua, function };
    Ok((arguments.text(1, subject)?, arguments.text(2, pattern)?, arguments.optional_integer(3, &init)?))
}

/// The offset that Lua's `init` argument means. It may be past the end.
fn offset(init: Option<i64>, length: usize) -> usize {
    match init.unwrap_or(1) {
        back @ ..0 => length.saturating_sub(back.unsigned_abs() as usize),
        position => (position as usize).saturating_sub(1),
    }
}

fn unanchored(pattern: &[u8]) -> (&[u8], bool) {
    pattern.strip_prefix(b"^").map_or((pattern, false), |rest| (rest, true))
}

fn capture_value(lua: &Lua, subject: &[u8], capture: Capture) -> mlua::Result<Value> {
    match capture {
        Capture::Position(at) => Ok(Value::Integer(at as i64 + 1)),
        Capture::Text(start, end) => lua.create_string(&subject[start..end]).map(Value::String),
        Capture::Open(_) => Err(mlua::Error::runtime("unfinished capture")),
    }
}

/// The captures or, if the pattern has none, the whole match.
fn results(
    lua: &Lua,
    subject: &[u8],
    captures: &[Capture],
    whole: &Range<usize>,
) -> mlua::Result<MultiValue> {
    charge(CALL_INSTRUCTIONS * (1 + captures.len() as u64))?;
    let whole = [Capture::Text(whole.start, whole.end)];
    let captures = if captures.is_empty() { &whole } else { captures };
    captures.iter().map(|capture| capture_value(lua, subject, *capture)).collect()
}

fn find(lua: &Lua, (subject, pattern, init, plain): (Value, Value, Value, bool)) -> mlua::Result<MultiValue> {
    let arguments = search_arguments(lua, "find", (subject, pattern, init))?;
    let (subject, pattern) = (arguments.0.as_bytes(), arguments.1.as_bytes());
    charge(CALL_INSTRUCTIONS + (pattern.len() / BYTES_PER_INSTRUCTION) as u64)?;
    let from = offset(arguments.2, subject.len());
    let plain = plain || !pattern.iter().any(|byte| b"^$*+?.([%-".contains(byte));
    let (pattern, anchored) = if plain { (&*pattern, false) } else { unanchored(&pattern) };
    let mut matcher = Matcher::new(&subject, pattern);
    let found = match plain {
        _ if from > subject.len() => None,
        true => matcher.search_plain(from)?,
        false => matcher.search(from, anchored)?,
    };
    let Some(found) = found else { return Value::Nil.into_lua_multi(lua) };
    let captures = matcher.captures.iter().map(|capture| capture_value(lua, &subject, *capture));
    (found.start + 1, found.end, captures.collect::<mlua::Result<MultiValue>>()?).into_lua_multi(lua)
}

fn first_match(lua: &Lua, arguments: (Value, Value, Value)) -> mlua::Result<MultiValue> {
    let arguments = search_arguments(lua, "match", arguments)?;
    charge(CALL_INSTRUCTIONS)?;
    let (subject, pattern) = (arguments.0.as_bytes(), arguments.1.as_bytes());
    let (from, (pattern, anchored)) = (offset(arguments.2, subject.len()), unanchored(&pattern));
    let mut matcher = Matcher::new(&subject, pattern);
    match if from > subject.len() { None } else { matcher.search(from, anchored)? } {
        Some(found) => results(lua, &subject, &matcher.captures, &found),
        None => Value::Nil.into_lua_multi(lua),
    }
}

fn gmatch(lua: &Lua, arguments: (Value, Value, Value)) -> mlua::Result<Function> {
    let arguments = search_arguments(lua, "gmatch", arguments)?;
    // Copies, because mlua can hold only so many references into the state at once.
    let (subject, pattern) = (arguments.0.as_bytes().to_vec(), arguments.1.as_bytes().to_vec());
    charge(4 * CALL_INSTRUCTIONS + (subject.len() + pattern.len()) as u64 / 2)?;
    let (next, last_end) = (Cell::new(offset(arguments.2, subject.len())), Cell::new(None));
    lua.create_function(move |lua, ()| {
        charge(CALL_INSTRUCTIONS)?;
        let mut matcher = Matcher::new(&subject, &pattern);
        for start in next.get()..=subject.len() {
            if let Some(end) = matcher.match_at(start)?.filter(|end| Some(*end) != last_end.get()) {
                next.set(end);
                last_end.set(Some(end));
                return results(lua, &subject, &matcher.captures, &(start..end));
            }
        }
        Ok(MultiValue::new())
    })
}

fn gsub(lua: &Lua, given: (Value, Value, Value, Value)) -> mlua::Result<(LuaString, i64)> {
    let arguments = Arguments { lua, function: "gsub" };
    let (subject, pattern) = (arguments.text(1, given.0)?, arguments.text(2, given.1)?);
    let (subject, pattern) = (subject.as_bytes(), pattern.as_bytes());
    let most = arguments.optional_integer(4, &given.3)?.unwrap_or(i64::MAX);
    charge(CALL_INSTRUCTIONS)?;
    let replacement = match given.2 {
        callable @ (Value::Function(_) | Value::Table(_)) => callable,
        text @ (Value::String(_) | Value::Integer(_) | Value::Number(_)) => {
            Value::String(arguments.text(3, text)?)
        }
        other => return Err(arguments.wrong_type(3, "string/function/table", &other)),
    };
    let (pattern, anchored) = unanchored(&pattern);
    let mut matcher = Matcher::new(&subject, pattern);
    let (mut output, mut at, mut last_end, mut count) = (Vec::new(), 0, None, 0);
    while count < most {
        if let Some(end) = matcher.match_at(at)?.filter(|end| Some(*end) != last_end) {
            count += 1;
            substitute(lua, &replacement, &subject, &matcher.captures, at..end, &mut output)?;
            (at, last_end) = (end, Some(end));
        } else if let Some(byte) = subject.get(at) {
            output.push(*byte);
            at += 1;
        } else {
            break;
        }
        if anchored {
            break;
        }
    }
    append(&mut output, &subject[at..])?;
    Ok((lua.create_string(output)?, count))
}

fn substitute(
    lua: &Lua,
    replacement: &Value,
    subject: &[u8],
    captures: &[Capture],
    whole: Range<usize>,
    output: &mut Vec<u8>,
) -> mlua::Result<()> {
    let value: Value = match replacement {
        Value::Function(function) => function.call(results(lua, subject, captures, &whole)?)?,
        Value::Table(table) => {
            table.get(results(lua, subject, &captures[..captures.len().min(1)], &whole)?.pop_front())?
        }
        Value::String(template) => return expand(&template.as_bytes(), subject, captures, whole, output),
        _ => unreachable!("gsub has checked its replacement"),
    };
    if matches!(value, Value::Nil | Value::Boolean(false)) {
        return append(output, &subject[whole]);
    }
    let wrong = mlua::Error::runtime(format!("invalid replacement value (a {})", value.type_name()));
    append(output, &lua.coerce_string(value)?.ok_or(wrong)?.as_bytes())
}

/// Writes a replacement string, with its `%1` and the like filled in.
fn expand(
    mut template: &[u8],
    subject: &[u8],
    captures: &[Capture],
    whole: Range<usize>,
    output: &mut Vec<u8>,
) -> mlua::Result<()> {
    charge(2 * template.len() as u64)?;
    while let Some(percent) = template.iter().position(|byte| *byte == b'%') {
        append(output, &template[..percent])?;
        match template.get(percent + 1) {
            Some(b'%') => append(output, b"%")?,
            Some(b'0') => append(output, &subject[whole.clone()])?,
            Some(b'1') if captures.is_empty() => append(output, &subject[whole.clone()])?,
            Some(digit @ b'1'..=b'9') => match captures.get(usize::from(digit - b'1')) {
                Some(Capture::Text(start, end)) => append(output, &subject[*start..*end])?,
                Some(Capture::Position(at)) => append(output, (at + 1).to_string().as_bytes())?,
                _ => return Err(mlua::Error::runtime("invalid capture index in replacement string")),
            },
            _ => return Err(mlua::Error::runtime("invalid use of '%' in replacement string")),
        }
        template = &template[percent + 2..];
    }
    append(output, template)
}

fn append(output: &mut Vec<u8>, bytes: &[u8]) -> mlua::Result<()> {
    if output.len() + bytes.len() > MAX_STRING_BYTES {
        return Err(exhausted(Overrun::StringLength(MAX_STRING_BYTES)));
    }
    output.extend_from_slice(bytes);
    charge((bytes.len() / BYTES_PER_INSTRUCTION) as u64)
}

fn rep(lua: &Lua, (text, count, separator): (Value, Value, Value)) -> mlua::Result<LuaString> {
    let arguments = Arguments { lua, function: "rep" };
    let (text, count) = (arguments.text(1, text)?, arguments.integer(2, &count)?);
    let separator = (!separator.is_nil()).then(|| arguments.text(3, separator)).transpose()?;
    let separator = separator.map(|separator| separator.as_bytes().to_vec()).unwrap_or_default();
    let (unit, count) = ([&*text.as_bytes(), &separator].concat(), count.max(0) as usize);
    charge(CALL_INSTRUCTIONS + (unit.len() / BYTES_PER_INSTRUCTION) as u64)?;
    let length = unit.len().saturating_mul(count).saturating_sub(separator.len());
    if length > MAX_STRING_BYTES {
        return Err(exhausted(Overrun::StringLength(MAX_STRING_BYTES)));
    }
    lua.create_string(&unit.repeat(count)[..length])
}

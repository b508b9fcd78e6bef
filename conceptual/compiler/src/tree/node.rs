//! A declaration as a tree in which every value knows where it was written, and the readers that check each
//! value as they take it. Lua declarations and `game.toml` are both read this way.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use dee_model::color::Color;
use dee_model::limits::{MAX_COORDINATE_M, MAX_VALUE_DEPTH};
use dee_model::space::Vector;
use dee_model::text;
use dee_model::value::{Key, Value};
use dee_script::{charge, contents, describe, did_you_mean, to_key, to_value};
use mlua::{Function, Lua, Value as LuaValue};

use crate::error::InvalidValue;
use crate::tree::location::KeyPath;
use crate::tree::report::Report;

/// What copying one value of a declaration, and checking it later, costs.
const NODE_INSTRUCTIONS: u64 = 40;

/// One value of a declaration.
#[derive(Clone, Debug)]
pub(crate) struct ValueNode {
    pub(crate) key_path: KeyPath,
    pub(crate) data: NodeData,
}

#[derive(Clone, Debug)]
pub(crate) enum NodeData {
    /// Anything but a table or a function. A number here may be NaN.
    Plain(Value),
    Function(Function),
    Table(BTreeMap<Key, ValueNode>),
}

impl ValueNode {
    /// Copies what a script has passed, so that the script may go on to change and reuse its table.
    pub(crate) fn from_lua(lua: &Lua, value: &LuaValue, key_path: KeyPath) -> mlua::Result<Self> {
        Self::copy(lua, value, key_path, 0)
    }

    fn copy(lua: &Lua, value: &LuaValue, key_path: KeyPath, depth: usize) -> mlua::Result<Self> {
        charge(NODE_INSTRUCTIONS)?;
        let data = match value {
            LuaValue::Number(number) => NodeData::Plain(Value::Number(*number)),
            LuaValue::Function(function) => NodeData::Function(function.clone()),
            LuaValue::Table(table) => {
                match table.metatable().map(|meta| meta.raw_get("__name")).transpose()? {
                    Some(LuaValue::String(name)) if name == "vector" => {
                        NodeData::Plain(to_value(lua, value)?)
                    }
                    _ if let Some(name) = class_name(value) => NodeData::Plain(Value::Text(name)),
                    _ if depth > MAX_VALUE_DEPTH => {
                        return Err(mlua::Error::runtime(format!(
                            "tables may nest at most {MAX_VALUE_DEPTH} deep"
                        )));
                    }
                    _ => {
                        let mut entries = BTreeMap::new();
                        contents(table).for_each(|key: LuaValue, value: LuaValue| {
                            let key = to_key(lua, &key)?;
                            entries.insert(
                                key.clone(),
                                Self::copy(lua, &value, key_path.child(key), depth + 1)?,
                            );
                            Ok(())
                        })?;
                        NodeData::Table(entries)
                    }
                }
            }
            _ => NodeData::Plain(to_value(lua, value)?),
        };
        Ok(Self { key_path, data })
    }

    pub(crate) fn from_value(value: &Value, key_path: KeyPath) -> Self {
        let data = match value {
            Value::Table(table) => NodeData::Table(
                table
                    .iter()
                    .map(|(key, value)| (key.clone(), Self::from_value(value, key_path.child(key.clone()))))
                    .collect(),
            ),
            plain => NodeData::Plain(plain.clone()),
        };
        Self { key_path, data }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let NodeData::Table(entries) = &self.data else { return None };
        entries.get(&Key::Text(key.to_owned()))
    }

    /// This table with the keys of an ancestor's that it does not have itself.
    pub(crate) fn over(&self, inherited: Option<&Self>) -> Self {
        match (&self.data, inherited.map(|node| &node.data)) {
            (NodeData::Table(own), Some(NodeData::Table(theirs))) => {
                let entries = theirs.iter().chain(own).map(|(key, node)| (key.clone(), node.clone()));
                Self { key_path: self.key_path.clone(), data: NodeData::Table(entries.collect()) }
            }
            _ => self.clone(),
        }
    }

    /// Like [`Self::over`], but the tables of named tables under `keys` are merged too, and so is each entry of those.
    pub(crate) fn over_with_entries(&self, inherited: Option<&Self>, keys: &[&str]) -> Self {
        let mut merged = self.over(inherited);
        for key in keys {
            let (Some(own), Some(theirs)) = (self.get(key), inherited.and_then(|node| node.get(key))) else {
                continue;
            };
            let mut table = own.over(Some(theirs));
            if let (NodeData::Table(entries), NodeData::Table(theirs)) = (&mut table.data, &theirs.data) {
                entries.iter_mut().for_each(|(name, entry)| *entry = entry.over(theirs.get(name)));
            }
            if let NodeData::Table(entries) = &mut merged.data {
                entries.insert(Key::Text((*key).to_owned()), table);
            }
        }
        merged
    }

    /// Reports that this is not what was wanted, and gives `None`.
    pub(crate) fn wrong<T>(&self, report: &Report, wanted: &str) -> Option<T> {
        let found = self.plain().map_or_else(|| "a function".to_owned(), |value| describe(&value));
        report.error(&self.key_path, format!("{} must be {wanted}, not {found}", self.key_path))
    }

    fn plain(&self) -> Option<Value> {
        match &self.data {
            NodeData::Plain(value) => Some(value.clone()),
            NodeData::Function(_) => None,
            NodeData::Table(entries) => {
                let entries = entries.iter().map(|(key, node)| Some((key.clone(), node.plain()?)));
                entries.collect::<Option<_>>().map(Value::Table)
            }
        }
    }

    /// Data that could be stored.
    pub(crate) fn value(&self, report: &Report) -> Option<Value> {
        match &self.data {
            NodeData::Plain(Value::Number(number)) if !number.is_finite() => {
                self.wrong(report, "a finite number")
            }
            NodeData::Plain(value) => Some(value.clone()),
            NodeData::Function(_) => self.wrong(report, "data"),
            NodeData::Table(entries) => {
                let entries = entries.iter().map(|(key, node)| Some((key.clone(), node.value(report)?)));
                entries.collect::<Option<_>>().map(Value::Table)
            }
        }
    }

    pub(crate) fn boolean(&self, report: &Report) -> Option<bool> {
        match self.data {
            NodeData::Plain(Value::Boolean(boolean)) => Some(boolean),
            _ => self.wrong(report, "true or false"),
        }
    }

    pub(crate) fn text(&self, report: &Report) -> Option<&str> {
        match &self.data {
            NodeData::Plain(Value::Text(text)) => Some(text),
            _ => self.wrong(report, "a string"),
        }
    }

    /// Text for players to read. A number will do.
    pub(crate) fn words(&self, report: &Report, most_chars: usize) -> Option<String> {
        let words = match &self.data {
            NodeData::Plain(number @ (Value::Integer(_) | Value::Number(_))) => number.to_json().to_string(),
            _ => self.text(report)?.to_owned(),
        };
        match shown_chars(&words) {
            length if length <= most_chars => Some(words),
            length => report.error(
                &self.key_path,
                format!("{} may have at most {most_chars} characters, not {length}", self.key_path),
            ),
        }
    }

    pub(crate) fn color(&self, report: &Report) -> Option<Color> {
        parse_color(self.text(report)?)
            .or_else(|| self.wrong(report, "a colour such as \"#8a5a2b\", or \"#8a5a2b80\" with opacity"))
    }

    /// Whether this is `false`, which takes away what would be inherited.
    pub(crate) fn is_false(&self) -> bool {
        matches!(self.data, NodeData::Plain(Value::Boolean(false)))
    }

    /// A key that is there, and is not `false`.
    pub(crate) fn given(&self, key: &str) -> Option<&Self> {
        self.get(key).filter(|node| !node.is_false())
    }

    /// An optional list of at most so many items.
    pub(crate) fn items(&self, report: &Report, key: &str, most: usize) -> Vec<&Self> {
        let Some(node) = self.given(key) else { return Vec::new() };
        node.at_most(report, most, node.list(report).unwrap_or_default())
    }

    /// An optional table of at most so many named entries, in order of name, without those that are `false`.
    pub(crate) fn entries(&self, report: &Report, key: &str, most: usize) -> Vec<(&str, &Self)> {
        let Some(node) = self.given(key) else { return Vec::new() };
        node.at_most(report, most, node.named(report).into_iter().filter(|(_, it)| !it.is_false()).collect())
    }

    /// Entries of this table, or none if they are too many.
    pub(crate) fn at_most<T>(&self, report: &Report, most: usize, entries: Vec<T>) -> Vec<T> {
        if entries.len() <= most {
            return entries;
        }
        report.note(
            &self.key_path,
            format!("{} may have at most {most} entries, not {}", self.key_path, entries.len()),
        );
        Vec::new()
    }

    pub(crate) fn function(&self, report: &Report) -> Option<Function> {
        match &self.data {
            NodeData::Function(function) => Some(function.clone()),
            _ => self.wrong(report, "a function"),
        }
    }

    pub(crate) fn number(&self, report: &Report, range: RangeInclusive<f64>) -> Option<f64> {
        let number = match self.data {
            NodeData::Plain(Value::Integer(integer)) => integer as f64,
            NodeData::Plain(Value::Number(number)) => number,
            _ => f64::NAN,
        };
        match (*range.start(), *range.end()) {
            _ if range.contains(&number) => Some(number),
            (f64::MIN, f64::MAX) => self.wrong(report, "a finite number"),
            (least, most) => self.wrong(report, &format!("a number from {least} to {most}")),
        }
    }

    pub(crate) fn whole_number(&self, report: &Report, range: RangeInclusive<u32>) -> Option<u32> {
        let number = self.number(report, f64::from(*range.start())..=f64::from(*range.end()))?;
        if number.fract() == 0.0 { Some(number as u32) } else { self.wrong(report, "a whole number") }
    }

    /// One of a few strings.
    pub(crate) fn choice<T: Copy>(&self, report: &Report, choices: &[(&str, T)]) -> Option<T> {
        let text = self.text(report)?;
        let names = choices.iter().map(|(name, _)| *name);
        choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).or_else(|| {
            let all = names.clone().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
            let message =
                format!("{} must be one of {all}, not {text:?}{}", self.key_path, did_you_mean(text, names));
            report.error(&self.key_path, message)
        })
    }

    pub(crate) fn list(&self, report: &Report) -> Option<Vec<&Self>> {
        match &self.data {
            NodeData::Table(entries)
                if entries.keys().zip(1..).all(|(key, index)| *key == Key::Integer(index)) =>
            {
                Some(entries.values().collect())
            }
            _ => self.wrong(report, "a list"),
        }
    }

    /// A list of so many numbers. `form` shows what they mean.
    pub(crate) fn numbers<const N: usize>(
        &self,
        report: &Report,
        form: &str,
        range: RangeInclusive<f64>,
    ) -> Option<[f64; N]> {
        let items: Vec<Self> = match &self.data {
            NodeData::Plain(Value::Vector(vector)) => {
                let item = |number: &f64| Self {
                    key_path: self.key_path.clone(),
                    data: NodeData::Plain(Value::Number(*number)),
                };
                vector.iter().map(item).collect()
            }
            NodeData::Table(entries) if entries.len() == N => {
                (1..=N as i64).filter_map(|index| entries.get(&Key::Integer(index)).cloned()).collect()
            }
            _ => Vec::new(),
        };
        if items.len() != N {
            return self.wrong(report, &format!("a list of {N} numbers ({form})"));
        }
        let numbers: Vec<_> = items.iter().filter_map(|item| item.number(report, range.clone())).collect();
        numbers.try_into().ok()
    }

    /// A vector with no component further than `limit` from zero.
    pub(crate) fn vector(&self, report: &Report, limit: f64) -> Option<Vector> {
        self.numbers::<3>(report, "x, y, z", -limit..=limit).map(Vector::from)
    }

    pub(crate) fn direction(&self, report: &Report) -> Option<Vector> {
        let direction = self.vector(report, MAX_COORDINATE_M)?.try_normalize(1e-9);
        direction.or_else(|| self.wrong(report, "a direction"))
    }

    /// An angle written in degrees.
    pub(crate) fn radians(&self, report: &Report) -> Option<f64> {
        self.number(report, -1e6..=1e6).map(f64::to_radians)
    }

    /// The entries of a table whose keys are names of the designer's choosing.
    pub(crate) fn named(&self, report: &Report) -> Vec<(&str, &Self)> {
        let NodeData::Table(entries) = &self.data else {
            return self.wrong(report, "a table").unwrap_or_default();
        };
        let named = entries.iter().filter_map(|(key, node)| match key {
            Key::Text(name) => Some((name.as_str(), node)),
            _ => report.error(
                &node.key_path,
                format!("{} takes only entries of the form name = value", self.key_path),
            ),
        });
        named.collect()
    }

    /// This, if it is a table. Any key that is not `known` is a mistake.
    pub(crate) fn keys(&self, report: &Report, known: &[&str]) -> Option<&Self> {
        for (key, node) in self.named(report) {
            if !known.contains(&key) {
                let mut hint = did_you_mean(key, known.iter().copied());
                if hint.is_empty() {
                    hint = format!("; its keys are {}", known.join(", "));
                }
                report.note(&node.key_path, format!("{} has no key {key:?}{hint}", self.key_path));
            }
        }
        matches!(self.data, NodeData::Table(_)).then_some(self)
    }

    /// A key that must be there.
    pub(crate) fn required(&self, report: &Report, key: &str) -> Option<&Self> {
        let NodeData::Table(entries) = &self.data else { return None };
        // A misspelling of it has been reported already.
        let misspelt =
            |other: &Key| matches!(other, Key::Text(other) if !did_you_mean(other, [key]).is_empty());
        match self.get(key) {
            None if !entries.keys().any(misspelt) => {
                report.error(&self.key_path, format!("{} needs {key:?}", self.key_path))
            }
            found => found,
        }
    }

    pub(crate) fn number_or(
        &self,
        report: &Report,
        key: &str,
        range: RangeInclusive<f64>,
        default: f64,
    ) -> f64 {
        self.get(key).and_then(|node| node.number(report, range)).unwrap_or(default)
    }

    pub(crate) fn boolean_or(&self, report: &Report, key: &str, default: bool) -> bool {
        self.get(key).and_then(|node| node.boolean(report)).unwrap_or(default)
    }
}

/// Reads a value that a running script has given as a declaration's would be read, and gives the first mistake.
pub(crate) fn read_value<T>(
    subject: &str,
    value: &Value,
    read: impl FnOnce(&ValueNode, &Report) -> Option<T>,
) -> Result<T, InvalidValue> {
    let report = Report::default();
    let result = read(&ValueNode::from_value(value, KeyPath::new(Default::default(), subject)), &report);
    match (report.diagnostics().into_iter().next(), result) {
        (None, Some(result)) => Ok(result),
        (mistake, _) => Err(InvalidValue::new(
            mistake.map_or_else(|| format!("{subject} is not valid"), |mistake| mistake.message),
        )),
    }
}

/// How long a text counts as. A message carries its plural and its arguments' names, which are not shown, so those
/// count for little.
pub(crate) fn shown_chars(words: &str) -> usize {
    const WRITTEN_PER_SHOWN: usize = 8;
    text::plain(words).chars().count().max(words.chars().count() / WRITTEN_PER_SHOWN)
}

/// `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`.
pub fn parse_color(text: &str) -> Option<Color> {
    let digits = text.strip_prefix('#').filter(|digits| matches!(digits.len(), 3 | 4 | 6 | 8))?.as_bytes();
    let value = |digit: &u8| Some(char::from(*digit).to_digit(16)? as u8);
    let mut color = [u8::MAX; 4];
    for (channel, digits) in color.iter_mut().zip(digits.chunks(if digits.len() < 6 { 1 } else { 2 })) {
        *channel = value(digits.first()?)? * 16 + value(digits.last()?)?;
    }
    Some(color)
}

/// The name of the class that a value is, if it is one.
pub(crate) fn class_name(value: &LuaValue) -> Option<String> {
    value.as_table()?.metatable()?.raw_get("__class").ok()
}

//! Fields and verb arguments: how they are declared, and what may be written to them.

use dee_model::interface::{Argument, ValueKind};
use dee_model::value::Value;
use dee_script::{as_vector, describe};

use crate::error::InvalidValue;
use crate::tree::location::SourceLocation;
use crate::tree::node::{NodeData, ValueNode, shown_chars};
use crate::tree::report::Report;

pub(crate) const ARGUMENT_KEYS: &[&str] =
    &["type", "default", "min", "max", "clamp", "one_of", "max_length", "any"];
pub(crate) const FIELD_KEYS: &[&str] =
    &["type", "default", "min", "max", "clamp", "one_of", "max_length", "save", "see", "was", "index"];

/// Which clients are shown a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum See {
    Nobody,
    /// The client of the avatar that owns the entity.
    Owner,
    /// The clients of the avatars on the entity's team.
    Team,
    /// Every client that can see the entity.
    All,
}

/// A field of a class, or an argument of a verb.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    /// The declaration that it is in; the last, if a subclass has declared it again.
    pub origin: SourceLocation,
    pub kind: ValueKind,
    /// Its value until it is written.
    pub default: Value,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Whether a number out of bounds is brought within them, and not refused.
    pub clamp: bool,
    /// The only values that it may have.
    pub one_of: Option<Vec<Value>>,
    /// The most characters in a string, or entries in a table.
    pub max_length: Option<usize>,
    /// Whether it survives a restart.
    pub save: bool,
    pub see: See,
    /// The name that it was saved under before.
    pub was: Option<String>,
    /// Whether `dee.where` can look entities up by it.
    pub index: bool,
    /// For an argument: whether it may name entities that the actor neither sees nor holds, and was not offered.
    pub any: bool,
}

impl Field {
    /// The value to store for a write, or the rest of a sentence that begins with the field's name.
    /// Any field may be nil.
    pub fn check(&self, value: Value) -> Result<Value, InvalidValue> {
        let value = match (self.kind, value) {
            (_, Value::Nil) => return Ok(Value::Nil),
            (ValueKind::Number | ValueKind::Integer, value @ Value::Integer(whole)) => {
                self.bound(value, whole as f64)?
            }
            (ValueKind::Number, value @ Value::Number(number)) if number.is_finite() => {
                self.bound(value, number)?
            }
            (ValueKind::Integer, Value::Number(number)) if number as i64 as f64 == number => {
                self.bound(Value::Integer(number as i64), number)?
            }
            (ValueKind::Vector, value) => match as_vector(&value) {
                Some(vector) if vector.iter().all(|component| component.is_finite()) => Value::Vector(vector),
                _ => return Err(InvalidValue::new(self.mismatch(&value))),
            },
            (ValueKind::Table, Value::Vector(vector)) => {
                Value::list(vector.iter().copied().map(Value::Number))
            }
            (ValueKind::Boolean, value @ Value::Boolean(_))
            | (ValueKind::String, value @ Value::Text(_))
            | (ValueKind::Table, value @ Value::Table(_))
            | (ValueKind::Entity, value @ Value::Entity(_)) => value,
            (_, value) => return Err(InvalidValue::new(self.mismatch(&value))),
        };
        self.check_length(&value)?;
        match &self.one_of {
            Some(choices) if !choices.iter().any(|choice| same(choice, &value)) => {
                let choices: Vec<_> = choices.iter().map(describe).collect();
                Err(InvalidValue::new(format!(
                    "must be one of {}, not {}",
                    choices.join(", "),
                    describe(&value)
                )))
            }
            _ => Ok(value),
        }
    }

    /// What a prompt for it needs.
    pub fn interface(&self) -> Argument {
        Argument {
            name: self.name.clone(),
            kind: self.kind,
            default: self.default.clone(),
            min: self.min,
            max: self.max,
            one_of: self.one_of.clone().unwrap_or_default(),
            max_length: self.max_length,
        }
    }

    fn mismatch(&self, value: &Value) -> String {
        let article = if matches!(self.kind, ValueKind::Integer | ValueKind::Entity) { "an" } else { "a" };
        format!("must be {article} {}, not {}", self.kind.name(), describe(value))
    }

    fn bound(&self, value: Value, number: f64) -> Result<Value, InvalidValue> {
        let (word, bound, whole) = match (self.min, self.max) {
            (Some(min), _) if number < min => ("least", min, min.ceil()),
            (_, Some(max)) if number > max => ("most", max, max.floor()),
            _ => return Ok(value),
        };
        match self.kind {
            _ if !self.clamp => {
                Err(InvalidValue::new(format!("must be at {word} {bound}, not {}", describe(&value))))
            }
            ValueKind::Number if bound as i64 as f64 != bound => Ok(Value::Number(bound)),
            _ => Ok(Value::Integer(whole as i64)),
        }
    }

    fn check_length(&self, value: &Value) -> Result<(), InvalidValue> {
        let Some(most) = self.max_length else { return Ok(()) };
        let (length, unit) = match value {
            Value::Text(text) => (shown_chars(text), "characters"),
            Value::Table(table) => (table.len(), "entries"),
            _ => return Ok(()),
        };
        if length <= most {
            Ok(())
        } else {
            Err(InvalidValue::new(format!("must have at most {most} {unit} (its max_length), not {length}")))
        }
    }

    /// Reads a declaration whose keys have been checked.
    pub(crate) fn read(name: &str, node: &ValueNode, report: &Report) -> Option<Self> {
        let default = node.get("default").map_or(Some(Value::Nil), |default| default.value(report))?;
        let kind = match ValueKind::of(&default) {
            Some(kind) if node.get("type").is_none() => kind,
            None if node.get("type").is_none() => {
                return report
                    .error(&node.key_path, format!("{} needs a \"type\" or a \"default\"", node.key_path));
            }
            _ => node.get("type")?.choice(report, &ValueKind::ALL)?,
        };
        let only_for = |key: &str, kinds: &[ValueKind]| {
            let node = node.get(key)?;
            if kinds.contains(&kind) {
                return Some(node);
            }
            report.error(
                &node.key_path,
                format!("{} does not apply to the type {:?}", node.key_path, kind.name()),
            )
        };
        let numbers = [ValueKind::Number, ValueKind::Integer];
        let bound = |key| only_for(key, &numbers)?.number(report, f64::NEG_INFINITY..=f64::INFINITY);
        let length = only_for("max_length", &[ValueKind::String, ValueKind::Table]);
        let exact = [ValueKind::Boolean, ValueKind::Integer, ValueKind::String, ValueKind::Entity];
        let see = [("all", See::All), ("owner", See::Owner), ("team", See::Team), ("nobody", See::Nobody)];
        let mut field = Self {
            name: name.to_owned(),
            origin: node.key_path.origin().clone(),
            kind,
            default: Value::Nil,
            min: bound("min"),
            max: bound("max"),
            clamp: only_for("clamp", &numbers).and_then(|clamp| clamp.boolean(report)).unwrap_or(false),
            one_of: None,
            max_length: length
                .and_then(|length| length.whole_number(report, 0..=u32::MAX))
                .map(|most| most as usize),
            save: node.boolean_or(report, "save", true),
            see: node.get("see").and_then(|node| node.choice(report, &see)).unwrap_or(See::Nobody),
            was: node.get("was").and_then(|was| was.text(report)).map(str::to_owned),
            index: only_for("index", &exact).and_then(|index| index.boolean(report)).unwrap_or(false),
            any: only_for("any", &[ValueKind::Entity, ValueKind::Table])
                .and_then(|any| any.boolean(report))
                .unwrap_or(false),
        };
        if let (Some(min), Some(max)) = (field.min, field.max)
            && min > max
        {
            return report.error(
                &node.key_path,
                format!("{} has a min of {min}, above its max of {max}", node.key_path),
            );
        }
        if let Some(choices) = node.get("one_of").and_then(|choices| choices.list(report)) {
            field.one_of = choices.into_iter().map(|choice| field.accept(choice, report)).collect();
        }
        field.default =
            node.get("default").and_then(|default| field.accept(default, report)).unwrap_or_default();
        Some(field)
    }

    /// Checks a value that a declaration gives this field.
    pub(crate) fn accept(&self, node: &ValueNode, report: &Report) -> Option<Value> {
        self.check(node.value(report)?)
            .map_err(|why| report.note(&node.key_path, format!("{} {why}", node.key_path)))
            .ok()
    }
}

/// The declarations in a `fields` or `args` table that are tables, with their keys checked.
pub(crate) fn declarations<'a>(
    table: Option<&'a ValueNode>,
    keys: &[&str],
    report: &Report,
) -> Vec<(&'a str, &'a ValueNode)> {
    let entries = table.map(|table| table.named(report)).unwrap_or_default();
    let checked = entries.into_iter().filter_map(|(name, node)| match node.data {
        NodeData::Table(_) => Some((name, node.keys(report, keys)?)),
        _ => node.wrong(report, "a table such as { default = 0 } or { type = \"string\" }"),
    });
    checked.collect()
}

/// Lua's equality, for which 1 and 1.0 are the same.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Integer(whole), Value::Number(number)) | (Value::Number(number), Value::Integer(whole)) => {
            *whole as f64 == *number
        }
        _ => a == b,
    }
}

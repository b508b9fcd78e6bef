//! Tunes: defaults that an operator has changed without touching the folder.

use std::collections::BTreeMap;

use dee_compiler::{Class, Content, Field, Type};
use dee_model::interface::ValueKind;
use dee_model::value::Value;
use dee_script::{describe, did_you_mean};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::error::TuneError;
use crate::state::Schema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tune {
    pub(super) value: Value,
    /// The default that the content declared when it was tuned. The tune ends when that changes.
    pub(super) base: Value,
}

/// By `Class.field`.
pub(super) type Tunes = BTreeMap<String, Tune>;

fn find<'a>(content: &'a Content, name: &str) -> Result<(&'a Class, &'a Field), TuneError> {
    let (class, field) = name.rsplit_once('.').ok_or_else(|| TuneError::BadName(name.to_owned()))?;
    let class = content.classes.get(class).ok_or_else(|| TuneError::NoSuchClass {
        class: class.to_owned(),
        suggestion: did_you_mean(class, content.classes.keys().map(String::as_str)),
    })?;
    Ok((class, class.fields.get(field).ok_or_else(|| TuneError::NoSuchField(class.no_such_field(field)))?))
}

/// The defaults that are in force: what classes declare, under the `[defaults]` of `game.toml`, under tunes.
pub(crate) struct Defaults<'a> {
    content: &'a Content,
    /// By `Class.field`.
    overrides: BTreeMap<String, Override<'a>>,
}

struct Override<'a> {
    value: Value,
    /// What the class declares.
    declared: &'a Value,
    is_tune: bool,
}

impl<'a> Defaults<'a> {
    pub(super) fn new(content: &'a Content, tunes: &Tunes) -> Self {
        let settings = content.defaults.iter().map(|(name, value)| (name, value, false));
        let all = settings.chain(tunes.iter().map(|(name, tune)| (name, &tune.value, true)));
        let overrides = all.filter_map(|(name, value, is_tune)| {
            let declared = &find(content, name).ok()?.1.default;
            Some((name.clone(), Override { value: value.clone(), declared, is_tune }))
        });
        Self { content, overrides: overrides.collect() }
    }

    /// A field's default in a class, and whether a tune gives it. A subclass with a default of its own keeps it.
    pub(crate) fn of_class<'b>(&'b self, class: &Class, field: &'b Field) -> (&'b Value, bool) {
        let nearest =
            class.lineage.iter().find_map(|class| self.overrides.get(&format!("{class}.{}", field.name)));
        let applies = |it: &&Override| *it.declared == field.default && field.check(it.value.clone()).is_ok();
        nearest.filter(applies).map_or((&field.default, false), |it| (&it.value, it.is_tune))
    }

    /// The default of each of a type's fields, in order. A type with a default of its own keeps it.
    fn of_type<'b>(&'b self, declared: &'b Type) -> impl Iterator<Item = &'b Value> {
        let fields =
            declared.class.iter().flat_map(|class| class.fields.values().map(move |field| (class, field)));
        fields.zip(&declared.defaults).map(|((class, field), own)| {
            if *own == field.default { self.of_class(class, field).0 } else { own }
        })
    }

    /// Every default of every class and type, by their names.
    pub(super) fn all(&self) -> BTreeMap<(bool, String, String), Value> {
        let mut all = BTreeMap::new();
        for (name, class) in &self.content.classes {
            let entry = |field: &Field| {
                ((false, name.clone(), field.name.clone()), self.of_class(class, field).0.clone())
            };
            all.extend(class.fields.values().map(entry));
        }
        for (name, declared) in &self.content.types {
            let fields = declared.class.iter().flat_map(|class| class.fields.keys());
            let keys = fields.map(|field| (true, name.clone(), field.clone()));
            all.extend(keys.zip(self.of_type(declared).cloned()));
        }
        all
    }
}

/// A field's default as the files give it.
fn untuned(content: &Content, class: &Class, field: &Field) -> Value {
    Defaults::new(content, &Tunes::new()).of_class(class, field).0.clone()
}

/// Adds a tune as an operator typed it. Tuning a field to its declared default ends its tune.
pub(super) fn add(tunes: &mut Tunes, content: &Content, name: &str, typed: &str) -> Result<(), TuneError> {
    let (class, field) = find(content, name)?;
    let base = untuned(content, class, field);
    let value = match serde_json::from_str(typed) {
        Ok(Json::String(text)) => Value::Text(text),
        _ if field.kind == ValueKind::String => typed.into(),
        Ok(json) => from_json(json),
        Err(_) => return Err(TuneError::NotJson { name: name.to_owned(), typed: typed.to_owned() }),
    };
    match field
        .check(value)
        .map_err(|reason| TuneError::BadValue { name: name.to_owned(), reason: reason.to_string() })?
    {
        value if value == base => _ = tunes.remove(name),
        Value::Nil => return Err(TuneError::Nil(name.to_owned())),
        value => _ = tunes.insert(name.to_owned(), Tune { value, base }),
    }
    Ok(())
}

fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Boolean(boolean),
        Json::Number(number) => {
            number.as_i64().map(Value::Integer).or(number.as_f64().map(Value::Number)).unwrap_or_default()
        }
        Json::String(text) => Value::Text(text),
        Json::Array(items) => {
            Value::list(items.into_iter().map(from_json).filter(|item| *item != Value::Nil))
        }
        Json::Object(entries) => {
            Value::record(entries.into_iter().map(|(name, value)| (name, from_json(value))))
        }
    }
}

/// Says of each tune that a change of content has ended what its field now has.
pub(super) fn ended(before: &Tunes, after: &Tunes, content: &Content) -> Vec<String> {
    let sentence = |(name, tune): (&String, &Tune)| {
        let now = match find(content, name) {
            Ok((class, field)) => format!("its default is {}", describe(&untuned(content, class, field))),
            Err(_) => "the field has gone".to_owned(),
        };
        format!("the tune of {name} to {} ends; {now}", describe(&tune.value))
    };
    before.iter().filter(|(name, _)| !after.contains_key(*name)).map(sentence).collect()
}

/// Ends the tunes whose fields the content has changed, and gives the rest to the types that follow them.
pub(super) fn apply(tunes: &mut Tunes, content: &Content, schema: &mut Schema) {
    tunes.retain(|name, tune| {
        find(content, name).is_ok_and(|(class, field)| {
            untuned(content, class, field) == tune.base && field.check(tune.value.clone()).is_ok()
        })
    });
    let defaults = Defaults::new(content, tunes);
    for blueprint in schema.types.iter_mut().flatten().filter(|_| !defaults.overrides.is_empty()) {
        for (slot, default) in blueprint.slots.iter_mut().zip(defaults.of_type(&blueprint.declared)) {
            slot.default = default.clone();
        }
    }
}

//! Reads the arguments of one of `me`'s methods, with errors that name the method.

use std::collections::BTreeMap;
use std::fmt::Display;

use dee_client_protocol::limits::MAX_CLIENT_MESSAGE_BYTES;
use dee_model::ids::EntityId;
use dee_model::input::Controls;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::{Vector, in_range};
use dee_model::value::{Key, Value};
use dee_model::wire;
use dee_script::{did_you_mean, to_value, to_vector};
use mlua::{Lua, MultiValue, Value as LuaValue};

use super::handle::entity_of;
use crate::actions::Action;
use crate::nav::Target;
use crate::senses::Senses;
use crate::utility::UtilityWeights;

const DEFAULT_FALLOFF_M: f64 = 20.0;
const UTILITY_KEYS: [&str; 4] = ["needs", "likes", "falloff", "metres"];
const CONTROL_KEYS: [&str; 3] = ["throttle", "turn", "lift"];

pub(super) struct Arguments<'a> {
    pub(super) lua: &'a Lua,
    pub(super) senses: &'a dyn Senses,
    pub(super) method: &'a str,
    pub(super) values: MultiValue,
}

impl Arguments<'_> {
    pub(super) fn error(&self, message: impl Display) -> mlua::Error {
        mlua::Error::runtime(format!("{}: {message}", self.method))
    }

    fn wrong(&self, wanted: &str, found: &LuaValue) -> mlua::Error {
        let found = if entity_of(found).is_some() { "an entity" } else { found.type_name() };
        self.error(format_args!("expected {wanted}, not {found}"))
    }

    pub(super) fn any(&mut self) -> LuaValue {
        self.values.pop_front().unwrap_or(LuaValue::Nil)
    }

    pub(super) fn text(&mut self, wanted: &str) -> mlua::Result<String> {
        match self.any() {
            LuaValue::String(text) => Ok(text.to_string_lossy()),
            other => Err(self.wrong(wanted, &other)),
        }
    }

    pub(super) fn entity(&mut self) -> mlua::Result<EntityId> {
        let value = self.any();
        entity_of(&value).ok_or_else(|| self.wrong("an entity", &value))
    }

    pub(super) fn has_entity_next(&self) -> bool {
        self.values.front().and_then(entity_of).is_some()
    }

    /// Reads an argument unless it is nil.
    pub(super) fn optional<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> mlua::Result<T>,
    ) -> mlua::Result<Option<T>> {
        if self.values.front().is_some_and(|value| !value.is_nil()) {
            return read(self).map(Some);
        }
        self.any();
        Ok(None)
    }

    /// The name of a type or class. A name that the game lacks would otherwise just never match.
    pub(super) fn kind(&mut self) -> mlua::Result<String> {
        let (name, types) = (self.text("the name of a type or class")?, &self.senses.catalog().types);
        if types.values().any(|of| of.is(&name)) {
            return Ok(name);
        }
        let names = types.values().flat_map(|of| of.lineage.iter().chain([&of.name]));
        match did_you_mean(&name, names.map(String::as_str)) {
            // A package's brain may ask after a class that this game has no type for.
            advice if advice.is_empty() => Ok(name),
            advice => Err(self.error(format_args!("no entity type is a {name:?}{advice}"))),
        }
    }

    pub(super) fn metres(&mut self) -> mlua::Result<f64> {
        match self.any() {
            LuaValue::Integer(metres) if metres >= 0 => Ok(metres as f64),
            LuaValue::Number(metres) if metres >= 0.0 => Ok(metres),
            LuaValue::Integer(_) | LuaValue::Number(_) => {
                Err(self.error("a distance is a number, and not negative"))
            }
            other => Err(self.wrong("a distance in metres", &other)),
        }
    }

    pub(super) fn coordinate(&mut self) -> mlua::Result<f64> {
        let metres = match self.any() {
            LuaValue::Integer(metres) => metres as f64,
            LuaValue::Number(metres) => metres,
            other => return Err(self.wrong("the numbers x and z", &other)),
        };
        match metres.abs() <= MAX_COORDINATE_M {
            true => Ok(metres),
            false => {
                Err(self.error(format_args!("a position is within {MAX_COORDINATE_M:e} m of the origin")))
            }
        }
    }

    pub(super) fn direction(&mut self) -> mlua::Result<Vector> {
        match self.any() {
            value if value.is_table() => Some(to_vector(self.lua, &value)?)
                .filter(|direction| direction.norm().is_finite())
                .ok_or_else(|| self.error("a direction is three finite numbers")),
            other => Err(self.wrong("a direction", &other)),
        }
    }

    pub(super) fn controls(&mut self) -> mlua::Result<Controls> {
        let mut fractions = [0.0; 3];
        for (key, value) in self.record("throttle, turn and lift")? {
            let index = CONTROL_KEYS.iter().position(|known| *known == key);
            let index = index.ok_or_else(|| self.unknown_key(&key, &CONTROL_KEYS))?;
            let fraction = value.number().filter(|fraction| !fraction.is_nan());
            fractions[index] =
                fraction.ok_or_else(|| self.error(format_args!("{key} is a number from -1 to 1")))?;
        }
        Ok(Controls::new(fractions[0], fractions[1], fractions[2]))
    }

    /// The `swim` of a walk's options.
    pub(super) fn swims(&mut self) -> mlua::Result<bool> {
        let mut swims = false;
        for (key, value) in self.record("a walk's options")? {
            swims = match (key.as_str(), value) {
                ("swim", Value::Boolean(swims)) => swims,
                ("swim", _) => return Err(self.error("swim is true or false")),
                _ => return Err(self.unknown_key(&key, &["swim"])),
            };
        }
        Ok(swims)
    }

    fn unknown_key(&self, key: &str, known: &[&str]) -> mlua::Error {
        self.error(format_args!("unknown key {key:?}{}", did_you_mean(key, known.iter().copied())))
    }

    pub(super) fn target(&mut self) -> mlua::Result<Target> {
        let value = self.any();
        match entity_of(&value) {
            Some(entity) => Ok(Target::Entity(entity)),
            None if !value.is_table() => Err(self.wrong("an entity or a position", &value)),
            None => match to_vector(self.lua, &value)? {
                position if in_range(position) => Ok(Target::Position(position)),
                _ => {
                    Err(self.error(format_args!("a position is within {MAX_COORDINATE_M:e} m of the origin")))
                }
            },
        }
    }

    /// A position, or that of an entity if it is in view.
    pub(super) fn point(&mut self) -> mlua::Result<Option<Vector>> {
        Ok(match self.target()? {
            Target::Position(position) => Some(position),
            Target::Entity(entity) => self.senses.seen(entity).map(|seen| seen.pose.position),
        })
    }

    /// An entity, a verb and its arguments.
    pub(super) fn action(&mut self) -> mlua::Result<Action> {
        let (entity, verb) = (self.entity()?, self.text("the name of a verb")?);
        let args = self.record("a verb's arguments")?;
        if verb.len() + wire::encode(&args).len() > MAX_CLIENT_MESSAGE_BYTES / 2 {
            let limit_kib = MAX_CLIENT_MESSAGE_BYTES >> 11;
            return Err(self.error(format_args!("a verb and its arguments take at most {limit_kib} KiB")));
        }
        Ok(Action { entity, verb, args })
    }

    /// What a creature wants, and how far it looks.
    pub(super) fn utility_weights(&mut self) -> mlua::Result<(UtilityWeights, f64)> {
        let mut utility_weights =
            UtilityWeights { needs: BTreeMap::new(), likes: BTreeMap::new(), falloff_m: DEFAULT_FALLOFF_M };
        let mut metres = f64::INFINITY;
        for (key, value) in self.record("needs, likes and falloff")? {
            let distance = || {
                let metres = value.number().filter(|metres| *metres > 0.0);
                metres.ok_or_else(|| self.error(format_args!("{key} is a distance of more than 0 metres")))
            };
            match key.as_str() {
                "needs" => utility_weights.needs = self.weights(&key, value)?,
                "likes" => utility_weights.likes = self.weights(&key, value)?,
                "falloff" => utility_weights.falloff_m = distance()?,
                "metres" => metres = distance()?,
                _ => return Err(self.unknown_key(&key, &UTILITY_KEYS)),
            }
        }
        Ok((utility_weights, metres))
    }

    fn weights(&self, key: &str, value: Value) -> mlua::Result<BTreeMap<String, f64>> {
        let weight = |(need, value): (String, Value)| match value.number() {
            Some(weight) => Ok((need, weight)),
            None => Err(self.error(format_args!("{key}.{need} must be a number"))),
        };
        self.entries(key, value)?.into_iter().map(weight).collect()
    }

    fn record(&mut self, what: &str) -> mlua::Result<Vec<(String, Value)>> {
        let value = to_value(self.lua, &self.any())?;
        self.entries(what, value)
    }

    fn entries(&self, what: &str, value: Value) -> mlua::Result<Vec<(String, Value)>> {
        let wrong = || self.error(format_args!("{what} go in a table, each under its name"));
        let named = |(key, value)| if let Key::Text(name) = key { Ok((name, value)) } else { Err(wrong()) };
        match value {
            Value::Nil => Ok(Vec::new()),
            Value::Table(table) => table.into_iter().map(named).collect(),
            _ => Err(wrong()),
        }
    }
}

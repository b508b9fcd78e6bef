//! Verbs: how they are declared, and which arguments they accept.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_model::interface;
use dee_model::interface::{AIM_ARGUMENT, HELD_ARGUMENT, Range};
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::timeline::Timeline;
use dee_model::value::{Key, Value};
use dee_script::{describe, did_you_mean};
use indexmap::IndexMap;
use mlua::{Function, Lua, Table};

use crate::error::InvalidValue;
use crate::parse::context::{ParseContext, label_for};
use crate::parse::fields;
use crate::parse::fields::{ARGUMENT_KEYS, Field};
use crate::parse::keyboard::read_key;
use crate::parse::timelines::read_timeline;
use crate::tree::location::SourceLocation;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

const KEYS: [&str; 14] = [
    "label",
    "menu_label",
    "range",
    "through",
    "args",
    "when",
    "run",
    "cooldown",
    "key",
    "aim",
    "hold",
    "hidden",
    "offers",
    "duration",
];
/// The keys that mean something only with a `duration`.
const TIMED_KEYS: [&str; 5] = ["start", "interrupted", "animation", "exclusive", "actors"];
const MAX_ACTORS: u32 = 1000;
const DEFAULT_RANGE_M: f64 = 3.0;
const MAX_SECONDS: f64 = 1e9;

/// Something that a player may do to an entity.
#[derive(Clone, Debug)]
pub struct Verb {
    pub name: String,
    pub origin: SourceLocation,
    pub label: String,
    /// Gives its label in one actor's menu of one entity, or leaves it out.
    pub menu_label: Option<Function>,
    pub range: Range,
    /// Whether it needs no line of sight.
    pub through: bool,
    pub args: IndexMap<String, Field>,
    /// Says whether it is on offer.
    pub when: Option<Function>,
    pub run: Function,
    /// The least time between one actor's uses of it on one entity.
    pub cooldown_s: f64,
    pub key: Option<String>,
    /// Whether it is given the actor's aim. That is not among its `args`.
    pub aim: bool,
    /// Whether it runs when its key is let go, and is given how long that was held.
    pub hold: bool,
    /// Whether menus leave it out.
    pub hidden: bool,
    /// What it advertises to creatures.
    pub offers: BTreeMap<String, f64>,
    pub timed: Option<Timed>,
}

/// What a verb with a `duration` has besides.
#[derive(Clone, Debug)]
pub struct Timed {
    pub duration: VerbDuration,
    /// Called as its time begins.
    pub start: Option<Function>,
    /// Called in place of `run` if it is cut short.
    pub interrupted: Option<Function>,
    /// What the actor plays meanwhile.
    pub animation: Option<Arc<Timeline>>,
    /// Whether other actors are kept from using the verb meanwhile.
    pub exclusive: bool,
    /// The least and the most actors, if several do it together.
    pub actors: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
pub enum VerbDuration {
    Seconds(f64),
    /// As many seconds as this returns.
    Computed(Function),
}

impl Verb {
    /// Its Lua functions. Each takes the entity and the actor first.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        let timed = self.timed.iter().flat_map(|timed| {
            let duration =
                if let VerbDuration::Computed(function) = &timed.duration { Some(function) } else { None };
            timed.start.iter().chain(&timed.interrupted).chain(duration)
        });
        self.when.iter().chain(&self.menu_label).chain([&self.run]).chain(timed)
    }

    /// Its handlers by name, as `dee.super` gives them. One that it lacks allows everything, and does nothing.
    pub(crate) fn handlers(&self, lua: &Lua) -> mlua::Result<Table> {
        let (absent, timed) = (lua.create_function(|_, ()| Ok(true))?, self.timed.as_ref());
        let handlers = [
            ("when", self.when.as_ref()),
            ("run", Some(&self.run)),
            ("start", timed.and_then(|timed| timed.start.as_ref())),
            ("interrupted", timed.and_then(|timed| timed.interrupted.as_ref())),
        ];
        lua.create_table_from(handlers.map(|(name, handler)| (name, handler.unwrap_or(&absent))))
    }

    /// What clients are told of it.
    pub fn interface(&self) -> interface::Verb {
        interface::Verb {
            name: self.name.clone(),
            label: self.label.clone(),
            range: self.range,
            through: self.through,
            hidden: self.hidden,
            timed: self.timed.is_some(),
            exclusive: self.timed.as_ref().is_some_and(|timed| timed.exclusive),
            key: self.key.clone(),
            aim: self.aim,
            hold: self.hold,
            args: self.args.values().map(Field::interface).collect(),
            offers: self.offers.iter().map(|(need, amount)| (need.clone(), *amount)).collect(),
        }
    }

    /// The table of arguments to call it with, defaults filled in, or why what a client gave is refused.
    pub fn check_args(&self, given: &Value) -> Result<Value, InvalidValue> {
        let given = match given {
            Value::Nil => &Default::default(),
            Value::Table(table) => table,
            other => {
                return Err(InvalidValue::new(format!(
                    "a verb's arguments are a table, not {}",
                    describe(other)
                )));
            }
        };
        let named = given.iter().map(|(key, value)| match key {
            Key::Text(name) => Ok((name.clone(), value.clone())),
            _ => Err(InvalidValue::new("a verb's arguments go by name")),
        });
        self.fit_args(named.collect::<Result<_, _>>()?).map(Value::record)
    }

    /// Like [`Self::check_args`], from and to lists of names and values.
    pub fn fit_args(&self, mut given: Vec<(String, Value)>) -> Result<Vec<(&str, Value)>, InvalidValue> {
        given.retain(|(_, value)| *value != Value::Nil);
        if let Some((name, _)) = given.iter().find(|(name, _)| !self.args.contains_key(name)) {
            let suggestion = did_you_mean(name, self.args.keys().map(String::as_str));
            return Err(InvalidValue::new(format!(
                "{} has no argument {}{suggestion}",
                self.name,
                describe(&name.as_str().into())
            )));
        }
        let fitted = self.args.iter().map(|(name, field)| {
            let value =
                given.iter_mut().rfind(|(given, _)| given == name).map(|(_, value)| std::mem::take(value));
            match value.unwrap_or_else(|| field.default.clone()) {
                Value::Nil => Err(InvalidValue::new(format!("{} needs the argument {name:?}", self.name))),
                value => Ok((
                    name.as_str(),
                    field.check(value).map_err(|why| InvalidValue::new(format!("{name} {why}")))?,
                )),
            }
        });
        fitted.collect()
    }

    pub(crate) fn read(name: &str, node: &ValueNode, context: ParseContext<'_>) -> Option<Self> {
        let report = context.report;
        node.keys(report, &[&KEYS[..], &TIMED_KEYS].concat())?;
        let offers = node.get("offers").map(|offers| offers.named(report)).unwrap_or_default().into_iter();
        let args = fields::declarations(node.get("args"), ARGUMENT_KEYS, report).into_iter();
        Some(Self {
            name: name.to_owned(),
            origin: node.key_path.origin().clone(),
            label: node
                .get("label")
                .and_then(|label| label.text(report))
                .map_or_else(|| label_for(name), str::to_owned),
            menu_label: node.get("menu_label").and_then(|label| label.function(report)),
            range: node
                .get("range")
                .and_then(|range| read_range(range, report))
                .unwrap_or(Range::Within(DEFAULT_RANGE_M)),
            through: node.boolean_or(report, "through", false),
            args: args
                .filter_map(|(name, node)| Some((name.to_owned(), Field::read(name, node, report)?)))
                .collect(),
            when: node.get("when").and_then(|when| when.function(report)),
            cooldown_s: node.number_or(report, "cooldown", 0.0..=MAX_SECONDS, 0.0),
            key: node.get("key").and_then(|key| read_key(key, report)),
            aim: supplies_argument(node, "aim", AIM_ARGUMENT, report),
            hold: supplies_argument(node, "hold", HELD_ARGUMENT, report),
            hidden: node.boolean_or(report, "hidden", false),
            offers: offers
                .filter_map(|(need, amount)| {
                    Some((need.to_owned(), amount.number(report, f64::MIN..=f64::MAX)?))
                })
                .collect(),
            timed: read_timed(node, context),
            run: node.required(report, "run")?.function(report)?,
        })
    }
}

fn read_range(node: &ValueNode, report: &Report) -> Option<Range> {
    if !matches!(node.data, NodeData::Plain(Value::Text(_))) {
        return node.number(report, 0.0..=MAX_COORDINATE_M).map(Range::Within);
    }
    node.choice(report, &[("self", Range::Own), ("holder", Range::Holder), ("any", Range::Any)])
}

/// Reads a key that makes the engine give the verb an argument, which the verb must then not declare.
fn supplies_argument(verb: &ValueNode, key: &str, argument: &str, report: &Report) -> bool {
    let supplies = verb.boolean_or(report, key, false);
    if let Some(declared) = verb.get("args").and_then(|args| args.get(argument)).filter(|_| supplies) {
        let key_path = &declared.key_path;
        report.note(key_path, format!("{key_path} is supplied by {key} = true, so it cannot be declared"));
    }
    supplies
}

fn read_timed(verb: &ValueNode, context: ParseContext<'_>) -> Option<Timed> {
    let report = context.report;
    let Some(duration) = verb.get("duration") else {
        // Once is enough, and a misspelt `duration` has been reported.
        let unused = TIMED_KEYS.iter().find_map(|key| verb.get(key))?;
        let key_path = &unused.key_path;
        let slip = |key: &str| !TIMED_KEYS.contains(&key) && !did_you_mean(key, ["duration"]).is_empty();
        let misspelt = verb.named(report).iter().any(|(key, _)| slip(key));
        return if misspelt {
            None
        } else {
            report.error(key_path, format!("{key_path} needs the verb to have a duration"))
        };
    };
    let function = |key| verb.get(key)?.function(report);
    Some(Timed {
        start: function("start"),
        interrupted: function("interrupted"),
        animation: verb
            .get("animation")
            .and_then(|animation| read_timeline(context, animation))
            .map(Arc::new),
        exclusive: verb.boolean_or(report, "exclusive", false),
        actors: verb.get("actors").and_then(|actors| read_actors(actors, report)),
        duration: match &duration.data {
            NodeData::Function(function) => VerbDuration::Computed(function.clone()),
            _ => VerbDuration::Seconds(duration.number(report, 0.0..=MAX_SECONDS)?),
        },
    })
}

/// `2`, `{ 2, 4 }` or `{ min = 2, max = 4 }`.
fn read_actors(node: &ValueNode, report: &Report) -> Option<(u32, u32)> {
    let (least, most) = match &node.data {
        NodeData::Table(entries) if entries.contains_key(&Key::Integer(1)) => match node.list(report)?[..] {
            [least, most] => (Some(least), Some(most)),
            _ => return node.wrong(report, "a number, or the least and the most"),
        },
        NodeData::Table(_) => (node.keys(report, &["min", "max"])?.get("min"), node.get("max")),
        _ => (Some(node), Some(node)),
    };
    let least = least.map_or(Some(1), |least| least.whole_number(report, 1..=MAX_ACTORS))?;
    Some((least, most.map_or(Some(MAX_ACTORS), |most| most.whole_number(report, least..=MAX_ACTORS))?))
}

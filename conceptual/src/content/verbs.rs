//! Verbs: how they are declared, and which arguments they accept.

use dee_protocol::limits::MAX_COORDINATE_M;
use dee_protocol::value::{Key, Value};
use dee_script::{describe, did_you_mean};
use indexmap::IndexMap;
use mlua::Function;

use super::fields::{self, ARGUMENT_KEYS, Field};
use super::model::Origin;
use super::node::{Data, Node};
use super::not_yet;
use super::report::Report;

const KEYS: &[&str] = &["label", "range", "through", "args", "when", "run", "cooldown"];
const LATER_KEYS: &[&str] = &["key", "duration", "start", "interrupted", "animation", "exclusive", "offers"];
const DEFAULT_RANGE_M: f64 = 3.0;
const MAX_COOLDOWN_S: f64 = 1e9;

/// From where a verb may be used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// From the actor's centre to the nearest point of the body.
    Metres(f64),
    /// Only by the entity itself.
    Own,
    /// Only by the avatar that holds the entity.
    Holder,
    /// From anywhere.
    Any,
}

/// Something that a player may do to an entity.
#[derive(Clone, Debug)]
pub struct Verb {
    /// Its name.
    pub name: String,
    /// Its declaration.
    pub origin: Origin,
    /// What the player reads.
    pub label: String,
    /// From where it may be used.
    pub range: Range,
    /// Whether it needs no line of sight.
    pub through: bool,
    /// Its arguments.
    pub args: IndexMap<String, Field>,
    /// Says whether it is on offer.
    pub when: Option<Function>,
    /// Does it.
    pub run: Function,
    /// The least time between one actor's uses of it on one entity.
    pub cooldown_s: f64,
}

impl Verb {
    /// The table of arguments to call it with, defaults filled in, or why what a client gave is refused.
    pub fn check_args(&self, given: &Value) -> Result<Value, String> {
        let given = match given {
            Value::Nil => &Default::default(),
            Value::Table(table) => table,
            other => return Err(format!("a verb's arguments are a table, not {}", describe(other))),
        };
        for key in given.keys() {
            let Key::Text(name) = key else { return Err("a verb's arguments go by name".to_owned()) };
            if !self.args.contains_key(name) {
                let suggestion = did_you_mean(name, self.args.keys().map(String::as_str));
                return Err(format!(
                    "{} has no argument {}{suggestion}",
                    self.name,
                    describe(&name.as_str().into())
                ));
            }
        }
        let argument = |(name, field): (&String, &Field)| match given
            .get(&Key::Text(name.clone()))
            .filter(|value| **value != Value::Nil)
            .unwrap_or(&field.default)
        {
            Value::Nil => Err(format!("{} needs the argument {name:?}", self.name)),
            value => Ok((name.clone(), field.check(value.clone()).map_err(|why| format!("{name} {why}"))?)),
        };
        self.args.iter().map(argument).collect::<Result<Vec<_>, _>>().map(Value::record)
    }

    pub(super) fn read(name: &str, node: &Node, report: &Report) -> Option<Self> {
        node.keys(report, KEYS, LATER_KEYS)?;
        let args = fields::declarations(node.get("args"), ARGUMENT_KEYS, report).into_iter();
        Some(Self {
            name: name.to_owned(),
            origin: node.spot.origin().clone(),
            label: node
                .get("label")
                .and_then(|label| label.text(report))
                .map_or_else(|| label_for(name), str::to_owned),
            range: node
                .get("range")
                .and_then(|range| read_range(range, report))
                .unwrap_or(Range::Metres(DEFAULT_RANGE_M)),
            through: node.boolean_or(report, "through", false),
            args: args
                .filter_map(|(name, node)| Some((name.to_owned(), Field::read(name, node, report)?)))
                .collect(),
            when: node.get("when").and_then(|when| when.function(report)),
            cooldown_s: node.number_or(report, "cooldown", 0.0..=MAX_COOLDOWN_S, 0.0),
            run: node.required(report, "run")?.function(report)?,
        })
    }
}

fn read_range(node: &Node, report: &Report) -> Option<Range> {
    if !matches!(node.data, Data::Plain(Value::Text(_))) {
        return node.number(report, 0.0..=MAX_COORDINATE_M).map(Range::Metres);
    }
    match node.choice(report, &[("self", Range::Own), ("holder", Range::Holder), ("any", Range::Any)])? {
        Range::Holder => report.error(&node.spot, not_yet(format_args!("{} = \"holder\"", node.spot))),
        range => Some(range),
    }
}

/// "Pick up" for `pick_up`.
fn label_for(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

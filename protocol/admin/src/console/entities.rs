//! Entities, worlds and recorded transactions.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

/// Which entities to list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Search {
    /// Part of a name, of a label or of a type's or a class's name, in any letter case, or `#id`.
    pub text: Option<String>,
    /// A type or a class.
    pub is: Option<String>,
    /// A world's name.
    pub world: Option<String>,
}

/// An entity, in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EntityLine {
    /// Its id.
    pub id: u64,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// What players read as its name, if the rules have given it a label of its own.
    pub label: Option<String>,
    /// Its type.
    #[serde(rename = "type")]
    pub entity_type: String,
    /// Its world.
    pub world: String,
    /// Where its body is, if it has one in the world.
    pub position: Option<[f64; 3]>,
}

/// All that the rules know of an entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EntityDetail {
    /// Who it is, and where it was last saved.
    pub entity: EntityLine,
    /// Its class, if it has one.
    pub class: Option<String>,
    /// Every field that is not nil.
    #[schema(value_type = Object)]
    pub fields: Map<String, Json>,
    /// The fields that have been written, and so no longer follow their defaults.
    pub written: Vec<String>,
    /// Its timers, soonest first.
    pub timers: Vec<Timer>,
    /// What holds it.
    pub holder: Option<u64>,
    /// The first hundred things that it holds.
    pub contents: Vec<EntityLine>,
    /// Its dynamic representative, in the keys that Lua declares it by, with its own settings; or null.
    pub dynamic: Json,
    /// Its visual representative likewise, with what the rules have set; or null.
    pub visual: Json,
    /// The brain that drives it.
    pub brain: Option<String>,
    /// Whether its transactions are being recorded.
    pub traced: bool,
    /// The latest transactions that it took part in, newest first.
    pub transactions: Vec<Transaction>,
}

/// A timer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Timer {
    /// The method that it calls.
    pub method: String,
    /// When it next fires.
    pub due: f64,
    /// Its period in seconds, if it repeats.
    pub every: Option<f64>,
}

/// One run of a handler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Transaction {
    /// Rises with each.
    pub number: u64,
    /// When it ran.
    pub time: f64,
    /// The handler, such as `Door:shut`.
    pub handler: String,
    /// Why it was undone, if it was.
    pub failure: Option<String>,
    /// Whether it was recorded line by line.
    pub recorded: bool,
}

/// A transaction, line by line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Recording {
    /// Which.
    pub transaction: Transaction,
    /// Each line that it reached, in order.
    pub steps: Vec<Moment>,
    /// Whether it went on past the last of those.
    pub cut_short: bool,
    /// What it wrote, made and destroyed, a sentence each.
    pub effects: Vec<String>,
    /// The files that those lines are in, as they then were.
    pub files: Vec<super::File>,
}

/// A function at a line, before that runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Moment {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// How many calls deep it is.
    pub depth: u32,
    /// Its locals.
    pub locals: Vec<Local>,
}

/// A local variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Local {
    /// Its name.
    pub name: String,
    /// Its value as text, shortened.
    pub value: String,
}

/// A place. A move needs at least one of its keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Spot {
    /// The position; without one, the world's spawn point.
    #[schema(min_items = 3, max_items = 3)]
    pub at: Option<[f64; 3]>,
    /// In degrees.
    pub yaw: Option<f64>,
    /// A world's name; without one, the entity's own or "main".
    pub world: Option<String>,
}

/// An entity to make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Spawn {
    /// Its type.
    #[serde(rename = "type")]
    pub entity_type: String,
    /// Its name.
    pub name: Option<String>,
    /// Where.
    #[serde(default)]
    pub place: Spot,
    /// Fields to write.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub fields: Map<String, Json>,
}

/// What a chunk of Lua did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Evaluated {
    /// What it returned; a list, if it returned several values.
    pub value: Json,
    /// What it logged.
    pub printed: Vec<String>,
}

/// A world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WorldLine {
    /// Its name.
    pub name: String,
    /// Whether it exists only as instances.
    pub template: bool,
    /// The side of each zone, in metres.
    pub zone_size: f64,
    /// Where avatars appear.
    pub spawn: [f64; 3],
}

/// The bodies in part of a world, from above.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chart {
    /// The bodies.
    pub bodies: Vec<Mark>,
    /// How many more are there.
    pub left_out: u64,
}

/// A body, from above.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Mark {
    /// Its entity.
    pub id: u64,
    /// That entity's name.
    pub name: Option<String>,
    /// Its type.
    #[serde(rename = "type")]
    pub entity_type: String,
    /// Where it is.
    pub position: [f64; 3],
    /// In degrees.
    pub yaw: f64,
    /// Whether it is a player's.
    pub avatar: bool,
    /// Whether it is at rest.
    pub asleep: bool,
}

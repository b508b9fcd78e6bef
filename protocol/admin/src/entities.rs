//! Entities and their bodies.

use dee_model::ids::{EntityId, ZoneId};
use dee_model::space::{Rotation, Vector};
use dee_model::time::Tick;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

use crate::debugging::TransactionSummary;

/// Which entities to list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EntityFilter {
    /// Part of a name, of a label or of a type's or a class's name, in any letter case, or `#id`.
    pub text: Option<String>,
    pub is: Option<String>,
    pub world: Option<String>,
}

/// An entity, in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = EntityLine)]
pub struct EntitySummary {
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
    pub entity: EntitySummary,
    /// Its class, if it has one.
    pub class: Option<String>,
    /// Every field that is not nil.
    #[schema(value_type = Object)]
    pub fields: Map<String, Json>,
    /// The fields that have been written, and so no longer follow their defaults.
    pub written: Vec<String>,
    /// Its timers, soonest first.
    pub timers: Vec<TimerInfo>,
    /// Its team, if it has one.
    pub team: Option<String>,
    /// What holds it.
    pub holder: Option<u64>,
    /// The first hundred things that it holds.
    pub contents: Vec<EntitySummary>,
    /// Its dynamic representative, in the keys that Lua declares it by, with its own settings; or null.
    pub dynamic: Json,
    /// Its visual representative likewise, with what the rules have set; or null.
    pub visual: Json,
    /// The brain that drives it.
    pub brain: Option<String>,
    /// Whether its transactions are being recorded.
    pub traced: bool,
    /// The latest transactions that it took part in, newest first.
    pub transactions: Vec<TransactionSummary>,
}

/// A timer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Timer)]
pub struct TimerInfo {
    /// The method that it calls.
    pub method: String,
    /// When it next fires.
    pub due: f64,
    /// Its period in seconds, if it repeats.
    pub every: Option<f64>,
}

/// A place. A move needs at least one of its keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Spot)]
pub struct Destination {
    /// The position; without one, the world's spawn point.
    #[schema(min_items = 3, max_items = 3)]
    pub at: Option<[f64; 3]>,
    /// In degrees.
    pub yaw: Option<f64>,
    /// A world's name; without one, the entity's own or "main".
    pub world: Option<String>,
    /// In degrees. Positive lifts the nose.
    pub pitch: Option<f64>,
    /// In degrees. Positive lifts the right side.
    pub roll: Option<f64>,
    /// Whether to ignore y, and rest the body on the terrain or the flat ground.
    pub on_ground: Option<bool>,
}

/// An entity to make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Spawn)]
pub struct NewEntity {
    /// Its type.
    #[serde(rename = "type")]
    pub entity_type: String,
    /// Its name.
    pub name: Option<String>,
    /// Where.
    #[serde(default)]
    pub place: Destination,
    /// Fields to write.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub fields: Map<String, Json>,
}

/// A body at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyView {
    pub entity: EntityId,
    /// The tick that this is the result of; zero if it was read from the store.
    pub tick: Tick,
    pub position: Vector,
    pub rotation: Rotation,
    pub velocity: Vector,
    /// About the world's axes, in radians a second.
    pub spin: Vector,
    pub asleep: bool,
    pub zone: ZoneId,
    /// That zone's name. The manager fills it in on the way to an operator.
    pub zone_name: String,
    /// The name of the node that owns it or, for scenery, holds its zone. The manager fills it in too.
    pub node: Option<String>,
}

/// An entity at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityView {
    pub id: EntityId,
    pub name: Option<String>,
    pub entity_type: String,
    /// Every field that is not nil, private ones too, in order of declaration.
    pub fields: Vec<(String, Value)>,
    /// Its body, if it has one in a world.
    pub body: Option<BodyView>,
}

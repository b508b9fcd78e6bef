//! Worlds and their maps.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = WorldLine)]
pub struct WorldSummary {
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
#[schema(as = Chart)]
pub struct WorldMap {
    /// The bodies.
    pub bodies: Vec<MapMarker>,
    /// How many more are there.
    pub left_out: u64,
}

/// A body, from above.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Mark)]
pub struct MapMarker {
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

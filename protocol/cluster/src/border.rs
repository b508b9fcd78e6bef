//! What neighbouring tiles say to each other, whether they are on two dynamic nodes or on one.
//!
//! Links are reliable and ordered, so a message holds only what has changed since the last.

use dee_model::body::Modes;
use dee_model::catalog::Setting;
use dee_model::ids::{ContentVersion, EntityId, Epoch, NodeId, Term, TypeId, WorldId, ZoneId};
use dee_model::mount::Mount;
use dee_model::space::{Pose, Vector};
use dee_model::time::Tick;
use dee_model::weapon::Shot;
use serde::{Deserialize, Serialize};

use crate::record::{BodyRecord, Event, Joint, Probe, QueryHit};

/// A square of zones, about 512 m across. Tile (0, 0) is centred on the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TileId {
    pub world: WorldId,
    pub x: i32,
    pub z: i32,
}

/// One node's part of one tile, which is the zones that share a physics world. Called a site below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TileAddress {
    pub node: NodeId,
    pub tile: TileId,
}

/// A message from one site to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Border {
    pub from: TileId,
    pub to: TileId,
    /// The sender's term. The message waits until the receiver has reached it.
    pub term: Term,
    /// The sender's content version, which it waits for too.
    pub version: ContentVersion,
    /// The tick that the sender steps next, from the states given here.
    pub tick: Tick,
    /// Whether the sender has awake rigid bodies in the ghost band, and so will send again after that tick.
    pub has_awake_bodies: bool,
    /// Everything but the states, in order.
    pub notes: Vec<BorderEvent>,
    /// The states of ghosts that have been introduced, in this message or before.
    pub states: Vec<GhostState>,
}

/// One event that a site tells a neighbour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BorderEvent {
    /// Keep a ghost of this body, in place of any earlier one. Its state is in the same message.
    AddGhost(Box<GhostInfo>),
    /// Forget the ghost of this copy of a body, or of an earlier one.
    RemoveGhost(EntityId, Epoch),
    /// Like `RemoveGhost`, but the body has gone back to the store with its zone, so what rests on it must not fall.
    GhostStored(EntityId, Epoch),
    /// A third site owns this body now, under this epoch, and will send its ghost's states.
    OwnerChanged(EntityId, Epoch, TileAddress),
    /// The receiver now owns this body and saves it at once. These sites have ghosts of it.
    Handoff(Box<BodyRecord>, Vec<TileAddress>),
    /// A character is walking into a body that the receiver owns, at this velocity.
    Push(EntityId, Vector),
    /// Is the first zone filled, and has the second been sent every ghost that it needs from it? Asked until
    /// confirmed. To ask only whether a zone can take bodies, name it twice.
    Confirm(ZoneId, ZoneId),
    /// The answer to `Confirm`.
    Confirmed(ZoneId, ZoneId),
    /// A search of one of the receiver's zones. Asked until answered.
    Search(Search),
    /// What that search found.
    Found(Search, Vec<QueryHit>, Option<(TypeId, Pose)>),
    /// A shot for a character that has been handed to the receiver, and how often it has been passed on.
    Fire(EntityId, Shot, u8),
    /// A shot has flown into one of the receiver's zones.
    Flight(Box<Flight>),
    /// A strike that the sender has no record to put in, and how often it has been passed on.
    Struck(Box<Event>, u8),
    /// Alone in its message, to every node: someone is armed in this world, so remember where bodies have been.
    Armed,
    /// A vehicle has hit a body that the receiver owns.
    Knock(Box<Knock>),
}

/// What a vehicle does to a body that it hits. It gives the speed to reach and not the speed to gain, so that a
/// collision that both sites have seen counts once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Knock {
    pub vehicle: EntityId,
    pub struck: EntityId,
    pub point: Vector,
    /// The unit vector along which the body is pushed.
    pub direction: Vector,
    /// The least velocity along that which the body is to have, in metres a second.
    pub speed: f64,
    /// How fast the two were closing, in metres a second.
    pub closing: f64,
}

/// A shot in the air.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flight {
    pub shooter: EntityId,
    /// The site that it was fired in.
    pub home: TileAddress,
    pub projectile: TypeId,
    /// How far it has been swept.
    pub position: Vector,
    /// In metres a second.
    pub velocity: Vector,
    /// The tick whose poses it meets next.
    pub tick: Tick,
    /// How much of that tick it has flown, from 0 to 1.
    pub flown: f64,
    pub seconds_left: f64,
    /// How many more times it may be forwarded or kept waiting.
    pub retries_left: u16,
}

/// The parts of a ghost that seldom change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GhostInfo {
    pub entity: EntityId,
    pub entity_type: TypeId,
    /// The owner's copy.
    pub epoch: Epoch,
    pub overrides: Vec<Setting>,
    pub joints: Vec<Joint>,
    /// A character's modes, as they were when its shape last changed.
    pub modes: Modes,
    pub mount: Option<Box<Mount>>,
}

/// What changes every tick in a ghost. It is in 32 bits, as the physics has it, from the centre of the
/// sender's tile.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GhostState {
    pub entity: EntityId,
    /// Its centre.
    pub position: [f32; 3],
    /// Its orientation, as x, y, z and w.
    pub rotation: [f32; 4],
    /// In metres a second.
    pub velocity: [f32; 3],
    /// In radians a second.
    pub spin: [f32; 3],
    /// [`Activity`] as a number, which is how it travels.
    pub activity: u8,
    /// Whether it is near enough to the receiver's bodies to be simulated there, and not only moved as its owner says.
    pub near: bool,
}

/// What a ghost's body is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// Its state is sent every tick.
    Moving,
    /// Its whole island is slow at its owner. Its state is still sent every tick.
    Resting,
    Asleep,
    /// It is held still until a zone loads or a neighbour answers.
    Held,
}

impl GhostState {
    pub fn activity(&self) -> Activity {
        let all = [Activity::Moving, Activity::Resting, Activity::Asleep];
        all.get(usize::from(self.activity)).copied().unwrap_or(Activity::Held)
    }
}

/// One zone's share of a request that needs to see beyond its own site.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    /// The body whose request it is.
    pub asker: EntityId,
    pub request: u64,
    pub zone: ZoneId,
    pub search_target: SearchTarget,
}

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SearchTarget {
    /// Whatever a probe meets from this position.
    Space(Vector, Probe),
    /// The type and pose of this body.
    Body(EntityId),
}

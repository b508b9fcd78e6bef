//! The body record, which is the unit of storage and of handoff, with the requests that go to a body
//! and the events that come back.
//!
//! Records are stored as MessagePack arrays. A new field goes last, with `#[serde(default)]`.

use dee_model::body::Stance;
use dee_model::catalog::Setting;
use dee_model::ids::{EntityId, Epoch, TypeId, WorldId};
use dee_model::input::{HeldKeys, InputNumber};
use dee_model::mount::Mount;
use dee_model::space::{Pose, Rotation, Vector};
use dee_model::time::{Tick, Time};
use dee_model::weapon::Weapon;
use serde::{Deserialize, Serialize};

/// Everything needed to rebuild a body on any node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyRecord {
    pub entity: EntityId,
    pub entity_type: TypeId,
    pub epoch: Epoch,
    pub world: WorldId,
    pub pose: Pose,
    /// In metres a second.
    pub velocity: Vector,
    /// Angular velocity, in radians a second.
    pub spin: Vector,
    /// Whether it is at rest. An awake body's zone is always loaded.
    pub asleep: bool,
    /// What only bodies of its kind have.
    pub state: KindState,
    /// Its own settings, at most one of each.
    pub overrides: Vec<Setting>,
    /// Set while it is on its way to a place that a zone has yet to approve.
    pub arrival: Option<Box<Arrival>>,
    /// The number of the last request applied. Requests count from 1.
    pub applied: u64,
    /// The sensors that it is inside, as of its last event.
    pub inside: Vec<EntityId>,
    /// The bodies whose contact with it has been reported and has not ended.
    pub touching: Vec<EntityId>,
    /// The number of its last event. Events count from 1.
    pub last_event: u64,
    /// Its unacknowledged events, oldest first; the last is number `last_event`.
    pub events: Vec<Event>,
    /// Its joints, at most one to each other body.
    #[serde(default)]
    pub joints: Vec<Joint>,
    #[serde(default)]
    pub weapon: Option<Box<Weapon>>,
    /// Carries its client's rate limits across a handoff.
    #[serde(default)]
    pub spent: TimeUsed,
    /// What carries it. Its pose is then where that last put it.
    #[serde(default)]
    pub mount: Option<Box<Mount>>,
    /// The modes whose beginning has been reported and whose end has not.
    #[serde(default)]
    pub modes: Vec<String>,
}

/// The time that a character's client has used for steps and shots, so that a handoff gives it no extra.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeUsed {
    /// The tick up to which its steps had been paid for at its last handoff.
    pub steps: Tick,
    /// When it may next fire.
    pub shots: Time,
    /// How far its fall was behind the clock at its last handoff.
    #[serde(default)]
    pub fall: FallDelay,
}

/// The time that a character in the air has spent waiting for its client's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FallDelay {
    /// The ticks that it has yet to make up.
    pub ticks: u8,
    /// Whether it has waited for too long, and waits no more until it lands.
    pub overdue: bool,
}

impl BodyRecord {
    /// The record of a body that has just been made, awake and still.
    pub fn new(entity: EntityId, entity_type: TypeId, world: WorldId, pose: Pose) -> Self {
        Self {
            entity,
            entity_type,
            epoch: Epoch::default(),
            world,
            pose,
            velocity: Vector::zeros(),
            spin: Vector::zeros(),
            asleep: false,
            state: KindState::None,
            overrides: Vec::new(),
            arrival: None,
            applied: 0,
            inside: Vec::new(),
            touching: Vec::new(),
            last_event: 0,
            events: Vec::new(),
            joints: Vec::new(),
            weapon: None,
            spent: TimeUsed::default(),
            mount: None,
            modes: Vec::new(),
        }
    }

    /// The events that are numbered after `handled`.
    pub fn events_after(&self, handled: u64) -> &[Event] {
        let fresh = usize::try_from(self.last_event.saturating_sub(handled)).unwrap_or(usize::MAX);
        &self.events[self.events.len().saturating_sub(fresh)..]
    }
}

/// The part of a record that depends on the body's kind. A zone fills it in when it first has the body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KindState {
    None,
    /// A character's controller.
    Character {
        /// The last input applied.
        input: InputNumber,
        /// See [`MovementState::momentum`](dee_model::input::MovementState::momentum).
        momentum: Vector,
        grounded: bool,
        #[serde(default)]
        stance: Stance,
        #[serde(default)]
        held: HeldKeys,
        /// See [`PlayerState::relocations`](dee_model::input::PlayerState::relocations).
        #[serde(default)]
        relocations: u8,
    },
    /// A hinge's or slider's drive. Offsets are in degrees or metres.
    Driven {
        /// The placed pose, which offsets are measured from.
        home: Box<Pose>,
        offset: f64,
        /// The offset that it is heading for.
        target: f64,
        /// Change of offset per second; zero once it has arrived.
        rate: f64,
    },
    /// A projectile's flight.
    Projectile {
        /// Seconds flown.
        age: f64,
    },
    /// What a vehicle's step function keeps, besides the record's pose and velocity.
    Vehicle {
        /// See [`Attitude::rates`](dee_model::input::Attitude::rates).
        rates: Vector,
        grounded: bool,
    },
}

/// A place, as far as the rules can resolve it without knowing where moving bodies are now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub world: WorldId,
    /// The position. With an anchor, it is the anchor's last saved position plus the offset.
    pub position: Vector,
    /// The yaw in radians; without one the body keeps its orientation.
    pub yaw: Option<f64>,
    /// Whether the nearest free spot will do.
    pub nearest_free: bool,
    /// An entity and an offset from it. A zone that has that body uses its present position instead.
    pub anchor: Option<(EntityId, Vector)>,
    /// In radians. With any of the three angles, a pitch or a roll that is left out is zero.
    #[serde(default)]
    pub pitch: Option<f64>,
    #[serde(default)]
    pub roll: Option<f64>,
    /// Whether the zone is to ignore y, and rest the body on the terrain or the flat ground.
    #[serde(default)]
    pub on_ground: bool,
}

/// A body's pending arrival. Its record's world and position are the place's, so that it is routed there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub place: Place,
    /// The `move_to` that sent it. Without one it is being spawned, and cannot be refused.
    pub pending_move: Option<PendingMove>,
}

/// What is needed to answer a `move_to` that another node judges, and to undo it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingMove {
    /// Whether the request, which is number `applied` of the record, awaits an answer.
    pub answer: bool,
    /// The world that it returns to if refused.
    pub world: WorldId,
    /// The pose that it returns to if refused.
    pub pose: Pose,
}

/// A message on an entity's reliable channel, from the rules to its body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Its place in the channel. A zone applies only the number after its record's `applied`.
    pub number: u64,
    pub action: Action,
    /// Whether the rules wait for an [`Event::Answered`].
    pub answer: bool,
}

/// What the rules can ask of a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Go there, unless it is occupied.
    MoveTo(Place),
    /// Take this impulse, in newton seconds.
    Impulse(Vector),
    SetVelocity(Vector),
    /// Change these keys.
    Set(Vec<Setting>),
    /// Change nothing; the answer has the body's position.
    Locate,
    /// Turn or slide to an offset from the placed pose.
    Drive {
        /// In degrees or metres.
        target: f64,
        /// How long it takes if nothing is in the way.
        seconds: f64,
    },
    /// Leave every sensor, and go back to the store. Later requests wait for the next load.
    Withdraw,
    /// Be joined to another body, in place of any joint to it. Only a mobile body can ask.
    Join(Join),
    /// Lose the joint to this body, whichever of the two asked for it, or with none, every joint.
    Unjoin(Option<EntityId>),
    /// Change nothing; the answer has what this query finds.
    #[serde(rename = "Ask")]
    Query(SpatialQuery),
    /// Carry this weapon in place of any other, or none. Only a character can.
    Arm(Option<Box<Weapon>>),
    /// Make a noise with this tag, which is heard within so many metres.
    Noise(String, f64),
    /// Take this angular impulse about the world's axes, in newton metre seconds.
    Torque(Vector),
    /// Turn about the world's axes at this rate, in radians a second.
    SetSpin(Vector),
    /// Move with a carrier, in place of any other. The rules have decided that, so it is never refused.
    Mount(Box<Mount>),
    /// Leave its carrier, if it has one, for a free spot. It is never refused. Without a velocity, a rider that stands
    /// up is still, and an attached body keeps its carrier's.
    Dismount(Option<Vector>),
    /// Change nothing, and answer with this refusal. It keeps a request that the rules refuse in its order.
    Refuse(String),
}

/// A joint as the rules ask for it. What is left out is taken from where the two bodies are now.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    /// The other body: mobile, driven or fixed, and at most half a zone away.
    pub other: EntityId,
    pub kind: JointKind,
    /// Where it is fastened to the asking body, in that body's frame.
    pub anchor: Vector,
    /// Where it is fastened to the other, in the other's frame. By default a hinge or weld is fastened at
    /// the same point in the world as `anchor`, and a rope or spring at the other's centre.
    pub other_anchor: Option<Vector>,
    /// A rope's greatest length, or a spring's length at rest. By default, the distance between the anchors.
    pub length: Option<f64>,
}

/// How a joint holds. Bodies that are hinged or welded together do not collide with each other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum JointKind {
    /// The bodies turn about one axis through the anchors.
    Hinge {
        /// The unit axis, in the frame of the body that asked.
        axis: Vector,
    },
    /// The anchors are never further apart than the length.
    Rope,
    /// The anchors are drawn toward being the length apart.
    Spring {
        /// In newtons a metre.
        stiffness: f64,
        /// In newton seconds a metre.
        damping: f64,
    },
    /// The bodies move as one.
    Weld,
}

/// A joint as a record keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    pub other: EntityId,
    pub kind: JointKind,
    /// Where it is fastened to the body that asked, in that body's frame.
    pub anchor: Vector,
    /// Where it is fastened to the body that did not, in that body's frame.
    pub other_anchor: Vector,
    /// The orientation of the body that asked, in the other's frame, when they were joined.
    pub turn: Rotation,
    /// A rope's or spring's length.
    pub length: f64,
    /// Whether the other body asked. Such a copy holds nothing: it tells this body what it hangs from.
    pub mirror: bool,
}

/// The longest ray, and the furthest from the asking body that a query may start.
pub const MAX_RAY_M: f64 = 256.0;
/// The largest radius of an overlap.
pub const MAX_OVERLAP_M: f64 = 64.0;
/// The most hits of one overlap query; the nearest are kept.
pub const MAX_QUERY_HITS: usize = 1000;

/// A query of the space around a body. It never finds that body, or a sensor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpatialQuery {
    /// Where it starts; by default, at the body's centre.
    pub from: Option<Vector>,
    pub probe: Probe,
}

/// What a query looks for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Probe {
    /// The first body, or the ground, along a line.
    Ray {
        /// Any vector that is not zero.
        direction: Vector,
        /// How far to look, at most [`MAX_RAY_M`].
        max_m: f64,
    },
    /// Every body that reaches into a ball, nearest first.
    Overlap {
        /// At most [`MAX_OVERLAP_M`].
        radius_m: f64,
        #[serde(default)]
        arc: Option<Sector>,
        /// Whether to leave out bodies that are behind a wall, a door or the land.
        #[serde(default)]
        sight: bool,
    },
    /// The first fixed or driven body, or the ground, straight down.
    Ground,
}

/// A wedge of the horizontal plane, about a query's start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sector {
    /// Its whole width, in radians.
    pub width: f64,
    /// The yaw of its middle, in radians. The rules leave it 0, and the zone adds the asking body's own.
    pub yaw: f64,
}

/// One result of a [`SpatialQuery`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueryHit {
    /// The body; none for the ground.
    pub entity: Option<EntityId>,
    /// Where a ray met it, or its nearest point to an overlap's centre.
    pub position: Vector,
    /// The unit normal of its surface there; zero if the query started inside it.
    pub normal: Vector,
    /// Metres from where the query started.
    pub distance: f64,
}

/// A message on an entity's reliable channel, from its body to the rules.
///
/// An event between a moving body and scenery is in the moving body's record, and one between two
/// moving bodies is in the record of the one that handles it. So only one node ever reports it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// A request that awaits an answer has been applied or refused.
    Answered {
        request: u64,
        /// Why it was refused, if it was.
        refusal: Option<String>,
        /// The body's position just after.
        position: Vector,
        /// The body's velocity just after.
        velocity: Vector,
        /// What an [`Action::Query`] found, nearest first.
        found: Vec<QueryHit>,
        /// The body's orientation just after.
        #[serde(default)]
        rotation: Rotation,
    },
    /// The body has entered this sensor.
    Entered(EntityId),
    /// The body has left this sensor.
    Left(EntityId),
    /// The body has begun to touch another: its own `on_contact`.
    Touched(Contact),
    /// The body has begun to touch scenery: the scenery's `on_contact`.
    TouchedScenery(Contact),
    /// The projectile has struck, and is spent. Reported whatever the interest; the rules destroy it.
    Hit(Contact),
    /// The projectile's lifetime is over. Reported whatever the interest; the rules destroy it.
    Expired,
    /// The drive has reached its target.
    Arrived,
    /// The body has fallen out of the world.
    OutOfBounds,
    /// The character has fired one round.
    Fired,
    /// A shot has struck. The rules make an entity of the projectile's type to hear of it.
    Struck {
        /// Who fired. The event may be in another body's record.
        shooter: EntityId,
        projectile: TypeId,
        contact: Contact,
    },
    /// The character has begun, or has ended, the mode of this name.
    Mode(String, bool),
}

/// Where two bodies met.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    /// The other body; none for the ground.
    pub other: Option<EntityId>,
    /// A point where they touch.
    pub position: Vector,
    /// The unit normal there, pointing from the other body toward the record's.
    pub normal: Vector,
    /// How fast they were closing, in metres a second.
    pub speed: f64,
}

/// A record on its way from its owner to the store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Save {
    pub record: BodyRecord,
    /// Whether the sender has given the body up, so that only the store has it now.
    pub released: bool,
}

/// A copy of a body that stays where it is put. See [`is_scenery`](dee_model::catalog::EntityType::is_scenery).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenery {
    pub entity: EntityId,
    pub entity_type: TypeId,
    /// The epoch of the record that this was copied from; a later pose has a greater one.
    pub epoch: Epoch,
    pub world: WorldId,
    pub pose: Pose,
    pub overrides: Vec<Setting>,
}

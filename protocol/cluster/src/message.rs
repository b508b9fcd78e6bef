//! What nodes say to each other, grouped by who hears it.
//!
//! ```text
//!   gateway ──── verbs up, fields and replies down ──── conceptual
//!      │  └───────────────── manager ──────────────────────┘
//!      │                        │   reliable entity channels
//!      └── input, state ──── dynamic ──── border ──── dynamic
//! ```
//!
//! The rules address bodies and zones, never nodes; the manager knows where each is.

use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::{AdminRequest, AdminResult, AuthoredRequest, RequestId};
use dee_client_protocol::message::{Act, Hello, MenuEntry, Notice, Reply, ToClient};
use dee_model::asset::Hash;
use dee_model::brains::BrainFiles;
use dee_model::catalog::{Catalog, Setting};
use dee_model::ids::{ConnectionId, EntityId, Epoch, NodeId, Term, TypeId, WorldId, ZoneId};
use dee_model::input::{Input, InputNumber, MovementState, PlayerState};
use dee_model::look::VisualState;
use dee_model::motion::Motion;
use dee_model::mount::Mount;
use dee_model::node::Peer;
use dee_model::sky::WorldLook;
use dee_model::space::Vector;
use dee_model::table::FieldEdit;
use dee_model::terrain::{Area, PatchEdits};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::weapon::{Shot, Signal, Weapon};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::border::Border;
use crate::record::{BodyRecord, Request, Save, Scenery};
use crate::regions::{Census, Region};
use crate::scripts::{ScriptJob, ScriptOutcome};

/// Anything that travels on a link between nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    /// From the manager: every node now in the cluster, and the time. Shells read it, to keep their links and their
    /// clocks; cores do not.
    Roster(Vec<Peer>, Time),
    Manager(ToManager),
    Conceptual(ToConceptual),
    Dynamic(ToDynamic),
    Gateway(ToGateway),
    /// For an operator: the answer to its command of this number.
    Operator(u64, AdminResult),
}

macro_rules! addressed {
    ($($inner:ident => $variant:ident),*) => {$(
        impl From<$inner> for Message {
            fn from(message: $inner) -> Self {
                Self::$variant(message)
            }
        }
    )*};
}
addressed!(ToManager => Manager, ToConceptual => Conceptual, ToDynamic => Dynamic, ToGateway => Gateway);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ToManager {
    /// From any role: load these zones, if they are not loaded. They stay until their node finds them quiet.
    Need(Vec<ZoneId>),
    /// From any role: the answer to the status request of this number.
    StatusReport(u64, NodeReport),
    /// From a gateway, every two seconds while it has many players that can move, and once more after.
    Census(Census),
    /// From an operator: a command, with a number of its choosing.
    Command(u64, AdminRequest),

    /// From the rules, first on every link and after [`ToConceptual::CallRoll`]: this term is durable, so
    /// call the roll. Until [`ToConceptual::RollDone`] no zone counts as open.
    Roll(Term, Arc<Catalog>),
    /// From the rules: content has changed.
    Catalog(Arc<Catalog>),
    /// From the rules: what an opened zone needs.
    ZoneContents(ZoneContents),
    /// From the rules: bodies for the node of an open zone to own.
    Load(ZoneId, Vec<BodyRecord>),
    /// From the rules: a change for the nodes of these open zones, each of which has it in its block.
    Scenery(Vec<ZoneId>, SceneryChange),
    /// From the rules: messages for loaded bodies, wherever they are.
    BodyMessages(Vec<(EntityId, BodyMessage)>),
    /// From the rules: the answer to [`ToConceptual::Command`]. If a gateway gave that, it hears this instead.
    Answer(RequestId, AdminResult),
    /// From the rules: everything before [`ToConceptual::Stop`] is durable.
    Stopped,

    /// From a dynamic node, first on every link: the zones that it holds, for a manager that has restarted.
    Holding(Vec<ZoneId>),
    /// From a dynamic node, likewise: an earlier manager drained it.
    Draining,
    /// From a dynamic node, likewise: an earlier manager pinned these zones to it.
    Pinned(Vec<ZoneId>),
    /// From a dynamic node: records to store, and the term that the node has reached.
    Saves(Term, #[serde(with = "crate::packed")] Vec<Save>),
    /// From a dynamic node: it has saved every body that it owns, in answer to this term's roll call.
    RollAnswered(Term),
    /// From a dynamic node: a link to another has closed, so a handoff may be lost.
    LinkLost,
    /// From a dynamic node: nobody has watched these zones, and nothing has moved in or near them, for a while.
    Quiet(Vec<ZoneId>),
    /// From a dynamic node, once a second while anything is awake and once more after: where its work went.
    /// A zone left out took none.
    Workload(Vec<ZoneLoad>),
    /// From a dynamic node: it has stopped stepping and saved every body.
    Halted,
}

/// The work that one zone took, averaged over the last second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZoneLoad {
    pub zone: ZoneId,
    /// Work a step, counted so that one awake rigid body that touches nothing is 1.
    pub work: f32,
    /// The part of that within the ghost band of its -x, +x, -z and +z edges, whoever holds the other side.
    pub edges: [f32; 4],
}

/// A zone's contents, sent whenever a node is given it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ZoneContents {
    pub zone: ZoneId,
    /// All the scenery that overlaps its [block](ZoneId::block), since a body may reach that far. Any other
    /// that the node has there is gone.
    pub scenery: Vec<Scenery>,
    /// The bodies in it that no node owns.
    pub bodies: Vec<BodyRecord>,
    /// The edits of all the patches whose [bounds](dee_model::terrain::PatchId::bounds) overlap its block. Any other
    /// patch there is untouched.
    pub land: PatchEdits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SceneryChange {
    /// It has been made, moved or changed.
    Put(Scenery),
    Remove(EntityId),
    /// Patches of this world have been sculpted. One transaction's come together.
    Land(WorldId, PatchEdits),
    /// This instance no longer exists, so its zones are quiet as soon as nothing needs them.
    WorldDestroyed(WorldId),
}

/// What the rules send to one body. A message that misses its body is dropped, and sent again when a save shows a new
/// epoch or answers a roll call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BodyMessage {
    Request(Request),
    /// Events up to this number are durable and may be forgotten.
    Acknowledge(u64),
    /// Discard the body without saving: any copy, or only one whose epoch has this term.
    Drop(Option<Term>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ToConceptual {
    /// From the manager: a process or link has been lost, so commit a new term and send [`ToManager::Roll`].
    CallRoll,
    /// From the manager: every live node has answered. A body with no save under this term has no owner.
    RollDone(Term),
    /// From the manager: send a [`ZoneContents`] for each of these zones, which are open from now on. A zone that is
    /// open already is opened again when it changes node.
    Opened(Vec<ZoneId>),
    /// From the manager: these zones are no longer open. Their bodies come back as released saves.
    Closed(Vec<ZoneId>),
    /// From the manager: one node's [`ToManager::Saves`]. They are committed together.
    Saves(Term, #[serde(with = "crate::packed")] Vec<Save>),
    /// From the manager: an operator's command. From a gateway: one that its HTTP API needs for a player.
    Command(RequestId, AuthoredRequest),
    /// From the manager: answer with [`ToManager::StatusReport`].
    StatusRequest(u64),
    /// From the manager: run nothing more, make everything durable and answer [`ToManager::Stopped`].
    Stop,

    /// From a gateway: a client asks to join. Sent again for every client when the link to the rules is remade.
    Connect(ConnectionId, Hello, ClientOrigin),
    /// From a gateway: a client has gone.
    Disconnect {
        connection: ConnectionId,
        /// Whether it said so. Otherwise its avatar stays for the grace period.
        quit: bool,
    },
    /// From a gateway: a verb.
    Act(ConnectionId, Act, ReachInfo),
    /// From a gateway: new measurements for a client's verb of this number, which has yet to be answered.
    ReachUpdated(ConnectionId, u64, ReachInfo),
    /// From a gateway: a client asks for an entity's verbs.
    Menu(ConnectionId, EntityId, ReachInfo),
    /// From a gateway: a client acknowledges every notice up to this number.
    AckNotices(ConnectionId, u64),
    /// From a gateway: a client's player reads this locale from now on.
    Locale(ConnectionId, String),
    /// From a gateway: send these entities' visible fields now, and whenever they change.
    Subscribe(Vec<EntityId>),
    /// From a gateway: stop doing so.
    Unsubscribe(Vec<EntityId>),
    /// From a gateway: send these areas' edits now, and whenever they change. Each is answered, even if it is
    /// untouched. While any area of a world is watched, send that world's look too.
    WatchAreas(Vec<Area>),
    /// From a gateway: stop doing so.
    UnwatchAreas(Vec<Area>),
    /// From a gateway: send the asset with this hash.
    Asset(Hash),
    /// From a gateway: a client's avatar has left the range of its [`ToGateway::WatchRange`] to this entity.
    OutOfRange(ConnectionId, EntityId),
    /// From a gateway: it has lost sight of a client's avatar, so send [`ToGateway::AvatarLocation`] again.
    Locate(ConnectionId),
    /// From a gateway: a client has done something that an honest client never does.
    Violation(ConnectionId, Violation),
    /// From a brain node: a line for the log from the brain of this name, and whether it reports an error.
    BrainLog(String, String, bool),
    /// From a brain node: how this owner's [`ToGateway::RunScript`] has ended.
    ScriptDone(EntityId, Box<ScriptOutcome>),
}

/// What a gateway knows of where a joining client comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClientOrigin {
    /// Where it connects from, if that is a real address.
    pub address: Option<IpAddr>,
    /// Whether this very connection has been admitted before, so that its credential need not be checked.
    pub admitted: bool,
    /// Whether it has been put ahead of any queue, on its own word that its session is in the world.
    pub jumped_queue: bool,
}

/// Something that lowers a client's trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Violation {
    /// It has sent inputs faster than time passes.
    FastClock,
    /// It has claimed a move that the zone could not repeat.
    FalseMove,
    /// It has fired with no weapon, or faster than its weapon can.
    FalseShot,
    /// It has asked for something that it was never shown.
    Probing,
    /// It has gone on sending past a rate limit.
    Flooding,
}

/// Whether an actor can reach and see the entities that a verb or a menu names. The rules have no positions, so the
/// gateway measures it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReachInfo {
    /// To the target, if both have bodies in one world.
    pub reach: Option<Reach>,
    /// Those of the target and the entities in the arguments that are not in the actor's view.
    pub unseen: Vec<EntityId>,
    pub actor: Option<ObservedPose>,
    pub target: Option<ObservedPose>,
    /// For a verb that is held, the seconds since the gateway heard that its key was pressed.
    pub held: Option<f64>,
}

/// A body as a gateway had it when a verb arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ObservedPose {
    pub position: Vector,
    /// In radians.
    pub yaw: f64,
    pub velocity: Vector,
}

impl ReachInfo {
    /// This far from the target with a clear line to it, and with everything in view.
    pub const fn at(distance: f64) -> Self {
        Self {
            reach: Some(Reach { distance, in_sight: true }),
            unseen: Vec::new(),
            actor: None,
            target: None,
            held: None,
        }
    }
}

/// An actor's distance and line of sight to a verb's target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// Metres from the actor's centre to the nearest point of the target.
    pub distance: f64,
    /// Whether no wall or door is in between.
    pub in_sight: bool,
}

/// Zones whose node has changed. A zone with none is not loaded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ZoneMap {
    /// Whether this is the whole map, so that any zone left out has no node.
    pub whole: bool,
    pub zones: Vec<(ZoneId, Option<NodeId>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ToDynamic {
    /// From the manager, before any zone: take this term and content, save every body, then send
    /// [`ToManager::RollAnswered`].
    Roll(Term, Arc<Catalog>),
    /// From the manager: content has changed.
    Catalog(Arc<Catalog>),
    /// From the manager: who holds what. A node hands off the bodies of a zone that has gone to another, and
    /// releases those of a zone that has gone to none.
    Zones(ZoneMap),
    /// From the manager, just after the map that gives this node the zone.
    ZoneContents(ZoneContents),
    /// From the manager: bodies to own, unless the node has a later copy.
    Load(Vec<BodyRecord>),
    /// From the manager: a change to scenery.
    Scenery(SceneryChange),
    /// From the manager: messages for bodies that the node is thought to own.
    BodyMessages(Vec<(EntityId, BodyMessage)>),
    /// From the manager: answer with [`ToManager::StatusReport`], describing those of these bodies that it owns.
    StatusRequest(u64, Vec<EntityId>),
    /// From the manager: stop stepping, save every body and answer [`ToManager::Halted`].
    Halt,
    /// From the manager: whether it is to hold no zones. It remembers that for the next manager.
    Drained(bool),
    /// From the manager: all the zones that are pinned to it. It remembers those too.
    Pins(Vec<ZoneId>),

    /// From a gateway: the whole set of this node's zones that it wants [`ZoneState`] for. It may arrive
    /// before the map that gives the node those zones.
    Watch(Vec<ZoneId>),
    /// From a gateway: a change to that set.
    WatchChanges { added: Vec<ZoneId>, dropped: Vec<ZoneId> },
    /// From a gateway: inputs for characters. A run, even an empty one, also asks for that character's
    /// [`PlayerState`], now and whenever it changes.
    Inputs(#[serde(with = "crate::packed")] Vec<InputRun>),
    /// From a gateway: it no longer wants this character's [`PlayerState`].
    Unfollow(EntityId),
    /// From a gateway, for the debug overlay: answer with [`ToGateway::Ghosts`].
    ListGhosts,
    /// From a gateway: this character's client fires.
    Fire(EntityId, Shot),
    /// From a gateway: pass this character's emote on to every gateway that watches it.
    Emote(EntityId, String),

    /// From another dynamic node.
    Border(Border),
}

/// Consecutive inputs for one character, from a gateway to a zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputRun {
    pub entity: EntityId,
    pub first: InputNumber,
    pub inputs: SmallVec<[Input; 6]>,
    /// Where a trusted client says that the last of them leads.
    pub claim: Option<Box<MovementState>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ToGateway {
    /// From the manager: who holds what.
    Zones(ZoneMap),
    /// From the manager: answer with [`ToManager::StatusReport`].
    StatusRequest(u64),
    /// From the manager to a brain node: like `StatusRequest`, with the state of this creature's brain if it runs it.
    BrainStatusRequest(u64, EntityId),
    /// From the manager: every gateway's region. With none, players stay where they are.
    Regions(Vec<Region>),

    /// From a dynamic node, at the end of a round in which anything watched has changed.
    State(ZoneState),
    /// From a dynamic node: the bodies that it has ghosts of.
    Ghosts(Vec<EntityId>),
    /// From a dynamic node: it has begun, or ceased, to give up ticks. A new link is told only if it has begun.
    Overloaded(bool),

    /// From the rules, first on every link and when content changes.
    Catalog(Arc<Catalog>),
    /// From the rules: a client is admitted. Its unacknowledged notices follow.
    Admit(ConnectionId, EntityId),
    /// From the rules, after `Admit` and when a save shows that an avatar has jumped or changed world: where to
    /// look for its body.
    AvatarLocation(EntityId, WorldId, Vector),
    /// From the rules, after `Admit` if a client's avatar has a team, and whenever that changes. A creature's follows
    /// `Creatures` in the same way.
    Team(ConnectionId, Option<String>),
    /// From the rules: close a connection, for this reason.
    Evict(ConnectionId, String),
    /// From the rules: a connection's session has connected again. A slow gateway can make the older of the two
    /// seem the newer, so the client is not refused: if it is still on this connection, it dials again.
    Supersede(ConnectionId),
    /// From the rules: a connection that has jumped the queue has no session in the world, and must wait its turn.
    NotResuming(ConnectionId),
    /// From the rules: a verb's durable outcome.
    Reply(ConnectionId, Reply),
    /// From the rules: an entity's verbs, for one client.
    Menu(ConnectionId, EntityId, Vec<MenuEntry>),
    /// From the rules: a numbered notice for one client.
    Notice(ConnectionId, u64, Notice),
    /// From the rules: the visible fields of subscribed entities.
    Fields(Vec<FieldUpdate>),
    /// From the rules: what they show of subscribed entities besides fields. On subscribing, it comes before
    /// the entity's fields, and only if there is anything to show.
    VisualState(Vec<(EntityId, Arc<VisualState>)>),
    /// From the rules: the answer to [`ToConceptual::WatchAreas`], with all the edits in those areas.
    Areas(Vec<(Area, PatchEdits)>),
    /// From the rules: patches in a world's watched areas have been edited.
    Land(WorldId, PatchEdits),
    /// From the rules: a watched world's look, before its first areas and whenever it changes.
    WorldLook(WorldId, Arc<WorldLook>),
    /// From the rules: a message to pass on to one client.
    Client(ConnectionId, ToClient),
    /// From the rules: the asset with this hash, if they have it.
    Asset(Hash, Option<Bytes>),
    /// From the rules: send [`ToConceptual::OutOfRange`] once a client's avatar is further than so many metres from
    /// this entity. It replaces the client's last watch, and `None` ends that.
    WatchRange(ConnectionId, Option<(EntityId, f64)>),
    /// From the rules to a brain node, before any creature and when content changes: the brains.
    Brains(BrainFiles),
    /// From the rules to a brain node: drive these creatures, which were last saved at these places. Each is a
    /// client whose connection has its entity's number. Sent again when one jumps or changes world.
    Creatures(Vec<(EntityId, WorldId, Vector)>),
    /// From the rules to a brain node: these creatures are gone, held, dormant or another node's. So are all of them when
    /// the link goes down.
    Retired(Vec<EntityId>),
    /// From the rules to a brain node: call a player's script, and answer with [`ToConceptual::ScriptDone`].
    RunScript(Box<ScriptJob>),
}

/// Visible fields of one entity. They go by name, so no reload can make a client misread them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FieldUpdate {
    pub entity: EntityId,
    /// The avatar that may see `private`.
    pub owner: Option<EntityId>,
    /// Whether these are all of its visible fields, and not only those that changed.
    pub whole: bool,
    /// Fields with `see = "all"`. Nil clears one.
    pub public: Vec<(String, Value)>,
    /// Fields with `see = "owner"`.
    pub private: Vec<(String, Value)>,
    /// The entity's team. An update that changes it is whole.
    pub team: Option<String>,
    /// Fields with `see = "team"`, for the avatars of that team, and for the entity itself.
    pub team_only: Vec<(String, Value)>,
    /// Changes within table fields that are not listed above, in order.
    pub edits: Vec<(Audience, FieldEdit)>,
}

/// Who may see a visible field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Audience {
    All,
    Owner,
    Team,
}

/// What has changed in the zones that one gateway watches on one node.
///
/// A node offers the bodies that it owns which overlap a watched zone, or are in one, and the scenery that
/// overlaps one. Several nodes may offer the same scenery.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ZoneState {
    /// Bodies newly on offer, or whose epoch, settings or mount have changed.
    pub appeared: Vec<AppearedBody>,
    /// Bodies that are no longer where their last motion would put them.
    pub moved: Vec<(EntityId, Motion)>,
    /// Bodies no longer on offer.
    pub vanished: Vec<(EntityId, Departure)>,
    /// The state of each character whose inputs come from this gateway.
    #[serde(with = "crate::packed")]
    pub player_state: Vec<(EntityId, PlayerState)>,
    /// The weapons of those characters, when first asked for and whenever they change.
    pub armed: Vec<(EntityId, Option<Weapon>)>,
    /// Violations by those characters' clients.
    pub violations: Vec<(EntityId, Violation)>,
    /// What has happened in watched zones.
    pub signals: Vec<Signal>,
}

/// A body that a node offers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AppearedBody {
    pub entity: EntityId,
    pub entity_type: TypeId,
    /// Which copy this is. The gateway follows the latest.
    pub epoch: Epoch,
    pub world: WorldId,
    pub overrides: Vec<Setting>,
    pub motion: Motion,
    pub mount: Option<Box<Mount>>,
}

/// Why a node no longer offers a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Departure {
    /// It has left the world, or the watched zones.
    Gone,
    /// It, or the zone that it stands in, has gone to another node, which may be about to offer it.
    HandedOff,
}

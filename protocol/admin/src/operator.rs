//! Commands that act on a running world, and their answers. They all go through the manager.

use std::fmt;
use std::net::SocketAddr;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::console::{Ask, Page, Refusal, Told, Window};
use crate::idempotency::{KeyedCommand, KeyedStep, Progress};
use dee_model::asset::Hash;
use dee_model::brains::BrainFiles;
use dee_model::ids::{ContentVersion, EntityId, NodeId, ZoneId};
use dee_model::node::Peer;
use dee_model::space::Vector;
use dee_model::time::{Tick, Time};
use dee_model::value::Value;

/// One operator's one command, for an answer to find its way back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The operator.
    pub caller: NodeId,
    /// The number that it gave the command.
    pub number: u64,
}

/// What an operator can ask of a cluster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    /// Describe the cluster: [`Answer::Status`].
    Status,
    /// Read these bodies from their zones, leaving out any that no node owns: [`Answer::Bodies`].
    Bodies(Vec<EntityId>),
    /// Ask a creature's brain what it has in mind: [`Answer::Mind`].
    Mind(EntityId),
    /// Halt the physics and make everything durable, so that the processes can end: [`Answer::Done`].
    Stop,
    /// Move a zone to a node and pin it there or, with no node, unpin it: [`Answer::Done`] once it has moved.
    MoveZone {
        /// The zone's name.
        zone: String,
        /// The node's name.
        node: Option<String>,
    },
    /// Move every zone off the node of this name and give it no more: [`Answer::Done`] once it owns nothing.
    Drain(String),
    /// Give zones again to the drained node of this name: [`Answer::Done`].
    Undrain(String),
    /// Something for the rules.
    Rules(RulesCommand),
}

/// What an operator can ask of the rules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RulesCommand {
    /// Run this Lua as one transaction, and answer once it is durable: [`Answer::Value`].
    Eval(String),
    /// Describe the entity with this name, account or `#id`: [`Answer::Entities`], with exactly one.
    Inspect(String),
    /// Describe every entity of this type or class: [`Answer::Entities`].
    InspectType(String),
    /// Make a game folder live: [`Answer::Change`] once that is durable, or every error, one to a line.
    Reload {
        /// The folder's files, by their paths within it.
        files: Vec<(String, Bytes)>,
        /// The rest of its files, which are among [`Self::Assets`] and so need not be sent.
        known: Vec<(String, Hash)>,
        /// Who is asking.
        author: String,
        /// What tells the folder from others: its host and path.
        source: String,
        /// What it may replace.
        mode: ReloadMode,
        /// Whether only to say what would change.
        dry_run: bool,
    },
    /// Give the live content, for a folder to be brought up to date: [`Answer::Pull`].
    Pull {
        /// The folder, as a reload names it.
        source: String,
    },
    /// Note that a folder now has what was pulled for it: [`Answer::Done`].
    Pulled {
        /// The folder.
        source: String,
        /// The version that was pulled.
        version: ContentVersion,
    },
    /// List the assets of the live content: [`Answer::Assets`].
    Assets,
    /// List content versions: [`Answer::History`].
    History {
        /// Which of them, from the newest back.
        window: Window,
        /// Whether to work out their diffs.
        diffs: bool,
    },
    /// Delete old content versions, and the files that only they have: [`Answer::Pruned`].
    Prune {
        /// How many of the latest stay. The live one always does.
        keep: u64,
        /// Who asks.
        author: String,
    },
    /// Make an earlier version's content live, as a new version: [`Answer::Change`].
    Rollback {
        /// Which; without one, the version before the live one.
        version: Option<ContentVersion>,
        /// Who is asking.
        author: String,
    },
    /// Change a field's default, as a new version: [`Answer::Change`].
    Tune {
        /// `Class.field`.
        field: String,
        /// As typed: JSON, or plain text for a string field.
        value: String,
        /// Who is asking.
        author: String,
    },
    /// The kept log lines that are numbered after this, oldest first: [`Answer::Logs`].
    Logs(u64),
    /// Script errors by group, the most frequent first: [`Answer::Errors`].
    Errors,
    /// Handlers by time taken, the costliest first: [`Answer::Profile`].
    Profile,
    /// What a bot needs to run the game's brains: [`Answer::Brains`].
    Brains,
    /// Something from the HTTP API or `dee token`, for the caller of this name: [`Answer::Console`].
    Console(String, Ask),
    /// A step of an HTTP request that has an idempotency key.
    Keyed(Box<KeyedCommand>),
}

/// How a folder comes to be offered, which decides what it may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReloadMode {
    /// It is the folder that the world runs on, at a start or after a save. A file that was rolled back stays so
    /// until the folder changes it.
    Saved,
    /// By `dee reload`, which ends a rollback to what the folder once had.
    Asked,
    /// By `dee reload --overwrite`, which replaces what every other author has changed.
    Overwrite,
}

/// A command's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// It has been done.
    Done,
    /// The cluster.
    Status(Status),
    /// Bodies, as their zones have them.
    Bodies(Vec<BodyView>),
    /// A creature's mind, if a brain node drives it.
    Mind(Option<MindView>),
    /// What a chunk returned; a list, if it returned several values.
    Value(Value),
    /// Entities, with their bodies as last stored.
    Entities(Vec<EntityView>),
    /// What a reload, rollback or tune did, or would do.
    Change(ContentChange),
    /// The live content.
    Pull(Pull),
    /// Assets, in order.
    Assets(Vec<Hash>),
    /// Content versions.
    History(Page<VersionView>),
    /// What a prune deleted.
    Pruned(Pruned),
    /// Lines of the rules' log.
    Logs(Vec<LogLine>),
    /// Script errors since the rules started.
    Errors(Vec<ErrorGroup>),
    /// Handlers' costs since the rules started.
    Profile(Vec<HandlerCost>),
    /// The live brains.
    Brains(BrainFiles),
    /// What an [`Ask`] came to.
    Console(Result<Told, Refusal>),
    /// How far a request with an idempotency key has got.
    Progress(Progress),
}

impl RulesCommand {
    /// The command that this runs under an idempotency key, or else this itself.
    pub fn without_key(&self) -> &Self {
        let Self::Keyed(keyed) = self else { return self };
        if let KeyedStep::Run(_, command) = &keyed.step { command } else { self }
    }
}

impl Answer {
    /// Whether it has a token in it, and so must not be stored as it is.
    pub fn has_secret(&self) -> bool {
        matches!(self, Self::Console(Ok(Told::Grant(_))))
    }
}

/// Why a command has had no verdict. Unlike a refusal, it passes, and the command may have happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// The world is being stopped.
    Stopping,
    /// The manager has yet to hear from the rules.
    Starting,
    /// There is no rules process.
    NoRules,
    /// The rules process ended with the command in hand.
    RulesEnded,
    /// It is there, and is not answering.
    RulesSilent,
    /// A change of content with an idempotency key was dropped while it was being prepared.
    GaveWay,
}

impl Outage {
    /// Whether a command's error is one of these.
    pub fn is(error: &str) -> bool {
        let all = [
            Self::Stopping,
            Self::Starting,
            Self::NoRules,
            Self::RulesEnded,
            Self::RulesSilent,
            Self::GaveWay,
        ];
        all.iter().any(|outage| outage.to_string() == error)
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stopping => "the world is stopping",
            Self::Starting => "the world is still starting",
            Self::NoRules => "the rules process is not running",
            Self::RulesEnded => {
                "the rules process ended before it answered; the command happened whole or not at all"
            }
            Self::RulesSilent => "the rules process is not answering; the command may yet happen",
            Self::GaveWay => "this attempt at a change gave way to a later change, or to the world's end",
        })
    }
}

/// The outcome of a change to content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ContentChange {
    /// The version that is live now.
    pub version: ContentVersion,
    /// Whether the content differs from what was live. Unless it was a dry run, `version` is then new.
    pub changed: bool,
    /// What changes, a sentence each.
    pub changes: Vec<String>,
    /// How many entities it makes, destroys, edits, reshapes or migrates. A dry run also counts those that
    /// only follow a new default or look.
    pub entities: u64,
    /// How long the rules ran nothing else, in milliseconds; zero if they were given no stopwatch.
    pub pause_ms: f64,
}

/// The live content, and what it takes to merge it into one folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pull {
    /// The live version.
    pub version: ContentVersion,
    /// Its files, with the tunes written in.
    pub files: Vec<(String, Bytes)>,
    /// What the folder held when it was last pushed or pulled, if it ever was.
    pub base: Option<Vec<BaseFile>>,
    /// The files that the world has lately had from any folder.
    pub seen: Vec<Hash>,
}

/// One file, as a folder once had it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaseFile {
    /// Its path.
    pub path: String,
    /// The hash of its bytes.
    pub hash: Hash,
    /// Those bytes, if it is text.
    pub text: Option<Bytes>,
}

/// One content version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionView {
    /// Its number, from 1.
    pub version: ContentVersion,
    /// When it went live.
    pub time: Time,
    /// Who made it.
    pub author: String,
    /// How it came about, such as `rollback to 3`.
    pub summary: String,
    /// The paths of the files that it added, changed or removed.
    pub files: Vec<String>,
    /// A unified diff against the version before.
    pub diff: String,
}

/// One line of the rules' log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    /// Rises with each line, across restarts too.
    pub number: u64,
    /// When it was written.
    pub time: Time,
    /// Whether it reports an error, and not a `dee.log` or a change of content.
    pub error: bool,
    /// What it says. An error's first report ends with its traceback, on further lines.
    pub text: String,
}

/// The script errors that have come from one line under one handler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorGroup {
    /// The handler, such as `Door:shut`.
    pub handler: String,
    /// The latest error, with its file and line.
    pub message: String,
    /// Its traceback.
    pub traceback: String,
    /// How many there have been.
    pub count: u64,
    /// When the latest was.
    pub last: Time,
}

/// What one handler has cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HandlerCost {
    /// The handler, such as `Door:shut` or `Door verb open`.
    pub handler: String,
    /// How often it has run.
    pub calls: u64,
    /// How many of those ended in an error.
    pub errors: u64,
    /// The time that they took, in milliseconds.
    pub total_ms: f64,
    /// The longest, in milliseconds.
    pub max_ms: f64,
}

/// A cluster at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    /// Whether every role is serving.
    pub ready: bool,
    /// Where players connect.
    pub play: Option<SocketAddr>,
    /// Where HTTP is served.
    pub http: Option<SocketAddr>,
    /// The live content.
    pub content_version: Option<ContentVersion>,
    /// Every node but the operators, by role and then name.
    pub nodes: Vec<NodeStatus>,
    /// The latest nodes that this manager has lost, newest first.
    pub lost: Vec<LostNode>,
}

/// A node whose link to the manager has ended, because it died, froze, was stopped or was cut off.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LostNode {
    /// Who it was.
    pub peer: Peer,
    /// Whether it had been drained.
    pub drained: bool,
    /// How long ago, in seconds.
    pub seconds_ago: f64,
}

/// One node at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeStatus {
    /// Who it is.
    pub peer: Peer,
    /// The names of its zones.
    pub zones: Vec<String>,
    /// The work that each of those takes, counted as in [`ZoneLoad`](dee_cluster_protocol::message::ZoneLoad).
    pub zone_work: Vec<f32>,
    /// Whether it has been drained, and is given no zones.
    pub draining: bool,
    /// What it says of itself; nothing if it did not answer in time.
    pub report: Option<Report>,
}

/// What a node says of itself when surveyed. What does not apply to its role is zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Whether it is serving.
    pub ready: bool,
    /// Clients that a gateway has admitted.
    pub players: u64,
    /// Their connections. The shell fills this in.
    pub clients: Vec<ClientLink>,
    /// Creatures that a brain node drives.
    pub creatures: u64,
    /// The mind asked about, if a brain node has it.
    pub mind: Option<MindView>,
    /// Movable bodies that a dynamic node owns.
    pub bodies: u64,
    /// How many of those are awake.
    pub awake: u64,
    /// Ticks that a dynamic node has stepped since it started.
    pub steps: u64,
    /// Whether a dynamic node has lately been unable to step every tick.
    pub overloaded: bool,
    /// Those of the bodies asked about that a dynamic node owns.
    pub found: Vec<BodyView>,
    /// How the rules' live content differs from the folder as they last saw it, a sentence each.
    pub differs_from_folder: Vec<String>,
    /// Handlers that have ended in an error since the rules started.
    pub script_errors: u64,
    /// Bodies that a dynamic node has been handed since it started.
    pub handoffs: u64,
    /// The shell's own measurements, encoded. Cores leave it empty.
    pub meters: Bytes,
}

/// One player's connection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientLink {
    /// The player.
    pub avatar: EntityId,
    /// The shortest round trip seen on it.
    pub round_trip_ms: f32,
    /// UDP payload sent to the player since it opened.
    pub sent_bytes: u64,
    /// UDP payload received.
    pub received_bytes: u64,
}

/// What a creature has in mind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MindView {
    /// The creature.
    pub entity: EntityId,
    /// The name of its brain.
    pub brain: String,
    /// The state that it is in, if its brain has states.
    pub state: Option<String>,
    /// The entities and verbs that it has queued, in order.
    pub queue: Vec<(EntityId, String)>,
    /// What it last scored, best first.
    pub options: Vec<OptionView>,
}

/// One verb that a creature has scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OptionView {
    /// The entity whose verb it is.
    pub entity: EntityId,
    /// The name of that entity's type.
    pub entity_type: String,
    /// The verb.
    pub verb: String,
    /// Its score.
    pub score: f64,
    /// How far away it was, in metres.
    pub distance: f64,
}

/// A body at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyView {
    /// The entity.
    pub entity: EntityId,
    /// The tick that this is the result of; zero if it was read from the store.
    pub tick: Tick,
    /// Where it is.
    pub position: Vector,
    /// How it is moving.
    pub velocity: Vector,
    /// Whether it is at rest.
    pub asleep: bool,
    /// The zone that it is in.
    pub zone: ZoneId,
    /// That zone's name. The manager fills it in on the way to an operator.
    pub zone_name: String,
    /// The name of the node that owns it or, for scenery, holds its zone. The manager fills it in too.
    pub node: Option<String>,
}

/// An entity at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityView {
    /// Its id.
    pub id: EntityId,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// The name of its type.
    pub entity_type: String,
    /// Every field that is not nil, private ones too, in order of declaration.
    pub fields: Vec<(String, Value)>,
    /// Its body, if it has one in a world.
    pub body: Option<BodyView>,
}

/// What [`RulesCommand::Prune`] deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pruned {
    /// How many content versions.
    pub versions: u64,
    /// How many states of assets and other files.
    pub files: u64,
    /// The oldest version that is left.
    pub first: ContentVersion,
}

impl RulesCommand {
    /// Whether a gateway may ask this for a player. Each is public, or carries the player's own password or token,
    /// which the rules check, so none rests on the gateway's word.
    pub fn is_for_players(&self) -> bool {
        match self {
            Self::Console(_, ask) => {
                matches!(
                    ask,
                    Ask::Game | Ask::SignUp(..) | Ask::SignIn(..) | Ask::SignOut(..) | Ask::Whose(..)
                )
            }
            Self::Keyed(keyed) => match &keyed.step {
                KeyedStep::Run(_, command) => command.is_for_players(),
                KeyedStep::Recall | KeyedStep::Finish(..) => true,
            },
            _ => false,
        }
    }
}

//! The reliable messages between a client and its gateway. Every entity's ordered channel is multiplexed on
//! one QUIC stream each way; [`input`](dee_model::input) and [`snapshot`](crate::snapshot) are the unreliable half.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::download::{Chunk, Fetch};
use dee_model::catalog::{Catalog, Setting};
use dee_model::ids::{EntityId, SessionId, TypeId, WorldId, ZoneId};
use dee_model::interface::{Dialog, Panel};
use dee_model::limits::MAX_NAME_CHARS;
use dee_model::look::{Outward, Playing};
use dee_model::motion::Motion;
use dee_model::secret::Secret;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::weapon::{Shot, Signal, Weapon};

/// What a client says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromClient {
    /// Its first message.
    Hello(Hello),
    /// Use a verb.
    Act(Act),
    /// List an entity's verbs.
    Menu(EntityId),
    /// It has every notice up to this number.
    Heard(u64),
    /// Start or stop sending [`ToClient::Overlay`].
    Overlay(bool),
    /// The player is leaving, so there is no grace period. The gateway closes the connection.
    Quit,
    /// Send part of an asset.
    Fetch(Fetch),
    /// Fire the avatar's weapon.
    Fire(Shot),
    /// Show this emote to those nearby.
    Emote(String),
}

/// Who a client is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    /// The account.
    pub name: String,
    /// The same for every connection of one run of the client.
    pub session: SessionId,
    /// Whether this session has been admitted before. If another has since taken the account, it is refused.
    pub resuming: bool,
    /// How it proves that the account is its own.
    pub credential: Credential,
}

/// How a client proves who it is.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Credential {
    /// It has no password. That works only in a game that has guests.
    Guest(GuestProof),
    /// The account is to have this password from now on. Sent again with the same one, it signs in.
    SignUp(String, GuestProof),
    /// The account's password.
    Password(String),
    /// A token from [`ToClient::Token`] or from `dee token`.
    Token(String),
}

/// What shows that an account with no password is a client's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GuestProof {
    /// A secret that the client made and keeps. The first visit ties the account to it.
    pub token: Option<Secret>,
    /// An operator's pass, which opens any such account, or a named token, which ties its own account to `token`.
    pub pass: Option<Secret>,
}

impl Credential {
    /// A guest that has this token.
    pub fn guest(token: &str) -> Self {
        Self::Guest(GuestProof { token: Some(Secret(token.to_owned())), pass: None })
    }
}

/// One that opens nothing.
impl Default for Credential {
    fn default() -> Self {
        Self::Guest(GuestProof::default())
    }
}

/// Secrets stay out of logs.
impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Guest(_) => "Guest(..)",
            Self::SignUp(..) => "SignUp(..)",
            Self::Password(_) => "Password(..)",
            Self::Token(_) => "Token(..)",
        })
    }
}

/// Checks what holds of every account's name. The rules ask more of a new one.
pub fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        Err(format!("a name has 1 to {MAX_NAME_CHARS} characters"))
    } else if name.chars().any(char::is_control) || name.trim() != name {
        Err("a name has no control characters, and no space at either end".to_owned())
    } else {
        Ok(())
    }
}

/// One use of a verb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Act {
    /// Rises within a session, from 1. A number that the rules have seen is answered but not run again.
    pub number: u64,
    /// The entity whose verb it is.
    pub target: EntityId,
    /// The verb's name.
    pub verb: String,
    /// Its arguments, by name.
    pub args: Vec<(String, Value)>,
}

/// What a client hears.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToClient {
    /// The first message of a connection that is let in. The client starts with an empty view.
    Welcome {
        /// The player's entity.
        avatar: EntityId,
        /// The game.
        catalog: Arc<Catalog>,
        /// The cluster clock.
        now: Time,
    },
    /// Content has changed.
    Catalog(Arc<Catalog>),
    /// The avatar is in this world, and so is everything in view from now on.
    World(WorldId),
    /// An entity has come into view, or its settings have changed.
    Show(Shown),
    /// An entity has gone out of view.
    Hide(EntityId),
    /// Fields of an entity in view.
    Fields {
        /// The entity.
        entity: EntityId,
        /// Whether these are all that the client may see, and not only those that changed.
        whole: bool,
        /// Names and values. Nil clears one.
        fields: Vec<(String, Value)>,
    },
    /// A verb's outcome.
    Reply(Reply),
    /// An entity's verbs, by name.
    Menu(EntityId, Vec<MenuEntry>),
    /// A notice, numbered within the account. One that the session has had already is ignored.
    Notice(u64, Notice),
    /// How the view is spread over nodes, twice a second while asked for.
    Overlay(Overlay),
    /// What the rules show of an entity in view, besides its fields.
    Outward(EntityId, Arc<Outward>),
    /// An entity in view has begun to play these, and is otherwise shown as it was.
    Play(EntityId, Vec<Playing>),
    /// The avatar holds this, directly or not, or its fields have changed. All are sent again after a welcome.
    Held(Held),
    /// The avatar no longer holds this.
    Released(EntityId),
    /// This entity's verb of this name cannot be used again until then.
    Cooldown(EntityId, String, Time),
    /// The open dialogue, or that there is none now. It is sent again after a welcome.
    Dialog(Option<Dialog>),
    /// The open panel, or that there is none now.
    Panel(Option<Panel>),
    /// The avatar's weapon with the rounds that it has left, or that it has none now.
    Armed(Option<Weapon>),
    /// Something has happened in view. A client is not told of its own emotes and shots.
    Signal(Signal),
    /// Part of an asset.
    Chunk(Chunk),
    /// After a password: a token to use in its place, and when that expires.
    Token(String, Time),
    /// Whether the client's own moves are taken, so that it should send them.
    Trusted(bool),
    /// For a designer who has asked: a world, as its file in `worlds`.
    Export {
        /// The world's name.
        world: String,
        /// The file's text.
        lua: String,
    },
}

/// An entity that an avatar holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// The entity.
    pub entity: EntityId,
    /// Its type.
    pub entity_type: TypeId,
    /// The avatar, or something else that it holds.
    pub holder: EntityId,
    /// Its own label, if it has one.
    pub label: Option<String>,
    /// Every field that the client may see.
    pub fields: Vec<(String, Value)>,
}

/// How what a client sees is spread over dynamic nodes, which are named by their place in `nodes`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overlay {
    /// The name of every dynamic node, in order.
    pub nodes: Vec<String>,
    /// The loaded zones in view, each with its node.
    pub zones: Vec<(ZoneId, u16)>,
    /// The movable bodies in view, each with its owner.
    pub owners: Vec<(EntityId, u16)>,
    /// The bodies in view that have ghosts, once for each node that has one.
    pub ghosts: Vec<(EntityId, u16)>,
}

/// An entity as it comes into view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    /// The entity.
    pub entity: EntityId,
    /// Its type.
    pub entity_type: TypeId,
    /// Its body's own settings.
    pub overrides: Vec<Setting>,
    /// Where it is going.
    pub motion: Motion,
    /// Every field that the client may see.
    pub fields: Vec<(String, Value)>,
    /// What else the rules show of it, if anything.
    pub outward: Option<Arc<Outward>>,
}

/// A verb's outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The number of the [`Act`].
    pub number: u64,
    /// Why it did not happen, if it did not.
    pub refusal: Option<String>,
}

/// One verb on an entity's menu.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MenuEntry {
    /// Its name.
    pub verb: String,
    /// What the player reads.
    pub label: String,
    /// Why it is not on offer now, if it is not.
    pub refusal: Option<String>,
}

/// Something that the rules say to one player.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    /// A line of text.
    Tell(String),
    /// A line on a channel that the player is a member of.
    Published {
        /// The channel.
        channel: String,
        /// The account that said it, if a player did.
        from: Option<String>,
        /// The line.
        text: String,
    },
}

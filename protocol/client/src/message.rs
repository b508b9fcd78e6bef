//! The reliable messages between a client and its gateway. Every entity's ordered channel is multiplexed on
//! one QUIC stream each way; [`input`](crate::input) and [`snapshot`](crate::snapshot) are the unreliable half.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use dee_model::camera::CameraSettings;
use dee_model::catalog::{Catalog, Setting};
use dee_model::ids::{ContentVersion, EntityId, SessionId, TypeId, WorldId, ZoneId};
use dee_model::interface::{Dialog, Panel};
use dee_model::locale::Language;
use dee_model::look::{Playback, VisualState};
use dee_model::motion::Motion;
use dee_model::mount::Mount;
use dee_model::secret::Secret;
use dee_model::sky::WorldLook;
use dee_model::table::FieldEdit;
use dee_model::terrain::{Area, PatchEdits};
use dee_model::theme::TitleScreen;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::weapon::{Shot, Signal, Weapon};
use dee_model::widget::Screen;
use dee_model::widget_patch::WidgetPatch;
use dee_model::{text, tr};
use serde::{Deserialize, Serialize};

use crate::download::{Chunk, Fetch};
use crate::limits::MAX_NAME_CHARS;

/// From a client to its gateway.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromClient {
    Hello(Hello),
    /// Use a verb.
    Act(Act),
    /// List an entity's verbs.
    Menu(EntityId),
    /// Acknowledges every notice up to this number.
    #[serde(rename = "Heard")]
    AckNotices(u64),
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
    /// The key of this entity's held verb has gone down. The gateway times it from now until the verb's [`Act`].
    Press(EntityId, String),
    /// The player reads this locale from now on.
    Locale(String),
    /// In place of a hello: send [`ToClient::Title`] in this locale. The client may then fetch that screen's assets.
    Title(Option<String>),
    /// After a welcome: the client can follow a [`ToClient::Move`], and reached this gateway at this address.
    CanMove(String),
    /// In place of a hello, from a client that is playing on another gateway and has this version of the catalog.
    Arrive(Hello, ContentVersion),
}

/// A client's first message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub name: String,
    /// The same for every connection of one run of the client.
    pub session: SessionId,
    /// Whether this session has been admitted before. If another has since taken the account, it is refused.
    pub resuming: bool,
    pub credential: Credential,
    /// The language tag of what the player reads.
    pub locale: Option<String>,
}

/// How a client proves who it is.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Credential {
    /// It has no password. That works only in a game that has guests.
    Guest(GuestProof),
    /// The account is to have this password from now on. Sent again with the same one, it signs in.
    SignUp(String, GuestProof),
    Password(String),
    /// A token from [`ToClient::Token`] or from `dee token`.
    Token(String),
}

/// Proof that a client owns an account that has no password.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GuestProof {
    /// A secret that the client made and keeps. The first visit ties the account to it.
    pub token: Option<Secret>,
    /// An operator's pass, which opens any such account, or a named token, which ties its own account to `token`.
    pub pass: Option<Secret>,
}

impl Credential {
    pub fn guest(token: &str) -> Self {
        Self::Guest(GuestProof { token: Some(Secret(token.to_owned())), pass: None })
    }
}

/// The default credential opens no account.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidName {
    #[error("{}", tr!("a name has 1 to 32 characters"))]
    Length,
    #[error("{}", tr!("a name has no control characters, and no space at either end"))]
    Characters,
}

const _: () = assert!(MAX_NAME_CHARS == 32, "the refusal gives the number");

/// Checks the rules that every account name follows. New accounts have further rules.
pub fn check_name(name: &str) -> Result<(), InvalidName> {
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        Err(InvalidName::Length)
    } else if name.chars().any(char::is_control) || text::has_markers(name) || name.trim() != name {
        Err(InvalidName::Characters)
    } else {
        Ok(())
    }
}

/// One use of a verb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Act {
    /// Rises within a session, from 1. A number that the rules have seen is answered but not run again.
    pub number: u64,
    pub target: EntityId,
    pub verb: String,
    pub args: Vec<(String, Value)>,
}

/// From a gateway to its client. Each message carries its name, so the commonest have one letter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToClient {
    /// The first message of a connection that is let in. The client starts with an empty view.
    Welcome {
        avatar: EntityId,
        catalog: Arc<Catalog>,
        /// The cluster clock.
        now: Time,
    },
    /// Content has changed.
    Catalog(Arc<Catalog>),
    /// The avatar is in this world, and so is everything in view from now on.
    World(WorldId),
    /// An entity has come into view, or its settings or its mount have changed.
    #[serde(rename = "s")]
    Show(ShownEntity),
    /// An entity has gone out of view.
    #[serde(rename = "h")]
    Hide(EntityId),
    /// Fields of an entity in view.
    #[serde(rename = "f")]
    Fields {
        entity: EntityId,
        /// Whether these are all that the client may see, and not only those that changed.
        whole: bool,
        /// Names and values. Nil clears one.
        fields: Vec<(String, Value)>,
    },
    Reply(Reply),
    /// An entity's verbs, by name.
    Menu(EntityId, Vec<MenuEntry>),
    /// A notice, numbered within the account. One that the session has had already is ignored.
    Notice(u64, Notice),
    /// How the view is spread over nodes, twice a second while asked for.
    Overlay(Overlay),
    /// What the rules show of an entity in view, besides its fields.
    #[serde(rename = "v")]
    VisualState(EntityId, Arc<VisualState>),
    /// An entity in view has begun to play these, and is otherwise shown as it was.
    #[serde(rename = "p")]
    Play(EntityId, Vec<Playback>),
    /// The avatar holds this, directly or not, or its fields have changed. All are sent again after a welcome.
    Held(HeldEntity),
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
    #[serde(rename = "g")]
    Signal(Signal),
    Chunk(Chunk),
    /// After a password: a token to use in its place, and when that expires.
    Token(String, Time),
    /// Whether the server accepts the client's own positions, so that it should send them.
    Trusted(bool),
    /// For a designer who has asked: a world, as its file in `worlds`.
    Export {
        world: String,
        lua: String,
    },
    /// Edits of the avatar's world. After a welcome or a change of world the land is untouched until these arrive, and
    /// those near the avatar come before the avatar is shown.
    Land(PatchEdits),
    /// The avatar is far from this area now, so its edits may be forgotten. They are sent again if it returns.
    ForgetArea(Area),
    /// The look of the avatar's world.
    WorldLook(Arc<WorldLook>),
    /// Changes within table fields of an entity in view, in order.
    #[serde(rename = "e")]
    FieldEdits(EntityId, Vec<FieldEdit>),
    /// The screen of this name is open and looks like this, or is closed. All are sent again after a welcome.
    Screen(String, Option<Screen>),
    /// The open screen of this name has been drawn again.
    #[serde(rename = "w")]
    ScreenPatches(String, Vec<WidgetPatch>),
    /// What the rules have laid over the camera of the avatar's type. It is sent again after a welcome.
    Camera(CameraSettings),
    /// The camera has begun to play this, in place of any timeline before it.
    CameraPlay(Playback),
    /// What to translate text with, if the game has any catalogue. It follows each welcome, and comes again when the
    /// locale or the catalogues change.
    Language(Language),
    Title(Box<TitleScreen>),
    /// Before a welcome: the gateway is full, and the client has this place in its queue, from 1.
    Queued(u32),
    /// The avatar is in the region of the gateway at this address. The client plays on here while it connects there.
    Move(String),
    /// In place of a welcome, after [`FromClient::Arrive`] and all that the client is shown at first. From here on the
    /// client plays on this connection, and keeps its prediction.
    Arrived,
    /// Keep this encoded message in this slot, as a [template](crate::templates).
    #[serde(rename = "t")]
    Template(u8, Bytes),
    /// Messages about entities in view, as their differences from templates.
    #[serde(rename = "d")]
    Patched(Bytes),
}

/// An entity that an avatar holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldEntity {
    pub entity: EntityId,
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
pub struct ShownEntity {
    pub entity: EntityId,
    pub entity_type: TypeId,
    /// Its body's own settings.
    pub overrides: Vec<Setting>,
    pub motion: Motion,
    /// Every field that the client may see.
    pub fields: Vec<(String, Value)>,
    /// What else the rules show of it, if anything.
    pub visual_state: Option<Arc<VisualState>>,
    /// What carries it.
    pub mount: Option<Box<Mount>>,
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
    pub verb: String,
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
        channel: String,
        /// The account that said it, if a player did.
        from: Option<String>,
        text: String,
    },
}

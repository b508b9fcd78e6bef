//! The requests. Each comment ends with the variant of [`AdminReply`](crate::AdminReply) that answers it.

use std::net::IpAddr;

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::idempotency::IdempotencyKey;
use dee_model::ids::{ContentVersion, EntityId, NodeId};
use dee_model::secret::Secret;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::accounts::{AccountFilter, AccountRole, Moderation, RecordFilter, StaffLog};
use crate::content::{CellEdit, FileEdit};
use crate::entities::{Destination, EntityFilter, NewEntity};
use crate::idempotency::HttpReply;
use crate::paging::PageRequest;
use crate::sign_in::ProviderStep;
use crate::versions::ReloadMode;

/// Routes a reply back to whoever sent the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestId {
    pub caller: NodeId,
    /// Chosen by the caller.
    pub number: u64,
}

/// A request to the manager, which answers it or forwards it to the rules.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "operators send few, and none is kept")]
pub enum AdminRequest {
    /// Describe the cluster: `Status`.
    Status,
    /// Read these bodies from their zones, leaving out any that no node owns: `Bodies`.
    Bodies(Vec<EntityId>),
    /// Ask a creature's brain what it is planning: `Mind`.
    Mind(EntityId),
    /// Halt the physics and make everything durable, so that the processes can end: `Done`.
    Stop,
    /// Move a zone to a node and pin it there or, with no node, unpin it: `Done` once it has moved.
    MoveZone {
        zone: String,
        node: Option<String>,
    },
    /// Move every zone off the node of this name and give it no more: `Done` once it owns nothing.
    Drain(String),
    /// Give zones again to the drained node of this name: `Done`.
    Undrain(String),
    Rules(AuthoredRequest),
}

/// A request to the rules, and the name of the user who makes it. The sender has checked that the user may.
///
/// The rules put each request that changes anything in the audit log under that name, in the same commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AuthoredRequest {
    pub author: String,
    pub request: RulesRequest,
}

impl From<AuthoredRequest> for AdminRequest {
    fn from(request: AuthoredRequest) -> Self {
        Self::Rules(request)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RulesRequest {
    // Accounts.
    /// Make an account, from this name, password, address and token of its guest: `Grant`.
    SignUp(String, Secret, Option<IpAddr>, Option<Secret>),
    /// Check a password, from this address: `Grant`.
    SignIn(String, Secret, Option<IpAddr>),
    /// Replace an account's password, given its name, the old one and the new, and end its sessions: `Grant`.
    ChangePassword(String, Secret, Secret, Option<IpAddr>),
    /// Make a code that sets the password of the account of this name, once, in place of any earlier code: `Grant`.
    MakeReset(String),
    /// Spend such a code on this password, and end the account's sessions: `Grant`.
    ResetPassword(Secret, Secret, Option<IpAddr>),
    /// Begin signing in with a provider, `Authorization`, or finish that: `Ticket`.
    Provider(ProviderStep, Option<IpAddr>),
    /// Spend a ticket to sign in, to a new account of this name if its identity has none: `Grant`.
    RedeemTicket(Secret, String, Option<IpAddr>),
    /// Spend a ticket to link its identity to the account that this name and session or guest's token open: `Done`.
    Link(Secret, String, Secret),
    /// Give all that is stored of the account of this name: `Export`.
    ExportAccount(String),
    /// Give what its player may see of that, for the account of this token: `Export`.
    ExportOwnAccount(Secret),
    /// Destroy the avatar of the account of this name, and remove all that is stored of it: `Done`.
    EraseAccount(String),
    /// The same for the account of this token: `Done`.
    EraseOwnAccount(Secret),
    /// End the session that has this token, or revoke a named one: `Done`.
    SignOut(Secret),
    /// Say whose a token is: `Caller`.
    Authenticate(Secret),
    /// Make a token with this name and role, in place of any of that name, that lasts so many seconds or for ever:
    /// `Grant`.
    MakeToken(String, AccountRole, Option<f64>),
    /// Make a token that for a day opens any account with no password, where guests are off: `Grant`.
    MakePass,
    /// List the named tokens: `Tokens`.
    Tokens,
    /// Revoke the token of this name: `Done`.
    RevokeToken(String),
    /// List the accounts whose names contain this, in any letter case: `Accounts`.
    Accounts(String, AccountFilter, PageRequest),
    /// Describe the account of this name: `Account`.
    Account(String),
    /// Act on the account of this name, for an author of this role, which must be above the account's own unless it
    /// is the highest: `Account`.
    Moderate(String, Moderation, AccountRole),
    /// List a log, newest first: `Records`.
    Records(StaffLog, RecordFilter, PageRequest),
    /// Close the report of this number, or open it again: `Done`.
    CloseReport(u64, bool),
    /// Note in the audit log something that was done outside the rules: `Done`.
    Audit(String),

    // Entities and worlds.
    /// Describe the entity with this name, account or `#id`: `Entities`, with exactly one.
    Inspect(String),
    /// Describe every entity of this type or class: `Entities`.
    InspectType(String),
    /// List entities, in order of id: `EntityPage`.
    Search(EntityFilter, PageRequest),
    /// Describe an entity in full: `Entity`.
    Entity(EntityId),
    /// Write an entity's fields, in one transaction; null returns one to its default: `Entity`.
    SetFields(EntityId, Map<String, Json>),
    /// Make an entity: `Entity`.
    Spawn(NewEntity),
    /// Ask an entity's body to go to a place: `Done`.
    Move(EntityId, Destination),
    /// Destroy an entity: `Done`.
    Destroy(EntityId),
    /// Run an entity's verb with this actor and these arguments, from any range: `Done`.
    Verb(EntityId, String, EntityId, Map<String, Json>),
    /// List the worlds, instances too: `Worlds`.
    Worlds(PageRequest),
    /// List at most so many bodies of the world of this name, as last saved, between these least and greatest x and
    /// z. What moves and what is large come first: `Map`.
    Map(String, [f64; 4], u32),
    /// Write what stands in the world of this name as its file in `worlds`: `Files`.
    ExportWorld(String),

    // Content.
    /// Describe the game: `Game`.
    Game,
    /// Give what anyone may know of the game before signing in, with every language's lines: `Title`.
    Title,
    /// Give one of that screen's assets: `Asset`.
    TitleAsset(Hash),
    /// Describe every class: `Classes`.
    Classes,
    /// Describe every entity type: `Types`.
    Types,
    /// Sum up a number field over the entities of a class, from a sample if they are many: `FieldStats`.
    FieldStats(String, String),
    /// Give every sheet: `Sheets`.
    Sheets,
    /// Change one cell of a sheet, as a new version: `Edited`.
    SetCell(CellEdit),
    /// Give the live text files, without packages' own: `Files`.
    Files,
    /// Change text files, as a new version: `Edited`.
    Edit(FileEdit),
    /// Give the files that would make the folder match the live content, with tuned defaults written into their
    /// source: `Files`.
    ExportContent,
    /// List the assets of the live content: `Assets`.
    Assets,
    /// Give what a bot needs to run the game's brains: `Brains`.
    Brains,

    // Content versions.
    /// Make a game folder live: `Change` once that is durable. An error's detail has every error, one to a line.
    Reload {
        /// The folder's files, by their paths within it.
        files: Vec<(String, Bytes)>,
        /// The rest of its files, which are among [`Self::Assets`] and so need not be sent.
        known: Vec<(String, Hash)>,
        /// Identifies the folder: its host and path.
        source: String,
        mode: ReloadMode,
        dry_run: bool,
    },
    /// Give the live content, to bring the folder `source` up to date: `Pull`.
    Pull { source: String },
    /// Note that a folder now has the version that was pulled for it: `Done`.
    Pulled { source: String, version: ContentVersion },
    /// List content versions, newest first: `History`.
    History { window: PageRequest, diffs: bool },
    /// Delete all but the latest `keep` versions and the live one, and the files that only they have: `Pruned`.
    Prune { keep: u64 },
    /// Make an earlier version's content live as a new version, by default the one before the live one: `Change`.
    Rollback { version: Option<ContentVersion> },
    /// Change a field's default, as a new version: `Change`.
    Tune {
        /// `Class.field`.
        field: String,
        /// As typed: JSON, or plain text for a string field.
        value: String,
    },

    // Debugging.
    /// Run Lua as one transaction, and answer once it is durable: `Value`. Scripts poll with this, so it is audited
    /// only if it changes something.
    Eval(String),
    /// Run Lua as one transaction, always audited, and give what it logged too: `Evaluated`.
    AuditedEval(String),
    /// Start or stop recording each transaction that an entity takes part in: `Done`.
    Trace(EntityId, bool),
    /// Give the recorded transaction of this number: `Recording`.
    Recording(u64),
    /// List the log entries that are numbered after this, oldest first: `Logs`.
    Logs(u64),
    /// List script errors by group, the most frequent first: `Errors`.
    Errors,
    /// The same, with the local variables of each: `ErrorDetails`.
    ErrorDetails,
    /// List handlers by time taken, the costliest first: `Profile`.
    Profile,
    /// List the owners of players' scripts, the costliest first: `ScriptOwners`.
    ScriptOwners,

    /// A step of an HTTP request that has an idempotency key.
    Keyed(Box<KeyedRequest>),
}

impl RulesRequest {
    pub fn by(self, author: impl Into<String>) -> AuthoredRequest {
        AuthoredRequest { author: author.into(), request: self }
    }

    /// The request that this runs under an idempotency key, or else this itself.
    pub fn without_key(&self) -> &Self {
        let Self::Keyed(keyed) = self else { return self };
        if let KeyedStep::Run(_, request) = &keyed.step { request } else { self }
    }

    /// Whether a gateway may send this for a player. Each is public, or carries the player's own password or token,
    /// which the rules check, so none relies on trusting the gateway.
    pub fn is_for_players(&self) -> bool {
        match self {
            Self::Game
            | Self::Title
            | Self::TitleAsset(_)
            | Self::SignUp(..)
            | Self::SignIn(..)
            | Self::SignOut(_)
            | Self::Authenticate(_)
            | Self::ChangePassword(..)
            | Self::ResetPassword(..)
            | Self::Provider(..)
            | Self::RedeemTicket(..)
            | Self::Link(..)
            | Self::ExportOwnAccount(_)
            | Self::EraseOwnAccount(_) => true,
            Self::Keyed(keyed) => match &keyed.step {
                KeyedStep::Run(_, request) => request.is_for_players(),
                KeyedStep::Recall | KeyedStep::Finish(..) => true,
            },
            _ => false,
        }
    }
}

/// It fails if the key has been used for another HTTP request, or the token is not valid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyedRequest {
    /// The HTTP request's token, which says whose key it is.
    pub token: Secret,
    pub key: IdempotencyKey,
    pub step: KeyedStep,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum KeyedStep {
    /// Say how far the HTTP request has got: `Progress`.
    Recall,
    /// Run its request of this number, from 0, or repeat that request's reply.
    Run(usize, Box<RulesRequest>),
    /// Store this HTTP reply, which was made from so many steps, unless there is one already or there have been more
    /// steps: `Progress`.
    Finish(usize, HttpReply),
}

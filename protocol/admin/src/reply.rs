//! The replies. Each request's comment names the one that it gets.

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::brains::BrainFiles;
use dee_model::theme::TitleScreen;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};

use crate::accounts::{Account, Caller, Grant, ScriptOwner, StaffRecord, TokenInfo};
use crate::cluster::ClusterStatus;
use crate::content::{ClassInfo, EditOutcome, FieldStats, GameInfo, Sheet, TextFile, TypeInfo};
use crate::debugging::{ErrorDetail, ErrorGroup, EvalOutput, HandlerCost, LogEntry, MindView, Recording};
use crate::entities::{BodyView, EntityDetail, EntitySummary, EntityView};
use crate::error::AdminError;
use crate::idempotency::Progress;
use crate::paging::Page;
use crate::sign_in::{Authorization, Ticket};
use crate::versions::{ContentChange, Pruned, Pull, VersionView};
use crate::worlds::{WorldMap, WorldSummary};

/// The rules store this for a request that has an idempotency key, so a variant's name is part of the store's format.
pub type AdminResult = Result<AdminReply, AdminError>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AdminReply {
    Done,
    Progress(Progress),

    // The cluster.
    Status(ClusterStatus),
    Bodies(Vec<BodyView>),
    /// `None` if no brain node drives the creature.
    Mind(Option<MindView>),

    // Accounts.
    Grant(Grant),
    Caller(Caller),
    Tokens(Vec<TokenInfo>),
    Accounts(Page<Account>),
    Account(Account),
    Records(Page<StaffRecord>),
    Authorization(Authorization),
    Ticket(Ticket),
    Export(serde_json::Value),

    // Entities and worlds.
    /// With their bodies as last stored.
    Entities(Vec<EntityView>),
    EntityPage(Page<EntitySummary>),
    Entity(Box<EntityDetail>),
    Worlds(Page<WorldSummary>),
    Map(WorldMap),

    // Content.
    Game(GameInfo),
    Title(Box<TitleScreen>),
    Asset(Bytes),
    Classes(Vec<ClassInfo>),
    Types(Vec<TypeInfo>),
    FieldStats(FieldStats),
    Sheets(Vec<Sheet>),
    Files(Vec<TextFile>),
    Edited(EditOutcome),
    /// Sorted.
    Assets(Vec<Hash>),
    Brains(BrainFiles),

    // Content versions.
    Change(ContentChange),
    Pull(Pull),
    History(Page<VersionView>),
    Pruned(Pruned),

    // Debugging.
    /// What a chunk returned; a list, if it returned several values.
    Value(Value),
    Evaluated(EvalOutput),
    Recording(Recording),
    Logs(Vec<LogEntry>),
    Errors(Vec<ErrorGroup>),
    ErrorDetails(Vec<ErrorDetail>),
    Profile(Vec<HandlerCost>),
    ScriptOwners(Vec<ScriptOwner>),
}

impl AdminReply {
    /// Whether it holds a token, and so must not be stored in the clear.
    pub fn has_secret(&self) -> bool {
        matches!(self, Self::Grant(_) | Self::Authorization(_) | Self::Ticket(_))
    }
}

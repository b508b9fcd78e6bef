//! Accounts, tokens and the logs that staff read.

use dee_model::secret::Secret;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What an account or a token may do. Each may do all that those before it may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = Role)]
pub enum AccountRole {
    /// Plays.
    #[default]
    Player,
    /// Sees accounts, reports and chat, and can mute, kick and ban.
    Moderator,
    /// Sees and changes entities and content.
    Designer,
    /// Runs the cluster, and gives out roles and tokens.
    Operator,
}

impl AccountRole {
    /// All of them, lowest first.
    pub const ALL: [Self; 4] = [Self::Player, Self::Moderator, Self::Designer, Self::Operator];

    pub fn name(self) -> &'static str {
        ["player", "moderator", "designer", "operator"][self as usize]
    }
}

/// Who a token belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Caller {
    /// The account's name, or the token's own.
    pub name: String,
    /// What it may do.
    pub role: AccountRole,
    /// When its account was made, if that is known. It tells an erased account from a later one of the same name.
    pub since: Option<f64>,
}

/// A new token. It is shown only this once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Grant {
    /// Send it as `Authorization: Bearer TOKEN`.
    #[schema(value_type = String)]
    pub token: Secret,
    /// The account's name, or the token's own.
    pub name: String,
    /// What it may do.
    pub role: AccountRole,
    /// When it stops working, if ever.
    pub expires: Option<f64>,
}

/// A named token, without its secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Token)]
pub struct TokenInfo {
    /// Its name.
    pub name: String,
    /// What it may do.
    pub role: AccountRole,
    /// When it was made.
    pub made: f64,
    /// When it stops working, if ever.
    pub expires: Option<f64>,
}

/// A player's account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Account {
    /// Its name.
    pub name: String,
    /// Its avatar, once it has played.
    pub avatar: Option<u64>,
    /// What it may do.
    pub role: AccountRole,
    /// Whether it has neither a password nor a link to a provider.
    pub guest: bool,
    /// Whether its avatar is in the world.
    pub online: bool,
    /// From 0 to 1.
    pub trust: f64,
    /// Whether it is muted now.
    pub muted: bool,
    /// Whether it is banned now.
    pub banned: bool,
    /// Whether a moderator has approved its name; null until one decides.
    pub name_approved: Option<bool>,
}

/// Which accounts to list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AccountFilter {
    /// Every one.
    #[default]
    All,
    /// Those in the world.
    Online,
    /// Those whose names await a decision.
    Unapproved,
    /// Those that are banned.
    Banned,
}

/// What a moderator can do to an account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Moderation {
    /// Mute it for so many seconds.
    Mute(f64),
    /// End that.
    Unmute,
    /// Put it out of the world, for this reason.
    Kick(String),
    /// Keep it out for so many seconds or for ever, for this reason.
    Ban(Option<f64>, String),
    /// End that.
    Unban,
    /// Approve its name, or reject it.
    ApproveName(bool),
    /// Give it a role.
    SetRole(AccountRole),
    /// Take away its password, its links to providers and its role, and sign it out, so that it can be signed up for again.
    ForgetPassword,
}

/// One of the logs that staff read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StaffLog {
    /// Players' reports of each other.
    Reports,
    /// What has been said.
    Chat,
    /// Every privileged action.
    Audit,
}

/// Which records of a log to list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordFilter {
    /// Part of the author, the subject or the text, in any letter case.
    pub text: String,
    /// Whether only those that are closed, or only those that are open.
    pub closed: Option<bool>,
}

/// A report, a line of chat or a privileged action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Record)]
pub struct StaffRecord {
    /// Rises with each.
    pub number: u64,
    /// When.
    pub time: f64,
    /// Who reported, spoke or acted.
    pub by: String,
    /// The account reported, the channel, or what was acted on.
    pub subject: String,
    /// The reason, the line or the action.
    pub text: String,
    /// Who has closed it, if it is a report that has been dealt with.
    pub closed_by: Option<String>,
}

/// What one owner's scripts have lately cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScriptOwner {
    /// The owner's entity.
    pub id: u64,
    /// Its account, if it is an avatar.
    pub account: Option<String>,
    /// The instructions that they have spent. Each counts for half as much after ten minutes.
    pub instructions: u64,
    /// The share of the owner's budget that is left, from 0 to 1.
    pub budget_left: f64,
}

//! What is stored about accounts. Each struct is stored as an array, so a new field goes last, with a default.
//! Enum variants are stored by name.

use std::collections::BTreeSet;

use dee_admin_protocol::accounts::AccountRole;
use dee_model::asset::Hash;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::error::roughly;
use crate::trust::Trust;

/// A shorter guest token could be guessed.
const MIN_GUEST_TOKEN_BYTES: usize = 32;

/// A row's key within its table.
pub type RowId = (u64, u64);

/// A row of one of the three tables, or its absence.
pub enum Row {
    Profile(RowId, Option<Profile>),
    Token(RowId, Option<Token>),
    Log(RowId, Option<LogEntry>),
}

/// Receives each row as it was before a change. Giving those to [`Accounts::put`](crate::Accounts::put) in reverse
/// order undoes the changes.
pub trait ChangeLog {
    fn record(&mut self, old: Row);
}

impl ChangeLog for Vec<Row> {
    fn record(&mut self, old: Row) {
        self.push(old);
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub(crate) name: String,
    /// Rises with each account, so that lists can be paged.
    pub(crate) number: u64,
    /// The Argon2 hash, with its salt and costs.
    pub(crate) password: Option<String>,
    pub(crate) role: AccountRole,
    pub(crate) trust: Trust,
    pub(crate) muted_until: Time,
    /// When the ban ends, unless it is permanent, and its reason.
    pub(crate) banned: Option<(Option<Time>, String)>,
    pub(crate) name_approved: Option<bool>,
    /// The reason for a kick that has not yet closed the connection.
    pub(crate) kicked: Option<String>,
    /// The accounts that this one has reported lately, and when.
    pub(crate) reported: Vec<(String, Time)>,
    #[serde(default)]
    pub(crate) owner: Owner,
    /// Whether the name is hidden until it is approved.
    #[serde(default)]
    pub(crate) needs_approval: bool,
    /// Who its player is at OpenID Connect providers.
    #[serde(default)]
    pub(crate) links: Vec<Identity>,
    /// Unknown for an account from a store of format 4 or earlier.
    #[serde(default)]
    pub(crate) made: Option<Time>,
}

/// Someone at an OpenID Connect provider. An email address can change hands, so it plays no part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
}

impl Profile {
    /// Whether a profile from the store is well formed, and under the right key.
    pub fn is_valid(&self, id: RowId) -> bool {
        id == row_id(&self.name) && self.trust.is_valid()
    }

    pub(crate) fn ban_message(&self, now: Time) -> Option<String> {
        let (until, reason) =
            self.banned.as_ref().filter(|(until, _)| until.is_none_or(|until| now < until))?;
        let span = until.map(|until| format!(" for {}", roughly(until.since(now)))).unwrap_or_default();
        Some(format!("this account is banned{span}{}{reason}", if reason.is_empty() { "" } else { ": " }))
    }
}

/// Who may open an account that has no password.
///
/// A guest's client makes its own token and saves it before it connects, so a lost reply cannot lock it out. The
/// first visit stores a hash of that token, which never expires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    /// The account was stored before guests had tokens, and goes to its next visitor.
    #[default]
    Unclaimed,
    /// Whoever has the token with this hash.
    Guest(Hash),
    /// No guest: only a pass, a named token or the password opens the account.
    Operator,
}

impl Owner {
    /// The name is hashed too, so that the store does not show which accounts share a computer.
    pub(crate) fn guest(name: &str, token: &str) -> Option<Self> {
        (token.len() >= MIN_GUEST_TOKEN_BYTES)
            .then(|| Self::Guest(Hash::of(format!("{name}\0{token}").as_bytes())))
    }
}

/// A token is keyed by its hash and the secret is not kept, so a copy of the store signs nobody in.
#[derive(Serialize, Deserialize)]
pub struct Token {
    pub(crate) bearer: Bearer,
    pub(crate) made: Time,
    pub(crate) expires: Option<Time>,
}

impl Token {
    pub(crate) fn is_current(&self, now: Time) -> bool {
        self.expires.is_none_or(|end| now < end)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Bearer {
    /// This account, which has signed in. The token has whatever role the account has.
    Session(String),
    /// Whoever was given the token of this name and role. It plays as the account of that name.
    Named(String, AccountRole),
    /// Whoever has the cluster secret, who may open any account that has no password.
    Pass,
    /// Whoever an operator has given the code that sets this account's password.
    Reset(String),
    /// Whoever a provider has just vouched for.
    Ticket(Identity),
}

/// A line of chat, a report or an audited action.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    pub(crate) time: Time,
    pub(crate) by: String,
    pub(crate) subject: String,
    pub(crate) text: String,
    #[serde(default)]
    pub(crate) closed_by: Option<String>,
}

/// The key for a name or a token: 126 bits of its hash, since the store's keys are signed.
pub(crate) fn row_id(text: &str) -> RowId {
    let Hash(hash) = Hash::of(text.as_bytes());
    let (halves, _) = hash.as_chunks();
    (u64::from_le_bytes(halves[0]) >> 1, u64::from_le_bytes(halves[1]) >> 1)
}

/// Adds an item to an index, or removes it.
pub(crate) fn toggle<T: Ord>(index: &mut BTreeSet<T>, item: T, present: bool) {
    _ = if present { index.insert(item) } else { index.remove(&item) };
}

//! Who may come in, and how they stand: passwords, tokens, roles, trust, and the moderators' logs.
//!
//! A [`Profile`] goes by its account's name, so a password or a ban outlasts an avatar. Profiles, tokens and logs
//! are ledgers, so they are stored, and undone, with the transaction that changes them.

pub(crate) mod admission;
pub(crate) mod aliases;
pub(crate) mod attempts;
pub(crate) mod books;
pub(crate) mod commands;
pub(crate) mod guests;
pub(crate) mod muting;
pub(crate) mod names;
pub(crate) mod passwords;
pub(crate) mod profile;
pub(crate) mod tokens;
pub(crate) mod trust;

use std::collections::{BTreeMap, BTreeSet};

use dee_model::asset::Hash;
use dee_model::time::Time;

use self::aliases::HiddenNames;
pub(crate) use self::aliases::{NameMask, alias, aliased};
pub(crate) use self::books::Line;
pub(crate) use self::muting::TypedText;
use self::names::NameIndex;
pub use self::passwords::{PasswordJob, PasswordOutcome};
pub(crate) use self::profile::Profile;
pub(crate) use self::tokens::Token;
use crate::state::ledger::EntryKey;

/// The indexes of the accounts' ledgers.
#[derive(Default)]
pub(crate) struct Roster {
    /// Every profile, oldest first.
    numbers: BTreeSet<(u64, EntryKey)>,
    account_names: NameIndex,
    token_names: NameIndex,
    /// Each account and the tokens that signing in has given it.
    sessions: BTreeSet<(String, EntryKey)>,
    pub(crate) named_tokens: BTreeMap<String, EntryKey>,
    expiries: BTreeSet<(Time, EntryKey)>,
    pub(crate) hidden: HiddenNames,
    /// When each mute ends, or has ended.
    mutes: BTreeMap<String, Time>,
    /// Accounts whose mute or hidden name may have changed since gateways were last told.
    pub(crate) restricted: BTreeSet<String>,
    /// Profiles that have been touched since their connections were last reviewed.
    pub(crate) touched: BTreeSet<EntryKey>,
}

/// Where a ledger keeps the row for a name or a token: under 126 bits of its hash, since a store's keys are signed.
pub(crate) fn key_of(text: &str) -> EntryKey {
    let Hash(hash) = Hash::of(text.as_bytes());
    let (halves, _) = hash.as_chunks();
    (u64::from_le_bytes(halves[0]) >> 1, u64::from_le_bytes(halves[1]) >> 1)
}

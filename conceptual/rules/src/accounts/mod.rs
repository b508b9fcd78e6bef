//! Who may come in, and how they stand: passwords, tokens, roles, trust, and the moderators' logs.
//!
//! A [`Profile`] goes by its account's name, so a password or a ban outlasts an avatar. Profiles, tokens and logs
//! are ledgers, so they are stored, and undone, with the transaction that changes them.

mod admission;
mod aliases;
mod attempts;
mod books;
mod commands;
mod guests;
mod muting;
mod names;
mod passwords;
mod profile;
mod tokens;
mod trust;

use std::collections::{BTreeMap, BTreeSet};

use dee_model::asset::Hash;
use dee_model::ids::{ContentVersion, EntityId};
use dee_model::time::Time;

use self::aliases::HiddenNames;
pub(crate) use self::aliases::{NameMask, alias, aliased};
pub(crate) use self::books::Line;
pub(crate) use self::muting::TypedText;
use self::names::NameIndex;
use self::passwords::Desk;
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
    named_tokens: BTreeMap<String, EntryKey>,
    expiries: BTreeSet<(Time, EntryKey)>,
    hidden: HiddenNames,
    /// When each mute ends, or has ended.
    mutes: BTreeMap<String, Time>,
    /// Accounts whose mute or hidden name may have changed since gateways were last told.
    restricted: BTreeSet<String>,
    /// Profiles that have been touched since their connections were last reviewed.
    touched: BTreeSet<EntryKey>,
}

/// What the rules keep of accounts only while they run.
#[derive(Default)]
pub(crate) struct Accounts {
    desk: Desk,
    /// What tokens and salts are drawn from, and how many have been.
    key: Hash,
    drawn: u64,
    /// The connected avatars whose own moves are taken.
    trusted: BTreeSet<EntityId>,
    /// The content under which everyone's trust was last reviewed, and when it replaced another.
    reviewed: ContentVersion,
    content_changed: Option<Time>,
    next_review: Option<Time>,
    /// The rejected names, as they were when gateways were last told.
    rejections_sent: BTreeSet<String>,
}

impl Accounts {
    pub(crate) fn new(entropy: &[u8]) -> Self {
        Self { key: Hash::of(entropy), ..Self::default() }
    }

    pub(crate) fn next_deadline(&self) -> Option<Time> {
        self.next_review
    }

    /// Bytes that nobody can guess who does not have the key.
    fn draw(&mut self) -> Hash {
        self.drawn += 1;
        let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &self.key.0);
        Hash::of(ring::hmac::sign(&key, &self.drawn.to_le_bytes()).as_ref())
    }
}

impl crate::Conceptual {
    /// Gives the rules what they make tokens and salts from. Without it they use their seed, which suits only a test.
    pub fn set_entropy(&mut self, entropy: [u8; 32]) {
        self.accounts.key = Hash(entropy);
    }
}

/// Where a ledger keeps the row for a name or a token: under 126 bits of its hash, since a store's keys are signed.
fn key_of(text: &str) -> EntryKey {
    let Hash(hash) = Hash::of(text.as_bytes());
    let (halves, _) = hash.as_chunks();
    (u64::from_le_bytes(halves[0]) >> 1, u64::from_le_bytes(halves[1]) >> 1)
}

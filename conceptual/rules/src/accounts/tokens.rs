//! Tokens. Only their hashes are kept, so a copy of the store signs nobody in.

use std::time::Duration;

use dee_admin_protocol::accounts::{AccountRole, Caller};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

use super::key_of;
use crate::state::State;
use crate::state::ledger::{Entry, EntryKey, toggle};

/// How long the token from signing in lasts.
pub(crate) const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 86_400);

/// It is stored as an array, so a new field goes last, with a default.
#[derive(Serialize, Deserialize)]
pub(crate) struct Token {
    pub(crate) bearer: Bearer,
    pub(crate) made: Time,
    pub(crate) expires: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Bearer {
    /// This account, which has signed in. The token has whatever role the account has.
    Session(String),
    /// Whoever was given the token of this name and role. It plays as the account of that name.
    Named(String, AccountRole),
    /// Whoever has the cluster secret, who may open any account that has no password.
    Pass,
}

impl Entry for Token {
    const OF_ENTITY: bool = false;

    fn index(&self, state: &mut State, key: EntryKey, present: bool) {
        let roster = state.roster_mut();
        if let Some(expires) = self.expires {
            toggle(&mut roster.expiries, (expires, key), present);
        }
        match &self.bearer {
            Bearer::Session(account) => toggle(&mut roster.sessions, (account.clone(), key), present),
            Bearer::Named(name, _) => {
                roster.token_names.set(name, present);
                _ = if present {
                    roster.named_tokens.insert(name.clone(), key)
                } else {
                    roster.named_tokens.remove(name)
                };
            }
            Bearer::Pass => {}
        }
    }
}

impl State {
    pub(crate) fn caller(&self, bearer: &Bearer) -> Caller {
        match bearer {
            Bearer::Session(name) => Caller { name: name.clone(), role: self.account_view(name).role },
            Bearer::Named(name, role) => Caller { name: name.clone(), role: *role },
            Bearer::Pass => Caller { name: "pass".to_owned(), role: AccountRole::Player },
        }
    }

    pub(crate) fn bearer(&self, secret: &str) -> Result<&Bearer, AdminError> {
        let token =
            self.entry::<Token>(key_of(secret)).filter(|it| it.expires.is_none_or(|end| self.now < end));
        let unknown = "the token has expired, or is not one of this world's; sign in again";
        token
            .map(|token| &token.bearer)
            .ok_or_else(|| AdminError::new(AdminErrorKind::Unauthenticated, unknown))
    }

    pub(crate) fn check_ban(&self, name: &str) -> Result<(), AdminError> {
        let ban = self.profile(name).and_then(|profile| profile.ban(self.now));
        ban.map_or(Ok(()), |ban| Err(AdminError::new(AdminErrorKind::Forbidden, ban)))
    }

    /// Ends the tokens that an account has from signing in, but for the latest few.
    pub(crate) fn end_sessions(&mut self, name: &str, kept: usize) {
        let keys = (name.to_owned(), (0, 0))..=(name.to_owned(), (u64::MAX, u64::MAX));
        let mut keys = Vec::from_iter(self.roster().sessions.range(keys).map(|(_, key)| *key));
        keys.sort_by_key(|key| self.entry::<Token>(*key).map(|token| token.made));
        keys.into_iter().rev().skip(kept).for_each(|key| self.enter::<Token>(key, None));
    }

    pub(crate) fn forget_expired_tokens(&mut self) {
        while let Some(&(_, key)) = self.roster().expiries.first().filter(|(end, _)| *end <= self.now) {
            self.enter::<Token>(key, None);
        }
    }
}

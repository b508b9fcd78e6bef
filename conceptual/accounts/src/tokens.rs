//! The table of tokens, and its indexes.

use std::collections::{BTreeMap, BTreeSet};

use dee_model::time::Time;

use crate::names::LookalikeIndex;
use crate::rows::{Bearer, RowId, Token, toggle};

#[derive(Default)]
pub(crate) struct Tokens {
    rows: BTreeMap<RowId, Token>,
    /// Each account and the tokens that signing in has given it.
    sessions: BTreeSet<(String, RowId)>,
    named: BTreeMap<String, RowId>,
    /// Reset codes and tickets. An account or an identity has at most one.
    single_use: BTreeMap<Bearer, RowId>,
    lookalikes: LookalikeIndex,
    by_expiry: BTreeSet<(Time, RowId)>,
}

impl Tokens {
    pub(crate) fn row(&self, id: RowId) -> Option<&Token> {
        self.rows.get(&id)
    }

    pub(crate) fn named(&self) -> &BTreeMap<String, RowId> {
        &self.named
    }

    pub(crate) fn single_use(&self, bearer: &Bearer) -> Option<RowId> {
        self.single_use.get(bearer).copied()
    }

    pub(crate) fn names_like(&self, name: &str) -> impl Iterator<Item = &str> {
        self.lookalikes.like(name)
    }

    /// An account's session tokens, oldest first.
    pub(crate) fn sessions_of(&self, name: &str) -> Vec<RowId> {
        let range = (name.to_owned(), (0, 0))..=(name.to_owned(), (u64::MAX, u64::MAX));
        let mut ids = Vec::from_iter(self.sessions.range(range).map(|(_, id)| *id));
        ids.sort_by_key(|id| self.row(*id).map(|token| token.made));
        ids
    }

    pub(crate) fn first_expired(&self, now: Time) -> Option<RowId> {
        self.by_expiry.first().filter(|(end, _)| *end <= now).map(|(_, id)| *id)
    }

    pub(crate) fn replace(&mut self, id: RowId, new: Option<Token>) -> Option<Token> {
        let old = self.rows.remove(&id);
        if let Some(old) = &old {
            self.index(id, old, false);
        }
        if let Some(new) = new {
            self.index(id, &new, true);
            self.rows.insert(id, new);
        }
        old
    }

    fn index(&mut self, id: RowId, token: &Token, present: bool) {
        if let Some(expires) = token.expires {
            toggle(&mut self.by_expiry, (expires, id), present);
        }
        match &token.bearer {
            Bearer::Session(account) => toggle(&mut self.sessions, (account.clone(), id), present),
            Bearer::Named(name, _) => {
                self.lookalikes.set(name, present);
                _ = if present { self.named.insert(name.clone(), id) } else { self.named.remove(name) };
            }
            bearer @ (Bearer::Reset(_) | Bearer::Ticket(_)) => {
                _ = if present {
                    self.single_use.insert(bearer.clone(), id)
                } else {
                    self.single_use.remove(bearer)
                };
            }
            Bearer::Pass => {}
        }
    }
}

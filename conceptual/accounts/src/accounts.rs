//! The three tables together, as their owner stores and restores them.

use std::collections::BTreeSet;

use dee_model::time::Time;

use crate::logs::Logs;
use crate::profiles::Profiles;
use crate::reader::{AccountReader, Avatars};
use crate::rows::{ChangeLog, LogEntry, Profile, Row, RowId, Token};
use crate::tokens::Tokens;
use crate::writer::AccountWriter;

#[derive(Default)]
pub struct Accounts {
    profiles: Profiles,
    tokens: Tokens,
    logs: Logs,
}

impl Accounts {
    pub fn reader<'a, A: Avatars>(&'a self, avatars: &'a A, now: Time) -> AccountReader<'a, A> {
        AccountReader::new(&self.profiles, &self.tokens, &self.logs, avatars, now)
    }

    pub fn writer<'a, A: Avatars, C: ChangeLog>(
        &'a mut self,
        avatars: &'a A,
        now: Time,
        changes: &'a mut C,
    ) -> AccountWriter<'a, A, C> {
        AccountWriter::new(&mut self.profiles, &mut self.tokens, &mut self.logs, avatars, now, changes)
    }

    pub fn profile_row(&self, id: RowId) -> Option<&Profile> {
        self.profiles.row(id)
    }

    pub fn token_row(&self, id: RowId) -> Option<&Token> {
        self.tokens.row(id)
    }

    pub fn log_row(&self, id: RowId) -> Option<&LogEntry> {
        self.logs.row(id)
    }

    /// Replaces a row without logging the change, to restore it from the store or to undo a change.
    pub fn put(&mut self, row: Row) {
        match row {
            Row::Profile(id, profile) => _ = self.profiles.replace(id, profile),
            Row::Token(id, token) => _ = self.tokens.replace(id, token),
            Row::Log(id, entry) => _ = self.logs.replace(id, entry),
        }
    }

    pub fn has_changed_profiles(&self) -> bool {
        self.profiles.has_changes()
    }

    /// The accounts whose profiles may have changed since the last call.
    pub fn take_changed_profiles(&mut self) -> Vec<String> {
        self.profiles.take_changed()
    }

    /// The accounts whose mute or hidden name may have changed since the last call.
    pub fn take_changed_restrictions(&mut self) -> BTreeSet<String> {
        self.profiles.take_changed_restrictions()
    }
}

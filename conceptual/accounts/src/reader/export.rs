//! All that this crate stores of one account.

use dee_admin_protocol::accounts::{Account, StaffLog, StaffRecord, TokenInfo};
use dee_model::time::Time;
use serde::Serialize;

use super::{AccountReader, Avatars};
use crate::rows::Identity;

/// Hashes of passwords and tokens are left out, since they are of use only for guessing.
#[derive(Serialize)]
pub struct AccountExport {
    account: Account,
    made: Option<f64>,
    has_password: bool,
    links: Vec<Identity>,
    tokens: Vec<TokenInfo>,
    muted_until: Option<f64>,
    ban: Option<String>,
    chat: Vec<StaffRecord>,
    reports: Vec<StaffRecord>,
    audit: Vec<StaffRecord>,
}

impl AccountExport {
    /// A player is not told who has reported them, in what words, or which moderator has acted.
    pub fn for_its_player(mut self) -> Self {
        let name = &self.account.name;
        for report in &mut self.reports {
            report.closed_by.iter_mut().for_each(String::clear);
            if report.by != *name {
                report.by.clear();
                report.text.clear();
            }
        }
        self.audit.retain(|entry| entry.subject == *name);
        self.audit.iter_mut().filter(|entry| entry.by != *name).for_each(|entry| entry.by.clear());
        self
    }
}

impl<A: Avatars> AccountReader<'_, A> {
    pub fn export(self, name: &str) -> AccountExport {
        let profile = self.profiles.get(name).cloned().unwrap_or_default();
        let tokens = self.tokens.sessions_of(name).into_iter().chain(self.tokens.named().get(name).copied());
        AccountExport {
            account: self.summary(name),
            made: profile.made.map(Time::seconds),
            has_password: profile.password.is_some(),
            tokens: tokens.filter_map(|id| self.tokens.row(id)).map(|token| self.describe(token)).collect(),
            muted_until: self.profiles.muted_until(name).map(Time::seconds),
            ban: profile.ban_message(self.now),
            links: profile.links,
            chat: self.logs.records_of(StaffLog::Chat, name),
            reports: self.logs.records_of(StaffLog::Reports, name),
            audit: self.logs.records_of(StaffLog::Audit, name),
        }
    }
}

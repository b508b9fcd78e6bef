//! Removing all that this crate stores of one account.

use dee_admin_protocol::accounts::StaffLog;

use super::AccountWriter;
use crate::logs::ERASED;
use crate::reader::Avatars;
use crate::rows::{Bearer, ChangeLog};

impl<A: Avatars, C: ChangeLog> AccountWriter<'_, A, C> {
    /// Removes an account's profile, credentials, chat and reports, which frees its name, and notes that in the
    /// audit log without naming it. The caller has destroyed its avatar.
    pub fn erase(&mut self, by: &str, name: &str) {
        self.end_sessions(name, 0);
        _ = self.revoke_token(name);
        self.revoke_single_use(&Bearer::Reset(name.to_owned()));
        let links = self.profiles.get(name).map(|profile| profile.links.clone()).unwrap_or_default();
        links.into_iter().for_each(|identity| self.revoke_single_use(&Bearer::Ticket(identity)));
        self.remove_profile(name);

        let reporters = self.profiles.starting_at(0).filter(|it| it.reported.iter().any(|it| it.0 == name));
        for reporter in Vec::from_iter(reporters.map(|profile| profile.name.clone())) {
            self.edit_profile(&reporter, |profile| profile.reported.retain(|it| it.0 != name));
        }
        self.logs.erase(self.changes, name);
        self.log(StaffLog::Audit, if by == name { ERASED } else { by }, ERASED, "erase the account");
    }
}

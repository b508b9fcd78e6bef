//! An account's standing, and what moderators do to it.

use std::time::Duration;

use dee_admin_protocol::accounts::{Account, AccountRole, Moderation, StaffLog};
use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};

use super::guests::Owner;
use super::key_of;
use super::trust::Trust;
use crate::limits::{MAX_LINE_BYTES, MAX_SECONDS};
use crate::runtime::options::number;
use crate::state::State;
use crate::state::ledger::{Entry, EntryKey, toggle};

const KICKED: &str = "you have been removed from the game";

/// It is stored as an array, so a new field goes last, with a default.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub(crate) name: String,
    /// Rises with each account, so that lists can be paged.
    number: u64,
    /// Its Argon2 hash, with the salt and costs.
    pub(crate) password: Option<String>,
    pub(crate) role: AccountRole,
    pub(crate) trust: Trust,
    muted_until: Time,
    /// Until when it is kept out, if not for ever, and why.
    banned: Option<(Option<Time>, String)>,
    pub(crate) name_approved: Option<bool>,
    /// Why its connection is about to be closed.
    pub(crate) kicked: Option<String>,
    /// The accounts that it has lately reported, and when.
    pub(crate) reported: Vec<(String, Time)>,
    /// Who may open it while it has no password.
    #[serde(default)]
    pub(crate) owner: Owner,
    /// Whether its name is hidden until it is approved.
    #[serde(default)]
    needs_approval: bool,
}

impl Entry for Profile {
    const OF_ENTITY: bool = false;

    fn index(&self, state: &mut State, key: EntryKey, present: bool) {
        toggle(&mut state.roster_mut().numbers, (self.number, key), present);
        let (roster, name) = (state.roster_mut(), &self.name);
        roster.account_names.set(name, present);
        if !self.name_approved.unwrap_or(!self.needs_approval) {
            roster.hidden.set(name, self.name_approved.is_some(), present);
            roster.restricted.insert(name.clone());
        }
        if self.muted_until != Time::default() {
            _ = if present {
                roster.mutes.insert(name.clone(), self.muted_until)
            } else {
                roster.mutes.remove(name)
            };
            roster.restricted.insert(name.clone());
        }
    }

    fn changed(state: &mut State, key: EntryKey) {
        state.roster_mut().touched.insert(key);
    }

    fn fits(&self, _: &State, key: EntryKey) -> bool {
        key == key_of(&self.name) && self.trust.is_valid()
    }
}

/// A span in the largest unit that it has two of, rounded up.
pub(crate) fn roughly(span: Duration) -> String {
    let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let seconds = span.as_secs_f64().max(2.0);
    let (unit, name) = units.into_iter().find(|(unit, _)| seconds >= 2.0 * unit).unwrap_or((1.0, "seconds"));
    format!("{} {name}", (seconds / unit).ceil())
}

impl Profile {
    /// What its player is told, if it is banned.
    pub(crate) fn ban(&self, now: Time) -> Option<String> {
        let (until, reason) =
            self.banned.as_ref().filter(|(until, _)| until.is_none_or(|until| now < until))?;
        let span = until.map(|until| format!(" for {}", roughly(until.since(now)))).unwrap_or_default();
        Some(format!("this account is banned{span}{}{reason}", if reason.is_empty() { "" } else { ": " }))
    }
}

impl State {
    pub(crate) fn profile(&self, name: &str) -> Option<&Profile> {
        self.entry::<Profile>(key_of(name))
    }

    pub(crate) fn has_account(&self, name: &str) -> bool {
        self.player(name).is_some() || self.profile(name).is_some()
    }

    /// The account that someone who signs in under this name means.
    pub(crate) fn meant_by(&self, name: &str) -> String {
        if self.has_account(name) {
            return name.to_owned();
        }
        let has_password = |other: &&str| self.profile(other).is_some_and(|it| it.password.is_some());
        self.roster().account_names.like(name).find(has_password).unwrap_or(name).to_owned()
    }

    pub(crate) fn edit_profile(&mut self, name: &str, edit: impl FnOnce(&mut Profile)) {
        let number = self.roster().numbers.last().map_or(0, |(last, _)| last.saturating_add(1));
        let fresh = || Profile { name: name.to_owned(), number, ..Profile::default() };
        let mut profile = self.profile(name).cloned().unwrap_or_else(fresh);
        edit(&mut profile);
        self.enter(key_of(name), Some(profile));
    }

    /// When an avatar's mute ends or has ended, if it has one.
    pub(crate) fn muted_until(&self, avatar: EntityId) -> Option<Time> {
        self.roster().mutes.get(self.account_of(avatar)?).copied()
    }

    pub(crate) fn is_muted(&self, avatar: EntityId) -> bool {
        self.muted_until(avatar).is_some_and(|end| self.now < end)
    }

    pub(crate) fn is_staff(&self, avatar: EntityId) -> bool {
        self.account_of(avatar)
            .and_then(|name| self.profile(name))
            .is_some_and(|it| it.role != AccountRole::Player)
    }

    pub(crate) fn require_name_approval(&mut self, name: &str, required: bool) {
        if self.profile(name).is_some_and(|profile| profile.needs_approval) != required {
            self.edit_profile(name, |profile| profile.needs_approval = required);
        }
    }

    /// The avatars whose names are hidden until a moderator decides, oldest first.
    pub(crate) fn unapproved(&self) -> Vec<EntityId> {
        let mut avatars = Vec::from_iter(self.roster().hidden.pending().filter_map(|name| self.player(name)));
        avatars.sort();
        avatars
    }

    pub(crate) fn account_view(&self, name: &str) -> Account {
        let (plain, avatar) = (Profile::default(), self.player(name));
        let profile = self.profile(name).unwrap_or(&plain);
        Account {
            name: name.to_owned(),
            avatar: avatar.map(|avatar| avatar.0),
            online: avatar.is_some_and(|avatar| self.is_online(avatar)),
            guest: profile.password.is_none(),
            role: profile.role,
            trust: profile.trust.at(self.now),
            muted: self.now < profile.muted_until,
            banned: profile.ban(self.now).is_some(),
            name_approved: profile.name_approved,
        }
    }

    /// Carries out a moderator's decision, and notes it in the audit log.
    pub(crate) fn moderate(&mut self, by: &str, name: &str, moderation: Moderation) -> Result<(), String> {
        let now = self.now;
        let end = |seconds| {
            number(Value::Number(seconds), 0.0..=MAX_SECONDS, "seconds").map(Duration::from_secs_f64)
        };
        let (action, until) = match &moderation {
            Moderation::Kick(reason) | Moderation::Ban(_, reason) if reason.len() > MAX_LINE_BYTES => {
                return Err(format!("a reason is over the limit of {MAX_LINE_BYTES} bytes"));
            }
            Moderation::Mute(seconds) => (format!("mute for {seconds} s"), Some(now + end(*seconds)?)),
            Moderation::Ban(Some(seconds), reason) => {
                (format!("ban for {seconds} s: {reason}"), Some(now + end(*seconds)?))
            }
            Moderation::Ban(None, reason) => (format!("ban: {reason}"), None),
            Moderation::Kick(reason) => (format!("kick: {reason}"), None),
            Moderation::Unmute => ("unmute".to_owned(), None),
            Moderation::Unban => ("unban".to_owned(), None),
            Moderation::ApproveName(yes) => {
                (if *yes { "approve name" } else { "reject name" }.to_owned(), None)
            }
            Moderation::SetRole(role) if *role != AccountRole::Player && self.is_unclaimed(name) => {
                return Err(format!(
                    "{name:?} is a guest with no token yet, so its next visitor would get the role; have its \
                     player join by the server's address or sign up, or make a token of that name"
                ));
            }
            Moderation::SetRole(role) => (format!("set role to {}", role.name()), None),
            Moderation::ForgetPassword => {
                self.end_sessions(name, 0);
                ("forget password".to_owned(), None)
            }
        };
        self.write_down(StaffLog::Audit, by, name, action.trim_end_matches(": "));
        self.edit_profile(name, |profile| match moderation {
            Moderation::Mute(_) | Moderation::Unmute => profile.muted_until = until.unwrap_or_default(),
            Moderation::Kick(reason) if reason.is_empty() => profile.kicked = Some(KICKED.to_owned()),
            Moderation::Kick(reason) => profile.kicked = Some(reason),
            Moderation::Ban(_, reason) => profile.banned = Some((until, reason)),
            Moderation::Unban => profile.banned = None,
            Moderation::ApproveName(approved) => profile.name_approved = Some(approved),
            Moderation::SetRole(role) => {
                // The named token that has made it safe may be revoked.
                if role != AccountRole::Player && profile.owner == Owner::Unclaimed {
                    profile.owner = Owner::Operator;
                }
                profile.role = role;
            }
            Moderation::ForgetPassword => {
                if profile.password.take().is_some() {
                    profile.owner = Owner::Operator;
                }
                profile.role = AccountRole::Player;
            }
        });
        Ok(())
    }
}

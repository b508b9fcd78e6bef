//! Changes to accounts: claiming them, issuing tokens, and moderation.

mod credentials;
mod erasure;

use std::time::Duration;

use dee_admin_protocol::accounts::{Account, AccountRole, Caller, Grant, Moderation, StaffLog};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_client_protocol::message::check_name;
use dee_cluster_protocol::message::Violation;
use dee_model::ids::EntityId;
use dee_model::secret::Secret;
use dee_model::time::Time;
use dee_model::tr;

use self::credentials::TICKET_PREFIX;
pub use self::credentials::is_ticket;
use crate::error::{MAX_REASON_BYTES, ModerationError, ReportError, checked_duration, invalid, missing};
use crate::logs::Logs;
use crate::names::OWNER;
use crate::profiles::Profiles;
use crate::reader::{Access, AccountReader, Avatars};
use crate::rows::{Bearer, ChangeLog, LogEntry, Owner, Profile, Row, RowId, Token, row_id};
use crate::secrets::SecretSource;
use crate::tokens::Tokens;

/// How long the token from signing in lasts.
pub const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 86_400);
/// Session tokens for one account. Past it, the oldest ends.
const MAX_SESSIONS: usize = 16;
const PASS_LIFETIME: Duration = Duration::from_secs(86_400);
const MAX_NAMED_TOKENS: usize = 1000;

/// One player's reports of another count once in this long.
const REPORT_INTERVAL: Duration = Duration::from_secs(86_400);
/// The players that one may report in that time.
const MAX_REPORTS: usize = 20;

const DEFAULT_KICK_REASON: &str = tr!("you have been removed from the game");

pub struct AccountWriter<'a, A, C> {
    profiles: &'a mut Profiles,
    tokens: &'a mut Tokens,
    logs: &'a mut Logs,
    avatars: &'a A,
    now: Time,
    changes: &'a mut C,
}

impl<'a, A: Avatars, C: ChangeLog> AccountWriter<'a, A, C> {
    pub(crate) fn new(
        profiles: &'a mut Profiles,
        tokens: &'a mut Tokens,
        logs: &'a mut Logs,
        avatars: &'a A,
        now: Time,
        changes: &'a mut C,
    ) -> Self {
        Self { profiles, tokens, logs, avatars, now, changes }
    }

    fn reader(&self) -> AccountReader<'_, A> {
        AccountReader::new(self.profiles, self.tokens, self.logs, self.avatars, self.now)
    }

    // Profiles.

    /// Records who owns an account, as its visitor comes in.
    pub fn claim(&mut self, name: &str, access: Access) {
        let (Access::Granted(owner) | Access::FirstVisit(owner)) = access else { return };
        // Anyone could have been first, so none of the account's powers come with it.
        if matches!(access, Access::FirstVisit(_)) && self.reader().role(name) != AccountRole::Player {
            self.log(StaffLog::Audit, "rules", name, "set role to player, as its next visitor claimed it");
            self.edit_profile(name, |profile| profile.role = AccountRole::Player);
        }
        self.edit_profile(name, |profile| profile.owner = owner);
    }

    /// Gives an account a password, after which its guest token no longer opens it.
    pub fn sign_up(&mut self, name: &str, access: Access, password_hash: String) {
        self.claim(name, access);
        self.edit_profile(name, |it| (it.password, it.owner) = (Some(password_hash), Owner::Operator));
    }

    pub fn remove_profile(&mut self, name: &str) {
        if self.profiles.get(name).is_some() {
            self.set_profile(row_id(name), None);
        }
    }

    pub fn require_name_approval(&mut self, name: &str, required: bool) {
        if self.profiles.get(name).is_some_and(|profile| profile.needs_approval) != required {
            self.edit_profile(name, |profile| profile.needs_approval = required);
        }
    }

    fn edit_profile(&mut self, name: &str, edit: impl FnOnce(&mut Profile)) {
        let (number, made) = (self.profiles.next_number(), Some(self.now));
        let fresh = || Profile { name: name.to_owned(), number, made, ..Profile::default() };
        let mut profile = self.profiles.get(name).cloned().unwrap_or_else(fresh);
        edit(&mut profile);
        self.set_profile(row_id(name), Some(profile));
    }

    fn set_profile(&mut self, id: RowId, new: Option<Profile>) {
        self.changes.record(Row::Profile(id, self.profiles.replace(id, new)));
    }

    // Tokens.

    pub fn start_session(&mut self, secrets: &mut SecretSource, name: &str) -> Grant {
        self.end_sessions(name, MAX_SESSIONS - 1);
        self.issue(secrets, Bearer::Session(name.to_owned()), Some(SESSION_LIFETIME))
    }

    pub fn issue_pass(&mut self, secrets: &mut SecretSource) -> Grant {
        self.issue(secrets, Bearer::Pass, Some(PASS_LIFETIME))
    }

    /// Issues a token in place of any other of that name.
    pub fn issue_named_token(
        &mut self,
        secrets: &mut SecretSource,
        name: String,
        role: AccountRole,
        seconds: Option<f64>,
    ) -> Result<Grant, AdminError> {
        check_name(&name).map_err(invalid)?;
        if name != OWNER && !self.reader().exists(&name) && !self.tokens.named().contains_key(&name) {
            self.reader().check_name_is_free(&name)?;
        }
        let lifetime =
            seconds.map(|it| checked_duration(it, "a token's seconds")).transpose().map_err(invalid)?;
        self.remove_expired_tokens();
        if self.revoke_token(&name).is_err() && self.tokens.named().len() >= MAX_NAMED_TOKENS {
            return Err(invalid(format!("a world may have at most {MAX_NAMED_TOKENS} named tokens")));
        }
        Ok(self.issue(secrets, Bearer::Named(name, role), lifetime))
    }

    pub fn revoke_token(&mut self, name: &str) -> Result<(), AdminError> {
        let id = self.tokens.named().get(name.trim()).copied();
        self.set_token(id.ok_or_else(|| missing(format!("there is no token named {name:?}")))?, None);
        Ok(())
    }

    pub fn sign_out(&mut self, secret: &Secret) {
        if let Ok(Bearer::Named(name, _)) = self.reader().bearer(&secret.0) {
            let name = name.clone();
            self.log(StaffLog::Audit, &name, &name, "revoke the token, by signing out");
        }
        self.set_token(row_id(&secret.0), None);
    }

    fn issue(&mut self, secrets: &mut SecretSource, bearer: Bearer, lifetime: Option<Duration>) -> Grant {
        let prefix = if matches!(bearer, Bearer::Ticket(_)) { TICKET_PREFIX } else { "dee_" };
        self.revoke_single_use(&bearer);
        let (token, Caller { name, role, .. }) = (secrets.token(prefix), self.reader().caller(&bearer));
        let expires = lifetime.map(|lifetime| self.now + lifetime);
        self.remove_expired_tokens();
        self.set_token(row_id(&token.0), Some(Token { bearer, made: self.now, expires }));
        Grant { token, name, role, expires: expires.map(Time::seconds) }
    }

    /// Ends an account's sessions, except the latest `kept`.
    fn end_sessions(&mut self, name: &str, kept: usize) {
        self.tokens.sessions_of(name).into_iter().rev().skip(kept).for_each(|id| self.set_token(id, None));
    }

    fn revoke_single_use(&mut self, bearer: &Bearer) {
        self.tokens.single_use(bearer).into_iter().for_each(|id| self.set_token(id, None));
    }

    fn remove_expired_tokens(&mut self) {
        while let Some(id) = self.tokens.first_expired(self.now) {
            self.set_token(id, None);
        }
    }

    fn set_token(&mut self, id: RowId, new: Option<Token>) {
        if new.is_some() || self.tokens.row(id).is_some() {
            self.changes.record(Row::Token(id, self.tokens.replace(id, new)));
        }
    }

    // Moderation.

    /// Carries out a decision from the HTTP API, if the caller's role allows it.
    pub fn moderate_as(
        &mut self,
        (by, own_role): (&str, AccountRole),
        name: &str,
        moderation: Moderation,
    ) -> Result<Account, AdminError> {
        let Account { name, role, .. } = self.reader().find(name)?;
        let forbidden = |why: String| Err(AdminError::new(AdminErrorKind::Forbidden, why));
        match moderation {
            _ if own_role == AccountRole::Operator => {}
            Moderation::SetRole(_) | Moderation::ForgetPassword => {
                return forbidden("only an operator can do that".into());
            }
            _ if role >= own_role => {
                return forbidden(format!("only a role above {} can judge {name:?}", role.name()));
            }
            _ => {}
        }
        self.moderate(by, &name, moderation).map_err(invalid)?;
        Ok(self.reader().summary(&name))
    }

    /// Carries out a decision, and notes it in the audit log.
    pub fn moderate(&mut self, by: &str, name: &str, moderation: Moderation) -> Result<(), ModerationError> {
        let now = self.now;
        let end = |seconds| checked_duration(seconds, "seconds").map(|span| Some(now + span));
        let (action, until) = match &moderation {
            Moderation::Kick(reason) | Moderation::Ban(_, reason) if reason.len() > MAX_REASON_BYTES => {
                return Err(ModerationError::ReasonTooLong);
            }
            Moderation::Mute(seconds) => (format!("mute for {seconds} s"), end(*seconds)?),
            Moderation::Ban(Some(seconds), reason) => {
                (format!("ban for {seconds} s: {reason}"), end(*seconds)?)
            }
            Moderation::Ban(None, reason) => (format!("ban: {reason}"), None),
            Moderation::Kick(reason) => (format!("kick: {reason}"), None),
            Moderation::Unmute => ("unmute".to_owned(), None),
            Moderation::Unban => ("unban".to_owned(), None),
            Moderation::ApproveName(yes) => {
                (if *yes { "approve name" } else { "reject name" }.to_owned(), None)
            }
            Moderation::SetRole(role) if *role != AccountRole::Player && self.reader().is_unclaimed(name) => {
                return Err(ModerationError::UnclaimedGuest(name.to_owned()));
            }
            Moderation::SetRole(role) => (format!("set role to {}", role.name()), None),
            Moderation::ForgetPassword => {
                self.end_sessions(name, 0);
                self.revoke_single_use(&Bearer::Reset(name.to_owned()));
                ("forget password".to_owned(), None)
            }
        };
        self.log(StaffLog::Audit, by, name, action.trim_end_matches(": "));
        self.edit_profile(name, |profile| match moderation {
            Moderation::Mute(_) | Moderation::Unmute => profile.muted_until = until.unwrap_or_default(),
            Moderation::Kick(reason) if reason.is_empty() => {
                profile.kicked = Some(DEFAULT_KICK_REASON.to_owned())
            }
            Moderation::Kick(reason) => profile.kicked = Some(reason),
            Moderation::Ban(_, reason) => profile.banned = Some((until, reason)),
            Moderation::Unban => profile.banned = None,
            Moderation::ApproveName(approved) => profile.name_approved = Some(approved),
            Moderation::SetRole(role) => {
                // A named token is all that protects an unclaimed account, and it may be revoked later.
                if role != AccountRole::Player && profile.owner == Owner::Unclaimed {
                    profile.owner = Owner::Operator;
                }
                profile.role = role;
            }
            Moderation::ForgetPassword => {
                if profile.password.take().is_some() || !profile.links.is_empty() {
                    profile.owner = Owner::Operator;
                }
                profile.links.clear();
                profile.role = AccountRole::Player;
            }
        });
        Ok(())
    }

    /// Clears an account's pending kick. Returns why its connection must close, if it is kicked or banned.
    pub fn take_disconnect_reason(&mut self, name: &str) -> Option<String> {
        let profile = self.profiles.get(name)?;
        let (ban, kick) = (profile.ban_message(self.now), profile.kicked.clone());
        if kick.is_some() {
            self.edit_profile(name, |profile| profile.kicked = None);
        }
        ban.or(kick)
    }

    /// Lowers the trust of an avatar's account. A creature has none.
    pub fn record_violation(&mut self, avatar: EntityId, violation: Violation) {
        let Some(name) = self.avatars.account_of(avatar) else { return };
        if let Some(trust) = self.reader().trust(name).after_violation(violation, self.now) {
            self.edit_profile(name, |profile| profile.trust = trust);
        }
    }

    // Reports and logs.

    pub fn report(&mut self, by: &str, name: &str, reason: &str) -> Result<(), ReportError> {
        let (now, reporter) = (self.now, self.reader().trust(by));
        let mut reported = self.profiles.get(by).map(|profile| profile.reported.clone()).unwrap_or_default();
        reported.retain(|(_, then)| now.since(*then) < REPORT_INTERVAL);
        if by == name {
            return Err(ReportError::OwnAccount);
        } else if reported.iter().any(|(other, _)| other == name) {
            return Err(ReportError::AlreadyReported);
        } else if reported.len() >= MAX_REPORTS {
            return Err(ReportError::TooMany);
        }
        reported.push((name.to_owned(), now));
        self.edit_profile(by, |profile| profile.reported = reported);
        self.edit_profile(name, |profile| profile.trust = profile.trust.after_report(reporter, now));
        self.log(StaffLog::Reports, by, name, reason);
        Ok(())
    }

    /// Closes or reopens a report. If that changes it, the audit log says so.
    pub fn close_report(&mut self, by: &str, number: u64, closed: bool) -> Result<(), AdminError> {
        let report = self.logs.report(number).cloned();
        let report = report.ok_or_else(|| missing(format!("there is no report {number}")))?;
        if report.closed_by.is_some() != closed {
            let action = format!("{} report {number}", if closed { "close" } else { "reopen" });
            self.log(StaffLog::Audit, by, &report.subject, &action);
            let report = LogEntry { closed_by: closed.then(|| by.to_owned()), ..report };
            self.logs.set(self.changes, StaffLog::Reports, number, Some(report));
        }
        Ok(())
    }

    pub fn close_reports_of(&mut self, by: &str, name: &str) -> Result<(), AdminError> {
        self.logs
            .open_reports_of(name)
            .iter()
            .try_for_each(|report| self.close_report(by, report.number, true))
    }

    pub fn log(&mut self, log: StaffLog, by: &str, subject: &str, text: &str) {
        self.logs.append(self.changes, log, self.now, [by, subject, text]);
    }
}

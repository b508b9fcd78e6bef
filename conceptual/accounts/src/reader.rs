//! Questions about accounts: who may sign in, what each account may do, and what moderators see.

mod credentials;
mod export;

use std::collections::BTreeSet;

use dee_admin_protocol::accounts::{
    Account, AccountFilter, AccountRole, Caller, RecordFilter, StaffLog, StaffRecord, TokenInfo,
};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_client_protocol::message::GuestProof;
use dee_model::ids::EntityId;
use dee_model::secret::Secret;
use dee_model::time::Time;
use dee_model::tr;

pub use self::export::AccountExport;
use crate::error::{conflict, missing, name_taken, unauthenticated};
use crate::logs::Logs;
use crate::names::{ALIAS_PREFIX, check_new_name};
use crate::profiles::Profiles;
use crate::rows::{Bearer, Owner, Profile, Token, row_id};
use crate::tokens::Tokens;
use crate::trust::Trust;

/// All that accounts need to know about the world. An account may have an avatar and no profile.
pub trait Avatars {
    fn avatar_of(&self, account: &str) -> Option<EntityId>;
    fn account_of(&self, avatar: EntityId) -> Option<&str>;
    fn is_online(&self, avatar: EntityId) -> bool;
}

/// Why a visitor may open an account without giving a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It has the account's token, or an operator's pass. The account stays as it is.
    Proven,
    /// An operator has let it make the account, or take it over.
    Granted(Owner),
    /// The account is new or unclaimed, and this visitor has come first.
    FirstVisit(Owner),
}

pub struct AccountReader<'a, A> {
    profiles: &'a Profiles,
    tokens: &'a Tokens,
    logs: &'a Logs,
    avatars: &'a A,
    now: Time,
}

impl<A> Clone for AccountReader<'_, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for AccountReader<'_, A> {}

impl<'a, A: Avatars> AccountReader<'a, A> {
    pub(crate) fn new(
        profiles: &'a Profiles,
        tokens: &'a Tokens,
        logs: &'a Logs,
        avatars: &'a A,
        now: Time,
    ) -> Self {
        Self { profiles, tokens, logs, avatars, now }
    }

    // Signing in.

    pub fn exists(self, name: &str) -> bool {
        self.avatars.avatar_of(name).is_some() || self.profiles.get(name).is_some()
    }

    pub fn password_hash(self, name: &str) -> Option<&'a str> {
        self.profiles.get(name)?.password.as_deref()
    }

    /// The account that someone means who signs in under this name: that one, or a look-alike with a password.
    pub fn resolve_name(self, name: &str) -> String {
        if self.exists(name) {
            return name.to_owned();
        }
        let has_password = |other: &&str| self.password_hash(other).is_some();
        self.profiles.names_like(name).find(has_password).unwrap_or(name).to_owned()
    }

    /// The account that a token opens for a client that asks for this name.
    pub fn open_with_token(self, secret: String, name: &str) -> Result<(String, Access), AdminError> {
        match self.bearer(&secret)? {
            Bearer::Session(account) if *account == self.resolve_name(name) => {
                Ok((account.clone(), Access::Proven))
            }
            Bearer::Named(account, _) if account == name => {
                let account = self.resolve_name(name);
                let is_owned = self.profiles.get(&account).is_some_and(|it| it.owner != Owner::Unclaimed);
                Ok((account, if is_owned { Access::Proven } else { Access::Granted(Owner::Operator) }))
            }
            Bearer::Pass => self.open_as_guest(name, &GuestProof { token: None, pass: Some(Secret(secret)) }),
            _ => Err(unauthenticated(format!("the token is not for {name:?}"))),
        }
    }

    pub fn open_as_guest(self, name: &str, proof: &GuestProof) -> Result<(String, Access), AdminError> {
        match self.guest_access(name, proof)? {
            // Such a guest could never come back.
            Access::FirstVisit(Owner::Operator) => {
                Err(unauthenticated("a guest's token is missing or too short"))
            }
            access => Ok((name.to_owned(), access)),
        }
    }

    /// The account of a connection that was admitted before the rules restarted.
    pub fn reopen(self, name: &str) -> Result<(String, Access), AdminError> {
        let account = Some(self.resolve_name(name)).filter(|it| self.avatars.avatar_of(it).is_some());
        let gone = || unauthenticated(tr!("this world no longer has your account; join again"));
        Ok((account.ok_or_else(gone)?, Access::Proven))
    }

    /// Decides whether a visitor may open, or make, the account of this name without a password.
    pub fn guest_access(self, name: &str, proof: &GuestProof) -> Result<Access, AdminError> {
        let visitor = proof.token.as_ref().and_then(|token| Owner::guest(name, &token.0));
        let bearer = proof.pass.as_ref().and_then(|pass| self.bearer(&pass.0).ok());
        let has_pass = matches!(bearer, Some(Bearer::Pass)) && !self.has_links(name);
        let (profile, granted) =
            (self.profiles.get(name), Access::Granted(visitor.unwrap_or(Owner::Operator)));
        if profile.is_some_and(|profile| profile.password.is_some()) {
            return Err(conflict(format!("{name:?} has a password; sign in with it")));
        } else if matches!(bearer, Some(Bearer::Named(account, _)) if account == name) {
            return Ok(granted);
        } else if matches!(bearer, Some(Bearer::Session(account)) if account == name) {
            return Ok(Access::Proven);
        } else if !self.exists(name) {
            self.check_name_is_free(name)?;
        }
        match (profile.map(|profile| profile.owner), visitor) {
            (None, _) if has_pass && !self.exists(name) => Ok(granted),
            _ if has_pass => Ok(Access::Proven),
            (Some(owner), Some(visitor)) if owner == visitor => Ok(Access::Proven),
            (None | Some(Owner::Unclaimed), _) if !self.tokens.named().contains_key(name) => {
                Ok(Access::FirstVisit(visitor.unwrap_or(Owner::Operator)))
            }
            _ if self.has_links(name) => {
                Err(conflict(format!("{name:?} is taken; if it is yours, sign in with your provider")))
            }
            _ => Err(conflict(format!(
                "the name {name:?} is taken; if it is yours, play from the computer that first used it, or ask the \
                 world's operator for a token"
            ))),
        }
    }

    pub(crate) fn check_name_is_free(self, name: &str) -> Result<(), AdminError> {
        check_new_name(name)?;
        match self.profiles.names_like(name).chain(self.tokens.names_like(name)).next() {
            Some(other) if other == name => Err(name_taken(name)),
            Some(other) => Err(conflict(format!("that name looks too like {other:?}, which is taken"))),
            None => Ok(()),
        }
    }

    /// Whether a stranger could still get this account by asking for it.
    pub(crate) fn is_unclaimed(self, name: &str) -> bool {
        self.profiles.get(name).is_none_or(|it| it.password.is_none() && it.owner == Owner::Unclaimed)
            && !self.tokens.named().contains_key(name)
    }

    // Tokens.

    /// Who is calling the HTTP API with this token.
    pub fn authenticate(self, secret: &Secret) -> Result<Caller, AdminError> {
        match self.bearer(&secret.0)? {
            Bearer::Pass => Err(unauthenticated("a pass is only for joining the game")),
            Bearer::Reset(_) | Bearer::Ticket(_) => Err(unauthenticated("that is not a session's token")),
            bearer @ Bearer::Session(name) => self.check_ban(name).map(|()| self.caller(bearer)),
            bearer @ Bearer::Named(..) => Ok(self.caller(bearer)),
        }
    }

    pub fn named_tokens(self) -> Vec<TokenInfo> {
        let tokens = self.tokens.named().values().filter_map(|id| self.tokens.row(*id));
        tokens.filter(|token| token.is_current(self.now)).map(|token| self.describe(token)).collect()
    }

    fn describe(self, token: &Token) -> TokenInfo {
        let Caller { name, role, .. } = self.caller(&token.bearer);
        TokenInfo { name, role, made: token.made.seconds(), expires: token.expires.map(Time::seconds) }
    }

    pub(crate) fn bearer(self, secret: &str) -> Result<&'a Bearer, AdminError> {
        let token = self.tokens.row(row_id(secret)).filter(|token| token.is_current(self.now));
        let unknown = tr!("the token has expired, or is not one of this world's; sign in again");
        token.map(|token| &token.bearer).ok_or_else(|| unauthenticated(unknown))
    }

    pub(crate) fn caller(self, bearer: &Bearer) -> Caller {
        let (name, role) = match bearer {
            Bearer::Session(name) | Bearer::Reset(name) => (&**name, self.role(name)),
            Bearer::Named(name, role) => (&**name, *role),
            Bearer::Pass | Bearer::Ticket(_) => ("pass", AccountRole::Player),
        };
        let since = self.profiles.get(name).and_then(|profile| profile.made).map(Time::seconds);
        Caller { name: name.to_owned(), role, since }
    }

    // Roles, bans, mutes and trust.

    pub fn role(self, name: &str) -> AccountRole {
        self.profiles.get(name).map_or(AccountRole::Player, |profile| profile.role)
    }

    pub(crate) fn is_staff(self, avatar: EntityId) -> bool {
        self.avatars.account_of(avatar).is_some_and(|name| self.role(name) != AccountRole::Player)
    }

    /// What the player is told, if the account is banned.
    pub fn ban_message(self, name: &str) -> Option<String> {
        self.profiles.get(name)?.ban_message(self.now)
    }

    pub fn check_ban(self, name: &str) -> Result<(), AdminError> {
        self.ban_message(name).map_or(Ok(()), |ban| Err(AdminError::new(AdminErrorKind::Forbidden, ban)))
    }

    /// When an avatar's mute ends or has ended, if it has one.
    pub fn muted_until(self, avatar: EntityId) -> Option<Time> {
        self.profiles.muted_until(self.avatars.account_of(avatar)?)
    }

    pub fn is_muted(self, avatar: EntityId) -> bool {
        self.muted_until(avatar).is_some_and(|end| self.now < end)
    }

    /// Whether an avatar's account has this much trust, and is not on probation.
    pub fn is_trusted(self, avatar: EntityId, min_trust: f64) -> bool {
        let trust = self.avatars.account_of(avatar).map(|name| self.trust(name));
        trust.unwrap_or_default().meets(min_trust, self.now)
    }

    pub(crate) fn trust(self, name: &str) -> Trust {
        self.profiles.get(name).map(|profile| profile.trust).unwrap_or_default()
    }

    // Hidden names.

    /// What others read in place of an avatar's name, if that is hidden.
    pub fn alias(self, avatar: EntityId) -> Option<String> {
        let is_hidden = self.profiles.hidden_names().contains(self.avatars.account_of(avatar)?);
        is_hidden.then(|| format!("{ALIAS_PREFIX}{}", avatar.0))
    }

    pub fn avatar_with_alias(self, alias: &str) -> Option<EntityId> {
        let avatar = EntityId(alias.strip_prefix(ALIAS_PREFIX)?.parse().ok()?);
        self.alias(avatar).map(|_| avatar)
    }

    pub fn is_name_rejected(self, name: &str) -> bool {
        self.profiles.rejected_names().contains(name)
    }

    /// The avatars whose names are hidden until a moderator decides, oldest first.
    pub fn awaiting_approval(self) -> Vec<EntityId> {
        let names = self.profiles.hidden_names().difference(self.profiles.rejected_names());
        let mut avatars = Vec::from_iter(names.filter_map(|name| self.avatars.avatar_of(name)));
        avatars.sort();
        avatars
    }

    pub(crate) fn has_hidden_names(self) -> bool {
        !self.profiles.hidden_names().is_empty()
    }

    pub(crate) fn has_rejected_names(self) -> bool {
        !self.profiles.rejected_names().is_empty()
    }

    pub(crate) fn avatar_of(self, name: &str) -> Option<EntityId> {
        self.avatars.avatar_of(name)
    }

    // What moderators see.

    pub fn summary(self, name: &str) -> Account {
        let (blank, avatar) = (Profile::default(), self.avatars.avatar_of(name));
        let profile = self.profiles.get(name).unwrap_or(&blank);
        Account {
            name: name.to_owned(),
            avatar: avatar.map(|avatar| avatar.0),
            online: avatar.is_some_and(|avatar| self.avatars.is_online(avatar)),
            guest: profile.password.is_none() && profile.links.is_empty(),
            role: profile.role,
            trust: profile.trust.at(self.now),
            muted: self.now < profile.muted_until,
            banned: profile.ban_message(self.now).is_some(),
            name_approved: profile.name_approved,
        }
    }

    /// No name has a space at either end, so a URL can put one before `.` or `..` to keep it from being resolved.
    pub fn find(self, name: &str) -> Result<Account, AdminError> {
        let name = name.trim();
        let summary = self.exists(name).then(|| self.summary(name));
        summary.ok_or_else(|| missing(format!("there is no account named {name:?}")))
    }

    /// The matching accounts from a number on, oldest first, each with its number.
    pub fn search(
        self,
        text: &str,
        filter: AccountFilter,
        from: Option<u64>,
    ) -> impl Iterator<Item = (u64, Account)> + use<'a, A> {
        let text = text.to_lowercase();
        let found = self.profiles.starting_at(from.unwrap_or(0)).filter(move |profile| match filter {
            _ if !text.is_empty() && !profile.name.to_lowercase().contains(&text) => false,
            AccountFilter::All => true,
            AccountFilter::Online => {
                self.avatar_of(&profile.name).is_some_and(|it| self.avatars.is_online(it))
            }
            AccountFilter::Banned => profile.ban_message(self.now).is_some(),
            AccountFilter::Unapproved => profile.name_approved.is_none(),
        });
        found.map(move |profile| (profile.number, self.summary(&profile.name)))
    }

    /// The matching entries of a log from a number back, newest first, each with its number.
    pub fn search_log(
        self,
        log: StaffLog,
        filter: &RecordFilter,
        from: Option<u64>,
    ) -> impl Iterator<Item = (u64, StaffRecord)> + use<'a, A> {
        self.logs.search(log, filter, from.unwrap_or(u64::MAX))
    }

    /// The avatars that have open reports, longest waiting first.
    pub fn reported(self) -> Vec<EntityId> {
        let mut listed = BTreeSet::new();
        let avatars = self.logs.open_reports().filter_map(|(_, report)| self.avatar_of(&report.subject));
        avatars.filter(|avatar| listed.insert(*avatar)).collect()
    }

    pub fn open_reports_of(self, name: &str) -> Vec<StaffRecord> {
        self.logs.open_reports_of(name)
    }

    /// The last lines that an account has said up to a time, oldest first.
    pub fn chat_lines(self, name: &str, until_s: f64, max_lines: usize) -> Vec<String> {
        self.logs.chat_lines(name, until_s, max_lines)
    }
}

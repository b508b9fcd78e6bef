//! What the HTTP API and `dee token` ask about accounts and tokens.

use std::net::IpAddr;
use std::time::Duration;

use dee_admin_protocol::accounts::{
    Account, AccountFilter, AccountRole, Caller, Grant, Moderation, StaffLog, TokenInfo,
};
use dee_admin_protocol::paging::{Page, PageRequest};
use dee_admin_protocol::{AdminError, AdminErrorKind, RequestId};
use dee_client_protocol::message::{GuestProof, check_name};
use dee_model::ids::NodeId;
use dee_model::secret::Secret;
use dee_model::time::Time;
use dee_model::value::Value;

use super::names::OWNER;
use super::passwords::{Applicant, Waiter};
use super::tokens::Bearer;
use super::{Profile, Token, key_of};
use crate::Conceptual;
use crate::console::{invalid, missing, page};
use crate::limits::MAX_SECONDS;
use crate::runtime::options;
use crate::state::State;

const PASS_LIFETIME: Duration = Duration::from_secs(86_400);
const MAX_NAMED_TOKENS: usize = 1000;

impl Conceptual {
    /// The answer is sent once the password has been checked.
    pub(crate) fn sign_in(
        &mut self,
        (name, password, address): (String, Secret, Option<IpAddr>),
        sign_up: Option<GuestProof>,
        (manager, call): (NodeId, RequestId),
    ) {
        self.apply(Applicant { name, password, sign_up, address, waiter: Waiter::Command(manager, call) });
    }

    pub(crate) fn make_pass(&mut self) -> Grant {
        self.issue(Bearer::Pass, Some(PASS_LIFETIME))
    }

    pub(crate) fn make_token(
        &mut self,
        name: String,
        role: AccountRole,
        seconds: Option<f64>,
    ) -> Result<Grant, AdminError> {
        check_name(&name).map_err(invalid)?;
        let is_known =
            |state: &State| state.has_account(&name) || state.roster().named_tokens.contains_key(&name);
        if name != OWNER && !is_known(&self.state.borrow()) {
            self.state.borrow().check_name_is_free(&name)?;
        }
        let seconds =
            seconds.map(|it| options::number(Value::Number(it), 0.0..=MAX_SECONDS, "a token's seconds"));
        let lifetime = seconds.transpose().map_err(invalid)?.map(Duration::from_secs_f64);
        self.change(|state| {
            state.forget_expired_tokens();
            match state.revoke_token(&name) {
                Err(_) if state.roster().named_tokens.len() >= MAX_NAMED_TOKENS => {
                    Err(invalid(format!("a world may have at most {MAX_NAMED_TOKENS} named tokens")))
                }
                _ => Ok(()),
            }
        })?;
        Ok(self.issue(Bearer::Named(name, role), lifetime))
    }
}

impl State {
    pub(crate) fn whose(&self, secret: &Secret) -> Result<Caller, AdminError> {
        match self.bearer(&secret.0)? {
            Bearer::Pass => {
                Err(AdminError::new(AdminErrorKind::Unauthenticated, "a pass is only for joining the game"))
            }
            bearer @ Bearer::Session(name) => self.check_ban(name).map(|()| self.caller(bearer)),
            bearer @ Bearer::Named(..) => Ok(self.caller(bearer)),
        }
    }

    pub(crate) fn sign_out(&mut self, secret: &Secret) {
        if let Ok(Bearer::Named(name, _)) = self.bearer(&secret.0) {
            let name = name.clone();
            self.write_down(StaffLog::Audit, &name, &name, "revoke the token, by signing out");
        }
        self.enter::<Token>(key_of(&secret.0), None);
    }

    pub(crate) fn revoke_token(&mut self, name: &str) -> Result<(), AdminError> {
        let key = self.roster().named_tokens.get(name.trim()).copied();
        self.enter::<Token>(key.ok_or_else(|| missing(format!("there is no token named {name:?}")))?, None);
        Ok(())
    }

    pub(crate) fn named_tokens(&self) -> Vec<TokenInfo> {
        let tokens = self.roster().named_tokens.values().filter_map(|key| self.entry::<Token>(*key));
        let describe = |token: &Token| {
            let Caller { name, role } = self.caller(&token.bearer);
            TokenInfo { name, role, made: token.made.seconds(), expires: token.expires.map(Time::seconds) }
        };
        tokens.filter(|token| token.expires.is_none_or(|end| self.now < end)).map(describe).collect()
    }

    /// No name has a space at either end, so a URL can put one before `.` or `..` to keep it from being resolved.
    pub(crate) fn known_account(&self, name: &str) -> Result<Account, AdminError> {
        let name = name.trim();
        let view = self.has_account(name).then(|| self.account_view(name));
        view.ok_or_else(|| missing(format!("there is no account named {name:?}")))
    }

    pub(crate) fn list_accounts(
        &self,
        search: &str,
        filter: AccountFilter,
        window: PageRequest,
    ) -> Page<Account> {
        let search = search.to_lowercase();
        let keys = self.roster().numbers.range((window.from.unwrap_or(0), (0, 0))..);
        let profiles = keys.filter_map(|(number, key)| Some((*number, self.entry::<Profile>(*key)?)));
        let wanted = profiles.filter(|(_, profile)| match filter {
            _ if !search.is_empty() && !profile.name.to_lowercase().contains(&search) => false,
            AccountFilter::All => true,
            AccountFilter::Online => self.player(&profile.name).is_some_and(|avatar| self.is_online(avatar)),
            AccountFilter::Banned => profile.ban(self.now).is_some(),
            AccountFilter::Unapproved => profile.name_approved.is_none(),
        });
        page(wanted.map(|(number, profile)| (number, self.account_view(&profile.name))), window)
    }

    pub(crate) fn moderate_as(
        &mut self,
        caller: &Caller,
        name: &str,
        moderation: Moderation,
    ) -> Result<Account, AdminError> {
        let Account { name, role, .. } = self.known_account(name)?;
        let forbidden = |why: String| Err(AdminError::new(AdminErrorKind::Forbidden, why));
        match moderation {
            _ if caller.role == AccountRole::Operator => {}
            Moderation::SetRole(_) | Moderation::ForgetPassword => {
                return forbidden("only an operator can do that".into());
            }
            _ if role >= caller.role => {
                return forbidden(format!("only a role above {} can judge {name:?}", role.name()));
            }
            _ => {}
        }
        self.moderate(&caller.name, &name, moderation).map_err(invalid)?;
        Ok(self.account_view(&name))
    }
}

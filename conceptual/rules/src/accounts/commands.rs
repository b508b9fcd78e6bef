//! What the HTTP API and `dee token` ask about accounts and tokens.

use dee_admin_protocol::accounts::{
    Account, AccountFilter, AccountRole, Caller, Moderation, StaffLog, TokenInfo,
};
use dee_admin_protocol::paging::{Page, PageRequest};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_model::secret::Secret;
use dee_model::time::Time;

use super::tokens::Bearer;
use super::{Profile, Token, key_of};
use crate::admin_errors::{invalid, missing, page};
use crate::state::State;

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

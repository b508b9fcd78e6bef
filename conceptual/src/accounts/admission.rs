//! Which connections are let in, and which are put out again.

use dee_protocol::client::{Credential, Hello, ToClient, check_name};
use dee_protocol::console::{Grant, Refusal, Secret};
use dee_protocol::message::{Origin, ToGateway};

use super::Profile;
use super::passwords::{Applicant, Waiter};
use super::tokens::{Bearer, SESSION_LIFETIME};
use crate::Conceptual;
use crate::players::Link;
use crate::state::State;

impl State {
    /// Says why someone with no password or token of the account's own may not open it.
    fn check_guest(&self, name: &str) -> Result<(), String> {
        match self.registered_like(name) {
            Some(owner) if owner == name => Err(format!("{name:?} has a password; sign in with it")),
            Some(owner) if !self.has_account(name) => {
                Err(format!("that name looks too like {owner:?}, which is taken"))
            }
            _ => Ok(()),
        }
    }

    /// The account that a token opens for a client that asks for this one.
    fn opened_by(&self, secret: &str, name: &str) -> Result<String, String> {
        match self.bearer(secret).map_err(|refusal| refusal.detail)? {
            Bearer::Session(account) if *account == self.meant_by(name) => Ok(account.clone()),
            Bearer::Named(account, _) if account == name => Ok(self.meant_by(name)),
            Bearer::Pass => self.check_guest(name).map(|()| name.to_owned()),
            _ => Err(format!("the token is not for {name:?}")),
        }
    }
}

impl Conceptual {
    pub(crate) fn connect(&mut self, link: Link, mut hello: Hello, origin: Origin) {
        self.forget_applicants(|other| other == link);
        if let Err(why) = check_name(&hello.name) {
            return self.evict(link, &why);
        }
        let name = hello.name.clone();
        let sign_up = matches!(hello.credential, Credential::SignUp(_));
        let account = match std::mem::take(&mut hello.credential) {
            _ if origin.admitted => Ok(self.state.borrow().meant_by(&name)),
            Credential::Guest if self.rules.content.guests => {
                self.state.borrow().check_guest(&name).map(|()| name)
            }
            Credential::Guest => Err("this game has no guests; sign up, or sign in".to_owned()),
            Credential::Token(secret) => self.state.borrow().opened_by(&secret, &name),
            Credential::SignUp(password) | Credential::Password(password) => {
                let (password, waiter) = (Secret(password), Waiter::Client(link, hello));
                return self.apply(Applicant { name, password, sign_up, address: origin.address, waiter });
            }
        };
        if let Err(why) = account.and_then(|name| self.let_in(link, &Hello { name, ..hello })) {
            self.evict(link, &why);
        }
    }

    pub(crate) fn forget_applicants(&mut self, gone: impl Fn(Link) -> bool) {
        self.accounts.desk.forget(gone);
    }

    pub(super) fn admit_applicant(&mut self, link: Link, hello: Hello, verdict: Result<Grant, Refusal>) {
        let admitted = verdict.map_err(|refusal| refusal.detail).and_then(|grant| {
            self.let_in(link, &Hello { name: grant.name, ..hello })?;
            Ok(ToClient::Token(grant.token.0, self.now() + SESSION_LIFETIME))
        });
        match admitted {
            Ok(token) => self.journal.reply(link.0, ToGateway::Client(link.1, token)),
            Err(why) => self.evict(link, &why),
        }
    }

    fn let_in(&mut self, link: Link, hello: &Hello) -> Result<(), String> {
        self.state.borrow().check_ban(&hello.name).map_err(|refusal| refusal.detail)?;
        // A kick from before must not fall on this connection.
        self.review_accounts();
        let avatar = self.admit(link, hello)?;
        self.change(|state| state.enrol(&hello.name));
        self.accounts.trusted.remove(&avatar);
        self.review_trust(avatar, true);
        Ok(())
    }

    pub(crate) fn has_accounts_to_review(&self) -> bool {
        !self.state.borrow().roster().touched.is_empty()
    }

    /// Makes connections follow what transactions have done to their accounts.
    pub(crate) fn review_accounts(&mut self) {
        self.review_all_trust();
        let touched = std::mem::take(&mut self.state.borrow_mut().roster_mut().touched);
        for key in touched {
            let Some(profile) = self.state.borrow().entry::<Profile>(key).cloned() else { continue };
            if profile.kicked.is_some() {
                self.change(|state| state.edit_profile(&profile.name, |profile| profile.kicked = None));
            }
            let Some(avatar) = self.state.borrow().player(&profile.name) else { continue };
            match profile.ban(self.now()).or(profile.kicked) {
                Some(reason) => self.expel(avatar, &reason),
                None => self.review_trust(avatar, false),
            }
        }
    }
}

//! Which connections are let in, and which are put out again.

use dee_admin_protocol::AdminError;
use dee_admin_protocol::accounts::Grant;
use dee_client_protocol::message::{Credential, GuestProof, Hello, ToClient, check_name};
use dee_cluster_protocol::message::{Origin, ToGateway};
use dee_model::secret::Secret;

use super::guests::{Owner, Right};
use super::passwords::{Applicant, Waiter};
use super::tokens::{Bearer, SESSION_LIFETIME};
use super::{Profile, key_of};
use crate::Conceptual;
use crate::players::Link;
use crate::state::State;

impl State {
    /// The account that a token opens for a client that asks for this one.
    fn opened_by(&self, secret: String, name: &str) -> Result<(String, Right), String> {
        match self.bearer(&secret).map_err(|refusal| refusal.detail)? {
            Bearer::Session(account) if *account == self.meant_by(name) => {
                Ok((account.clone(), Right::Proven))
            }
            Bearer::Named(account, _) if account == name => {
                let account = self.meant_by(name);
                let is_owned =
                    self.profile(&account).is_some_and(|profile| profile.owner != Owner::Unclaimed);
                Ok((account, if is_owned { Right::Proven } else { Right::Granted(Owner::Operator) }))
            }
            Bearer::Pass => {
                self.opened_as_guest(name, &GuestProof { token: None, pass: Some(Secret(secret)) })
            }
            _ => Err(format!("the token is not for {name:?}")),
        }
    }

    fn opened_as_guest(&self, name: &str, proof: &GuestProof) -> Result<(String, Right), String> {
        match self.guest_right(name, proof).map_err(|refusal| refusal.detail)? {
            // It could never come back.
            Right::FirstVisit(Owner::Operator) => Err("a guest's token is missing or too short".to_owned()),
            right => Ok((name.to_owned(), right)),
        }
    }

    /// The account of a connection that was let in before the rules restarted.
    fn reopened(&self, name: &str) -> Result<(String, Right), String> {
        let account = Some(self.meant_by(name)).filter(|account| self.player(account).is_some());
        Ok((account.ok_or("this world no longer has your account; join again")?, Right::Proven))
    }
}

impl Conceptual {
    pub(crate) fn connect(&mut self, link: Link, mut hello: Hello, Origin { address, admitted }: Origin) {
        self.forget_applicants(|other| other == link);
        if let Err(why) = check_name(&hello.name) {
            return self.evict(link, &why);
        }
        let name = hello.name.clone();
        let applicant = |password, sign_up, hello| {
            let (name, password, waiter) = (name.clone(), Secret(password), Waiter::Client(link, hello));
            Applicant { name, password, sign_up, address, waiter }
        };
        // A gateway's word is good only for the account's present session, whose random id it must have been shown.
        hello.resuming |= admitted;
        let opened = match std::mem::take(&mut hello.credential) {
            _ if admitted => self.state.borrow().reopened(&name),
            Credential::Guest(proof) if self.rules.content.guests => {
                self.state.borrow().opened_as_guest(&name, &proof)
            }
            Credential::Guest(_) => return self.evict(link, "this game has no guests; sign up, or sign in"),
            Credential::Token(secret) => self.state.borrow().opened_by(secret, &name),
            Credential::SignUp(password, proof) => {
                return self.apply(applicant(password, Some(proof), hello));
            }
            Credential::Password(password) => return self.apply(applicant(password, None, hello)),
        };
        // An owner is never kept out by what others at its address have tried.
        let is_attempt = match &opened {
            Ok((_, Right::FirstVisit(_))) => address.is_some_and(|it| !it.to_canonical().is_loopback()),
            Ok(_) => false,
            Err(_) => true,
        };
        let now = self.now();
        let counted = if is_attempt { self.accounts.desk.count_attempt(address, now) } else { Ok(()) };
        let opened = counted.map_err(|refusal| refusal.detail).and(opened);
        if let Err(why) = opened.and_then(|(name, right)| self.let_in(link, &Hello { name, ..hello }, right))
        {
            self.evict(link, &why);
        }
    }

    pub(crate) fn forget_applicants(&mut self, gone: impl Fn(Link) -> bool) {
        self.accounts.desk.forget(gone);
    }

    pub(super) fn admit_applicant(&mut self, link: Link, hello: Hello, verdict: Result<Grant, AdminError>) {
        let admitted = verdict.map_err(|refusal| refusal.detail).and_then(|grant| {
            self.let_in(link, &Hello { name: grant.name, ..hello }, Right::Proven)?;
            Ok(ToClient::Token(grant.token.0, self.now() + SESSION_LIFETIME))
        });
        match admitted {
            Ok(token) => self.journal.reply(link.0, ToGateway::Client(link.1, token)),
            Err(why) => self.evict(link, &why),
        }
    }

    fn let_in(&mut self, link: Link, hello: &Hello, right: Right) -> Result<(), String> {
        self.state.borrow().check_ban(&hello.name).map_err(|refusal| refusal.detail)?;
        // A kick from before must not fall on this connection.
        self.review_accounts();
        let is_new = !self.state.borrow().has_account(&hello.name);
        // This comes first, so that `on_spawn` and `on_join` can give the account a role.
        self.change(|state| state.exercise(&hello.name, right));
        let avatar = self.admit(link, hello).inspect_err(|_| {
            if is_new && self.state.borrow().player(&hello.name).is_none() {
                self.change(|state| state.enter::<Profile>(key_of(&hello.name), None));
            }
        })?;
        self.accounts.trusted.remove(&avatar);
        self.review_trust(avatar, true);
        Ok(())
    }

    pub(crate) fn has_accounts_to_review(&self) -> bool {
        !self.state.borrow().roster().touched.is_empty()
    }

    /// Has gateways told at once of mutes and hidden names.
    fn review_restrictions(&mut self) {
        let restricted = std::mem::take(&mut self.state.borrow_mut().roster_mut().restricted);
        let (state, mut rejections_changed) = (self.state.borrow(), false);
        for name in restricted {
            state.player(&name).into_iter().for_each(|avatar| self.subscriptions.outward_changed(avatar));
            let sent = &mut self.accounts.rejections_sent;
            rejections_changed |=
                if state.roster().hidden.is_rejected(&name) { sent.insert(name) } else { sent.remove(&name) };
        }
        // Any label or field may have the name in it.
        if rejections_changed {
            self.subscriptions.refresh(|_| true);
        }
    }

    /// Makes connections follow what transactions have done to their accounts.
    pub(crate) fn review_accounts(&mut self) {
        self.review_all_trust();
        self.review_restrictions();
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

//! Which connections are let in, and which are put out again.

use dee_client_protocol::message::GuestProof;
use dee_model::secret::Secret;

use super::guests::{Owner, Right};
use super::tokens::Bearer;
use crate::state::State;

impl State {
    /// The account that a token opens for a client that asks for this one.
    pub(crate) fn opened_by(&self, secret: String, name: &str) -> Result<(String, Right), String> {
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

    pub(crate) fn opened_as_guest(&self, name: &str, proof: &GuestProof) -> Result<(String, Right), String> {
        match self.guest_right(name, proof).map_err(|refusal| refusal.detail)? {
            // It could never come back.
            Right::FirstVisit(Owner::Operator) => Err("a guest's token is missing or too short".to_owned()),
            right => Ok((name.to_owned(), right)),
        }
    }

    /// The account of a connection that was let in before the rules restarted.
    pub(crate) fn reopened(&self, name: &str) -> Result<(String, Right), String> {
        let account = Some(self.meant_by(name)).filter(|account| self.player(account).is_some());
        Ok((account.ok_or("this world no longer has your account; join again")?, Right::Proven))
    }
}

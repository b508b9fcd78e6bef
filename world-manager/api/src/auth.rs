//! Who has sent a request.

use std::sync::Arc;

use axum::http::StatusCode;
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::{AccountRole, Caller};
use dee_model::rate::AddressPrefix;
use dee_model::secret::Secret;

use crate::admin_client::{AdminClient, reply};
use crate::limits::RequestRates;
use crate::problem::Result;

/// An authenticated caller. The guard adds it to each request that has a valid token.
#[derive(Clone, Debug)]
pub(crate) struct Bearer {
    pub(crate) caller: Caller,
    pub(crate) token: Secret,
    /// Its address, if that limits its streams and avatars. Anyone can make accounts on the players' port.
    pub(crate) address: Option<AddressPrefix>,
    /// The locales that it asks for, the most wanted first.
    pub(crate) locales: Vec<String>,
}

impl Bearer {
    pub(crate) fn name(&self) -> &str {
        &self.caller.name
    }
}

#[derive(Clone)]
pub(crate) struct Authenticator {
    admin: AdminClient,
    /// Told whose each token is, so that its requests count against that account.
    rates: Arc<RequestRates>,
    /// On the players' port, every token has a player's role.
    highest_role: AccountRole,
}

impl Authenticator {
    pub(crate) fn new(admin: AdminClient, rates: Arc<RequestRates>, highest_role: AccountRole) -> Self {
        Self { admin, rates, highest_role }
    }

    pub(crate) async fn authenticate(&self, token: &Secret) -> Result<Caller> {
        let answer = self.admin.rules("", RulesRequest::Authenticate(token.clone())).await;
        if answer.as_ref().is_err_and(|problem| problem.status() == StatusCode::UNAUTHORIZED) {
            self.rates.set_account(token, None);
        }
        let caller = reply!(answer?, Caller);
        self.rates.set_account(token, Some(&caller.name));
        Ok(Caller { role: caller.role.min(self.highest_role), ..caller })
    }
}

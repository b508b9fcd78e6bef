//! Signing in with an OpenID Connect provider. The rules' process makes and checks everything, so a gateway only
//! carries these between it and the player's browser.

use dee_model::secret::Secret;
use serde::{Deserialize, Serialize};

/// One half of the authorisation code flow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProviderStep {
    /// Its name in `game.toml`.
    pub provider: String,
    /// Where the provider sends the browser back to.
    pub redirect_url: String,
    /// What the browser has come back with. The first half has none.
    pub callback: Option<Callback>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Callback {
    /// From the browser's cookie.
    pub flow: Secret,
    pub state: String,
    pub code: Secret,
}

/// Where to send a browser.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Authorization {
    pub url: String,
    /// The state, the nonce and the PKCE verifier follow from this, so only the browser that keeps it can finish.
    pub flow: Secret,
}

/// Proof of who someone is at a provider. It can be spent once: to sign in, to make an account or to link one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub ticket: Secret,
    /// The account that is linked to that identity, if one is.
    pub account: Option<String>,
}

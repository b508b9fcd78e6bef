//! What passes between the rules and the threads that talk to OpenID Connect providers.

use dee_admin_protocol::AdminError;
use dee_admin_protocol::sign_in::{Authorization, ProviderStep};
use dee_model::service::SignInProvider;

use crate::rows::Identity;

pub struct ProviderJob {
    /// The caller's own, which comes back in the outcome.
    pub number: u64,
    pub provider: SignInProvider,
    pub step: ProviderStep,
}

pub struct ProviderOutcome {
    pub number: u64,
    /// No error holds a secret.
    pub result: Result<ProviderAnswer, AdminError>,
}

pub enum ProviderAnswer {
    Begun(Authorization),
    /// The ID token has passed every check.
    Verified(Identity),
}

//! Outside services: what `game.toml` says of them, and what passes between the rules and the threads that call them.
//!
//! A secret is only ever named here. The process that makes a call reads it from its environment.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The largest body of a request or of a reply.
pub const MAX_SERVICE_BODY_BYTES: usize = 64 << 10;

/// One `[services.NAME]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Service {
    pub address: ServiceAddress,
    /// For each header, the environment variable that holds its value.
    pub headers_env: BTreeMap<String, String>,
    /// How long one attempt may take.
    pub timeout: Duration,
    /// How many attempts are made before the rules are told that it failed.
    pub attempts: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ServiceAddress {
    Url(String),
    /// The environment variable that holds the URL.
    UrlEnv(String),
}

/// What a `dee.request` asks. It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServiceRequest {
    pub service: String,
    /// The `Idempotency-Key` of every attempt.
    pub key: String,
    /// In capitals.
    pub method: String,
    /// Added to the service's URL. It may have a query.
    pub path: String,
    /// The body, as JSON text.
    pub json: Option<String>,
}

/// One attempt at a request, which the rules hand out once it is durable. They decide whether to make another.
#[derive(Clone, Debug, PartialEq)]
pub struct ServiceCall {
    /// Identifies the request in its [`ServiceOutcome`].
    pub id: u64,
    pub service: Service,
    pub request: ServiceRequest,
}

/// How an attempt ended. No text in it holds a secret, or a URL that came from the environment.
#[derive(Clone, Debug, PartialEq)]
pub enum ServiceOutcome {
    Replied {
        status: u16,
        /// The body, if it was JSON.
        json: Option<serde_json::Value>,
        retry_after: Option<Duration>,
    },
    /// It timed out or could not connect, for this reason, so another attempt may succeed.
    Unreachable(String),
    /// Another attempt would fail in the same way, as when the reply is too large or redirects elsewhere.
    Failed(String),
}

/// One `[sign_in.NAME]`: an OpenID Connect provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SignInProvider {
    /// What its button calls it.
    pub label: String,
    pub issuer: String,
    pub client_id: String,
    /// The environment variable that holds the client's secret. A public client has none.
    pub secret_env: Option<String>,
}

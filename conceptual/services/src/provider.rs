//! OpenID Connect's authorisation code flow, with PKCE.
//!
//! Nothing is kept between its two halves. The browser holds one secret, from which the state, the nonce and the
//! verifier are derived, so a flood of unfinished sign-ins fills no table and a restart loses none.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use dee_accounts::{Identity, ProviderAnswer, ProviderJob};
use dee_admin_protocol::sign_in::{Authorization, Callback};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_model::asset::Hash;
use dee_model::secret::Secret;
use dee_model::service::SignInProvider;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreIdToken, CoreProviderMetadata,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClaimsVerificationError, ClientId, ClientSecret, CsrfToken, DiscoveryError,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, TokenResponse,
};

use crate::http::{HttpClient, HttpError, is_loopback, safe_url};
use crate::secrets::{Environment, UnsetVariable};

/// For all the exchanges of one half.
const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 256 << 10;
/// How long a provider's endpoints and keys are used for, and so how long a key that it has withdrawn may still pass.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(600);
/// The limit that OpenID Connect sets.
const MAX_SUBJECT_BYTES: usize = 255;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// None quotes the provider's reply, which could echo the client's secret.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ProviderError {
    #[error(transparent)]
    Unset(#[from] UnsetVariable),
    #[error("the provider cannot be reached: {0}")]
    Http(#[from] HttpError),
    #[error("the provider's discovery document names another issuer than game.toml does")]
    OtherIssuer,
    #[error("the provider's {0} is missing or malformed")]
    Malformed(&'static str),
    #[error("the address to return to is not a URL")]
    RedirectUrl,
    #[error("this sign-in was not begun in this browser; sign in again")]
    State,
    #[error("the provider has refused {0}")]
    Refused(&'static str),
    #[error("the provider's ID token has the wrong {0}")]
    Token(&'static str),
}

impl From<ProviderError> for AdminError {
    fn from(error: ProviderError) -> Self {
        let is_refusal =
            matches!(error, ProviderError::State | ProviderError::Refused(_) | ProviderError::Token(_));
        let kind = if is_refusal { AdminErrorKind::Unauthenticated } else { AdminErrorKind::Unavailable };
        Self::new(kind, error.to_string())
    }
}

/// What discovery has said of each issuer, and when.
#[derive(Default)]
pub(crate) struct Providers(Mutex<HashMap<String, (Instant, CoreProviderMetadata)>>);

impl Providers {
    pub(crate) fn ask(
        &self,
        http: &HttpClient,
        environment: &Environment,
        ProviderJob { provider, step, .. }: ProviderJob,
    ) -> Result<ProviderAnswer, ProviderError> {
        let secret = provider.secret_env.as_deref().map(|name| environment.get(name)).transpose()?;
        let flow = Flow {
            providers: self,
            http,
            provider: &provider,
            client_secret: secret.map(|secret| ClientSecret::new(secret.to_owned())),
            redirect_url: RedirectUrl::new(step.redirect_url).map_err(|_| ProviderError::RedirectUrl)?,
            deadline: Instant::now() + TIMEOUT,
        };
        match &step.callback {
            None => flow.begin().map(ProviderAnswer::Begun),
            Some(callback) => flow.finish(callback).map(ProviderAnswer::Verified),
        }
    }

    fn with<T>(&self, work: impl FnOnce(&mut HashMap<String, (Instant, CoreProviderMetadata)>) -> T) -> T {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, (fetched, _)| fetched.elapsed() < DISCOVERY_LIFETIME);
        work(&mut known)
    }
}

struct Flow<'a> {
    providers: &'a Providers,
    http: &'a HttpClient,
    provider: &'a SignInProvider,
    client_secret: Option<ClientSecret>,
    redirect_url: RedirectUrl,
    deadline: Instant,
}

impl Flow<'_> {
    fn begin(&self) -> Result<Authorization, ProviderError> {
        let flow = Secret(CsrfToken::new_random_len(32).into_secret());
        let (state, nonce) = (self.derive(&flow, "state"), self.derive(&flow, "nonce"));
        let verifier = PkceCodeVerifier::new(self.derive(&flow, "verifier"));
        let (url, ..) = self
            .client()?
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                || CsrfToken::new(state),
                || Nonce::new(nonce),
            )
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .url();
        Ok(Authorization { url: safe_url(url.as_str())?.into(), flow })
    }

    fn finish(&self, Callback { flow, state, code }: &Callback) -> Result<Identity, ProviderError> {
        if *state != self.derive(flow, "state") {
            return Err(ProviderError::State);
        }
        let client = self.client()?;
        let exchange = client.exchange_code(AuthorizationCode::new(code.0.clone()));
        let reply = exchange
            .map_err(|_| ProviderError::Malformed("token endpoint"))?
            .set_pkce_verifier(PkceCodeVerifier::new(self.derive(flow, "verifier")))
            .request(&|request| self.send(request));
        let reply = reply.map_err(|error| match error {
            RequestTokenError::Request(error) => error.into(),
            RequestTokenError::ServerResponse(reply) if reply.error().as_ref() == "invalid_client" => {
                ProviderError::Refused("the client's id or secret")
            }
            RequestTokenError::ServerResponse(_) => ProviderError::Refused("the code"),
            _ => ProviderError::Malformed("ID token"),
        })?;
        let token = reply.id_token().ok_or(ProviderError::Malformed("ID token"))?;
        let nonce = Nonce::new(self.derive(flow, "nonce"));
        match self.verify(&client, token, &nonce) {
            // The provider may have rotated its keys since they were fetched.
            Err(ProviderError::Token("signature")) => {
                self.providers.with(|known| known.remove(&self.provider.issuer));
                self.verify(&self.client()?, token, &nonce)
            }
            verdict => verdict,
        }
    }

    fn verify(&self, client: &Client, token: &CoreIdToken, nonce: &Nonce) -> Result<Identity, ProviderError> {
        let claims = token.claims(&client.id_token_verifier(), nonce).map_err(|error| {
            ProviderError::Token(match error {
                ClaimsVerificationError::InvalidIssuer(_) => "issuer",
                ClaimsVerificationError::InvalidAudience(_) => "audience",
                ClaimsVerificationError::InvalidNonce(_) => "nonce",
                ClaimsVerificationError::SignatureVerification(_) => "signature",
                ClaimsVerificationError::Expired(_) => "expiry time",
                _ => "form",
            })
        })?;
        if claims.authorized_party().is_some_and(|party| **party != self.provider.client_id) {
            return Err(ProviderError::Token("audience"));
        } else if !(1..=MAX_SUBJECT_BYTES).contains(&claims.subject().len()) {
            return Err(ProviderError::Token("subject"));
        }
        Ok(Identity { issuer: self.provider.issuer.clone(), subject: claims.subject().as_str().to_owned() })
    }

    /// The issuer is mixed in, so a flow that was begun with one provider cannot be finished with another.
    fn derive(&self, flow: &Secret, purpose: &str) -> String {
        Hash::of(format!("{}\0{}\0{purpose}", flow.0, self.provider.issuer).as_bytes()).to_string()
    }

    fn client(&self) -> Result<Client, ProviderError> {
        let metadata = self.metadata()?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic =
            methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let id = ClientId::new(self.provider.client_id.clone());
        Ok(CoreClient::from_provider_metadata(metadata, id, self.client_secret.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(self.redirect_url.clone()))
    }

    fn metadata(&self) -> Result<CoreProviderMetadata, ProviderError> {
        let issuer = &self.provider.issuer;
        if let Some((_, metadata)) = self.providers.with(|known| known.get(issuer).cloned()) {
            return Ok(metadata);
        }
        let url = IssuerUrl::new(issuer.clone()).map_err(|_| HttpError::UnsafeUrl)?;
        let discovered = CoreProviderMetadata::discover(&url, &|request| self.send(request));
        let metadata = discovered.map_err(|error| match error {
            DiscoveryError::Request(error) => error.into(),
            DiscoveryError::Validation(_) => ProviderError::OtherIssuer,
            _ => ProviderError::Malformed("discovery document or key set"),
        })?;
        self.providers.with(|known| known.insert(issuer.clone(), (Instant::now(), metadata.clone())));
        Ok(metadata)
    }

    /// A provider elsewhere may not name an endpoint on this machine.
    fn send(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if is_loopback(&safe_url(&request.uri().to_string())?)
            && !is_loopback(&safe_url(&self.provider.issuer)?)
        {
            return Err(HttpError::UnsafeUrl);
        }
        self.http.send(request, self.deadline, MAX_REPLY_BYTES)
    }
}

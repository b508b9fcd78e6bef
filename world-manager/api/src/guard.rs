//! The checks before a handler runs, in order: origin, rate, token, role, body size and concurrency.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, FromRequest, MatchedPath, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::AccountRole;
use dee_model::rate::AddressPrefix;
use dee_model::secret::Secret;

use crate::admin_client::AdminClient;
use crate::auth::{Authenticator, Bearer};
use crate::connections::Connection;
use crate::hosts::is_cross_origin;
use crate::limits::{ConcurrencyLimiter, RequestRates};
use crate::problem::{self, Problem, Result};
use crate::spec::ApiSpec;
use crate::{accept_language, idempotency};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const SIGN_OUT: (&Method, &str) = (&Method::DELETE, "/api/sessions/current");

/// Whom a port is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    Everyone,
    Players,
}

impl Audience {
    pub(crate) fn highest_role(self) -> AccountRole {
        match self {
            Self::Everyone => AccountRole::Operator,
            Self::Players => AccountRole::Player,
        }
    }

    /// Designers send files. Nothing that a player sends is larger than a verb.
    pub(crate) fn max_body_bytes(self) -> usize {
        match self {
            Self::Everyone => 2 << 20,
            Self::Players => 64 << 10,
        }
    }
}

pub(crate) struct Guard {
    audience: Audience,
    spec: Arc<ApiSpec>,
    rates: Arc<RequestRates>,
    auth: Authenticator,
    concurrency: ConcurrencyLimiter,
    admin: AdminClient,
}

impl Guard {
    pub(crate) fn new(
        audience: Audience,
        spec: Arc<ApiSpec>,
        rates: Arc<RequestRates>,
        auth: Authenticator,
        admin: AdminClient,
    ) -> Self {
        Self { audience, spec, rates, auth, concurrency: ConcurrencyLimiter::default(), admin }
    }
}

pub(crate) async fn admit(
    State(guard): State<Arc<Guard>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    Extension(connection): Extension<Connection>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response> {
    let ((mut head, body), address) = (request.into_parts(), AddressPrefix::of(from.ip()));
    check_origin(&head.headers)?;
    let needed = guard.spec.required_role(&head.method, path.as_str());
    // A token that has expired must not keep its holder from signing in again.
    let token = token(&head.headers).filter(|_| needed.is_some() || head.method.is_safe());
    guard.rates.check(address, token.as_ref())?;
    if needed > Some(guard.audience.highest_role()) {
        return Err(problem::unknown_path().await);
    }
    let mut account = None;
    if let Some(token) = token {
        let caller = match guard.auth.authenticate(&token).await {
            Err(problem) if (&head.method, path.as_str()) == SIGN_OUT => {
                return sign_out_anyway(&guard.admin, token, &head.headers, problem).await;
            }
            caller => caller?,
        };
        check_role(needed, caller.role)?;
        account = Some(caller.name.clone());
        let address = Some(address).filter(|it| guard.audience == Audience::Players && !it.is_loopback());
        let locales = accept_language::wanted(&head.headers);
        head.extensions.insert(Bearer { caller, token, address, locales });
    } else if needed.is_some() {
        let why =
            "send `Authorization: Bearer TOKEN`; signing in at /api/sessions gives one, as does `dee token`";
        return Err(Problem::new(StatusCode::UNAUTHORIZED, why));
    }
    let body = Bytes::from_request(Request::from_parts(head.clone(), body), &());
    let body = match tokio::time::timeout(BODY_TIMEOUT, body).await {
        Ok(Ok(body)) => body,
        Ok(Err(rejection)) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            let why = format!("the body is over the limit of {} KiB", guard.audience.max_body_bytes() >> 10);
            return Err(Problem::new(rejection.status(), why));
        }
        Ok(Err(rejection)) => return Ok(rejection.into_response()),
        Err(_) => return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body was too slow to arrive")),
    };
    let permit = match account {
        Some(account) => Some(guard.concurrency.acquire(&account).await?),
        None => None,
    };
    // On a task of its own, a request keeps its permit and records its reply even if its sender hangs up.
    let reply = tokio::spawn(async move {
        let _held = (permit, connection.mark_busy());
        idempotency::run_once(&guard.admin, head, body, next).await
    });
    reply.await.map_err(Problem::unavailable)?
}

fn check_role(needed: Option<AccountRole>, role: AccountRole) -> Result<()> {
    let Some(needed) = needed.filter(|needed| *needed > role) else { return Ok(()) };
    let why = format!("this takes the role {}, and yours is {}", needed.name(), role.name());
    Err(Problem::new(StatusCode::FORBIDDEN, why))
}

/// Signs out a token that failed authentication.
async fn sign_out_anyway(
    admin: &AdminClient,
    token: Secret,
    headers: &HeaderMap,
    why: Problem,
) -> Result<Response> {
    match why.status() {
        // The account is banned, and its token would work again when the ban ends.
        StatusCode::FORBIDDEN => {}
        // This is a retry, and the first attempt spent the token.
        StatusCode::UNAUTHORIZED if headers.contains_key(idempotency::HEADER) => {}
        _ => return Err(why),
    }
    admin.rules("", RulesRequest::SignOut(token)).await.map(|_| StatusCode::NO_CONTENT.into_response())
}

/// Tokens are never cookies, so another site has none to use. This also keeps it from signing up or guessing.
fn check_origin(headers: &HeaderMap) -> Result<()> {
    if is_cross_origin(headers) {
        Err(Problem::new(StatusCode::FORBIDDEN, "another site's page may not use this API"))
    } else {
        Ok(())
    }
}

fn token(headers: &HeaderMap) -> Option<Secret> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Secret(token.trim().to_owned()))
}

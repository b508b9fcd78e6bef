//! What a request passes before its handler runs: the origin, the rate, the token, the role and its caller's turn.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, FromRequest, MatchedPath, Request};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::{AccountRole, Caller};
use dee_model::rate::AddressPrefix;
use dee_model::secret::Secret;

use crate::connections::Connection;
use crate::problem::{self, Problem, Result};
use crate::world::reply;
use crate::{App, Audience, Shared, idempotency};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const SIGN_OUT: (&Method, &str) = (&Method::DELETE, "/api/sessions/current");

/// Whoever has sent a request, and the token that says so.
#[derive(Clone, Debug)]
pub(crate) struct Bearer {
    pub(crate) caller: Caller,
    pub(crate) token: Secret,
    /// Where it is, if that limits its streams and avatars. Anyone can make accounts on the players' port.
    pub(crate) address: Option<AddressPrefix>,
}

impl App {
    /// Whose a token is. On the players' port, every token has a player's role.
    pub(crate) async fn identify(&self, token: &Secret) -> Result<Caller> {
        let answer = self.world.ask("", RulesRequest::Authenticate(token.clone())).await;
        if answer.as_ref().is_err_and(|problem| problem.status() == StatusCode::UNAUTHORIZED) {
            self.rates.learn(token, None);
        }
        let caller = reply!(answer?, Caller);
        self.rates.learn(token, Some(&caller.name));
        Ok(Caller { role: caller.role.min(self.audience.highest_role()), ..caller })
    }
}

pub(crate) async fn admit(
    app: Shared,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    Extension(connection): Extension<Connection>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response> {
    let ((mut head, body), address) = (request.into_parts(), AddressPrefix::of(from.ip()));
    check_origin(&head.headers)?;
    let needed = app.description.role(&head.method, path.as_str());
    // A token that has expired must not keep its holder from signing in again.
    let token = token(&head.headers).filter(|_| needed.is_some() || head.method.is_safe());
    app.rates.spend(address, token.as_ref())?;
    if needed > Some(app.audience.highest_role()) {
        return Err(problem::nothing_here().await);
    }
    let mut account = None;
    if let Some(token) = token {
        let caller = match app.identify(&token).await {
            Err(problem) if (&head.method, path.as_str()) == SIGN_OUT => {
                return sign_out_anyway(&app, token, &head.headers, problem).await;
            }
            caller => caller?,
        };
        check_role(needed, caller.role)?;
        account = Some(caller.name.clone());
        let address = Some(address).filter(|it| app.audience == Audience::Players && !it.is_loopback());
        head.extensions.insert(Bearer { caller, token, address });
    } else if needed.is_some() {
        let why =
            "send `Authorization: Bearer TOKEN`; signing in at /api/sessions gives one, as does `dee token`";
        return Err(Problem::new(StatusCode::UNAUTHORIZED, why));
    }
    let body = Bytes::from_request(Request::from_parts(head.clone(), body), &());
    let body = match tokio::time::timeout(BODY_TIMEOUT, body).await {
        Ok(Ok(body)) => body,
        Ok(Err(rejection)) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            let why = format!("the body is over the limit of {} KiB", app.audience.max_body_bytes() >> 10);
            return Err(Problem::new(rejection.status(), why));
        }
        Ok(Err(rejection)) => return Ok(rejection.into_response()),
        Err(_) => return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body was too slow to arrive")),
    };
    let turn = match account {
        Some(account) => Some(app.turns.take(&account).await?),
        None => None,
    };
    // On a task of its own, a request keeps its turn and records its reply even if its sender hangs up.
    let reply = tokio::spawn(async move {
        let _held = (turn, connection.work());
        idempotency::run_once(&app.world, head, body, next).await
    });
    reply.await.map_err(Problem::unavailable)?
}

fn check_role(needed: Option<AccountRole>, role: AccountRole) -> Result<()> {
    let Some(needed) = needed.filter(|needed| *needed > role) else { return Ok(()) };
    let why = format!("this takes the role {}, and yours is {}", needed.name(), role.name());
    Err(Problem::new(StatusCode::FORBIDDEN, why))
}

/// Signs out a token that opens nothing else.
async fn sign_out_anyway(app: &App, token: Secret, headers: &HeaderMap, why: Problem) -> Result<Response> {
    match why.status() {
        // The account is banned, and its token would work again when the ban ends.
        StatusCode::FORBIDDEN => {}
        // This is a retry, and the first attempt spent the token.
        StatusCode::UNAUTHORIZED if headers.contains_key(idempotency::HEADER) => {}
        _ => return Err(why),
    }
    app.world.ask("", RulesRequest::SignOut(token)).await.map(|_| StatusCode::NO_CONTENT.into_response())
}

/// Tokens are never cookies, so another site has none to use. This also keeps it from signing up or guessing.
fn check_origin(headers: &HeaderMap) -> Result<()> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host_of = |origin| str::split_once(origin, "://").map(|(_, host)| host);
    let foreign = match (text(header::HeaderName::from_static("sec-fetch-site")), text(header::ORIGIN)) {
        (_, None) | (Some("same-origin"), _) => false,
        (_, Some(origin)) => host_of(origin) != text(header::HOST),
    };
    if foreign {
        Err(Problem::new(StatusCode::FORBIDDEN, "another site's page may not use this API"))
    } else {
        Ok(())
    }
}

fn token(headers: &HeaderMap) -> Option<Secret> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Secret(token.trim().to_owned()))
}

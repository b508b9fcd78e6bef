//! Who may ask: the origin, the rate, the token and the role, in that order.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, MatchedPath, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use dee_protocol::console::{Ask, Caller, Secret};

use crate::Shared;
use crate::problem::{Problem, Result};
use crate::world::told;

/// Each request from an address costs it this much time, and it may be this far ahead: 200 a second, after 400.
const REQUEST_COST: Duration = Duration::from_millis(5);
const BURST: Duration = Duration::from_secs(2);
/// With this many addresses remembered, those that owe nothing are forgotten.
const ADDRESSES_KEPT: usize = 4096;

/// Whoever has sent a request, and the token that says so.
#[derive(Clone, Debug)]
pub(crate) struct Bearer {
    pub(crate) caller: Caller,
    pub(crate) token: Secret,
}

/// When each address will have paid for its requests.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<IpAddr, Instant>>);

impl Throttle {
    fn spend(&self, address: IpAddr) -> Result<()> {
        let (now, mut paid_at) = (Instant::now(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if paid_at.len() >= ADDRESSES_KEPT {
            paid_at.retain(|_, paid_at| *paid_at > now);
        }
        let paid_at = paid_at.entry(address).or_insert(now);
        if *paid_at > now + BURST {
            let rate = Duration::from_secs(1).div_duration_f64(REQUEST_COST);
            return Err(Problem::too_many(format!("an address may make {rate} requests a second")));
        }
        *paid_at = now.max(*paid_at) + REQUEST_COST;
        Ok(())
    }
}

pub(crate) async fn admit(
    app: Shared,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    path: MatchedPath,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    check_origin(request.headers())?;
    app.throttle.spend(from.ip())?;
    let needed = app.description.role(request.method(), path.as_str());
    // A token that has expired must not keep its holder from signing in again.
    let token = token(request.headers()).filter(|_| needed.is_some() || request.method().is_safe());
    if let Some(token) = token {
        let caller = told!(app.world.ask("", Ask::Whose(token.clone())).await?, Caller);
        if let Some(needed) = needed.filter(|needed| *needed > caller.role) {
            let why = format!("this takes the role {}, and yours is {}", needed.name(), caller.role.name());
            return Err(Problem::new(StatusCode::FORBIDDEN, why));
        }
        request.extensions_mut().insert(Bearer { caller, token });
    } else if needed.is_some() {
        let why =
            "send `Authorization: Bearer TOKEN`; signing in at /api/sessions gives one, as does `dee token`";
        return Err(Problem::new(StatusCode::UNAUTHORIZED, why));
    }
    Ok(next.run(request).await)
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

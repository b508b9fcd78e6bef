//! A browser's trip to an OpenID Connect provider and back.
//!
//! It ends with a ticket, which goes only to this gateway's own page or to a port on the browser's own machine. So a
//! link that someone else has made gives them nothing, and a client ignores a ticket that lacks its own `state`.

use std::net::SocketAddr;
use std::num::NonZeroU16;

use axum::extract::{ConnectInfo, Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Router};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::sign_in::{Authorization, Callback, ProviderStep, Ticket};
use dee_model::secret::Secret;
use dee_model::tr;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::admin_client::{AdminClient, reply};
use crate::hosts::authority_of;
use crate::hypermedia::segment;
use crate::problem::{Problem, Result};
use crate::server::IsHttps;

/// How long a player has at the provider.
const FLOW_SECONDS: u32 = 900;
const STATE_CHARS: std::ops::RangeInclusive<usize> = 16..=128;
const NOT_BEGUN: &str =
    "this sign-in was not begun in this browser, or has expired; sign in again from the game";

pub(super) fn routes(admin: AdminClient) -> Router {
    Router::new()
        .route("/sign-in/{provider}", get(begin))
        .route("/sign-in/{provider}/callback", get(finish))
        .with_state(admin)
}

/// The client that is waiting for the ticket.
#[derive(Deserialize)]
struct Client {
    state: String,
    /// Where a native client listens on loopback. Without it, the client is the page.
    port: Option<NonZeroU16>,
}

impl Client {
    fn is_valid(&self) -> bool {
        STATE_CHARS.contains(&self.state.len())
            && self.state.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    }

    fn url_with(&self, outcome: Result<Ticket>) -> String {
        let escaped = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let outcome = match outcome {
            Ok(Ticket { ticket, account: Some(name) }) => {
                format!("ticket={}&name={}", ticket.0, escaped(&name))
            }
            Ok(Ticket { ticket, account: None }) => format!("ticket={}&name=&new=1", ticket.0),
            Err(problem) => format!("error={}", escaped(problem.detail())),
        };
        let start = self.port.map_or("/#".to_owned(), |port| format!("http://127.0.0.1:{port}/?"));
        format!("{start}state={}&{outcome}", self.state)
    }
}

/// One request of the trip.
struct Visit {
    provider: String,
    is_https: bool,
    headers: HeaderMap,
    from: SocketAddr,
}

impl Visit {
    fn request(&self, callback: Option<Callback>) -> RulesRequest {
        let host = authority_of(&self.headers).map(|host| host.to_string()).unwrap_or_default();
        let scheme = if self.is_https { "https" } else { "http" };
        // Each provider has an address of its own, so that one cannot pass for another.
        let redirect_url = format!("{scheme}://{host}/sign-in/{}/callback", segment(&self.provider));
        let step = ProviderStep { provider: self.provider.clone(), redirect_url, callback };
        RulesRequest::Provider(step, Some(self.from.ip()))
    }

    /// The prefix keeps another host of the same site from setting it.
    fn cookie_name(&self) -> &'static str {
        if self.is_https { "__Host-dee-sign-in" } else { "dee-sign-in" }
    }

    /// The flow's secret and the client, as [`begin`] has left them in the browser.
    fn remembered(&self) -> Option<(Secret, Client)> {
        let lists = self.headers.get_all(header::COOKIE).iter().filter_map(|list| list.to_str().ok());
        let mut cookies = lists.flat_map(|list| list.split(';')).filter_map(|it| it.trim().split_once('='));
        let (flow, client) = cookies.find(|(name, _)| *name == self.cookie_name())?.1.split_once('.')?;
        let (port, state) = client.split_once('.')?;
        let client = Client { state: state.to_owned(), port: port.parse().ok() };
        client.is_valid().then(|| (Secret(flow.to_owned()), client))
    }

    fn redirect(&self, url: &str, remembered: Option<(&Secret, &Client)>) -> Response {
        let (value, seconds) = remembered.map_or((String::new(), 0), |(flow, Client { state, port })| {
            (format!("{}.{}.{state}", flow.0, port.map_or(0, u16::from)), FLOW_SECONDS)
        });
        let (name, secure) = (self.cookie_name(), if self.is_https { "; Secure" } else { "" });
        let cookie = format!("{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}");
        let headers = [
            (header::SET_COOKIE, &*cookie),
            (header::CACHE_CONTROL, "no-store"),
            (header::REFERRER_POLICY, "no-referrer"),
        ];
        (headers, Redirect::to(url)).into_response()
    }
}

async fn begin(
    State(admin): State<AdminClient>,
    (Path(provider), Query(client)): (Path<String>, Query<Client>),
    (ConnectInfo(from), Extension(IsHttps(is_https))): (ConnectInfo<SocketAddr>, Extension<IsHttps>),
    headers: HeaderMap,
) -> Result<Response> {
    if !client.is_valid() {
        return Err(Problem::invalid("`state` has 16 to 128 letters, digits, hyphens and underscores"));
    }
    let visit = Visit { provider, is_https, headers, from };
    let begun = async { Ok(reply!(admin.rules("", visit.request(None)).await?, Authorization)) };
    Ok(match begun.await {
        Ok(Authorization { url, flow }) => visit.redirect(&url, Some((&flow, &client))),
        Err(problem) => visit.redirect(&client.url_with(Err(problem)), None),
    })
}

/// What the provider says. Without a code, the player or the provider has declined.
#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    state: String,
    code: Option<Secret>,
}

async fn finish(
    State(admin): State<AdminClient>,
    (Path(provider), Query(Answer { state, code })): (Path<String>, Query<Answer>),
    (ConnectInfo(from), Extension(IsHttps(is_https))): (ConnectInfo<SocketAddr>, Extension<IsHttps>),
    headers: HeaderMap,
) -> Response {
    let visit = Visit { provider, is_https, headers, from };
    let Some((flow, client)) = visit.remembered() else {
        return (StatusCode::BAD_REQUEST, NOT_BEGUN).into_response();
    };
    let finished = async {
        let code = code.ok_or_else(|| Problem::conflict(tr!("The provider has not signed you in.")))?;
        Ok(reply!(admin.rules("", visit.request(Some(Callback { flow, state, code }))).await?, Ticket))
    };
    visit.redirect(&client.url_with(finished.await), None)
}

//! The title screen and its theme's assets, which the page shows before anyone has signed in.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use dee_admin_protocol::RulesRequest;
use dee_client_protocol::message::ToClient;
use dee_model::asset::Hash;
use dee_model::theme::TitleScreen;
use dee_model::{locale, wire};
use serde::Deserialize;
use tokio::sync::{Mutex, MutexGuard};

use crate::admin_client::{AdminClient, reply};
use crate::problem::{Problem, Result};
use crate::{accept_language, media_type};

/// How often the rules are asked whether the content has changed.
const RECHECK_INTERVAL: Duration = Duration::from_millis(250);
/// An asset is a designer's file, so it may run nothing even if it is opened as a page.
const ASSET_POLICY: &str = "default-src 'none'; sandbox";

/// Anyone may ask for these, so the rules send each only once for a content version.
#[derive(Default)]
struct Cached {
    checked: Option<Instant>,
    version: Option<u64>,
    /// With the lines of every language.
    screen: TitleScreen,
    /// By the locales of the catalogues in it, which bounds how many there are.
    encoded: HashMap<String, Bytes>,
    assets: HashMap<Hash, Bytes>,
}

struct Titles {
    admin: AdminClient,
    cached: Mutex<Cached>,
}

pub(super) fn routes(admin: AdminClient) -> Router {
    let titles = Arc::new(Titles { admin, cached: Mutex::default() });
    Router::new().route("/title", get(title)).route("/title/assets/{*name}", get(asset)).with_state(titles)
}

impl Titles {
    async fn current(&self) -> Result<MutexGuard<'_, Cached>> {
        let mut cached = self.cached.lock().await;
        if cached.checked.is_none_or(|checked| checked.elapsed() > RECHECK_INTERVAL) {
            let refreshed = self.refresh(&mut cached).await;
            cached.checked = Some(Instant::now());
            // While the rules are away, the last title screen will do.
            refreshed.or_else(|problem| cached.version.map(drop).ok_or(problem))?;
        }
        cached.version.map(|_| cached).ok_or_else(|| Problem::unavailable("the world is still starting"))
    }

    async fn refresh(&self, cached: &mut Cached) -> Result<()> {
        let version = Some(reply!(self.admin.rules("", RulesRequest::Game).await?, Game).content_version);
        if version != cached.version {
            let screen = *reply!(self.admin.rules("", RulesRequest::Title).await?, Title);
            cached.assets.retain(|hash, _| screen.assets.values().any(|asset| asset.hash == *hash));
            cached.encoded.clear();
            (cached.version, cached.screen) = (version, screen);
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct TitleQuery {
    locale: Option<String>,
}

/// [`ToClient::Title`], as a gateway encodes it.
async fn title(titles: State<Arc<Titles>>, query: Query<TitleQuery>, headers: HeaderMap) -> Result<Response> {
    let mut cached = titles.current().await?;
    let Cached { screen, encoded, .. } = &mut *cached;
    let named = query.locale.as_deref().and_then(locale::normalise);
    let wanted = named.map_or_else(|| accept_language::wanted(&headers), |locale| vec![locale]);
    let language = screen.locales.language(accept_language::choose(&wanted, &screen.locales));
    let body =
        encoded.entry(format!("{} {}", language.locale, language.catalogues.len())).or_insert_with(|| {
            let screen = TitleScreen { language, locales: screen.locales.without_lines(), ..screen.clone() };
            wire::encode(&ToClient::Title(Box::new(screen)))
        });
    let headers = [(header::CONTENT_TYPE, "application/octet-stream"), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, body.clone()).into_response())
}

async fn asset(titles: State<Arc<Titles>>, Path(name): Path<String>, request: HeaderMap) -> Result<Response> {
    let mut cached = titles.current().await?;
    let asset = cached.screen.assets.get(&name);
    let hash = asset.ok_or_else(|| Problem::not_found("the title screen has no such asset"))?.hash;
    let tag = format!("\"{hash}\"");
    let headers = [
        (header::CONTENT_TYPE, media_type::of(&name)),
        (header::ETAG, &tag),
        (header::CACHE_CONTROL, "no-cache"),
        (header::CONTENT_SECURITY_POLICY, ASSET_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    if request.get(header::IF_NONE_MATCH).is_some_and(|known| *known == tag) {
        return Ok((StatusCode::NOT_MODIFIED, headers).into_response());
    }
    let bytes = match cached.assets.get(&hash) {
        Some(bytes) => bytes.clone(),
        None => reply!(titles.admin.rules("", RulesRequest::TitleAsset(hash)).await?, Asset),
    };
    cached.assets.insert(hash, bytes.clone());
    Ok((headers, bytes).into_response())
}

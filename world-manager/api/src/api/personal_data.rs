//! Exporting and erasing an account, for its player or for an operator.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use dee_admin_protocol::RulesRequest;
use serde::Deserialize;
use serde_json::Value as JsonValue;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::admin_client::reply;
use crate::problem::{Problem, Result};
use crate::state::{Admin, Players, Routes, Who};

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(export_own_account))
        .routes(routes!(erase_own_account))
        .routes(routes!(export_account))
        .routes(routes!(erase_account))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Erasure {
    /// The account's name, to confirm it.
    name: String,
}

impl Erasure {
    fn confirm(&self, name: &str) -> Result<()> {
        let is_confirmed = self.name.trim() == name.trim();
        is_confirmed
            .then_some(())
            .ok_or_else(|| Problem::invalid("give the account's name, to confirm its erasure"))
    }
}

/// Give what is stored of the caller's account, without the game's hidden fields or who has reported it.
#[utoipa::path(get, path = "/api/me/export", security(("bearer" = ["player"])), responses((status = OK, body = Object)))]
async fn export_own_account(admin: Admin, who: Who) -> Result<Json<JsonValue>> {
    Ok(Json(reply!(
        admin.rules(who.name(), RulesRequest::ExportOwnAccount(who.token.clone())).await?,
        Export
    )))
}

/// Erase the caller's account for good. One that has a role must ask an operator.
#[utoipa::path(post, path = "/api/me/erasure", request_body = Erasure, security(("bearer" = ["player"])),
    responses((status = NO_CONTENT)))]
async fn erase_own_account(
    admin: Admin,
    players: Players,
    who: Who,
    Json(body): Json<Erasure>,
) -> Result<StatusCode> {
    body.confirm(who.name())?;
    players.leave(who.name()).await;
    admin
        .rules(who.name(), RulesRequest::EraseOwnAccount(who.token.clone()))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

/// Give all that is stored of an account.
#[utoipa::path(get, path = "/api/accounts/{name}/export", params(("name" = String, Path)),
    security(("bearer" = ["operator"])), responses((status = OK, body = Object)))]
async fn export_account(admin: Admin, who: Who, Path(name): Path<String>) -> Result<Json<JsonValue>> {
    Ok(Json(reply!(admin.rules(who.name(), RulesRequest::ExportAccount(name)).await?, Export)))
}

/// Destroy an account's avatar with all that it holds, and remove its credentials, name, chat and reports.
#[utoipa::path(post, path = "/api/accounts/{name}/erasure", params(("name" = String, Path)), request_body = Erasure,
    security(("bearer" = ["operator"])), responses((status = NO_CONTENT)))]
async fn erase_account(
    admin: Admin,
    who: Who,
    Path(name): Path<String>,
    Json(body): Json<Erasure>,
) -> Result<StatusCode> {
    body.confirm(&name)?;
    admin.rules(who.name(), RulesRequest::EraseAccount(name)).await.map(|_| StatusCode::NO_CONTENT)
}

//! Changing and resetting passwords, and spending the tickets that signing in with a provider gives.
//!
//! A password is never sent with a bearer token, since a plain hash of such a request may be stored in a receipt.

use std::net::SocketAddr;

use axum::Json;
use axum::extract::{ConnectInfo, Path};
use axum::http::StatusCode;
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::Grant;
use dee_model::secret::Secret;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::accounts::{Granted, grant};
use crate::admin_client::reply;
use crate::hypermedia::Linked;
use crate::problem::Result;
use crate::state::{Admin, Routes, Who};

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(change_password))
        .routes(routes!(make_reset))
        .routes(routes!(reset_password))
        .routes(routes!(sign_in_with_ticket))
        .routes(routes!(link_provider))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PasswordChange {
    /// The account's name.
    name: String,
    /// Its present password.
    #[schema(value_type = String)]
    password: Secret,
    /// 8 to 256 characters.
    #[schema(value_type = String)]
    new_password: Secret,
}

/// Change a password. That ends the account's sessions, disconnects its client, and gives a new session.
#[utoipa::path(post, path = "/api/passwords", request_body = PasswordChange,
    responses((status = CREATED, body = Linked<Grant>)))]
async fn change_password(
    admin: Admin,
    from: ConnectInfo<SocketAddr>,
    Json(body): Json<PasswordChange>,
) -> Result<Granted> {
    grant(
        &admin,
        "",
        RulesRequest::ChangePassword(body.name, body.password, body.new_password, Some(from.ip())),
    )
    .await
}

/// What sets an account's password, once. It is shown only this once.
#[derive(Serialize, ToSchema)]
struct ResetLink {
    /// For `/api/password-resets`.
    code: String,
    /// A gateway's page that asks for the password. Behind a proxy, put the players' own address before the `#`.
    link: String,
    /// When it stops working.
    expires: Option<f64>,
}

/// Make a link that sets an account's password, in place of any earlier one.
#[utoipa::path(post, path = "/api/accounts/{name}/password-resets", params(("name" = String, Path)),
    security(("bearer" = ["operator"])), responses((status = CREATED, body = ResetLink)))]
async fn make_reset(
    admin: Admin,
    who: Who,
    Path(name): Path<String>,
) -> Result<(StatusCode, Json<ResetLink>)> {
    let page = admin.status().await?.nodes.into_iter().find_map(|node| node.peer.web);
    let Grant { token, expires, .. } =
        reply!(admin.rules(who.name(), RulesRequest::MakeReset(name)).await?, Grant);
    let link = format!("{}#reset={}", page.map(|page| page.to_string()).unwrap_or_default(), token.0);
    Ok((StatusCode::CREATED, Json(ResetLink { code: token.0, link, expires })))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PasswordReset {
    /// What follows `#reset=` in the link that an operator has made.
    #[schema(value_type = String)]
    code: Secret,
    /// 8 to 256 characters.
    #[schema(value_type = String)]
    password: Secret,
}

/// Set a password with a reset link's code. That ends the account's sessions, and gives a new one.
#[utoipa::path(post, path = "/api/password-resets", request_body = PasswordReset,
    responses((status = CREATED, body = Linked<Grant>)))]
async fn reset_password(
    admin: Admin,
    from: ConnectInfo<SocketAddr>,
    Json(body): Json<PasswordReset>,
) -> Result<Granted> {
    grant(&admin, "", RulesRequest::ResetPassword(body.code, body.password, Some(from.ip()))).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ProviderSession {
    /// What a browser's visit to `/sign-in/PROVIDER` has ended with.
    #[schema(value_type = String)]
    ticket: Secret,
    /// The name of the account to make, if none is linked. A name that is refused leaves the ticket unspent.
    name: Option<String>,
}

/// Sign in with a provider's ticket.
#[utoipa::path(post, path = "/api/provider-sessions", request_body = ProviderSession,
    responses((status = CREATED, body = Linked<Grant>)))]
async fn sign_in_with_ticket(
    admin: Admin,
    from: ConnectInfo<SocketAddr>,
    Json(body): Json<ProviderSession>,
) -> Result<Granted> {
    grant(&admin, "", RulesRequest::RedeemTicket(body.ticket, body.name.unwrap_or_default(), Some(from.ip())))
        .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewLink {
    /// The account's name.
    name: String,
    /// A session's token, or its guest's.
    #[schema(value_type = String)]
    token: Secret,
    /// What a browser's visit to `/sign-in/PROVIDER` has ended with.
    #[schema(value_type = String)]
    ticket: Secret,
}

/// Link a provider's sign-in to an account that exists.
#[utoipa::path(post, path = "/api/links", request_body = NewLink, responses((status = NO_CONTENT)))]
async fn link_provider(
    admin: Admin,
    Json(NewLink { name, token, ticket }): Json<NewLink>,
) -> Result<StatusCode> {
    admin.rules("", RulesRequest::Link(ticket, name, token)).await.map(|_| StatusCode::NO_CONTENT)
}

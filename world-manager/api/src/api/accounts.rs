//! Signing up, in and out, and named tokens.

use std::net::SocketAddr;

use axum::Json;
use axum::extract::{ConnectInfo, Path, Query};
use axum::http::{StatusCode, Uri};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::{AccountRole, Grant, TokenInfo};
use dee_model::interface::ValueKind;
use dee_model::secret::Secret;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::admin_client::reply;
use crate::hypermedia::{Form, Linked, List, Paging, segment};
use crate::problem::Result;
use crate::state::{Admin, Players, Routes, Who};

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(sign_up))
        .routes(routes!(sign_in))
        .routes(routes!(sign_out))
        .routes(routes!(list_tokens, make_token))
        .routes(routes!(revoke_token))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Credentials {
    /// The account's name.
    name: String,
    /// 8 to 256 characters.
    #[schema(value_type = String)]
    password: Secret,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAccount {
    /// The account's name.
    name: String,
    /// 8 to 256 characters.
    #[schema(value_type = String)]
    password: Secret,
    /// For an account that has an owner but no password: its guest's token, a session's, or a named token of that name.
    #[schema(value_type = Option<String>)]
    token: Option<Secret>,
}

pub(super) type Granted = (StatusCode, Json<Linked<Grant>>);

pub(super) async fn grant(admin: &Admin, caller: &str, request: RulesRequest) -> Result<Granted> {
    let grant = reply!(admin.rules(caller, request).await?, Grant);
    Ok((StatusCode::CREATED, Json(Linked::new(grant).link("root", "/api").link("me", "/api/me"))))
}

/// Make an account or give a guest's a password, and sign in to it.
#[utoipa::path(post, path = "/api/accounts", request_body = NewAccount,
    responses((status = CREATED, body = Linked<Grant>)))]
async fn sign_up(
    admin: Admin,
    from: ConnectInfo<SocketAddr>,
    Json(body): Json<NewAccount>,
) -> Result<Granted> {
    grant(&admin, "", RulesRequest::SignUp(body.name, body.password, Some(from.ip()), body.token)).await
}

/// Sign in.
#[utoipa::path(post, path = "/api/sessions", request_body = Credentials,
    responses((status = CREATED, body = Linked<Grant>)))]
async fn sign_in(
    admin: Admin,
    from: ConnectInfo<SocketAddr>,
    Json(body): Json<Credentials>,
) -> Result<Granted> {
    grant(&admin, "", RulesRequest::SignIn(body.name, body.password, Some(from.ip()))).await
}

/// End the session whose token this request has.
#[utoipa::path(delete, path = "/api/sessions/current", security(("bearer" = ["player"])),
    responses((status = NO_CONTENT)))]
async fn sign_out(admin: Admin, players: Players, who: Who) -> Result<StatusCode> {
    players.leave(who.name()).await;
    admin.rules(who.name(), RulesRequest::SignOut(who.token.clone())).await.map(|_| StatusCode::NO_CONTENT)
}

/// List the named tokens.
#[utoipa::path(get, path = "/api/tokens", params(Paging), security(("bearer" = ["operator"])),
    responses((status = OK, body = List<TokenInfo>)))]
async fn list_tokens(
    admin: Admin,
    who: Who,
    uri: Uri,
    paging: Query<Paging>,
) -> Result<Json<List<TokenInfo>>> {
    let tokens = paging.slice(reply!(admin.rules(who.name(), RulesRequest::Tokens).await?, Tokens))?;
    let list = List::new(&uri, tokens, |token| {
        let href = format!("/api/tokens/{}", segment(&token.name));
        Linked::new(token).forms([Form::new("revoke", "Revoke", "DELETE", href)])
    });
    let make = Form::post("make", "Make a token", "/api/tokens").required("name", ValueKind::String);
    Ok(Json(list.form(
        make.choice("role", AccountRole::ALL.map(AccountRole::name)).optional("seconds", ValueKind::Number),
    )))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    /// What the audit log calls it. A token that has this name already is revoked.
    name: String,
    /// What it may do.
    role: AccountRole,
    /// How long it lasts; without this, for ever.
    seconds: Option<f64>,
}

/// Make a named token.
#[utoipa::path(post, path = "/api/tokens", request_body = NewToken, security(("bearer" = ["operator"])),
    responses((status = CREATED, body = Linked<Grant>)))]
async fn make_token(admin: Admin, who: Who, Json(body): Json<NewToken>) -> Result<Granted> {
    grant(&admin, who.name(), RulesRequest::MakeToken(body.name, body.role, body.seconds)).await
}

/// Revoke a named token.
#[utoipa::path(delete, path = "/api/tokens/{name}", params(("name" = String, Path)),
    security(("bearer" = ["operator"])), responses((status = NO_CONTENT)))]
async fn revoke_token(admin: Admin, who: Who, Path(name): Path<String>) -> Result<StatusCode> {
    admin.rules(who.name(), RulesRequest::RevokeToken(name)).await.map(|_| StatusCode::NO_CONTENT)
}

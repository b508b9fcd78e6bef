//! The handlers, by topic, and the root from which links lead to them all.
//!
//! A handler's name is its `operationId`, its comment is its description, and its `security` scope is the role that
//! the guard requires. Types that derive `ToSchema` keep their schema names.

mod accounts;
mod cluster;
mod content;
mod credentials;
mod debugging;
mod entities;
mod events;
mod moderation;
mod movement;
mod personal_data;
mod play;
mod screens;
mod situation;
mod worlds;

use axum::Json;
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::{AccountRole, Caller};
use dee_admin_protocol::content::GameInfo;
use dee_model::interface::ValueKind;
use serde::Serialize;
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::routes;

use crate::admin_client::reply;
use crate::hypermedia::{Form, Linked};
use crate::problem::{Problem, Result};
use crate::state::{Admin, Routes, Who};

/// Where the root leads, each with the lowest role that can follow it.
const ROOT_LINKS: [(&str, &str, AccountRole); 25] = [
    ("me", "/api/me", AccountRole::Player),
    ("entities", "/api/me/surroundings", AccountRole::Player),
    ("surroundings", "/api/me/surroundings", AccountRole::Player),
    ("screens", "/api/me/screens", AccountRole::Player),
    ("events", "/api/events", AccountRole::Player),
    ("accounts", "/api/accounts", AccountRole::Moderator),
    ("reports", "/api/reports", AccountRole::Moderator),
    ("chat", "/api/chat", AccountRole::Moderator),
    ("script_owners", "/api/script-owners", AccountRole::Moderator),
    ("entities", "/api/entities", AccountRole::Designer),
    ("worlds", "/api/worlds", AccountRole::Designer),
    ("zones", "/api/zones", AccountRole::Designer),
    ("nodes", "/api/nodes", AccountRole::Designer),
    ("lost_nodes", "/api/lost-nodes", AccountRole::Designer),
    ("classes", "/api/classes", AccountRole::Designer),
    ("types", "/api/types", AccountRole::Designer),
    ("sheets", "/api/sheets", AccountRole::Designer),
    ("files", "/api/files", AccountRole::Designer),
    ("versions", "/api/versions", AccountRole::Designer),
    ("export", "/api/export", AccountRole::Designer),
    ("errors", "/api/errors", AccountRole::Designer),
    ("handlers", "/api/handlers", AccountRole::Designer),
    ("log", "/api/log", AccountRole::Designer),
    ("tokens", "/api/tokens", AccountRole::Operator),
    ("audit", "/api/audit", AccountRole::Operator),
];

#[derive(OpenApi)]
#[openapi(components(schemas(Problem, dee_admin_protocol::accounts::AccountFilter, events::Event)))]
struct Outline;

pub(crate) fn operations() -> Routes {
    let parts = [
        accounts::operations(),
        cluster::operations(),
        content::operations(),
        credentials::operations(),
        debugging::operations(),
        entities::operations(),
        events::operations(),
        moderation::operations(),
        movement::operations(),
        personal_data::operations(),
        play::operations(),
        screens::operations(),
        worlds::operations(),
    ];
    parts.into_iter().fold(Routes::with_openapi(Outline::openapi()).routes(routes!(root)), Routes::merge)
}

/// The game, and who is asking.
#[derive(Serialize, ToSchema)]
struct Root {
    #[serde(flatten)]
    game: GameInfo,
    /// Null without a token.
    caller: Option<Caller>,
}

/// Start here. It leads to all that the caller may see and do.
#[utoipa::path(get, path = "/api", security((), ("bearer" = [])), responses((status = OK, body = Linked<Root>)))]
async fn root(admin: Admin, who: Option<Who>) -> Result<Json<Linked<Root>>> {
    let caller = who.map(|who| who.0.caller);
    let role = caller.as_ref().map(|caller| caller.role);
    let game = reply!(admin.rules("", RulesRequest::Game).await?, Game);
    let links = ROOT_LINKS.iter().filter(|link| Some(link.2) <= role).map(|link| (link.0, link.1.to_owned()));
    let with_password =
        |form: Form| form.required("name", ValueKind::String).required("password", ValueKind::String);
    let forms = [
        (None, with_password(Form::post("sign_up", "Sign up", "/api/accounts"))),
        (None, with_password(Form::post("sign_in", "Sign in", "/api/sessions"))),
        (
            Some(AccountRole::Player),
            with_password(Form::post("change_password", "Change password", "/api/passwords"))
                .required("new_password", ValueKind::String),
        ),
        (
            Some(AccountRole::Player),
            Form::new("export_account", "Export my account", "GET", "/api/me/export"),
        ),
        (
            Some(AccountRole::Player),
            Form::post("erase_account", "Erase my account", "/api/me/erasure")
                .required("name", ValueKind::String),
        ),
        (Some(AccountRole::Player), Form::new("sign_out", "Sign out", "DELETE", "/api/sessions/current")),
        (
            Some(AccountRole::Designer),
            Form::post("eval", "Run Lua", "/api/evaluations").required("lua", ValueKind::String),
        ),
        (Some(AccountRole::Operator), Form::post("back_up", "Back up", "/api/backups")),
    ];
    let root = Linked::new(Root { game, caller })
        .link("self", "/api")
        .link("description", "/api/openapi.json")
        .links(links)
        .forms(forms.into_iter().filter(|(needed, _)| *needed <= role).map(|(_, form)| form));
    Ok(Json(root))
}

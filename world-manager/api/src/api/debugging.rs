//! Running Lua, and finding out what the rules and the brains have been doing.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, Uri};
use dee_admin_protocol::debugging::{ErrorDetail, EvalOutput, HandlerCost, LogEntry, Recording};
use dee_admin_protocol::{AdminRequest, RulesRequest};
use dee_model::ids::EntityId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::admin_client::reply;
use crate::hypermedia::{Linked, List, Paging};
use crate::problem::{Problem, Result};
use crate::state::{Admin, Routes, Who};

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(evaluate))
        .routes(routes!(list_errors))
        .routes(routes!(list_handlers))
        .routes(routes!(list_log))
        .routes(routes!(trace))
        .routes(routes!(get_recording))
        .routes(routes!(get_mind))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Chunk {
    /// An expression or a chunk.
    lua: String,
}

/// Run Lua as one transaction. The reply comes once that is durable.
#[utoipa::path(post, path = "/api/evaluations", request_body = Chunk, security(("bearer" = ["designer"])),
    responses((status = OK, body = Linked<EvalOutput>)))]
async fn evaluate(admin: Admin, who: Who, Json(chunk): Json<Chunk>) -> Result<Json<Linked<EvalOutput>>> {
    Ok(Json(Linked::new(reply!(
        admin.rules(who.name(), RulesRequest::AuditedEval(chunk.lua)).await?,
        Evaluated
    ))))
}

/// List script errors by group, the most frequent first.
#[utoipa::path(get, path = "/api/errors", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<ErrorDetail>)))]
async fn list_errors(
    admin: Admin,
    who: Who,
    uri: Uri,
    paging: Query<Paging>,
) -> Result<Json<List<ErrorDetail>>> {
    Ok(Json(List::new(
        &uri,
        paging.slice(reply!(admin.rules(who.name(), RulesRequest::ErrorDetails).await?, ErrorDetails))?,
        Linked::new,
    )))
}

/// What one handler has cost since the rules started.
#[derive(Serialize, ToSchema)]
struct Handler {
    handler: String,
    calls: u64,
    errors: u64,
    total_ms: f64,
    max_ms: f64,
}

/// List handlers, the costliest first.
#[utoipa::path(get, path = "/api/handlers", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<Handler>)))]
async fn list_handlers(admin: Admin, uri: Uri, paging: Query<Paging>) -> Result<Json<List<Handler>>> {
    let costs = paging.slice(reply!(admin.rules("", RulesRequest::Profile).await?, Profile))?;
    Ok(Json(List::new(&uri, costs, |HandlerCost { handler, calls, errors, total_ms, max_ms }| {
        Linked::new(Handler { handler, calls, errors, total_ms, max_ms })
    })))
}

/// A line of the rules' log.
#[derive(Serialize, ToSchema)]
#[schema(as = Line)]
pub(super) struct LogItem {
    number: u64,
    time: f64,
    /// Whether it reports an error.
    error: bool,
    text: String,
}

impl From<LogEntry> for LogItem {
    fn from(LogEntry { number, time, error, text }: LogEntry) -> Self {
        Self { number, time: time.seconds(), error, text }
    }
}

/// List the rules' log, newest first.
#[utoipa::path(get, path = "/api/log", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<LogItem>)))]
async fn list_log(admin: Admin, uri: Uri, paging: Query<Paging>) -> Result<Json<List<LogItem>>> {
    let lines = reply!(admin.rules("", RulesRequest::Logs(0)).await?, Logs);
    Ok(Json(List::new(&uri, paging.slice(lines.into_iter().rev())?, |line| Linked::new(line.into()))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Tracing {
    on: bool,
}

/// Start or stop recording, line by line, each transaction that an entity takes part in.
#[utoipa::path(put, path = "/api/entities/{id}/trace", params(("id" = u64, Path)), request_body = Tracing,
    security(("bearer" = ["designer"])), responses((status = NO_CONTENT)))]
async fn trace(
    admin: Admin,
    who: Who,
    Path(id): Path<u64>,
    Json(tracing): Json<Tracing>,
) -> Result<StatusCode> {
    admin
        .rules(who.name(), RulesRequest::Trace(EntityId(id), tracing.on))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

/// Give a recorded transaction.
#[utoipa::path(get, path = "/api/transactions/{number}", params(("number" = u64, Path)),
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<Recording>)))]
async fn get_recording(admin: Admin, who: Who, Path(number): Path<u64>) -> Result<Json<Linked<Recording>>> {
    Ok(Json(Linked::new(reply!(admin.rules(who.name(), RulesRequest::Recording(number)).await?, Recording))))
}

/// What a creature is thinking.
#[derive(Serialize, ToSchema)]
struct Mind {
    brain: String,
    /// The state that its brain is in.
    state: Option<String>,
    /// What it means to do, in order.
    queue: Vec<Intent>,
    /// What it last weighed, the best first.
    options: Vec<ScoredVerb>,
}

#[derive(Serialize, ToSchema)]
struct Intent {
    entity: u64,
    verb: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Scored)]
struct ScoredVerb {
    entity: u64,
    #[serde(rename = "type")]
    entity_type: String,
    verb: String,
    score: f64,
    distance: f64,
}

/// Describe what a creature is thinking.
#[utoipa::path(get, path = "/api/entities/{id}/mind", params(("id" = u64, Path)), security(("bearer" = ["designer"])),
    responses((status = OK, body = Linked<Mind>)))]
async fn get_mind(admin: Admin, Path(id): Path<u64>) -> Result<Json<Linked<Mind>>> {
    let mind = reply!(admin.request(AdminRequest::Mind(EntityId(id))).await?, Mind);
    let mind = mind.ok_or_else(|| Problem::not_found(format!("no brain is driving entity {id}")))?;
    let queue = mind.queue.into_iter().map(|(entity, verb)| Intent { entity: entity.0, verb }).collect();
    let options = mind.options.into_iter().map(|it| ScoredVerb {
        entity: it.entity.0,
        entity_type: it.entity_type,
        verb: it.verb,
        score: it.score,
        distance: it.distance,
    });
    let mind = Mind { brain: mind.brain, state: mind.state, queue, options: options.collect() };
    Ok(Json(Linked::new(mind).link("entity", format!("/api/entities/{id}"))))
}

//! Entities: one as its caller may see it, and all that a designer can do to it.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, Uri};
use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::entities::{
    BodyView, Destination, EntityDetail, EntityFilter, EntitySummary, NewEntity,
};
use dee_admin_protocol::{AdminRequest, RulesRequest};
use dee_brain::HeadlessPlayer;
use dee_model::ids::EntityId;
use dee_model::interface::ValueKind;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as JsonValue};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::play::{VisibleEntity, language_of, sighted, verb_forms, walk_form};
use crate::admin_client::reply;
use crate::hypermedia::{Form, Linked, List, Paging, segment};
use crate::problem::Result;
use crate::state::{Admin, Players, Routes, Who};
use crate::sync::blocking;

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(list_entities, spawn))
        .routes(routes!(get_entity, destroy))
        .routes(routes!(set_fields))
        .routes(routes!(move_entity))
        .routes(routes!(call_verb))
}

/// An entity. Its forms include the verbs that are open to the caller's avatar.
#[derive(Default, Serialize, ToSchema)]
pub(super) struct Entity {
    id: u64,
    /// It as the caller's avatar sees it, if that is in the world and does.
    seen: Option<VisibleEntity>,
    /// Its verbs that are not on offer to that avatar now, each with why.
    refused: BTreeMap<String, String>,
    /// For a designer: all that the rules know of it.
    detail: Option<Box<EntityDetail>>,
    /// For a designer: its body, while a node owns it.
    body: Option<Body>,
}

/// A body, as its zone has it.
#[derive(Serialize, ToSchema)]
struct Body {
    position: [f64; 3],
    velocity: [f64; 3],
    asleep: bool,
    zone: String,
    node: Option<String>,
}

impl From<BodyView> for Body {
    fn from(BodyView { position, velocity, asleep, zone_name, node, .. }: BodyView) -> Self {
        Self { position: position.into(), velocity: velocity.into(), asleep, zone: zone_name, node }
    }
}

type Described = Result<Json<Linked<Entity>>>;

/// Fills in what a player sees, and returns what that player can do.
fn fill_in_player_view(player: &HeadlessPlayer, entity: &mut Entity) -> Result<Vec<Form>> {
    let seen = sighted(player, entity.id)?;
    let mut forms = Vec::new();
    for (verb, refusal) in player.menu(seen.entity) {
        match refusal {
            Some(reason) => drop(entity.refused.insert(verb.name, reason)),
            None => forms.extend(verb_forms(seen.entity, &verb, &language_of(player))),
        }
    }
    forms.extend(seen.position.map(|_| walk_form().value("to", entity.id)));
    entity.seen = Some(VisibleEntity::of(player, seen));
    Ok(forms)
}

/// An entity for a designer, from the answer to any request that describes one.
async fn inspect(admin: &Admin, players: &Players, who: &Who, request: RulesRequest) -> Described {
    let detail = reply!(admin.rules(who.name(), request).await?, Entity);
    let (id, href) = (detail.entity.id, format!("/api/entities/{}", detail.entity.id));
    let body = reply!(admin.request(AdminRequest::Bodies(vec![EntityId(id)])).await?, Bodies).pop();
    let links = [
        ("world", Some(format!("/api/worlds/{}", segment(&detail.entity.world)))),
        ("class", detail.class.as_ref().map(|class| format!("/api/classes/{}", segment(class)))),
        ("holder", detail.holder.map(|holder| format!("/api/entities/{holder}"))),
        ("mind", detail.brain.as_ref().map(|_| format!("{href}/mind"))),
    ];
    let forms = [
        Form::new("set_fields", "Write fields", "PATCH", format!("{href}/fields")),
        Form::post("move", "Move", format!("{href}/moves"))
            .optional("at", ValueKind::Vector)
            .optional("yaw", ValueKind::Number)
            .optional("world", ValueKind::String)
            .optional("on_ground", ValueKind::Boolean),
        Form::post("call", "Call a verb", format!("{href}/calls"))
            .required("verb", ValueKind::String)
            .required("actor", ValueKind::Entity)
            .optional("args", ValueKind::Table),
        Form::new("trace", "Trace", "PUT", format!("{href}/trace")).value("on", !detail.traced),
        Form::new("destroy", "Destroy", "DELETE", &href),
    ];
    let mut entity = Entity { id, detail: Some(detail), body: body.map(Into::into), ..Entity::default() };
    let player = players.current(who.name());
    blocking(move || {
        let verbs =
            player.and_then(|player| fill_in_player_view(&player, &mut entity).ok()).unwrap_or_default();
        let links = links.into_iter().filter_map(|(relation, href)| Some((relation, href?)));
        Ok(Json(Linked::new(entity).link("self", href).links(links).forms(verbs).forms(forms)))
    })
    .await
}

/// Describe an entity. Below the role of designer, only one that the caller's avatar sees or holds.
#[utoipa::path(get, path = "/api/entities/{id}", params(("id" = u64, Path)), security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Entity>)))]
pub(super) async fn get_entity(admin: Admin, players: Players, who: Who, Path(id): Path<u64>) -> Described {
    if who.caller.role >= AccountRole::Designer {
        return inspect(&admin, &players, &who, RulesRequest::Entity(EntityId(id))).await;
    }
    let player = players.join(&who).await?;
    blocking(move || {
        let mut entity = Entity { id, ..Entity::default() };
        let forms = fill_in_player_view(&player, &mut entity)?;
        Ok(Json(
            Linked::new(entity)
                .link("self", format!("/api/entities/{id}"))
                .link("me", "/api/me")
                .forms(forms),
        ))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct EntitiesQuery {
    /// Part of a name, of a label or of a type's or a class's name, or `#id`.
    search: Option<String>,
    /// A type or a class.
    is: Option<String>,
    /// A world's name.
    world: Option<String>,
}

/// List entities, in order of id.
#[utoipa::path(get, path = "/api/entities", params(EntitiesQuery, Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<EntitySummary>)))]
async fn list_entities(
    admin: Admin,
    who: Who,
    uri: Uri,
    Query(EntitiesQuery { search, is, world }): Query<EntitiesQuery>,
    paging: Query<Paging>,
) -> Result<Json<List<EntitySummary>>> {
    let request = RulesRequest::Search(EntityFilter { text: search, is, world }, paging.page_request()?);
    let list = List::new(&uri, reply!(admin.rules(who.name(), request).await?, EntityPage), |entity| {
        let href = format!("/api/entities/{}", entity.id);
        Linked::new(entity).link("self", href)
    });
    let spawn = Form::post("spawn", "Spawn", "/api/entities")
        .required("type", ValueKind::String)
        .optional("name", ValueKind::String)
        .optional("place", ValueKind::Table)
        .optional("fields", ValueKind::Table);
    Ok(Json(list.form(spawn)))
}

/// Make an entity.
#[utoipa::path(post, path = "/api/entities", request_body = NewEntity, security(("bearer" = ["designer"])),
    responses((status = CREATED, body = Linked<Entity>)))]
async fn spawn(
    admin: Admin,
    players: Players,
    who: Who,
    Json(spawn): Json<NewEntity>,
) -> Result<(StatusCode, Json<Linked<Entity>>)> {
    Ok((StatusCode::CREATED, inspect(&admin, &players, &who, RulesRequest::Spawn(spawn)).await?))
}

/// Destroy an entity.
#[utoipa::path(delete, path = "/api/entities/{id}", params(("id" = u64, Path)), security(("bearer" = ["designer"])),
    responses((status = NO_CONTENT)))]
async fn destroy(admin: Admin, who: Who, Path(id): Path<u64>) -> Result<StatusCode> {
    admin.rules(who.name(), RulesRequest::Destroy(EntityId(id))).await.map(|_| StatusCode::NO_CONTENT)
}

/// Write fields, in one transaction. Null returns one to its default.
#[utoipa::path(patch, path = "/api/entities/{id}/fields", params(("id" = u64, Path)), request_body = Object,
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<Entity>)))]
async fn set_fields(
    admin: Admin,
    players: Players,
    who: Who,
    Path(id): Path<u64>,
    Json(fields): Json<Map<String, JsonValue>>,
) -> Described {
    inspect(&admin, &players, &who, RulesRequest::SetFields(EntityId(id), fields)).await
}

/// Ask an entity's body to go to a place. Its zone refuses one that is occupied.
#[utoipa::path(post, path = "/api/entities/{id}/moves", params(("id" = u64, Path)), request_body = Destination,
    security(("bearer" = ["designer"])), responses((status = ACCEPTED)))]
async fn move_entity(
    admin: Admin,
    who: Who,
    Path(id): Path<u64>,
    Json(destination): Json<Destination>,
) -> Result<StatusCode> {
    admin.rules(who.name(), RulesRequest::Move(EntityId(id), destination)).await.map(|_| StatusCode::ACCEPTED)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Call)]
struct VerbCall {
    verb: String,
    /// The id of the entity that acts.
    actor: u64,
    #[serde(default)]
    #[schema(value_type = Object)]
    args: Map<String, JsonValue>,
}

/// Run a verb as any actor, from any range.
#[utoipa::path(post, path = "/api/entities/{id}/calls", params(("id" = u64, Path)), request_body = VerbCall,
    security(("bearer" = ["designer"])), responses((status = NO_CONTENT)))]
async fn call_verb(
    admin: Admin,
    who: Who,
    Path(id): Path<u64>,
    Json(call): Json<VerbCall>,
) -> Result<StatusCode> {
    let request = RulesRequest::Verb(EntityId(id), call.verb, EntityId(call.actor), call.args);
    admin.rules(who.name(), request).await.map(|_| StatusCode::NO_CONTENT)
}

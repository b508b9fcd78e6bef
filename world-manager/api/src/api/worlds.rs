//! Worlds, and the map of each.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::Uri;
use dee_admin_protocol::content::TextFile;
use dee_admin_protocol::paging::{MAX_PAGE_ITEMS, PageRequest};
use dee_admin_protocol::worlds::{WorldMap, WorldSummary};
use dee_admin_protocol::{AdminRequest, RulesRequest};
use dee_model::ids::EntityId;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use crate::admin_client::reply;
use crate::hypermedia::{Linked, List, Paging, segment};
use crate::problem::{Problem, Result};
use crate::state::{Admin, Routes, Who};

/// The most bodies on one map.
const MAX_MARKERS: u32 = 3000;

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(list_worlds))
        .routes(routes!(get_world))
        .routes(routes!(get_map))
        .routes(routes!(export_world))
}

fn linked(world: WorldSummary) -> Linked<WorldSummary> {
    let name = segment(&world.name);
    Linked::new(world)
        .link("self", format!("/api/worlds/{name}"))
        .link("map", format!("/api/worlds/{name}/map"))
        .link("file", format!("/api/worlds/{name}/file"))
        .link("zones", format!("/api/zones?world={name}"))
        .link("entities", format!("/api/entities?world={name}"))
}

/// List the worlds, instances too.
#[utoipa::path(get, path = "/api/worlds", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<WorldSummary>)))]
async fn list_worlds(
    admin: Admin,
    who: Who,
    uri: Uri,
    paging: Query<Paging>,
) -> Result<Json<List<WorldSummary>>> {
    Ok(Json(List::new(
        &uri,
        reply!(admin.rules(who.name(), RulesRequest::Worlds(paging.page_request()?)).await?, Worlds),
        linked,
    )))
}

/// Describe a world.
#[utoipa::path(get, path = "/api/worlds/{name}", params(("name" = String, Path)), security(("bearer" = ["designer"])),
    responses((status = OK, body = Linked<WorldSummary>)))]
async fn get_world(admin: Admin, who: Who, Path(name): Path<String>) -> Result<Json<Linked<WorldSummary>>> {
    let mut window = PageRequest { from: None, limit: MAX_PAGE_ITEMS };
    loop {
        let page = reply!(admin.rules(who.name(), RulesRequest::Worlds(window)).await?, Worlds);
        if let Some(world) = page.items.into_iter().find(|world| world.name == name) {
            return Ok(Json(linked(world)));
        }
        window.from =
            Some(page.next.ok_or_else(|| Problem::not_found(format!("there is no world {name:?}")))?);
    }
}

/// The part of a world to show; by default, all of it.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Area {
    min_x: Option<f64>,
    min_z: Option<f64>,
    max_x: Option<f64>,
    max_z: Option<f64>,
}

/// List up to 3,000 bodies in part of a world, moving and large ones first.
#[utoipa::path(get, path = "/api/worlds/{name}/map", params(("name" = String, Path), Area),
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<WorldMap>)))]
async fn get_map(
    admin: Admin,
    who: Who,
    Path(name): Path<String>,
    area: Query<Area>,
) -> Result<Json<Linked<WorldMap>>> {
    let far = dee_model::limits::MAX_COORDINATE_M;
    let edges = [(area.min_x, -far), (area.min_z, -far), (area.max_x, far), (area.max_z, far)];
    let edges = edges.map(|(given, default)| given.unwrap_or(default).clamp(-far, far));
    if edges.iter().any(|edge| edge.is_nan()) {
        return Err(Problem::invalid("each edge of the area is a number"));
    }
    let world = format!("/api/worlds/{}", segment(&name));
    let mut map = reply!(admin.rules(who.name(), RulesRequest::Map(name, edges, MAX_MARKERS)).await?, Map);
    // What the rules have of a moving body is up to a second old.
    let awake = map.bodies.iter().filter(|marker| !marker.asleep).map(|marker| EntityId(marker.id)).collect();
    let live = reply!(admin.request(AdminRequest::Bodies(awake)).await?, Bodies);
    let live: HashMap<_, _> = live.into_iter().map(|body| (body.entity.0, body.position.into())).collect();
    map.bodies
        .iter_mut()
        .for_each(|marker| marker.position = *live.get(&marker.id).unwrap_or(&marker.position));
    Ok(Json(Linked::new(map).link("world", world)))
}

/// What stands in a world now, as its file in `worlds`.
#[utoipa::path(get, path = "/api/worlds/{name}/file", params(("name" = String, Path)),
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<TextFile>)))]
async fn export_world(admin: Admin, who: Who, Path(name): Path<String>) -> Result<Json<Linked<TextFile>>> {
    let file = reply!(admin.rules(who.name(), RulesRequest::ExportWorld(name)).await?, Files).pop();
    Ok(Json(Linked::new(file.ok_or_else(|| Problem::not_found("nothing stands there"))?)))
}

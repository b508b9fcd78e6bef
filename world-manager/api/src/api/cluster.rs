//! Nodes and zones, moving work between them, and backups.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;
use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::cluster::NodeStatus;
use dee_admin_protocol::{AdminRequest, RulesRequest};
use dee_model::node::Role;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::admin_client::Timing;
use crate::download;
use crate::hypermedia::{Form, Linked, List, Paging, segment};
use crate::problem::{Problem, Result};
use crate::state::{Admin, Routes, Who};

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(list_nodes))
        .routes(routes!(get_node))
        .routes(routes!(drain, undrain))
        .routes(routes!(list_lost_nodes))
        .routes(routes!(list_zones))
        .routes(routes!(move_zone))
        .routes(routes!(back_up))
}

/// One process of the cluster. What does not apply to its role is zero.
#[derive(Serialize, ToSchema)]
#[schema(as = Node)]
struct NodeInfo {
    name: String,
    /// manager, conceptual, dynamic, gateway or brain.
    role: String,
    /// On its own host.
    pid: u32,
    /// Whether it has answered the manager in time. If not, what it would have said is zero.
    answering: bool,
    /// Whether it is serving.
    ready: bool,
    /// Whether it has been drained, and is given no zones.
    draining: bool,
    /// Whether it has lately missed steps, or is sending players less detail.
    overloaded: bool,
    /// The share of the last second that it was busy.
    load: f32,
    zones: usize,
    /// The movable bodies that it owns.
    bodies: u64,
    /// How many of those are awake.
    awake: u64,
    /// Bodies that it has been handed since it started.
    handoffs: u64,
    players: u64,
    /// Players who wait for it to have room.
    queued: u64,
    creatures: u64,
    script_errors: u64,
    /// The ticks in which it has worked.
    ticks: Timing,
    /// Its commits.
    commits: Timing,
}

fn describe(
    admin: &Admin,
    who: &Who,
    NodeStatus { peer, zones, draining, report, .. }: NodeStatus,
) -> Linked<NodeInfo> {
    let answering = report.is_some();
    let (report, name) = (report.unwrap_or_default(), segment(&peer.name));
    let [ticks, commits] = admin.cluster().timings(&report);
    let href = format!("/api/nodes/{name}/drain");
    let form = if draining {
        Form::new("undrain", "Undo drain", "DELETE", href)
    } else {
        Form::post("drain", "Drain", href)
    };
    let is_offered = peer.role == Role::Dynamic && who.caller.role == AccountRole::Operator;
    let node = NodeInfo {
        name: peer.name,
        role: peer.role.to_string(),
        pid: peer.pid,
        answering,
        ready: report.ready,
        draining,
        overloaded: report.overloaded,
        load: report.load,
        zones: zones.len(),
        bodies: report.bodies,
        awake: report.awake,
        handoffs: report.handoffs,
        players: report.players,
        queued: report.queued,
        creatures: report.creatures,
        script_errors: report.script_errors,
        ticks,
        commits,
    };
    Linked::new(node)
        .link("self", format!("/api/nodes/{name}"))
        .link("zones", format!("/api/zones?node={name}"))
        .forms(is_offered.then_some(form))
}

/// List the nodes.
#[utoipa::path(get, path = "/api/nodes", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<NodeInfo>)))]
async fn list_nodes(admin: Admin, who: Who, uri: Uri, paging: Query<Paging>) -> Result<Json<List<NodeInfo>>> {
    Ok(Json(List::new(&uri, paging.slice(admin.status().await?.nodes)?, |node| describe(&admin, &who, node))))
}

/// Describe a node.
#[utoipa::path(get, path = "/api/nodes/{name}", params(("name" = String, Path)), security(("bearer" = ["designer"])),
    responses((status = OK, body = Linked<NodeInfo>)))]
async fn get_node(admin: Admin, who: Who, Path(name): Path<String>) -> Result<Json<Linked<NodeInfo>>> {
    let node = admin.status().await?.nodes.into_iter().find(|node| node.peer.name == name);
    Ok(Json(describe(
        &admin,
        &who,
        node.ok_or_else(|| Problem::not_found(format!("there is no node {name:?}")))?,
    )))
}

/// Sends a request to the manager. It is audited first, so that none goes unrecorded.
async fn audited(admin: Admin, who: Who, action: String, request: AdminRequest) -> Result<StatusCode> {
    admin.rules(who.name(), RulesRequest::Audit(action)).await?;
    admin.request(request).await.map(|_| StatusCode::NO_CONTENT)
}

/// Move every zone off a dynamic node, and give it no more. The reply comes when it owns nothing.
#[utoipa::path(post, path = "/api/nodes/{name}/drain", params(("name" = String, Path)),
    security(("bearer" = ["operator"])), responses((status = NO_CONTENT)))]
async fn drain(admin: Admin, who: Who, Path(name): Path<String>) -> Result<StatusCode> {
    audited(admin, who, format!("asked to drain {name}"), AdminRequest::Drain(name)).await
}

/// Put a drained node back in service.
#[utoipa::path(delete, path = "/api/nodes/{name}/drain", params(("name" = String, Path)),
    security(("bearer" = ["operator"])), responses((status = NO_CONTENT)))]
async fn undrain(admin: Admin, who: Who, Path(name): Path<String>) -> Result<StatusCode> {
    audited(admin, who, format!("asked to undrain {name}"), AdminRequest::Undrain(name)).await
}

/// A process that died, froze, was stopped or was cut off.
#[derive(Serialize, ToSchema)]
struct LostNode {
    name: String,
    role: String,
    pid: u32,
    /// Whether it had been drained.
    drained: bool,
    seconds_ago: f64,
}

/// List the latest nodes that the manager has lost since it started, newest first.
#[utoipa::path(get, path = "/api/lost-nodes", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<LostNode>)))]
async fn list_lost_nodes(admin: Admin, uri: Uri, paging: Query<Paging>) -> Result<Json<List<LostNode>>> {
    Ok(Json(List::new(&uri, paging.slice(admin.status().await?.lost)?, |lost| {
        let (role, pid) = (lost.peer.role.to_string(), lost.peer.pid);
        Linked::new(LostNode {
            name: lost.peer.name,
            role,
            pid,
            drained: lost.drained,
            seconds_ago: lost.seconds_ago,
        })
    })))
}

/// A zone that is loaded.
#[derive(Serialize, ToSchema)]
struct Zone {
    /// Such as `main:-1:0`.
    name: String,
    world: String,
    /// Its column.
    x: i32,
    /// Its row.
    z: i32,
    /// The node that holds it.
    node: String,
    /// Work a step, where one awake body that touches nothing is 1.
    work: f32,
}

impl Zone {
    fn named(name: &str, node: &str, work: f32) -> Option<Self> {
        let mut parts = name.rsplitn(3, ':');
        let (z, x, world) =
            (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?.to_owned());
        Some(Self { name: name.to_owned(), world, x, z, node: node.to_owned(), work })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ZonesQuery {
    /// Only those of this world.
    world: Option<String>,
    /// Only those of this node.
    node: Option<String>,
}

/// List the loaded zones, the busiest first.
#[utoipa::path(get, path = "/api/zones", params(ZonesQuery, Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<Zone>)))]
async fn list_zones(
    admin: Admin,
    who: Who,
    uri: Uri,
    query: Query<ZonesQuery>,
    paging: Query<Paging>,
) -> Result<Json<List<Zone>>> {
    let nodes = admin.status().await?.nodes;
    let targets = nodes.iter().filter(|node| node.peer.role == Role::Dynamic && !node.draining);
    let targets = Vec::from_iter(targets.map(|node| &*node.peer.name).chain(["auto"]));
    let zones = nodes.iter().flat_map(|node| {
        node.zones
            .iter()
            .zip(&node.zone_work)
            .filter_map(|(name, work)| Zone::named(name, &node.peer.name, *work))
    });
    let is = |wanted: &Option<String>, name: &String| wanted.as_ref().is_none_or(|wanted| wanted == name);
    let mut zones =
        Vec::from_iter(zones.filter(|zone| is(&query.world, &zone.world) && is(&query.node, &zone.node)));
    zones.sort_by(|a, b| b.work.total_cmp(&a.work));
    Ok(Json(List::new(&uri, paging.slice(zones)?, |zone| {
        let href = format!("/api/zones/{}/node", segment(&zone.name));
        let form = Form::new("move", "Move to", "PUT", href).choice("node", targets.iter().copied());
        let node = format!("/api/nodes/{}", segment(&zone.node));
        Linked::new(zone).link("node", node).forms((who.caller.role == AccountRole::Operator).then_some(form))
    })))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Taker)]
struct ZoneTarget {
    /// A dynamic node, or `auto` to unpin the zone.
    node: String,
}

/// Move a zone to a node and pin it there. The reply comes when it has moved.
#[utoipa::path(put, path = "/api/zones/{name}/node", params(("name" = String, Path)), request_body = ZoneTarget,
    security(("bearer" = ["operator"])), responses((status = NO_CONTENT)))]
async fn move_zone(
    admin: Admin,
    who: Who,
    Path(zone): Path<String>,
    Json(ZoneTarget { node }): Json<ZoneTarget>,
) -> Result<StatusCode> {
    let action = format!("asked to move {zone} to {node}");
    audited(
        admin,
        who,
        action,
        AdminRequest::MoveZone { zone, node: Some(node).filter(|node| node != "auto") },
    )
    .await
}

/// Make a backup, which `dee restore` reads.
#[utoipa::path(post, path = "/api/backups", security(("bearer" = ["operator"])),
    responses((status = OK, content_type = "application/octet-stream")))]
async fn back_up(admin: Admin, who: Who) -> Result<impl IntoResponse> {
    admin.rules(who.name(), RulesRequest::Audit("asked for a backup".to_owned())).await?;
    let backup = download::stream(move |to| admin.cluster().backup(to)).await?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"world.backup\""),
    ];
    Ok((headers, backup))
}

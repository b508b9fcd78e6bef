//! A cluster's status as JSON and as text, for `dee status` and `dee run`.

use dee_admin_protocol::cluster::{ClusterStatus, NodeReport, NodeStatus};
use dee_model::node::{Peer, Role};
use dee_operator::{Operator, fingerprint};
use serde_json::{Value as Json, json};

use crate::output;

/// The text form names this many of a node's zones, and counts the rest.
const ZONES_SHOWN: usize = 6;

fn reports(status: &ClusterStatus) -> impl Iterator<Item = &NodeReport> {
    status.nodes.iter().filter_map(|node| node.report.as_ref())
}

fn players(status: &ClusterStatus) -> u64 {
    reports(status).map(|report| report.players).sum()
}

fn queued(status: &ClusterStatus) -> u64 {
    reports(status).map(|report| report.queued).sum()
}

fn differences(status: &ClusterStatus) -> Vec<&String> {
    reports(status).flat_map(|report| &report.differs_from_folder).collect()
}

/// A gateway that listens on every interface is on the manager's host.
fn web_url_of(peer: &Peer, operator: &Operator) -> Option<String> {
    let mut web = peer.web?;
    if web.address.ip().is_unspecified() {
        web.address.set_ip(operator.address.ip());
    }
    Some(web.to_string())
}

/// Where the first gateway serves players over HTTP.
pub(crate) fn web_url(status: &ClusterStatus, operator: &Operator) -> Option<String> {
    status.nodes.iter().find_map(|node| web_url_of(&node.peer, operator))
}

pub(crate) fn to_json(status: &ClusterStatus, operator: &Operator) -> Json {
    let node_to_json = |node: &NodeStatus| {
        let report = node.report.clone().unwrap_or_default();
        json!({
            "name": node.peer.name,
            "role": node.peer.role,
            "pid": node.peer.pid,
            "zones": node.zones,
            "bodies": report.bodies,
            "awake": report.awake,
            "steps": report.steps,
            "players": report.players,
            "queued": report.queued,
            "load": (f64::from(report.load) * 100.0).round() / 100.0,
            "play": node.peer.play,
            "web": web_url_of(&node.peer, operator),
            "answering": node.report.is_some(),
            "overloaded": report.overloaded,
            "draining": node.draining,
        })
    };
    json!({
        "ready": status.ready,
        "play": status.play,
        "web": web_url(status, operator),
        "http": status.http,
        "join": operator.address,
        "fingerprint": fingerprint(status),
        "players": players(status),
        "queued": queued(status),
        "content_version": status.content_version,
        "differs_from_folder": differences(status),
        "nodes": status.nodes.iter().map(node_to_json).collect::<Json>(),
    })
}

pub(crate) fn to_text(status: &ClusterStatus, operator: &Operator) -> String {
    let or_none = |value: Option<String>| value.unwrap_or_else(|| "none".to_owned());
    let mut lines = vec![
        format!("ready        {}", if status.ready { "yes" } else { "no" }),
        format!("play         {}", or_none(status.play.map(|address| address.to_string()))),
        format!("fingerprint  {}", or_none(fingerprint(status).map(|it| it.to_string()))),
        format!("web          {}", or_none(web_url(status, operator))),
        format!("http         {}", or_none(status.http.map(|address| address.to_string()))),
        format!("join         {}", operator.address),
        match queued(status) {
            0 => format!("players      {}", players(status)),
            queued => format!("players      {}, and {queued} in the queue", players(status)),
        },
        format!(
            "content      {}",
            or_none(status.content_version.map(|version| format!("version {version}")))
        ),
    ];
    lines.extend(
        differences(status)
            .iter()
            .map(|sentence| format!("             differs from the folder: {sentence}")),
    );
    lines.push(String::new());
    lines.push(output::table(
        ["NODE", "PID", "STATE", "LOAD", "BODIES", "AWAKE", "ZONES"],
        status.nodes.iter().map(row),
    ));
    output::lines(lines)
}

fn row(node: &NodeStatus) -> [String; 7] {
    let state = match &node.report {
        None => "not answering",
        Some(report) if node.draining && report.bodies == 0 && node.zones.is_empty() => "drained",
        Some(_) if node.draining => "draining",
        Some(report) if report.queued > 0 => "full",
        Some(report) if report.overloaded => "overloaded",
        Some(report) if report.ready => "serving",
        Some(_) => "starting",
    };
    let physics = node.report.as_ref().filter(|_| node.peer.role == Role::Dynamic);
    let figure =
        |pick: fn(&NodeReport) -> u64| physics.map(|report| pick(report).to_string()).unwrap_or_default();
    let (shown, rest) = node.zones.split_at(node.zones.len().min(ZONES_SHOWN));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    let (bodies, awake) = (figure(|report| report.bodies), figure(|report| report.awake));
    [
        node.peer.name.clone(),
        node.peer.pid.to_string(),
        state.to_owned(),
        node.report.as_ref().map(|report| format!("{:.0}%", report.load * 100.0)).unwrap_or_default(),
        bodies,
        awake,
        shown.join(" ") + &more,
    ]
}

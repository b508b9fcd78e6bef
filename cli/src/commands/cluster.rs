//! `dee status`, `dee move-zone`, `dee drain` and `dee undrain`: the processes of a running world, and their zones.

use anyhow::Result;
use dee_admin_protocol::{AdminRequest, RulesRequest};
use dee_operator::{Operator, WorldArgs};
use serde_json::json;

use crate::output::Output;
use crate::status::{to_json, to_text};

pub(crate) fn status(world: &WorldArgs, output: Output) -> Result<()> {
    let mut operator = Operator::reach(world)?;
    let status = operator.status()?;
    output.report(&to_json(&status, &operator), to_text(&status, &operator));
    Ok(())
}

pub(crate) fn move_zone(zone: String, node: &str, world: &WorldArgs, output: Output) -> Result<()> {
    let pinned = (node != "auto").then(|| node.to_owned());
    let text = if pinned.is_some() {
        format!("{zone} is pinned to {node}")
    } else {
        format!("{zone} is not pinned")
    };
    let report = json!({ "zone": zone, "node": pinned });
    audited(world, format!("asked to move {zone} to {node}"), AdminRequest::MoveZone { zone, node: pinned })?;
    output.report(&report, text);
    Ok(())
}

pub(crate) fn drain(node: &str, world: &WorldArgs, output: Output) -> Result<()> {
    audited(world, format!("asked to drain {node}"), AdminRequest::Drain(node.to_owned()))?;
    output.report(
        &json!({ "node": node, "drained": true }),
        format_args!("{node} holds nothing, and can be stopped"),
    );
    Ok(())
}

pub(crate) fn undrain(node: &str, world: &WorldArgs, output: Output) -> Result<()> {
    audited(world, format!("asked to undrain {node}"), AdminRequest::Undrain(node.to_owned()))?;
    output.report(&json!({ "node": node, "drained": false }), format_args!("{node} is in service"));
    Ok(())
}

/// Sends a request to the manager. It is audited first, so that none goes unrecorded.
fn audited(world: &WorldArgs, action: String, request: AdminRequest) -> Result<()> {
    let mut operator = Operator::find(world)?;
    operator.rules(RulesRequest::Audit(action))?;
    operator.call(request).map(drop)
}

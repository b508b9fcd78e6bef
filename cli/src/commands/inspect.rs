//! `dee inspect`: entities' fields from the rules, with their bodies from the zones.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::entities::{BodyView, EntityView};
use dee_model::value::vector_to_json;
use dee_operator::{Operator, WorldArgs, reply};
use serde_json::{Value as Json, json};

use crate::output::{self, Output};

pub(crate) fn run(
    name: Option<String>,
    entity_type: Option<String>,
    world: &WorldArgs,
    output: Output,
) -> Result<()> {
    let single = name.is_some();
    let request = name.map(RulesRequest::Inspect).or(entity_type.map(RulesRequest::InspectType));
    let mut operator = Operator::find(world)?;
    let mut entities = reply!(operator.rules(request.context("name an entity, or pass --type")?)?, Entities);

    let embodied = entities.iter().filter(|entity| entity.body.is_some()).map(|entity| entity.id).collect();
    let mut live: BTreeMap<_, _> =
        operator.bodies(embodied)?.into_iter().map(|body| (body.entity, body)).collect();
    for entity in &mut entities {
        entity.body = live.remove(&entity.id).or(entity.body.take());
    }

    let mut list = entities.iter().map(to_json);
    let report = if single { list.next().unwrap_or_default() } else { list.collect() };
    let text =
        if entities.is_empty() { "none".to_owned() } else { output::lines(entities.iter().map(to_text)) };
    output.report(&report, text);
    Ok(())
}

fn to_json(entity: &EntityView) -> Json {
    let body_to_json = |body: &BodyView| {
        json!({
            "position": vector_to_json(body.position),
            "velocity": vector_to_json(body.velocity),
            "asleep": body.asleep,
            "zone": body.zone_name,
            "node": body.node,
        })
    };
    json!({
        "id": entity.id,
        "name": entity.name,
        "type": entity.entity_type,
        "fields": entity.fields.iter().map(|(name, value)| (name.clone(), value.to_json())).collect::<Json>(),
        "body": entity.body.as_ref().map(body_to_json),
    })
}

fn to_text(entity: &EntityView) -> String {
    let name = entity.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
    let heading = format!("#{} {}{name}", entity.id, entity.entity_type);
    let fields = entity.fields.iter().map(|(name, value)| format!("  {name} = {}", value.to_json()));
    let body =
        entity.body.as_ref().map(|BodyView { position: at, velocity, asleep, zone_name, node, .. }| {
            let motion =
                if *asleep { "asleep".to_owned() } else { format!("moving at {:.2} m/s", velocity.norm()) };
            let node = node.as_ref().map_or("which is unloaded".to_owned(), |node| format!("on {node}"));
            format!("  body at ({:.3}, {:.3}, {:.3}), {motion}, in {zone_name} {node}", at.x, at.y, at.z)
        });
    output::lines([heading].into_iter().chain(fields).chain(body))
}

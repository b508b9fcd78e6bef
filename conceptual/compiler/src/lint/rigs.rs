//! Finds clips and bones that a visual names and its model lacks, which a client would silently ignore.

use dee_model::value::Value;
use dee_script::did_you_mean;

use crate::assets::Assets;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

fn text(node: Option<&ValueNode>) -> Option<(&str, &ValueNode)> {
    let node = node?;
    if let NodeData::Plain(Value::Text(text)) = &node.data { Some((text, node)) } else { None }
}

fn entries(node: Option<&ValueNode>) -> impl Iterator<Item = &ValueNode> {
    node.into_iter().flat_map(|node| {
        if let NodeData::Table(entries) = &node.data { entries.values() } else { Default::default() }
    })
}

/// Only what is declared beside the model is checked, since an inherited key may be meant for another model.
pub(crate) fn check(visual: &ValueNode, assets: &Assets, report: &Report) {
    let Some(model) = text(visual.get("model")).and_then(|(name, _)| assets.model(name)) else { return };
    let require = |what, known: Vec<&str>, (name, node): (&str, &ValueNode)| {
        if !known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            let hint = did_you_mean(name, known);
            report.note(
                &node.key_path,
                format!("{}: {:?} has no {what} {name:?}{hint}", node.key_path, model.name),
            );
        }
    };
    let keeps_model = |state: &&ValueNode| state.get("look").is_none_or(|look| look.get("model").is_none());
    let states = || entries(visual.get("states")).filter(keeps_model);
    let gaits = states().chain([visual]).filter_map(|it| it.given("gaits")).flat_map(|it| it.named(report));
    for clip in gaits.chain(states().filter_map(|state| text(state.get("clip")))) {
        require("clip", model.clips.iter().map(|(name, _)| name.as_str()).collect(), clip);
    }
    let choices = entries(visual.get("wardrobe").and_then(|wardrobe| wardrobe.get("parts")));
    let parts = entries(visual.get("parts")).chain(choices.flat_map(|choices| entries(Some(choices))));
    for bone in parts.filter_map(|part| text(part.get("bone"))) {
        require("bone", model.bones.iter().map(String::as_str).collect(), bone);
    }
}

//! Finds clips and bones that a visual names and its model lacks. A client would pass over them in silence.

use dee_model::value::Value;
use dee_script::did_you_mean;

use crate::assets::Assets;
use crate::node::{Data, Node};
use crate::report::Report;

fn text(node: Option<&Node>) -> Option<(&str, &Node)> {
    let node = node?;
    if let Data::Plain(Value::Text(text)) = &node.data { Some((text, node)) } else { None }
}

fn entries(node: Option<&Node>) -> impl Iterator<Item = &Node> {
    node.into_iter().flat_map(|node| {
        if let Data::Table(entries) = &node.data { entries.values() } else { Default::default() }
    })
}

/// Only what is declared beside the model is judged, since an inherited key may be meant for another.
pub(super) fn check(visual: &Node, assets: &Assets, report: &Report) {
    let Some(model) = text(visual.get("model")).and_then(|(name, _)| assets.model(name)) else { return };
    let require = |what, known: Vec<&str>, (name, node): (&str, &Node)| {
        if !known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            let hint = did_you_mean(name, known);
            report.note(&node.spot, format!("{}: {:?} has no {what} {name:?}{hint}", node.spot, model.name));
        }
    };
    let gaits = visual.given("gaits").map(|gaits| gaits.named(report)).unwrap_or_default();
    let keeps_model = |state: &&Node| state.get("look").is_none_or(|look| look.get("model").is_none());
    let loops = entries(visual.get("states")).filter(keeps_model).filter_map(|state| text(state.get("clip")));
    for clip in gaits.into_iter().chain(loops) {
        require("clip", model.clips.iter().map(|(name, _)| name.as_str()).collect(), clip);
    }
    let choices = entries(visual.get("wardrobe").and_then(|wardrobe| wardrobe.get("parts")));
    let parts = entries(visual.get("parts")).chain(choices.flat_map(|choices| entries(Some(choices))));
    for bone in parts.filter_map(|part| text(part.get("bone"))) {
        require("bone", model.bones.iter().map(String::as_str).collect(), bone);
    }
}

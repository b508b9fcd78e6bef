//! Reads a type's visual representative.

use dee_model::limits::MAX_SPEED_M_S;
use dee_model::look::{FieldTest, Light, LookState, Meter, StateCondition, Visual, Wardrobe};
use dee_model::space::Vector;
use dee_model::value::Value;

use crate::parse::cameras::read_camera;
use crate::parse::context::{ParseContext, WHITE, label_for};
use crate::parse::looks::{LOOK_KEYS, read_look, read_parts};
use crate::parse::shapes;
use crate::parse::timelines::{read_emitter, read_timeline};
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

const KEYS: [&str; 13] = [
    "shape",
    "offset",
    "yaw",
    "tag",
    "gaits",
    "sound",
    "particles",
    "states",
    "hud",
    "emotes",
    "wardrobe",
    "wheel",
    "camera",
];
/// The most states, meters, gaits, emotes, or colours or parts in a wardrobe.
pub(crate) const MAX_ENTRIES: usize = 64;
const ANY_NUMBER: std::ops::RangeInclusive<f64> = f64::MIN..=f64::MAX;

pub(crate) fn check_keys(node: &ValueNode, report: &Report) {
    node.keys(report, &[&LOOK_KEYS[..], &KEYS].concat());
}

/// Reads a visual representative whose keys have been checked.
pub(crate) fn read_visual(context: ParseContext<'_>, node: &ValueNode) -> Option<Visual> {
    let (report, look) = (context.report, read_look(context, node));
    let own = ParseContext { animated: look.model.as_deref(), ..context };
    let emote = |(name, emote): (&str, &ValueNode)| Some((name.to_owned(), read_timeline(own, emote)?));
    let items = |key| node.items(report, key, MAX_ENTRIES).into_iter();
    Some(Visual {
        offset: context.offset(node),
        yaw: context.yaw(node),
        tag: node.boolean_or(report, "tag", false),
        gaits: read_gaits(context, node),
        wheel: node.given("wheel").and_then(|wheel| context.model(wheel)),
        sound: node.given("sound").and_then(|sound| context.sound(sound)),
        particles: node.given("particles").and_then(|particles| read_emitter(context, particles)),
        states: items("states").filter_map(|state| read_state(own, state)).collect(),
        hud: items("hud").filter_map(|meter| read_meter(context, meter)).collect(),
        emotes: named_entries(context, node, "emotes").filter_map(emote).collect(),
        wardrobe: node
            .given("wardrobe")
            .and_then(|wardrobe| read_wardrobe(context, wardrobe))
            .unwrap_or_default(),
        camera: node.given("camera").and_then(|camera| read_camera(camera, report)).unwrap_or_default(),
        shape: node.given("shape").map_or(Some(None), |shape| shapes::drawn(shape, report).map(Some))?,
        look,
    })
}

fn named_entries<'n>(
    context: ParseContext<'_>,
    node: &'n ValueNode,
    key: &str,
) -> impl Iterator<Item = (&'n str, &'n ValueNode)> + use<'n> {
    let entries =
        |table: &'n ValueNode| table.at_most(context.report, MAX_ENTRIES, table.named(context.report));
    node.given(key).map(entries).unwrap_or_default().into_iter()
}

/// Slowest first.
fn read_gaits(context: ParseContext<'_>, node: &ValueNode) -> Vec<(String, f64)> {
    let gait = |(clip, speed): (&str, &ValueNode)| {
        Some((clip.to_owned(), speed.number(context.report, 0.0..=MAX_SPEED_M_S)?))
    };
    let mut gaits: Vec<_> = named_entries(context, node, "gaits").filter_map(gait).collect();
    gaits.sort_by(|a, b| a.1.total_cmp(&b.1));
    gaits
}

fn read_condition(node: &ValueNode, report: &Report) -> Option<StateCondition> {
    if let Some(mode) = node.get("mode") {
        if let Some(other) = ["field", "is", "above", "below"].into_iter().find(|key| node.get(key).is_some())
        {
            return report
                .error(&node.key_path, format!("{} takes mode or {other}, not both", node.key_path));
        }
        return Some(StateCondition::Mode(mode.text(report)?.to_owned()));
    }
    let bound = |key| node.get(key)?.number(report, ANY_NUMBER);
    let test = match (node.get("is"), bound("above"), bound("below")) {
        (None, None, None) => FieldTest::Truthy,
        (None, above, below) => FieldTest::Between(above, below),
        (Some(value), None, None) => FieldTest::Is(value.value(report)?),
        _ => {
            return report
                .error(&node.key_path, format!("{} takes is, or above and below, not both", node.key_path));
        }
    };
    Some(StateCondition::Field(node.required(report, "field")?.text(report)?.to_owned(), test))
}

fn read_state(context: ParseContext<'_>, node: &ValueNode) -> Option<LookState> {
    let report = context.report;
    node.keys(report, &["field", "is", "above", "below", "mode", "look", "clip", "play", "gaits"])?;
    let changes = node.get("look").and_then(|changes| changes.keys(report, &LOOK_KEYS));
    // Clients work out states, and only the rules can draw a sign.
    if let Some(ValueNode { key_path, .. }) = changes.and_then(|changes| changes.get("sign")) {
        report.note(
            key_path,
            format!("{key_path}: a state cannot change a sign; have its draw read the field"),
        );
    }
    let mut look = changes.map(|changes| read_look(context, changes)).unwrap_or_default();
    if changes.and_then(|changes| changes.get("light")).is_some_and(ValueNode::is_false) {
        look.light =
            Some(Light { color: WHITE, range: 0.0, strength: 0.0, offset: Vector::zeros(), flicker: 0.0 });
    }
    let own = ParseContext { animated: look.model.as_deref().or(context.animated), ..context };
    Some(LookState {
        clip: context.label(node, "clip"),
        play: node.get("play").and_then(|play| read_timeline(own, play)),
        gaits: read_gaits(context, node),
        when: read_condition(node, report)?,
        look,
    })
}

fn read_meter(context: ParseContext<'_>, node: &ValueNode) -> Option<Meter> {
    let report = context.report;
    node.keys(report, &["field", "label", "max", "color", "overhead"])?;
    let field = node.required(report, "field")?.text(report)?;
    let max = node.get("max").and_then(|max| match &max.data {
        NodeData::Plain(name @ Value::Text(_)) => Some(name.clone()),
        _ => max.number(report, ANY_NUMBER).map(Value::Number),
    });
    Some(Meter {
        field: field.to_owned(),
        label: context.label(node, "label").unwrap_or_else(|| label_for(field)),
        max: max.unwrap_or_default(),
        color: context.color(node),
        overhead: node.boolean_or(report, "overhead", false),
    })
}

fn read_wardrobe(context: ParseContext<'_>, node: &ValueNode) -> Option<Wardrobe> {
    let report = context.report;
    node.keys(report, &["colors", "parts"])?;
    let choices = |(name, choices): (&str, &ValueNode)| {
        let choices =
            read_parts(context, choices).into_iter().filter_map(|(choice, part)| Some((choice, part?)));
        (name.to_owned(), choices.collect())
    };
    let colors = node.items(report, "colors", MAX_ENTRIES).into_iter();
    Some(Wardrobe {
        colors: colors.filter_map(|color| color.color(report)).collect(),
        parts: named_entries(context, node, "parts").map(choices).collect(),
    })
}

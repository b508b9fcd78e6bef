//! Reads timelines, and fills in the length of each clip, sound and spoken line.

use std::cell::Cell;

use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::Vector;
use dee_model::timeline::{
    Ease, Emitter, MAX_PARTICLES, MAX_TIMELINE_DEPTH, MAX_TIMELINE_STEPS, Step, Timeline,
};
use dee_model::value::{Key, Value};

use crate::assets::Assets;
use crate::error::InvalidValue;
use crate::parse::context::{MAX_LABEL_CHARS, MAX_SIZE_M, MAX_TEXT_CHARS, ParseContext, SCALE, WHITE};
use crate::tree::node::{NodeData, ValueNode, read_value};

/// Each kind of step, with the other keys that it takes.
const STEPS: [(&str, &[&str]); 10] = [
    ("move", &["seconds", "ease"]),
    ("turn", &["seconds", "ease", "axis"]),
    ("scale", &["seconds", "ease"]),
    ("tint", &["seconds", "ease"]),
    ("clip", &["seconds", "speed"]),
    ("sound", &["seconds", "volume"]),
    ("particles", &["seconds"]),
    ("wait", &[]),
    ("say", &["seconds"]),
    ("together", &[]),
];
const OTHER_KEYS: [&str; 5] = ["seconds", "ease", "axis", "speed", "volume"];
pub(crate) const EMITTER_KEYS: &[&str] =
    &["color", "count", "size", "speed", "lifetime", "gravity", "spread", "offset"];

const MAX_STEP_S: f64 = 3600.0;
const DEFAULT_CHANGE_S: f64 = 0.5;
const DEFAULT_BURST_S: f64 = 0.2;
/// The length taken for a clip or a sound whose file does not say.
const UNKNOWN_LENGTH_S: f64 = 1.0;

/// Every key that some kind of step takes.
pub(crate) fn step_keys() -> Vec<&'static str> {
    STEPS.iter().map(|(kind, _)| *kind).chain(OTHER_KEYS).collect()
}

/// Parses the argument of `look:play`. Clips take their lengths from `model`, where it has them.
pub fn parse_timeline(value: &Value, model: Option<&str>, assets: &Assets) -> Result<Timeline, InvalidValue> {
    read_value("timeline", value, |node, report| {
        read_timeline(ParseContext { assets, report, animated: model }, node)
    })
}

/// Parses the argument of `look:sound`.
pub fn parse_sound(name: &Value, assets: &Assets) -> Result<Timeline, InvalidValue> {
    let name = read_value("sound", name, |node, report| ParseContext::new(assets, report).sound(node))?;
    let seconds = assets.sound_seconds(&name).unwrap_or(UNKNOWN_LENGTH_S).min(MAX_STEP_S);
    Ok(Timeline::Step(Step::Sound(name, 1.0), seconds))
}

/// Parses the argument of `look:say`.
pub fn parse_speech(text: &str) -> Result<Timeline, InvalidValue> {
    let text = read_value("a spoken line", &text.into(), |node, report| node.words(report, MAX_TEXT_CHARS))?;
    let seconds = reading_seconds(&text);
    Ok(Timeline::Step(Step::Say(text), seconds))
}

fn reading_seconds(text: &str) -> f64 {
    (3.0 + 0.06 * text.chars().count() as f64).min(12.0)
}

pub(crate) fn read_timeline(context: ParseContext<'_>, node: &ValueNode) -> Option<Timeline> {
    let steps = Cell::new(0);
    let timeline = read_nested(context, node, 1, &steps);
    if steps.get() > MAX_TIMELINE_STEPS {
        let why =
            format!("{} may have at most {MAX_TIMELINE_STEPS} steps, not {}", node.key_path, steps.get());
        return context.report.error(&node.key_path, why);
    }
    timeline
}

fn read_nested(
    context: ParseContext<'_>,
    node: &ValueNode,
    depth: usize,
    steps: &Cell<usize>,
) -> Option<Timeline> {
    let report = context.report;
    if depth > MAX_TIMELINE_DEPTH {
        return report.error(&node.key_path, format!("timelines may nest at most {MAX_TIMELINE_DEPTH} deep"));
    }
    let parts = |list: &ValueNode| {
        let list = list.list(report)?;
        steps.set(steps.get() + usize::from(list.is_empty()));
        let parts: Vec<_> = list.iter().map(|part| read_nested(context, part, depth + 1, steps)).collect();
        parts.into_iter().collect::<Option<Vec<_>>>()
    };
    let (kind, value) = match &node.data {
        NodeData::Plain(Value::Text(_)) => ("clip", node),
        NodeData::Table(entries) if entries.keys().all(|key| matches!(key, Key::Integer(_))) => {
            return parts(node).map(Timeline::Sequence);
        }
        NodeData::Table(_) => kind_of_step(context, node)?,
        _ => return node.wrong(report, "a clip's name, a step such as { wait = 1 }, or a list of those"),
    };
    if kind == "together" {
        return parts(value).map(Timeline::Together);
    }
    steps.set(steps.get() + 1);
    let (step, seconds) = read_step(context, kind, value, node)?;
    Some(Timeline::Step(step, node.number_or(report, "seconds", 0.0..=MAX_STEP_S, seconds.min(MAX_STEP_S))))
}

fn kind_of_step<'n>(context: ParseContext<'_>, node: &'n ValueNode) -> Option<(&'static str, &'n ValueNode)> {
    let (report, kinds) = (context.report, STEPS.map(|(kind, _)| kind));
    node.keys(report, &step_keys());
    let given: Vec<_> =
        STEPS.iter().filter_map(|(kind, keys)| Some((*kind, *keys, node.get(kind)?))).collect();
    let (kind, keys, value) = match given[..] {
        [step] => step,
        // An unknown key has been reported.
        [] if node.named(report).iter().any(|(key, _)| !OTHER_KEYS.contains(key)) => return None,
        _ => {
            let why = format!("{} needs exactly one of {}", node.key_path, kinds.join(", "));
            return report.error(&node.key_path, why + "; for several at once, use { together = { ... } }");
        }
    };
    for unused in OTHER_KEYS.iter().filter(|key| !keys.contains(key)).filter_map(|key| node.get(key)) {
        report.note(&unused.key_path, format!("{} does not apply to {kind:?}", unused.key_path));
    }
    Some((kind, value))
}

/// A step, and how long it lasts unless it says.
fn read_step(
    context: ParseContext<'_>,
    kind: &str,
    value: &ValueNode,
    node: &ValueNode,
) -> Option<(Step, f64)> {
    let report = context.report;
    let eases = [("smooth", Ease::Smooth), ("linear", Ease::Linear)];
    let ease = node.get("ease").and_then(|ease| ease.choice(report, &eases)).unwrap_or_default();
    Some(match kind {
        "move" => (Step::Move(value.vector(report, MAX_SIZE_M)?, ease), DEFAULT_CHANGE_S),
        "turn" => {
            let axis = node.get("axis").and_then(|axis| axis.direction(report)).unwrap_or_else(Vector::y);
            (Step::Turn(axis * value.radians(report)?, ease), DEFAULT_CHANGE_S)
        }
        "scale" => (Step::Scale(value.number(report, 0.0..=*SCALE.end())?, ease), DEFAULT_CHANGE_S),
        "tint" => (Step::Tint(value.color(report)?, ease), DEFAULT_CHANGE_S),
        "clip" => {
            let speed = node.number_or(report, "speed", 0.01..=100.0, 1.0);
            let clip = value.words(report, MAX_LABEL_CHARS)?;
            let seconds = context.assets.clip_seconds(context.animated, &clip).unwrap_or(UNKNOWN_LENGTH_S);
            (Step::Clip(clip, speed), seconds / speed)
        }
        "sound" => {
            let (volume, name) = (node.number_or(report, "volume", 0.0..=4.0, 1.0), context.sound(value)?);
            let seconds = context.assets.sound_seconds(&name).unwrap_or(UNKNOWN_LENGTH_S);
            (Step::Sound(name, volume), seconds)
        }
        "particles" => (Step::Particles(read_emitter(context, value)?), DEFAULT_BURST_S),
        "say" => {
            let text = value.words(report, MAX_TEXT_CHARS)?;
            let seconds = reading_seconds(&text);
            (Step::Say(text), seconds)
        }
        _ => (Step::Wait, value.number(report, 0.0..=MAX_STEP_S)?),
    })
}

pub(crate) fn read_emitter(context: ParseContext<'_>, node: &ValueNode) -> Option<Emitter> {
    let report = context.report;
    node.keys(report, EMITTER_KEYS)?;
    Some(Emitter {
        color: context.color(node).unwrap_or(WHITE),
        count: node
            .get("count")
            .and_then(|count| count.whole_number(report, 0..=MAX_PARTICLES))
            .unwrap_or(20),
        size: node.number_or(report, "size", 0.001..=100.0, 0.1),
        speed: node.number_or(report, "speed", 0.0..=MAX_SPEED_M_S, 2.0),
        lifetime: node.number_or(report, "lifetime", 0.01..=60.0, 1.0),
        gravity: node.number_or(report, "gravity", -1000.0..=1000.0, 0.0),
        spread: node.number_or(report, "spread", 0.0..=180.0, 180.0).to_radians(),
        offset: context.offset(node),
    })
}

//! Reads timelines, and fills in the length of each clip, sound and spoken line.

use dee_model::ids::EntityId;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::Vector;
use dee_model::text;
use dee_model::timeline::{
    Ease, Emitter, MAX_PARTICLES, MAX_TIMELINE_DEPTH, MAX_TIMELINE_STEPS, Step, Timeline,
};
use dee_model::value::{Key, Value};

use crate::assets::Assets;
use crate::error::InvalidValue;
use crate::parse::cameras::read_camera_step;
use crate::parse::context::{MAX_LABEL_CHARS, MAX_SIZE_M, MAX_TEXT_CHARS, ParseContext, SCALE, WHITE};
use crate::tree::node::{NodeData, ValueNode, read_value};

/// A kind of step, with the other keys that it takes.
type StepKind = (&'static str, &'static [&'static str]);

const LOOK_STEPS: &[StepKind] = &[
    ("move", &["seconds", "ease"]),
    ("turn", &["seconds", "ease", "axis"]),
    ("scale", &["seconds", "ease"]),
    ("tint", &["seconds", "ease"]),
    ("clip", &["seconds", "speed"]),
    ("particles", &["seconds"]),
    ("say", &["seconds"]),
];
const CAMERA_STEPS: &[StepKind] = &[
    ("to", &["seconds", "ease", "offset"]),
    ("look_at", &["seconds", "ease", "offset"]),
    ("shake", &["seconds"]),
    ("fade", &["seconds", "ease"]),
];
const SHARED_STEPS: &[StepKind] = &[("sound", &["seconds", "volume"]), ("wait", &[]), ("together", &[])];
const OTHER_KEYS: [&str; 6] = ["seconds", "ease", "axis", "speed", "volume", "offset"];
pub(crate) const EMITTER_KEYS: &[&str] =
    &["color", "count", "size", "speed", "lifetime", "gravity", "spread", "offset"];

const MAX_STEP_S: f64 = 3600.0;
const DEFAULT_CHANGE_S: f64 = 0.5;
const DEFAULT_BURST_S: f64 = 0.2;
/// The length taken for a clip or a sound whose file does not say.
const UNKNOWN_LENGTH_S: f64 = 1.0;

/// Gives the model that an entity has now.
pub(crate) type ModelOf<'a> = &'a dyn Fn(EntityId) -> Option<String>;

/// What plays a timeline.
#[derive(Clone, Copy)]
pub(crate) enum Performer<'a> {
    Look,
    Camera,
    /// The looks and the cameras of the entities that its steps name.
    Actors(ModelOf<'a>),
}

impl Performer<'_> {
    fn kinds(self) -> Vec<StepKind> {
        match self {
            Self::Look => [LOOK_STEPS, SHARED_STEPS].concat(),
            Self::Camera => [CAMERA_STEPS, SHARED_STEPS].concat(),
            Self::Actors(_) => [LOOK_STEPS, CAMERA_STEPS, SHARED_STEPS].concat(),
        }
    }

    /// Every key that some kind of its steps takes.
    pub(crate) fn step_keys(self) -> Vec<&'static str> {
        let kinds = self.kinds();
        let others = OTHER_KEYS.into_iter().filter(|key| kinds.iter().any(|(_, keys)| keys.contains(key)));
        let actor = matches!(self, Self::Actors(_)).then_some("actor");
        kinds.iter().map(|(kind, _)| *kind).chain(others).chain(actor).collect()
    }
}

/// Parses the argument of `look:play`. Clips take their lengths from `model`, where it has them.
pub fn parse_timeline(value: &Value, model: Option<&str>, assets: &Assets) -> Result<Timeline, InvalidValue> {
    read_value("timeline", value, |node, report| {
        read_timeline(ParseContext { assets, report, animated: model }, node)
    })
}

/// Parses the argument of `camera:play`.
pub fn parse_camera_timeline(value: &Value, assets: &Assets) -> Result<Timeline, InvalidValue> {
    read_value("timeline", value, |node, report| {
        Some(TimelineReader::read(ParseContext::new(assets, report), Performer::Camera, node)?.0)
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
    (3.0 + 0.06 * text::plain(text).chars().count() as f64).min(12.0)
}

/// Reads a look's timeline.
pub(crate) fn read_timeline(context: ParseContext<'_>, node: &ValueNode) -> Option<Timeline> {
    Some(TimelineReader::read(context, Performer::Look, node)?.0)
}

pub(crate) struct TimelineReader<'a> {
    context: ParseContext<'a>,
    performer: Performer<'a>,
    kinds: Vec<StepKind>,
    keys: Vec<&'static str>,
    /// The steps so far. An empty list counts as one.
    count: usize,
    actors: Vec<Option<EntityId>>,
}

impl<'a> TimelineReader<'a> {
    /// A timeline, and the actor of each of its steps in the order written.
    pub(crate) fn read(
        context: ParseContext<'a>,
        performer: Performer<'a>,
        node: &ValueNode,
    ) -> Option<(Timeline, Vec<Option<EntityId>>)> {
        let (kinds, keys) = (performer.kinds(), performer.step_keys());
        let mut reader = Self { context, performer, kinds, keys, count: 0, actors: Vec::new() };
        let timeline = reader.nested(node, 1, None);
        if reader.count > MAX_TIMELINE_STEPS {
            let why = format!(
                "{} may have at most {MAX_TIMELINE_STEPS} steps, not {}",
                node.key_path, reader.count
            );
            return context.report.error(&node.key_path, why);
        }
        Some((timeline?, reader.actors))
    }

    /// `actor` is that of the list which holds the node.
    fn nested(&mut self, node: &ValueNode, depth: usize, actor: Option<EntityId>) -> Option<Timeline> {
        let report = self.context.report;
        if depth > MAX_TIMELINE_DEPTH {
            return report
                .error(&node.key_path, format!("timelines may nest at most {MAX_TIMELINE_DEPTH} deep"));
        }
        let has_actors = matches!(self.performer, Performer::Actors(_));
        let actor = match node.get("actor").filter(|_| has_actors) {
            Some(ValueNode { data: NodeData::Plain(Value::Entity(own)), .. }) => Some(*own),
            Some(other) => return other.wrong(report, "an entity"),
            None => actor,
        };
        let is_actor = |key: &Key| has_actors && matches!(key, Key::Text(key) if key == "actor");
        let (kind, value) = match (&node.data, self.performer) {
            (NodeData::Table(entries), _)
                if entries.keys().all(|key| matches!(key, Key::Integer(_)) || is_actor(key)) =>
            {
                let items = entries.iter().filter(|(key, _)| !is_actor(key)).map(|(_, item)| item);
                let items = if node.get("actor").is_some() { items.collect() } else { node.list(report)? };
                return self.parts(items, depth, actor).map(Timeline::Sequence);
            }
            (NodeData::Table(_), _) => self.kind_of_step(node)?,
            (_, Performer::Camera) => {
                return node.wrong(report, "a step such as { shake = 0.3 }, or a list of those");
            }
            (NodeData::Plain(Value::Text(_)), _) => ("clip", node),
            _ => return node.wrong(report, "a clip's name, a step such as { wait = 1 }, or a list of those"),
        };
        if kind == "together" {
            return self.parts(value.list(report)?, depth, actor).map(Timeline::Together);
        }
        self.count += 1;
        self.actors.push(actor);
        let model = match (self.performer, actor) {
            (Performer::Actors(model_of), Some(actor)) if kind == "clip" => model_of(actor),
            (Performer::Actors(_), None) if kind != "wait" => {
                return report.error(&node.key_path, format!("{} needs \"actor\"", node.key_path));
            }
            _ => None,
        };
        let context = ParseContext { animated: model.as_deref().or(self.context.animated), ..self.context };
        let (step, seconds) = read_step(context, kind, value, node)?;
        Some(Timeline::Step(
            step,
            node.number_or(report, "seconds", 0.0..=MAX_STEP_S, seconds.min(MAX_STEP_S)),
        ))
    }

    fn parts(
        &mut self,
        list: Vec<&ValueNode>,
        depth: usize,
        actor: Option<EntityId>,
    ) -> Option<Vec<Timeline>> {
        self.count += usize::from(list.is_empty());
        let parts = Vec::from_iter(list.into_iter().map(|part| self.nested(part, depth + 1, actor)));
        parts.into_iter().collect()
    }

    fn kind_of_step<'n>(&self, node: &'n ValueNode) -> Option<(&'static str, &'n ValueNode)> {
        let report = self.context.report;
        node.keys(report, &self.keys);
        let given = Vec::from_iter(
            self.kinds.iter().filter_map(|(kind, keys)| Some((*kind, *keys, node.get(kind)?))),
        );
        let (kind, keys, value) = match given[..] {
            [step] | [step @ ("to", ..), ("look_at", ..)] => step,
            // An unknown key has been reported.
            [] if node.named(report).iter().any(|(key, _)| !self.keys.contains(key)) => return None,
            _ => {
                let kinds = Vec::from_iter(self.kinds.iter().map(|(kind, _)| *kind));
                let why = format!("{} needs exactly one of {}", node.key_path, kinds.join(", "));
                return report
                    .error(&node.key_path, why + "; for several at once, use { together = { ... } }");
            }
        };
        let unused = OTHER_KEYS.iter().filter(|key| self.keys.contains(key) && !keys.contains(key));
        for unused in unused.filter_map(|key| node.get(key)) {
            report.note(&unused.key_path, format!("{} does not apply to {kind:?}", unused.key_path));
        }
        Some((kind, value))
    }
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
        "wait" => (Step::Wait, value.number(report, 0.0..=MAX_STEP_S)?),
        _ => {
            let (step, seconds) = read_camera_step(context, kind, value, node)?;
            (Step::Camera(step, ease), seconds)
        }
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

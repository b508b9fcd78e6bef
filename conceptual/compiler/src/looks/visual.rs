//! Reads a type's visual representative.

use dee_model::limits::MAX_SPEED_M_S;
use dee_model::look::{FieldTest, Light, LookState, Meter, Visual, Wardrobe};
use dee_model::space::Vector;
use dee_model::value::Value;

use super::{Reader, WHITE, look};
use crate::fields::{Field, FieldKind, See};
use crate::model::Class;
use crate::node::{Data, Node};
use crate::report::Report;
use crate::shapes;
use crate::verbs::label_for;

const KEYS: [&str; 11] =
    ["shape", "offset", "yaw", "tag", "gaits", "sound", "particles", "states", "hud", "emotes", "wardrobe"];
/// The most states, meters, gaits, emotes, or colours or parts in a wardrobe.
const MAX_ENTRIES: usize = 64;
const ANY_NUMBER: std::ops::RangeInclusive<f64> = f64::MIN..=f64::MAX;

pub(crate) fn check_keys(node: &Node, report: &Report) {
    node.keys(report, &[&look::KEYS[..], &KEYS].concat());
}

impl Reader<'_> {
    /// Reads a visual representative whose keys have been checked.
    pub(crate) fn visual(&self, node: &Node) -> Option<Visual> {
        let (report, look) = (self.report, self.look(node));
        let own = Reader { animated: look.model.as_deref(), ..*self };
        let gait = |(clip, speed): (&str, &Node)| {
            Some((clip.to_owned(), speed.number(report, 0.0..=MAX_SPEED_M_S)?))
        };
        let mut gaits: Vec<_> = self.entries(node, "gaits").filter_map(gait).collect();
        gaits.sort_by(|a, b| a.1.total_cmp(&b.1));
        let emote = |(name, emote): (&str, &Node)| Some((name.to_owned(), own.timeline(emote)?));
        let items = |key| node.items(report, key, MAX_ENTRIES).into_iter();
        Some(Visual {
            offset: self.offset(node),
            yaw: self.yaw(node),
            tag: node.boolean_or(report, "tag", false),
            gaits,
            sound: node.given("sound").and_then(|sound| self.sound(sound)),
            particles: node.given("particles").and_then(|particles| self.emitter(particles)),
            states: items("states").filter_map(|state| own.state(state)).collect(),
            hud: items("hud").filter_map(|meter| self.meter(meter)).collect(),
            emotes: self.entries(node, "emotes").filter_map(emote).collect(),
            wardrobe: node.given("wardrobe").and_then(|wardrobe| self.wardrobe(wardrobe)).unwrap_or_default(),
            shape: node.given("shape").map_or(Some(None), |shape| shapes::drawn(shape, report).map(Some))?,
            look,
        })
    }

    fn entries<'n>(&self, node: &'n Node, key: &str) -> impl Iterator<Item = (&'n str, &'n Node)> + use<'n> {
        let entries = |table: &'n Node| table.at_most(self.report, MAX_ENTRIES, table.named(self.report));
        node.given(key).map(entries).unwrap_or_default().into_iter()
    }

    fn state(&self, node: &Node) -> Option<LookState> {
        let report = self.report;
        node.keys(report, &["field", "is", "above", "below", "look", "clip", "play"])?;
        let bound = |key| node.get(key)?.number(report, ANY_NUMBER);
        let test = match (node.get("is"), bound("above"), bound("below")) {
            (None, None, None) => FieldTest::Truthy,
            (None, above, below) => FieldTest::Between(above, below),
            (Some(value), None, None) => FieldTest::Is(value.value(report)?),
            _ => {
                return report
                    .error(&node.spot, format!("{} takes is, or above and below, not both", node.spot));
            }
        };
        let changes = node.get("look").and_then(|changes| changes.keys(report, &look::KEYS));
        let mut look = changes.map(|changes| self.look(changes)).unwrap_or_default();
        if changes.and_then(|changes| changes.get("light")).is_some_and(Node::is_false) {
            look.light = Some(Light {
                color: WHITE,
                range: 0.0,
                strength: 0.0,
                offset: Vector::zeros(),
                flicker: 0.0,
            });
        }
        let own = Reader { animated: look.model.as_deref().or(self.animated), ..*self };
        Some(LookState {
            test,
            clip: self.label(node, "clip"),
            play: node.get("play").and_then(|play| own.timeline(play)),
            field: node.required(report, "field")?.text(report)?.to_owned(),
            look,
        })
    }

    fn meter(&self, node: &Node) -> Option<Meter> {
        let report = self.report;
        node.keys(report, &["field", "label", "max", "color", "overhead"])?;
        let field = node.required(report, "field")?.text(report)?;
        let max = node.get("max").and_then(|max| match &max.data {
            Data::Plain(name @ Value::Text(_)) => Some(name.clone()),
            _ => max.number(report, ANY_NUMBER).map(Value::Number),
        });
        Some(Meter {
            field: field.to_owned(),
            label: self.label(node, "label").unwrap_or_else(|| label_for(field)),
            max: max.unwrap_or_default(),
            color: self.color(node),
            overhead: node.boolean_or(report, "overhead", false),
        })
    }

    fn wardrobe(&self, node: &Node) -> Option<Wardrobe> {
        let report = self.report;
        node.keys(report, &["colors", "parts"])?;
        let choices = |(name, choices): (&str, &Node)| {
            let choices = self.parts(choices).into_iter().filter_map(|(choice, part)| Some((choice, part?)));
            (name.to_owned(), choices.collect())
        };
        let colors = node.items(report, "colors", MAX_ENTRIES).into_iter();
        Some(Wardrobe {
            colors: colors.filter_map(|color| color.color(report)).collect(),
            parts: self.entries(node, "parts").map(choices).collect(),
        })
    }
}

/// Checks that the fields which a visual's states and meters follow are ones that clients are shown.
pub(crate) fn check_fields(visual: &Node, class: Option<&Class>, report: &Report) {
    for state in visual.items(report, "states", MAX_ENTRIES) {
        let Some(field) = visible(state.get("field"), class, report) else { continue };
        state.get("is").map(|value| field.accept(value, report));
        state.get("above").or(state.get("below")).inspect(|bound| check_numeric(field, bound, report));
    }
    for meter in visual.items(report, "hud", MAX_ENTRIES) {
        let fields = [meter.get("field"), meter.get("max")].map(|name| visible(name, class, report));
        for (field, max) in fields.into_iter().filter_map(|field| field.zip(meter.get("max"))) {
            check_numeric(field, max, report);
        }
    }
}

fn visible<'c>(node: Option<&Node>, class: Option<&'c Class>, report: &Report) -> Option<&'c Field> {
    let Node { spot, data: Data::Plain(Value::Text(name)) } = node? else { return None };
    let why = match class.map(|class| (class, class.fields.get(name))) {
        Some((_, Some(field))) if field.see != See::Nobody => return Some(field),
        Some((class, Some(_))) => {
            format!("clients are not shown {}.{name}; give it see = \"all\"", class.name)
        }
        Some((class, None)) => class.no_such_field(name),
        None => "the type has no conceptual class".to_owned(),
    };
    report.error(spot, format!("{spot}: {why}"))
}

fn check_numeric(field: &Field, bound: &Node, report: &Report) {
    if !matches!(field.kind, FieldKind::Number | FieldKind::Integer) {
        let (name, kind) = (&field.name, field.kind.name());
        report
            .note(&bound.spot, format!("{} needs a number, but the type of {name:?} is {kind}", bound.spot));
    }
}

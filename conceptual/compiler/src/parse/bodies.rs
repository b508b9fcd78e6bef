//! Reads dynamic representatives, and says which keys each kind of body has.

use dee_model::catalog::{BodyKind, Dynamic, Layers, MAX_LAYERS, Setting};
use dee_model::space::{Pose, Vector};
use dee_model::value::Value;
use dee_model::vehicle::Handling;
use dee_script::did_you_mean;
use indexmap::IndexSet;

use crate::error::InvalidValue;
use crate::options::SETTING_KEYS;
use crate::parse::body_settings::{read_setting, read_settings};
use crate::parse::context::{MAX_SIZE_M, ParseContext};
use crate::parse::modes::read_modes;
use crate::parse::shapes;
use crate::parse::vehicles::{read_propulsion, read_seats, read_wheels};
use crate::tree::node::{ValueNode, read_value};
use crate::tree::report::Report;

const UP: Vector = Vector::new(0.0, 1.0, 0.0);
/// Each kind, with its defaults.
const KINDS: [(&str, BodyKind); 8] = [
    ("fixed", BodyKind::Fixed),
    ("mobile", BodyKind::Mobile { mass: 1.0, ccd: false }),
    ("character", BodyKind::Character { speed: 4.0, jump: 5.0, solid: false }),
    ("hinge", BodyKind::Hinge { axis: UP, pivot: Vector::new(0.0, 0.0, 0.0) }),
    ("slider", BodyKind::Slider { axis: UP }),
    ("sensor", BodyKind::Sensor),
    ("projectile", BodyKind::Projectile { lifetime: 5.0 }),
    ("vehicle", BodyKind::Vehicle(Handling::DEFAULT)),
];
const COMMON_KEYS: [&str; 5] = ["kind", "shape", "layer", "ignores", "seats"];
/// The keys that only some kinds have, and that `body:set` cannot change.
const FIXED_KEYS: [&str; 5] = ["axis", "pivot", "modes", "moves", "wheels"];
/// The keys whose entries a type inherits one by one.
pub(crate) const NAMED_TABLES: &[&str] = &["modes", "seats"];

/// A kind's name, as a declaration writes it.
pub fn kind_name(kind: BodyKind) -> &'static str {
    let same = |(_, other): &&(_, BodyKind)| std::mem::discriminant(other) == std::mem::discriminant(&kind);
    KINDS.iter().find(same).expect("every kind is listed").0
}

fn keys_of(kind: BodyKind) -> &'static [&'static str] {
    match kind {
        BodyKind::Fixed => &["friction", "restitution"],
        BodyKind::Mobile { .. } => &["friction", "restitution", "mass", "ccd", "gravity"],
        BodyKind::Character { .. } => &[
            "friction",
            "restitution",
            "speed",
            "jump",
            "solid",
            "gravity",
            "step",
            "slope",
            "air_jumps",
            "swim",
            "climb",
            "fly",
            "face",
            "modes",
        ],
        BodyKind::Hinge { .. } | BodyKind::Slider { .. } => &["friction", "restitution", "axis", "pivot"],
        BodyKind::Sensor => &["medium", "push"],
        BodyKind::Projectile { .. } => &["friction", "restitution", "lifetime", "gravity"],
        BodyKind::Vehicle(_) => &[
            "friction",
            "restitution",
            "mass",
            "speed",
            "acceleration",
            "turn",
            "gravity",
            "moves",
            "wheels",
        ],
    }
}

/// Those of [`SETTING_KEYS`] that a kind of body has.
pub(crate) fn setting_keys(kind: BodyKind) -> impl Iterator<Item = &'static str> + Clone {
    keys_of(kind).iter().copied().filter(|key| SETTING_KEYS.contains(key))
}

/// One key of `body:set`, held to the same bounds as a declaration.
pub fn parse_setting(dynamic: &Dynamic, key: &str, value: &Value) -> Result<Setting, InvalidValue> {
    let keys = setting_keys(dynamic.kind);
    if !keys.clone().any(|known| known == key) {
        return Err(InvalidValue::new(format!(
            "a {} body has no key {key:?} to set{}",
            kind_name(dynamic.kind),
            did_you_mean(key, keys)
        )));
    }
    read_value(key, value, |node, report| read_setting(key, node, report))
}

pub(crate) fn check_keys(node: &ValueNode, report: &Report) {
    node.keys(report, &[&COMMON_KEYS[..], &SETTING_KEYS, &FIXED_KEYS].concat());
}

/// Reads `merged`, which is `own` over what it inherits. An inherited key that the kind does not take is dropped.
pub(crate) fn dynamic(
    merged: &ValueNode,
    own: Option<&ValueNode>,
    layers: &LayerNames,
    context: ParseContext<'_>,
) -> Option<Dynamic> {
    let report = context.report;
    let kind = merged.required(report, "kind").and_then(|kind| kind.choice(report, &KINDS));
    let shape = merged.required(report, "shape").and_then(|shape| shapes::solid(shape, context));
    let layers = layers.read(merged, report);
    let keys = kind.map_or(&SETTING_KEYS[..], keys_of);
    let settings = read_settings(merged, keys, report);
    let kind = kind?;
    let others = SETTING_KEYS.iter().chain(&FIXED_KEYS).filter(|key| !keys.contains(key));
    for node in others.filter_map(|key| own?.get(key)) {
        report.note(
            &node.key_path,
            format!("{} does not apply to the kind {:?}", node.key_path, kind_name(kind)),
        );
    }
    let axis = || merged.get("axis").and_then(|axis| axis.direction(report)).unwrap_or(UP);
    let pivot = || merged.get("pivot").and_then(|pivot| pivot.vector(report, MAX_SIZE_M)).unwrap_or_default();
    let kind = match kind {
        BodyKind::Hinge { .. } => BodyKind::Hinge { axis: axis(), pivot: pivot() },
        BodyKind::Slider { .. } => BodyKind::Slider { axis: axis() },
        BodyKind::Vehicle(handling) => {
            BodyKind::Vehicle(Handling { moves: read_propulsion(merged, report), ..handling })
        }
        other => other,
    };
    let seats = read_seats(merged, own, kind, report);
    let modes = if keys.contains(&"modes") { read_modes(merged, context) } else { Default::default() };
    let shape = shape?;
    let wheels = match kind {
        BodyKind::Vehicle(handling) => read_wheels(merged, handling.moves, &shape, report),
        _ => Default::default(),
    };
    Some(Dynamic { layers, seats, modes, wheels, ..Dynamic::new(kind, shape) }.with(&settings))
}

/// Why a body is too large to move in zones of this size, if it is.
pub(crate) fn too_large(dynamic: &Dynamic, zone_size: f64) -> Option<String> {
    let others = dynamic.modes.iter().filter_map(|mode| mode.shape.as_ref());
    let own = dynamic.shape.bounds(&Pose::default());
    let bounds = others.fold(own, |bounds, shape| bounds.union(shape.bounds(&Pose::default())));
    let size = bounds.max - bounds.min;
    let across = match dynamic.kind {
        BodyKind::Fixed | BodyKind::Sensor => return None,
        BodyKind::Character { .. } | BodyKind::Slider { .. } => size.x.max(size.z),
        _ => size.max(),
    };
    (across > zone_size).then(|| {
        format!("is {across} m across, but a body that moves may be at most one zone ({zone_size} m)")
    })
}

/// A game's collision layers. A layer's number is its index.
pub(crate) struct LayerNames(IndexSet<String>);

impl LayerNames {
    /// The layers that these dynamic representatives are on.
    pub(crate) fn of<'a>(dynamics: impl Iterator<Item = &'a ValueNode>, report: &Report) -> Self {
        let mut names = IndexSet::from(["default".to_owned()]);
        for node in dynamics.filter_map(|dynamic| dynamic.get("layer")) {
            if node.text(report).is_some_and(|name| names.insert(name.to_owned())) && names.len() > MAX_LAYERS
            {
                report.note(
                    &node.key_path,
                    format!("a game may have at most {MAX_LAYERS} layers, counting \"default\""),
                );
            }
        }
        Self(names)
    }

    fn read(&self, dynamic: &ValueNode, report: &Report) -> Layers {
        let number = |node: &ValueNode| {
            let name = node.text(report)?;
            let index =
                self.0.get_index_of(name).or_else(|| report.unknown(&node.key_path, "layer", name, &self.0));
            index.filter(|index| *index < MAX_LAYERS)
        };
        let ignored = dynamic.get("ignores").and_then(|ignores| ignores.list(report)).unwrap_or_default();
        Layers {
            layer: dynamic.get("layer").and_then(number).unwrap_or(0) as u8,
            ignores: ignored.into_iter().filter_map(number).fold(0, |mask, layer| mask | 1 << layer),
        }
    }
}

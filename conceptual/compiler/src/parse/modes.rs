//! Reads a character's movement modes.

use std::sync::Arc;

use dee_model::body::{MAX_MODES, Medium, Mode};
use dee_model::look::SEATED_MODE;

use crate::parse::body_settings::read_settings;
use crate::parse::context::ParseContext;
use crate::parse::keyboard::read_key;
use crate::parse::shapes;
use crate::tree::node::ValueNode;

const KEYS: [&str; 4] = ["key", "toggle", "shape", "allowed"];
const SETTINGS: [&str; 10] =
    ["speed", "jump", "step", "slope", "gravity", "air_jumps", "swim", "climb", "fly", "face"];

/// The modes that the engine puts a body in, which no type may declare.
pub(crate) fn built_in_modes() -> [&'static str; 3] {
    [Medium::Water.mode_name(), Medium::Ladder.mode_name(), SEATED_MODE]
}

/// In order of name, except that those with a shape come last. So crouching wins over sprinting when both are held.
pub(crate) fn read_modes(dynamic: &ValueNode, context: ParseContext<'_>) -> Arc<[Mode]> {
    let declared = dynamic.entries(context.report, "modes", MAX_MODES).into_iter();
    let mut modes: Vec<_> = declared.filter_map(|(name, node)| read_mode(name, node, context)).collect();
    modes.sort_by_key(|mode| mode.shape.is_some());
    modes.into()
}

fn read_mode(name: &str, node: &ValueNode, context: ParseContext<'_>) -> Option<Mode> {
    let (report, key_path) = (context.report, &node.key_path);
    if built_in_modes().contains(&name) {
        let message =
            format!("{key_path}: {name:?} is one of the engine's own modes; give this one another name");
        return report.error(key_path, message);
    }
    node.keys(report, &[&KEYS[..], &SETTINGS].concat())?;
    Some(Mode {
        name: name.to_owned(),
        key: node.given("key").and_then(|key| read_key(key, report)),
        toggle: node.boolean_or(report, "toggle", false),
        shape: node.given("shape").and_then(|shape| shapes::solid(shape, context)),
        settings: read_settings(node, &SETTINGS, report),
        allowed: node.boolean_or(report, "allowed", true),
    })
}

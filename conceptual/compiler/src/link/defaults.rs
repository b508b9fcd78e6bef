//! The `[defaults]` of `game.toml`: tunes that are written down, for classes whose source the game cannot change.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::value::Value;
use indexmap::IndexMap;

use crate::content::Class;
use crate::link::types::field_values;
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

/// Each value, by `Class.field`.
pub(crate) fn link(
    node: Option<&ValueNode>,
    classes: &IndexMap<String, Rc<Class>>,
    report: &Report,
) -> BTreeMap<String, Value> {
    let mut defaults = BTreeMap::new();
    for (name, fields) in node.map(|node| node.named(report)).unwrap_or_default() {
        let class =
            classes.get(name).or_else(|| report.unknown(&fields.key_path, "class", name, classes.keys()));
        let values = class.map(|class| field_values(Some(fields), Some(class), report)).unwrap_or_default();
        defaults.extend(values.into_iter().map(|(field, value)| (format!("{name}.{field}"), value)));
    }
    defaults
}

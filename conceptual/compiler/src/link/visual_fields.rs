//! Checks a visual's states and meters against its type's class.

use dee_model::interface::ValueKind;
use dee_model::value::Value;

use crate::content::Class;
use crate::parse::fields::{Field, See};
use crate::parse::visuals::MAX_ENTRIES;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

/// Checks that the fields which a visual's states and meters follow are ones that clients are shown.
pub(crate) fn check_fields(visual: &ValueNode, class: Option<&Class>, report: &Report) {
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

fn visible<'c>(node: Option<&ValueNode>, class: Option<&'c Class>, report: &Report) -> Option<&'c Field> {
    let ValueNode { key_path, data: NodeData::Plain(Value::Text(name)) } = node? else { return None };
    let why = match class.map(|class| (class, class.fields.get(name))) {
        Some((_, Some(field))) if field.see != See::Nobody => return Some(field),
        Some((class, Some(_))) => {
            format!("clients are not shown {}.{name}; give it see = \"all\"", class.name)
        }
        Some((class, None)) => class.no_such_field(name),
        None => "the type has no conceptual class".to_owned(),
    };
    report.error(key_path, format!("{key_path}: {why}"))
}

fn check_numeric(field: &Field, bound: &ValueNode, report: &Report) {
    if !matches!(field.kind, ValueKind::Number | ValueKind::Integer) {
        let (name, kind) = (&field.name, field.kind.name());
        report.note(
            &bound.key_path,
            format!("{} needs a number, but the type of {name:?} is {kind}", bound.key_path),
        );
    }
}

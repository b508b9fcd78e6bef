//! Checks a visual's states and meters against its type's class and modes.

use dee_model::interface::ValueKind;
use dee_model::value::{Key, Value};
use dee_script::did_you_mean;

use crate::content::Class;
use crate::parse::fields::{Field, See};
use crate::parse::modes::built_in_modes;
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

/// Checks that the modes which a visual's states follow are the engine's, or are declared in `dynamic`.
pub(crate) fn check_modes(visual: &ValueNode, dynamic: Option<&ValueNode>, report: &Report) {
    let mut known = Vec::from(built_in_modes());
    if let Some(NodeData::Table(modes)) = dynamic.and_then(|it| it.get("modes")).map(|modes| &modes.data) {
        let names = modes.iter().filter(|(_, mode)| !mode.is_false()).map(|(name, _)| name);
        known.extend(names.filter_map(|name| if let Key::Text(name) = name { Some(&**name) } else { None }));
    }
    for state in visual.items(report, "states", MAX_ENTRIES) {
        if let Some(ValueNode { key_path, data: NodeData::Plain(Value::Text(name)) }) = state.get("mode")
            && !known.contains(&name.as_str())
        {
            let hint = did_you_mean(name, known.iter().copied());
            report.note(key_path, format!("{key_path}: the type has no mode {name:?}{hint}"));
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

//! Finds verbs and modes of one entity type that are on one key. A client can give the key to only one of them.
//!
//! These are soft errors. A package changes with the engine, which must not stop a stored world from starting.

use std::collections::BTreeMap;

use dee_model::body::Mode;

use crate::content::Class;
use crate::tree::location::SourceLocation;
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

pub(crate) fn check_verbs(class: &Class, report: &Report) {
    let mut taken = BTreeMap::new();
    for verb in class.verbs.values() {
        let Some((key, first)) = verb.key.as_ref().and_then(|key| Some((key, taken.insert(key, verb)?)))
        else {
            continue;
        };
        let both = format!("the verbs {:?} and {:?} of {}", first.name, verb.name, class.name);
        report_clash(&both, key, [&verb.origin, &first.origin, &class.origin], report);
    }
}

/// `entity_type` is the type's declaration, and `dynamic` the table that its modes were read from.
pub(crate) fn check_modes(
    entity_type: &ValueNode,
    dynamic: &ValueNode,
    modes: &[Mode],
    class: Option<&Class>,
    report: &Report,
) {
    let (name, type_origin) = (&entity_type.key_path, entity_type.key_path.origin());
    let origin = |mode: &Mode| {
        let key = dynamic.get("modes").and_then(|modes| modes.get(&mode.name)?.get("key"));
        report.location_of(&key.unwrap_or(dynamic).key_path)
    };
    for (index, mode) in modes.iter().enumerate() {
        let Some(key) = &mode.key else { continue };
        let mut verbs = class.iter().flat_map(|class| class.verbs.values());
        if let Some(first) = modes[..index].iter().find(|other| other.key == mode.key) {
            let both = format!("the modes {:?} and {:?} of {name}", first.name, mode.name);
            report_clash(&both, key, [&origin(mode), &origin(first), type_origin], report);
        } else if let Some(verb) = verbs.find(|verb| verb.key == mode.key) {
            let both = format!("the mode {:?} and the verb {:?} of {name}", mode.name, verb.name);
            report_clash(&both, key, [&origin(mode), &verb.origin, type_origin], report);
        }
    }
}

/// Reports it at the first of `origins` that the designer can edit, or else at the last.
fn report_clash(both: &str, key: &str, origins: [&SourceLocation; 3], report: &Report) {
    let own = Vec::from_iter(origins.into_iter().filter(|origin| origin.is_games_own()));
    let files = Vec::from_iter(own.iter().map(|origin| origin.file.as_str()));
    let message = format!("{both} are both on the key {key:?}; give one of them another");
    report.add_soft(own.first().unwrap_or(&origins[2]).diagnostic(message), &files);
}

//! Works out each type's layout under new content, and which fields are renamed on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use dee_compiler::{Content, Field, is_bundled};

use super::files::Files;
use crate::state::{Blueprint, FieldLayout, Layout, Schema, Slot};

/// Replaces the layouts that a schema has inherited with those of its own content.
pub(super) fn update(schema: &mut Schema, content: &Content, files: &Files, rollback: bool) {
    for (layout, blueprint) in schema.numbering.types.iter_mut().zip(&schema.types) {
        if let Some(blueprint) = blueprint {
            *layout = next(layout, blueprint, content, files, rollback);
        }
    }
}

fn next(old: &Layout, blueprint: &Blueprint, content: &Content, files: &Files, rollback: bool) -> Layout {
    let field = |slot: &Slot| {
        let Field { kind, min, max, one_of, max_length, default, .. } = &slot.field;
        let rule = format!("{:?}", (kind, min, max, one_of, max_length, *default == Default::default()));
        (slot.name.to_string(), FieldLayout { default: slot.default.clone(), saved: slot.field.save, rule })
    };
    let class = |name: &String| {
        let class = &content.classes[name];
        (name.clone(), (class.version, class.fields.keys().cloned().collect()))
    };
    let renames = renames(old, blueprint, rollback);
    // A game cannot write a migration for a bundled package's class, so a field that a release drops from one is
    // hidden, as by a rollback, and does not keep the world from starting.
    let comes_with_engine = |class: &String| {
        let is_used = blueprint.declared.class.as_ref().is_some_and(|own| own.lineage.contains(class));
        let path = content.classes.get(class).filter(|_| is_used).map(|class| &*class.origin.file);
        path.is_some_and(|path| files.get(path).is_some_and(|bytes| is_bundled(path, bytes)))
    };
    let was_bundled = |field: &String| {
        old.classes.iter().any(|(class, (_, fields))| fields.contains(field) && comes_with_engine(class))
    };
    let gone = old.fields.iter().filter(|(name, field)| field.saved && blueprint.slot(name).is_none());
    let hidden = gone.filter(|(name, _)| !renames.contains_key(*name) && (rollback || was_bundled(name)));
    let dormant = old.dormant.iter().chain(hidden.map(|(name, _)| name));
    let mut former_names = old.former_names.clone();
    for (from, to) in renames
        .iter()
        .filter(|(from, to)| blueprint.slot(to).is_some_and(|it| it.field.was.as_ref() == Some(*from)))
    {
        former_names.insert(to.clone(), from.clone());
    }
    Layout {
        name: old.name.clone(),
        fields: blueprint.slots.iter().map(field).collect(),
        classes: blueprint.declared.class.iter().flat_map(|class| &class.lineage).map(class).collect(),
        dormant: dormant.filter(|name| blueprint.slot(name).is_none()).cloned().collect(),
        former_names,
        has_body: blueprint.declared.has_body(),
        renamed_methods: renamed_methods(old, blueprint),
    }
}

fn renamed_methods(old: &Layout, blueprint: &Blueprint) -> BTreeSet<(String, String)> {
    let Some(class) = &blueprint.declared.class else { return old.renamed_methods.clone() };
    let declared = class.renamed.iter().filter_map(|(from, to)| Some((from.clone(), to.clone()?)));
    // Two methods that exist together are no longer one.
    let is_one = |(from, to): &(String, String)| ![from, to].iter().all(|it| class.methods.contains_key(*it));
    old.renamed_methods.iter().cloned().chain(declared).filter(is_one).collect()
}

/// The new name of each field that is renamed, by `was` or by a rollback to before it was.
pub(super) fn renames(old: &Layout, new: &Blueprint, rollback: bool) -> BTreeMap<String, String> {
    let is_new = |name: &str| new.slot(name).is_some() && !old.fields.contains_key(name);
    let declared = new.slots.iter().filter(|slot| is_new(&slot.name)).filter_map(|slot| {
        Some((slot.field.was.clone().filter(|was| old.fields.contains_key(was))?, slot.name.to_string()))
    });
    // A rollback may cross any number of renames, in either direction.
    let earlier = |name: &str| {
        let first = old.former_names.get(name);
        iter::successors(first, |name| old.former_names.get(*name)).take(old.former_names.len())
    };
    let crossed = old.fields.keys().filter(|name| rollback && new.slot(name).is_none()).filter_map(|name| {
        let back = earlier(name).find(|former| is_new(former));
        let forward =
            || old.former_names.keys().find(|later| is_new(later) && earlier(later).any(|it| it == name));
        Some((name.clone(), back.or_else(forward)?.clone()))
    });
    declared.chain(crossed).collect()
}

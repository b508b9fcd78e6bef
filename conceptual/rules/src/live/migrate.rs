//! Brings the entities of each type into line with new content, or finds why they cannot be.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use dee_compiler::SourceLocation;
use dee_model::catalog::EntityType;
use dee_model::ids::{EntityId, TypeId};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_script::{describe, work_done};

use super::layout;
use super::open_change::OpenChange;
use super::preparation::Migrated;
use super::steps::{Fields, MigrationStep, MigrationSteps};
use crate::runtime;
use crate::runtime::PlacementIndex;
use crate::schedule::STEP_COST;
use crate::state::{Blueprint, EntitySpec, FieldLayout, Layout, WrittenFields};

/// The most entities of one type that a reload visits only to count them. A dry run counts them all.
const MAX_COUNTED: usize = 10_000;

/// Migrations that cost more than this in all, which is about 20 ms, take turns with play.
const QUICK_MIGRATION_COST: u64 = 4_000_000;

/// What changes for the entities of one type.
struct Migration<'a> {
    old: &'a Layout,
    new: &'a Layout,
    blueprint: &'a Blueprint,
    steps: Rc<MigrationSteps>,
    renames: BTreeMap<String, String>,
}

impl Migration<'_> {
    /// Whether any entity's written fields may have to change.
    fn needs_entities(&self) -> bool {
        let same = |(name, old): (&String, &FieldLayout)| {
            self.new.fields.get(name).is_some_and(|new| (new.saved, &new.rule) == (old.saved, &old.rule))
        };
        let wakes = self.old.dormant.iter().any(|name| self.new.fields.contains_key(name));
        !self.steps.due.is_empty() || !self.renames.is_empty() || wakes || !self.old.fields.iter().all(same)
    }

    fn origin(&self) -> &SourceLocation {
        let declared = &self.blueprint.declared;
        declared.class.as_ref().map_or(&declared.origin, |class| &class.origin)
    }

    /// Checks each value against its new declaration. What cannot be kept is reported by field.
    fn fit(&self, fields: Fields, mut mismatch: impl FnMut(&str, &SourceLocation, String)) -> WrittenFields {
        let mut fitted = WrittenFields::with_capacity(fields.len());
        let (moved, kept): (Fields, Fields) =
            fields.into_iter().partition(|(name, _)| self.renames.contains_key(name));
        let moved = moved.into_iter().map(|(name, value)| (self.renames[&name].clone(), value));
        for (name, value) in kept.into_iter().chain(moved).collect::<Fields>() {
            let unsaved = self.old.fields.get(&name).is_some_and(|field| !field.saved);
            match self.blueprint.slot(&name) {
                Some(slot) if value == Value::Nil && slot.field.default != Value::Nil => {}
                Some(slot) => match self.blueprint.check(slot, value) {
                    Ok(value) => fitted.push((slot.name.clone(), value)),
                    Err(_) if unsaved => {}
                    Err(reason) => {
                        mismatch(&name, &slot.field.origin, format!("{reason}; convert it in a migration"))
                    }
                },
                None if self.new.dormant.contains(&name) => fitted.push((name.into(), value)),
                None if unsaved || value == Value::Nil => {}
                None => {
                    let class = self.blueprint.title();
                    let remedy = format!(
                        "rename it with was = \"{name}\", or raise the class's version and leave it out in migrate"
                    );
                    mismatch(
                        &name,
                        self.origin(),
                        format!(
                            "{class} has no field \"{name}\", so its saved data would be dropped; {remedy}"
                        ),
                    );
                }
            }
        }
        fitted
    }

    /// Has the fields that drifted go on at their rates, within their new bounds.
    fn resume_drifts(&self, before: &WrittenFields, after: &mut WrittenFields, now: Time) {
        for (name, old) in before {
            let (Value::Drift(drift), name) =
                (old, self.renames.get(&**name).map_or(&**name, String::as_str))
            else {
                continue;
            };
            if let Some((_, value)) = after.iter_mut().find(|(new, _)| **new == *name)
                && let Some(slot) = self.blueprint.slot(name)
            {
                *value = slot.drifting(mem::take(value), drift.rate, Some(drift), now);
            }
        }
    }
}

/// Migrates every type that has entities, and gives the bodies whose shape or kind has changed.
pub(super) fn migrate_types(open_change: &mut OpenChange, placed: &PlacementIndex) -> Vec<EntityId> {
    let mut reshaped = Vec::new();
    for &id in open_change.new.type_ids.values() {
        let Some(old) = open_change.old.numbering.types.get(id.0 as usize) else { continue };
        if open_change
            .state
            .borrow()
            .entities
            .of_type(id)
            .all(|entity| open_change.removed_entities.contains(&entity))
        {
            continue;
        }
        let (new, blueprint) = (
            &open_change.new.numbering.types[id.0 as usize],
            open_change.new.blueprint(id).expect("it has an id"),
        );
        let (steps, renames) =
            (due_steps(open_change, old, blueprint), layout::renames(old, blueprint, open_change.rollback));
        let migration = Migration { old, new, blueprint, steps, renames };
        describe_migration(open_change, id, &migration);
        if migration.needs_entities() {
            migrate(open_change, id, &migration);
        }
        match (open_change.old.catalog.types.get(&id), open_change.new.catalog.types.get(&id)) {
            _ if old.has_body != new.has_body => embody(open_change, id, new.has_body, placed),
            (Some(before), Some(after))
                if (&before.dynamic, &before.visual) != (&after.dynamic, &after.visual) =>
            {
                let count = open_change.state.borrow().entities.of_type(id).len();
                open_change
                    .changes
                    .push(format!("the body or look of {} is changed, for {count} entities", new.name));
                reshaped.extend(if is_reshaped(before, after) {
                    surviving(open_change, id)
                } else {
                    Vec::new()
                });
                open_change.touched.extend(if open_change.dry_run || count <= MAX_COUNTED {
                    surviving(open_change, id)
                } else {
                    Vec::new()
                });
            }
            _ => {}
        }
    }
    open_change.touched.extend(&reshaped);
    reshaped
}

fn surviving(open_change: &OpenChange, id: TypeId) -> Vec<EntityId> {
    open_change
        .state
        .borrow()
        .entities
        .of_type(id)
        .filter(|entity| !open_change.removed_entities.contains(entity))
        .collect()
}

fn due_steps(open_change: &mut OpenChange, old: &Layout, blueprint: &Blueprint) -> Rc<MigrationSteps> {
    let mut steps = Vec::new();
    for name in blueprint.declared.class.iter().flat_map(|class| class.lineage.iter().rev()) {
        let (class, Some(&(saved, _))) = (&open_change.vm.content.classes[name], old.classes.get(name))
        else {
            continue;
        };
        if saved > class.version {
            let message = format!(
                "{name} is version {} here, but its entities have been through its migration to version {saved}, which cannot be undone",
                class.version
            );
            open_change.refuse(&class.origin, message);
        }
        if let Some(missing) = (saved + 1..=class.version).find(|step| !class.migrations.contains_key(step)) {
            // Taking the version now would mean that the function, once written, never ran.
            let message = format!(
                "{name} has entities at version {saved}, so version {} needs migrate[{missing}]",
                class.version
            );
            open_change.refuse(&class.origin, message);
        }
        let due =
            class.migrations.iter().filter(|(version, _)| (saved + 1..=class.version).contains(version));
        steps.extend(due.map(|(version, function)| MigrationStep {
            class: class.clone(),
            version: *version,
            function: function.clone(),
        }));
    }
    Rc::new(MigrationSteps { old: old.clone(), due: steps })
}

fn describe_migration(open_change: &mut OpenChange, id: TypeId, migration: &Migration) {
    let (state, name) = (open_change.state.borrow(), &migration.new.name);
    let count = state.entities.of_type(id).len();
    for MigrationStep { class, version, .. } in &migration.steps.due {
        open_change
            .changes
            .push(format!("{name}: {} migrates to version {version}, for {count} entities", class.name));
    }
    open_change
        .changes
        .extend(migration.renames.iter().map(|(from, to)| format!("{name}: {from} is renamed {to}")));
    for (field, new) in &migration.new.fields {
        let Some(old) = migration.old.fields.get(field).filter(|old| old.default != new.default) else {
            continue;
        };
        let change = format!(
            "{name}: the default of {field} goes from {} to {}",
            describe(&old.default),
            describe(&new.default)
        );
        open_change.changes.push(if open_change.dry_run || count <= MAX_COUNTED {
            let follows =
                |id: &EntityId| state.entities.get(*id).is_some_and(|entity| entity.written(field).is_none());
            let following: Vec<_> = state.entities.of_type(id).filter(follows).collect();
            open_change.touched.extend(&following);
            format!("{change}, for {} entities", following.len())
        } else {
            format!("{change}, for up to {count} entities")
        });
    }
}

fn migrate(open_change: &mut OpenChange, id: TypeId, migration: &Migration) {
    let saving = |(name, old): (&String, &FieldLayout)| {
        migration.new.fields.get(name).is_some_and(|new| new.saved != old.saved)
    };
    let resave = migration.old.fields.iter().any(saving);
    let mut mismatches = BTreeMap::<String, (SourceLocation, String, EntityId, usize)>::new();
    let entities = surviving(open_change, id);
    for (place, &entity) in entities.iter().enumerate() {
        let written = open_change
            .state
            .borrow()
            .entities
            .get(entity)
            .map(|entity| entity.fields.to_vec())
            .unwrap_or_default();
        let Some((after, now)) = run_steps(open_change, &entities[place..], &written, &migration.steps)
        else {
            return;
        };
        let mut fitted = migration.fit(after, |field, origin, message| {
            mismatches.entry(field.to_owned()).or_insert_with(|| (origin.clone(), message, entity, 0)).3 += 1;
        });
        migration.resume_drifts(&written, &mut fitted, now);
        let same = written.len() == fitted.len() && fitted.iter().all(|field| written.contains(field));
        if !same || (resave && !fitted.is_empty()) {
            open_change.touched.insert(entity);
            let state = &mut *open_change.state.borrow_mut();
            if let Err(reason) = state.entities.rewrite(&mut state.undo, entity, fitted) {
                mismatches
                    .entry(String::new())
                    .or_insert_with(|| (migration.origin().clone(), reason.0, entity, 0))
                    .3 += 1;
            }
        }
    }
    for (origin, message, first, count) in mismatches.into_values() {
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        let first = open_change.state.borrow().entities.describe(first);
        open_change.refuse(&origin, format!("{message} (in {first}{others})"));
    }
}

/// What the `migrate` functions make of the first entity's fields, and as of when. It is nothing if one fails, or
/// if these entities have been left to take turns.
fn run_steps(
    open_change: &mut OpenChange,
    entities: &[EntityId],
    written: &WrittenFields,
    steps: &Rc<MigrationSteps>,
) -> Option<(Fields, Time)> {
    let (entity, now, began) = (entities[0], open_change.state.borrow().now, work_done());
    let could_wait = match open_change.preparation.migrated(entity, written) {
        Some(Migrated::Done(_, then, fields)) => return Some((fields.clone(), *then)),
        Some(Migrated::InPlace) => false,
        None => open_change.preparation.can_wait() && !steps.due.is_empty(),
    };
    if could_wait && open_change.quick_work > QUICK_MIGRATION_COST {
        open_change.preparation.postpone(steps, entities);
        open_change.errors.push(steps.due[0].class.origin.diagnostic("its migration is still running"));
        return None;
    }
    let fields = steps.run(written, now, |step @ MigrationStep { class, version, .. }, given| {
        let returned = open_change.run(entity, true, |_, lua| step.call(lua, given));
        let refuse = |failure| {
            let entity = open_change.state.borrow().entities.describe(entity);
            let during = format!("in the migration of {} to version {version}, for {entity}", class.name);
            open_change.refuse_for(failure, &class.origin, &during);
        };
        returned.map_err(refuse).ok()
    });
    open_change.quick_work += if could_wait { STEP_COST + work_done() - began } else { 0 };
    Some((fields?, now))
}

/// Takes the bodies from a type's entities, or gives them new ones where they were placed or at the spawn point.
fn embody(open_change: &mut OpenChange, id: TypeId, has_body: bool, placed: &PlacementIndex) {
    let entities = surviving(open_change, id);
    let verb = if has_body { "gains" } else { "loses" };
    open_change.changes.push(format!(
        "{} {verb} its body, for {} entities",
        open_change.new.type_name(id),
        entities.len()
    ));
    let positions: BTreeMap<_, _> =
        open_change.lines.iter().filter_map(|it| Some((placed.entity(it)?, it))).collect();
    let mut state = open_change.state.borrow_mut();
    for entity in entities {
        let (home, holder) = (
            state.entities.get(entity).map(|entity| entity.home).unwrap_or_default(),
            state.holdings.holder(entity),
        );
        let world = if state.worlds.is_destroyed(home) { state.locations.world_of(entity) } else { home };
        let place = match positions.get(&entity) {
            Some(placement) => Some(runtime::place_of(placement, world)),
            None => state.spawn_point(world).ok(),
        };
        let spec =
            place.filter(|_| has_body).map(|place| EntitySpec { holder, ..EntitySpec::new(id, place) });
        let body = spec.map(|spec| state.new_body(&spec, entity));
        state.set_body(entity, body);
        if !has_body {
            state.teleport(entity, crate::state::exact_place(world, Default::default()));
        }
        open_change.touched.insert(entity);
    }
}

/// Whether custody must look again at the bodies of a type. Their owners follow the catalog by themselves.
fn is_reshaped(old: &EntityType, new: &EntityType) -> bool {
    let kind = |entity_type: &EntityType| entity_type.dynamic.as_ref().map(|it| mem::discriminant(&it.kind));
    old.shape() != new.shape() || kind(old) != kind(new)
}

//! Placements: each is made once and then belongs to play, so only an edit to its line changes it again.

use std::collections::{BTreeMap, BTreeSet};

use dee_compiler::{Diagnostic, Placement};
use dee_model::ids::EntityId;

use super::open_change::OpenChange;
use super::stored_placements::PlacementOutcome;
use crate::export::original_of;
use crate::runtime;
use crate::runtime::PlacementIndex;
use crate::state::{Reposition, RuleError, Schema, State};

/// How the lines of new content differ from those that have been made.
pub(super) struct Plan<'a> {
    placed: &'a PlacementIndex,
    removed: Vec<&'a (EntityId, Placement)>,
    /// The entities of removed lines that play has picked up, which live on without their names.
    released: BTreeSet<EntityId>,
    added: Vec<&'a Placement>,
    edited: Vec<(EntityId, &'a Placement, &'a Placement)>,
}

impl Plan<'_> {
    /// The entities whose lines give other fields than they did.
    pub(super) fn with_new_fields(&self) -> BTreeSet<EntityId> {
        self.edited.iter().filter(|(_, old, new)| old.fields != new.fields).map(|(id, ..)| *id).collect()
    }
}

fn is_edited(old: &Placement, new: &Placement) -> bool {
    (&old.entity_type, old.at, old.on_ground, angles(old), &old.fields, &old.joints)
        != (&new.entity_type, new.at, new.on_ground, angles(new), &new.fields, &new.joints)
}

fn angles(line: &Placement) -> [f64; 3] {
    [line.yaw_radians, line.pitch_radians, line.roll_radians]
}

/// The change that turns an entity as its line says.
fn turn_to(line: &Placement) -> Reposition {
    let tilt_radians = (line.pitch_radians, line.roll_radians);
    Reposition { yaw_radians: Some(line.yaw_radians), tilt_radians, ..Reposition::default() }
}

pub(super) fn plan<'a>(open_change: &mut OpenChange<'a>, placed: &'a PlacementIndex) -> Plan<'a> {
    let mut plan = Plan {
        placed,
        removed: Vec::new(),
        released: BTreeSet::new(),
        added: Vec::new(),
        edited: Vec::new(),
    };
    let mut kept = BTreeSet::new();
    for new in open_change.lines.iter() {
        match placed.get(new) {
            // An entity cannot change its type, so it is replaced, unless play has destroyed it.
            Some((id, old))
                if old.entity_type == new.entity_type
                    || open_change.state.borrow().entities.get(*id).is_none() =>
            {
                kept.insert(*id);
                plan.edited.extend(is_edited(old, new).then_some((*id, old, new)));
            }
            _ => plan.added.push(new),
        }
    }
    plan.removed = placed
        .of_worlds(|world| !open_change.lines.skips(world))
        .filter(|(id, _)| !kept.contains(id))
        .collect();
    let removed = plan.removed.iter().map(|(id, _)| *id);
    (plan.released, open_change.removed_entities) =
        removed.partition(|id| is_picked_up(&open_change.state.borrow(), *id));
    note(open_change, "removed", plan.removed.iter().map(|(_, old)| old));
    let released = plan.removed.iter().filter(|(id, _)| plan.released.contains(id));
    note(
        open_change,
        "left with whoever holds them",
        Vec::from_iter(released.map(|(_, old)| old)).into_iter(),
    );
    note(open_change, "added", plan.added.iter().copied());
    note(open_change, "edited", plan.edited.iter().map(|(.., new)| *new));
    plan
}

fn note<'p>(
    open_change: &mut OpenChange,
    what: &str,
    placements: impl ExactSizeIterator<Item = &'p Placement>,
) {
    const NAMED: usize = 5;
    let count = placements.len();
    let names: Vec<_> = placements.take(NAMED).map(|placement| placement.name.as_str()).collect();
    if count > 0 {
        let more = if count > NAMED { format!(" and {} more", count - NAMED) } else { String::new() };
        open_change.changes.push(format!("placements {what}: {}{more}", names.join(", ")));
    }
}

pub(super) fn apply_plan(open_change: &mut OpenChange, plan: Plan) -> Vec<(EntityId, PlacementOutcome)> {
    let (mut outcomes, mut emptied) = (Vec::new(), BTreeMap::new());
    for (id, old) in &plan.removed {
        if !plan.released.contains(id) {
            emptied.insert((&old.world, &old.name), (*id, remove(open_change, *id)));
        } else if open_change.state.borrow().entities.get(*id).is_some() {
            let state = &mut *open_change.state.borrow_mut();
            state.entities.rename(&mut state.undo, *id, None);
        }
        outcomes.push((*id, PlacementOutcome::Gone(old.clone())));
    }
    let mut made = PlacementIndex::default();
    let (mut created, mut adopted, first_created) =
        (Vec::new(), Vec::new(), open_change.state.borrow().entities.next_id());
    for &new in &plan.added {
        // An `on_destroy` above may have destroyed its instance.
        let is_gone = |state: &State| state.worlds.named(state.schema(), &new.world).is_err();
        if is_gone(&open_change.state.borrow()) {
            continue;
        }
        // An export that is put back into its own game must not double what was built there.
        let original = original_of(&open_change.state.borrow(), new);
        let outcome = match original {
            Some(id) => {
                take_over(&mut open_change.state.borrow_mut(), id, new).map(|()| adopted.push((id, new)))
            }
            None => runtime::create_placed(&mut open_change.state.borrow_mut(), new)
                .map(|id| created.push((id, new))),
        };
        outcome.unwrap_or_else(|reason| open_change.refuse(&new.origin, reason));
    }
    created.iter().chain(&adopted).for_each(|(id, new)| made.insert(*id, (*new).clone()));
    for &(id, old, new) in &plan.edited {
        let edited = edit(&mut open_change.state.borrow_mut(), id, old, new);
        edited.unwrap_or_else(|reason| open_change.refuse(&new.origin, reason));
    }
    for new in open_change.lines.iter() {
        let joined = runtime::rejoin(&mut open_change.state.borrow_mut(), new, plan.placed, &made);
        joined.unwrap_or_else(|reason| open_change.refuse(&new.origin, reason));
    }
    for &(id, new) in created.iter().take(if open_change.errors.is_empty() { usize::MAX } else { 0 }) {
        if let Err(failure) =
            open_change.run(id, false, |runtime, _| runtime.classes.call(id, "on_spawn", ()))
        {
            open_change.refuse_for(
                failure,
                &new.origin,
                &format!("in on_spawn of the placement \"{}\"", new.name),
            );
            break;
        }
    }
    let mut borrowed = open_change.state.borrow_mut();
    let state = &mut *borrowed;
    let initial = created
        .iter()
        .flat_map(|(id, _)| state.holdings.with_contents(*id))
        .filter(|id| *id >= first_created);
    let initial = BTreeSet::from_iter(initial);
    state.holdings.mark_initial(&mut state.undo, &state.entities, initial);
    for ((world, name), (old, contents)) in
        emptied.into_iter().filter(|(_, (_, contents))| !contents.is_empty())
    {
        let successor = made.named(world, name).map(|(id, _)| *id);
        let successor = successor.filter(|successor| is_alike(state, open_change.old, old, *successor));
        let is_moved = successor.is_some_and(|successor| {
            contents
                .iter()
                .all(|held| state.entities.get(*held).is_none() || state.put_in(*held, successor).is_ok())
        });
        let fate = if is_moved { "are in the new one" } else { "are left in the world" };
        open_change.changes.push(format!("{} things that play put in {name} {fate}", contents.len()));
    }
    drop(borrowed);
    let standing =
        created.into_iter().chain(adopted).chain(plan.edited.iter().map(|(id, _, new)| (*id, *new)));
    outcomes.extend(standing.map(|(id, new)| (id, PlacementOutcome::Stands(new.clone()))));
    open_change.touched.extend(outcomes.iter().map(|(id, _)| *id));
    outcomes
}

/// Destroys a line's entity, and gives what play had put in it. A broken `on_destroy` must not keep a
/// designer from removing it.
pub(super) fn remove(open_change: &mut OpenChange, id: EntityId) -> Vec<EntityId> {
    if open_change.state.borrow().entities.get(id).is_none() {
        return Vec::new();
    }
    open_change.run(id, false, |runtime, _| runtime.lifecycle.destroy_sparing_contents(id)).unwrap_or_else(
        |failure| {
            let mut state = open_change.state.borrow_mut();
            open_change.changes.push(format!(
                "{} is removed although its on_destroy failed: {failure}",
                state.entities.describe(id)
            ));
            let contents = state.release_contents(id).unwrap_or_else(|reason| {
                open_change.errors.push(Diagnostic::new("worlds", 0, reason));
                Vec::new()
            });
            state.destroy(id);
            contents
        },
    )
}

fn is_picked_up(state: &State, id: EntityId) -> bool {
    state.holdings.holder(id).is_some() && !state.holdings.is_initial(&state.entities, id)
}

/// Whether an entity can be expected to give access to what the one that it replaces held: one's class must be, or
/// build on, the other's.
fn is_alike(state: &State, old_schema: &Schema, old: EntityId, new: EntityId) -> bool {
    let before = state.entities.type_of(old).and_then(|id| old_schema.numbering.types.get(id.0 as usize));
    let after = state.entities.blueprint(new).and_then(|blueprint| blueprint.declared.class.as_ref());
    before.zip(after).is_some_and(|(before, after)| {
        let is_derived =
            !before.classes.is_empty() && before.classes.keys().all(|it| after.lineage.contains(it));
        is_derived || before.classes.contains_key(&after.name)
    })
}

/// Makes an entity the one that a line stands for. It keeps what it holds, and has had its `on_spawn`.
fn take_over(state: &mut State, id: EntityId, line: &Placement) -> Result<(), RuleError> {
    state.entities.rename(&mut state.undo, id, Some(line.name.as_str().into()));
    state.reposition(id, Reposition { on_ground: Some(line.on_ground), ..turn_to(line) });
    edit(state, id, &Placement { fields: BTreeMap::new(), ..line.clone() }, line)
}

/// Applies the keys that differ between two lines, and leaves the rest as play has made it.
fn edit(state: &mut State, id: EntityId, old: &Placement, new: &Placement) -> Result<(), RuleError> {
    let schema = state.schema().clone();
    let Some(blueprint) = state.entities.get(id).and_then(|entity| schema.blueprint(entity.entity_type))
    else {
        return Ok(());
    };
    for (index, slot) in blueprint.slots.iter().enumerate() {
        let before = old.fields.get(&*slot.name).or_else(|| old.fields.get(slot.field.was.as_ref()?));
        let after = new.fields.get(&*slot.name);
        // What a player has made of something in hand, such as a stack's count, is the player's.
        let is_players = || {
            is_picked_up(state, id) && state.entities.get(id).and_then(|it| it.written(&slot.name)) != before
        };
        if before != after && !is_players() {
            state.entities.write(&mut state.undo, state.now, id, index, after.cloned())?;
        }
    }
    let position = new.at.filter(|_| (old.at, old.on_ground) != (new.at, new.on_ground));
    let turn = (angles(old) != angles(new)).then(|| turn_to(new));
    if position.is_some() || turn.is_some() {
        let on_ground = position.map(|_| new.on_ground);
        state.reposition(id, Reposition { position, on_ground, ..turn.unwrap_or_default() });
    }
    Ok(())
}

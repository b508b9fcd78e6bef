//! Scatters: like a placement, each thing is made once and then belongs to play. An edit to a line takes back only
//! those of its own things that it would no longer make, and what it would now make appears when someone is near.

use std::collections::BTreeMap;

use dee_model::ids::EntityId;
use dee_model::terrain::Scatter;

use super::open_change::OpenChange;
use super::placements;
use crate::scatter::spot_in;
use crate::state::{ScatterId, ScatterLine, State};

/// A line whose things must be looked at.
struct ChangedLine {
    old: ScatterLine,
    /// The line as it is now, unless it has gone or has a new layout. Then none of its cells means what it did.
    new: Option<Scatter>,
    taken_back: Vec<EntityId>,
}

pub(super) struct Plan(BTreeMap<ScatterId, ChangedLine>);

pub(super) fn plan(open_change: &mut OpenChange) -> Plan {
    let state = open_change.state.borrow();
    let mut changed = BTreeMap::new();
    for (id, old) in state.scatters.lines() {
        let world = open_change.new.catalog.worlds.get(&old.world.declared());
        let new = world.and_then(|world| world.scatters.iter().find(|new| new.name == old.scatter.name));
        if new != Some(&old.scatter) || open_change.changes_ground_of(old.world) {
            let new = new.filter(|new| (new.spacing, new.seed) == (old.scatter.spacing, old.scatter.seed));
            changed.insert(id, ChangedLine { old: old.clone(), new: new.cloned(), taken_back: Vec::new() });
        }
    }
    if !changed.is_empty() {
        for (id, origin) in state.scatters.things() {
            if let Some(line) = changed.get_mut(&origin.scatter).filter(|it| !it.keeps(&state, origin.cell)) {
                line.taken_back.push(id);
            }
        }
    }
    for ChangedLine { old, taken_back, .. } in changed.values().filter(|it| !it.taken_back.is_empty()) {
        let (name, world) = (&old.scatter.name, open_change.new.world_name(old.world));
        open_change.changes.push(format!("the scatter {name} in {world} loses {} things", taken_back.len()));
        open_change.removed_entities.extend(taken_back);
        open_change.touched.extend(taken_back);
    }
    Plan(changed)
}

impl ChangedLine {
    fn keeps(&self, state: &State, cell: (i32, i32)) -> bool {
        let new = self.new.as_ref().filter(|new| new.entity_type == self.old.scatter.entity_type);
        new.is_some_and(|new| spot_in(state, self.old.world, new, cell).is_some())
    }
}

pub(super) fn apply_plan(open_change: &mut OpenChange, Plan(changed): Plan) {
    for (scatter, ChangedLine { old, new, taken_back }) in changed {
        let mut borrowed = open_change.state.borrow_mut();
        let state = &mut *borrowed;
        taken_back.iter().for_each(|id| state.scatters.take_back(&mut state.undo, *id));
        match new.filter(|_| !state.worlds.is_destroyed(old.world)) {
            Some(new) => state.scatters.set_line(&mut state.undo, old.world, &new),
            None => state.scatters.remove_line(&mut state.undo, &mut state.lands, scatter),
        }
        drop(borrowed);
        taken_back.into_iter().for_each(|id| _ = placements::remove(open_change, id));
    }
}

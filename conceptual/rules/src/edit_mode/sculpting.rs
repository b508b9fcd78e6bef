//! Takes back one sculpt, and keeps whatever else has been done to the same land since.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dee_model::ids::WorldId;
use dee_model::terrain::{PatchEdit, PatchEdits, PatchId};

use crate::state::State;

/// The patches that a sculpt has changed, each as it was before and after.
pub(super) struct SculptUndo {
    world: WorldId,
    patches: Vec<(PatchId, Arc<PatchEdit>, Arc<PatchEdit>)>,
}

impl SculptUndo {
    /// Applies edits, and returns what would undo them.
    pub(super) fn apply(state: &mut State, world: WorldId, edits: &PatchEdits) -> Self {
        let patches =
            edits.iter().map(|(patch, after)| (*patch, state.lands.edit(world, *patch), after.clone()));
        let patches = patches.collect();
        state.lands.replace(&mut state.undo, world, edits);
        Self { world, patches }
    }

    pub(super) fn world(&self) -> WorldId {
        self.world
    }

    pub(super) fn patch_count(&self) -> usize {
        self.patches.len()
    }

    /// The patches as they would now be without the sculpt.
    pub(super) fn edits(&self, state: &State) -> PatchEdits {
        let reverted = |(patch, before, after): &(PatchId, Arc<PatchEdit>, Arc<PatchEdit>)| {
            let now = state.lands.edit(self.world, *patch);
            let (raised, painted) = (heights(&now, before, after), paint(&now, before, after));
            (*patch, Arc::new(PatchEdit { raised, painted, cleared: now.cleared.clone() }))
        };
        self.patches.iter().map(reverted).collect()
    }
}

fn heights(now: &PatchEdit, before: &PatchEdit, after: &PatchEdit) -> Vec<(u16, i32)> {
    let mut raised = BTreeMap::from_iter(now.raised.iter().copied());
    for (edit, sign) in [(before, 1), (after, -1)] {
        edit.raised.iter().for_each(|(sample, steps)| *raised.entry(*sample).or_default() += sign * steps);
    }
    raised.into_iter().filter(|(_, steps)| *steps != 0).collect()
}

/// A sample that has been painted over since stays as it is.
fn paint(now: &PatchEdit, before: &PatchEdit, after: &PatchEdit) -> Vec<(String, Vec<u16>)> {
    let [now, before, after] = [now, before, after].map(|edit| {
        let samples =
            edit.painted.iter().flat_map(|(name, samples)| samples.iter().map(move |it| (*it, name)));
        BTreeMap::from_iter(samples)
    });
    let mut painted = BTreeMap::<_, Vec<_>>::new();
    for sample in BTreeSet::from_iter(now.keys().chain(before.keys())) {
        let source = if now.get(sample) == after.get(sample) { &before } else { &now };
        if let Some(name) = source.get(sample) {
            painted.entry((*name).clone()).or_default().push(*sample);
        }
    }
    painted.into_iter().collect()
}

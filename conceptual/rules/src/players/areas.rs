//! Which gateways hear of which land's edits, and of which worlds' looks.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use dee_cluster_protocol::message::ToGateway;
use dee_model::ids::{NodeId, WorldId};
use dee_model::terrain::{Area, PatchId};

use crate::state::State;
use crate::transaction::Journal;

/// An answer is cut into messages of about this many patches, which is at most a few megabytes.
const PATCHES_PER_MESSAGE: usize = 256;

#[derive(Default)]
struct Watcher {
    areas: BTreeSet<Area>,
    /// Those of them that have yet to be sent whole.
    unanswered: BTreeSet<Area>,
    edited: BTreeMap<WorldId, BTreeSet<PatchId>>,
    /// The worlds whose looks have yet to be sent.
    looks: BTreeSet<WorldId>,
}

impl Watcher {
    fn watches(&self, world: WorldId) -> bool {
        let corner = |at| Area { world, x: at, z: at };
        self.areas.range(corner(i32::MIN)..=corner(i32::MAX)).next().is_some()
    }

    fn has_pending(&self) -> bool {
        !(self.unanswered.is_empty() && self.edited.is_empty() && self.looks.is_empty())
    }
}

#[derive(Default)]
pub(super) struct AreaWatchers(BTreeMap<NodeId, Watcher>);

impl AreaWatchers {
    pub(super) fn remove_gateway(&mut self, gateway: NodeId) {
        self.0.remove(&gateway);
    }

    pub(super) fn watch(&mut self, gateway: NodeId, areas: Vec<Area>) {
        let watcher = self.0.entry(gateway).or_default();
        for area in areas {
            if !watcher.watches(area.world) {
                watcher.looks.insert(area.world);
            }
            watcher.areas.insert(area);
            watcher.unanswered.insert(area);
        }
    }

    pub(super) fn unwatch(&mut self, gateway: NodeId, areas: &[Area]) {
        let Some(watcher) = self.0.get_mut(&gateway) else { return };
        for area in areas {
            watcher.areas.remove(area);
            watcher.unanswered.remove(area);
        }
    }

    pub(super) fn patch_changed(&mut self, world: WorldId, patch: PatchId) {
        for watcher in self.0.values_mut().filter(|it| it.areas.contains(&patch.area(world))) {
            watcher.edited.entry(world).or_default().insert(patch);
        }
    }

    pub(super) fn look_changed(&mut self, world: WorldId) {
        self.0.values_mut().filter(|it| it.watches(world)).for_each(|it| _ = it.looks.insert(world));
    }

    /// Has the looks of these worlds, and of their instances, sent again.
    pub(super) fn refresh_looks(&mut self, affected: impl Fn(WorldId) -> bool) {
        for Watcher { areas, looks, .. } in self.0.values_mut() {
            looks.extend(areas.iter().map(|area| area.world).filter(|world| affected(world.declared())));
        }
    }

    pub(super) fn has_pending(&self) -> bool {
        self.0.values().any(Watcher::has_pending)
    }

    pub(super) fn publish(&mut self, state: &State, journal: &mut Journal) {
        for (&gateway, watcher) in self.0.iter_mut().filter(|(_, it)| it.has_pending()) {
            for world in mem::take(&mut watcher.looks) {
                if let Ok(settings) = state.world_settings(world) {
                    journal.send(
                        gateway,
                        ToGateway::WorldLook(world, Arc::new(state.skies.look(world, settings))),
                    );
                }
            }
            for (world, patches) in mem::take(&mut watcher.edited) {
                let is_followed = |area| watcher.areas.contains(&area) && !watcher.unanswered.contains(&area);
                let patches = patches.into_iter().filter(|patch| is_followed(patch.area(world)));
                let edits = Vec::from_iter(patches.map(|patch| (patch, state.lands.edit(world, patch))));
                if !edits.is_empty() {
                    journal.send(gateway, ToGateway::Land(world, edits));
                }
            }
            let (mut answers, mut patches) = (Vec::new(), 0);
            while let Some(area) = watcher.unanswered.pop_first() {
                let edits = state.lands.edits_in_area(area);
                patches += edits.len();
                answers.push((area, edits));
                if patches >= PATCHES_PER_MESSAGE || watcher.unanswered.is_empty() {
                    journal.send(gateway, ToGateway::Areas(mem::take(&mut answers)));
                    patches = 0;
                }
            }
        }
    }
}

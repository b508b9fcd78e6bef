//! What an edit of the land means for zones and for the bodies that are in the store.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use dee_cluster_protocol::message::{SceneryChange, ToManager};
use dee_model::ids::{EntityId, WorldId, ZoneId};
use dee_model::space::Bounds;
use dee_model::terrain::PatchId;

use super::scenery::SceneryIndex;
use super::zones::Zones;
use crate::state::{State, stays_in_place};
use crate::transaction::{BodyEffect, Transactions};

/// The patches that have been edited since zones were last told, each with whether its heights have changed.
#[derive(Default)]
pub(super) struct LandChanges(BTreeMap<WorldId, BTreeMap<PatchId, bool>>);

impl LandChanges {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, world: WorldId, patch: PatchId, is_reshaped: bool) {
        *self.0.entry(world).or_default().entry(patch).or_default() |= is_reshaped;
    }

    /// Tells the open zones near each edit, puts what follows the ground back on it, and wakes what is stored there.
    pub(super) fn flush(&mut self, tx: &mut Transactions, zones: &Zones, scenery: &SceneryIndex) {
        for (world, patches) in mem::take(&mut self.0) {
            let state = tx.state.borrow();
            let Ok(settings) = state.world_settings(world) else { continue };
            let zones_near = |bounds: Bounds| {
                let zone_at = |position| ZoneId { world, ..settings.zone_at(position) };
                (zone_at(bounds.min).offset(-1, -1), zone_at(bounds.max).offset(1, 1))
            };
            let (mut open, mut edits, mut standing) = (BTreeSet::new(), Vec::new(), BTreeSet::new());
            for (&patch, &is_reshaped) in &patches {
                let (first, last) = zones_near(patch.bounds());
                let near = zones.open_between(first, last);
                if !near.is_empty() {
                    edits.push((patch, state.lands.edit(world, patch)));
                    open.extend(near);
                }
                if is_reshaped {
                    standing.extend(scenery.overlapping(world, patch.bounds()));
                    standing
                        .extend(zones.parked_between(first, last).filter(|id| is_over(&state, *id, patch)));
                }
            }
            if !open.is_empty() {
                let message = ToManager::Scenery(Vec::from_iter(open), SceneryChange::Land(world, edits));
                zones.tell_manager(&mut tx.journal, message);
            }
            let reshaped = patches.iter().filter(|(_, is_reshaped)| **is_reshaped);
            if let Some(bounds) = reshaped.map(|(patch, _)| patch.bounds()).reduce(Bounds::union) {
                standing.extend(grounded_drives(&state, world, bounds));
            }
            drop(state);
            standing.into_iter().for_each(|id| disturb(tx, id));
        }
    }
}

fn is_over(state: &State, id: EntityId, patch: PatchId) -> bool {
    let found = state.entities.blueprint(id).zip(state.entities.body(id));
    found
        .is_some_and(|(it, body)| it.declared.entity_type.bounds(&body.record.pose).overlaps(&patch.bounds()))
}

/// The hinges and sliders that follow the ground within some bounds. No index has those that a node owns.
fn grounded_drives(state: &State, world: WorldId, bounds: Bounds) -> impl Iterator<Item = EntityId> {
    let types = state.schema().catalog.types.iter();
    let driven = types.filter(|(_, it)| !it.is_scenery() && stays_in_place(it));
    driven.flat_map(|(id, _)| state.entities.of_type(*id)).filter(move |id| {
        let body = state.entities.body(*id).filter(|body| body.on_ground && body.record.world == world);
        body.is_some_and(|body| bounds.overlaps(&Bounds::point(body.home_pose().position)))
    })
}

fn disturb(tx: &mut Transactions, id: EntityId) {
    let stays = tx.state.borrow().entities.stays_in_place(id);
    if stays {
        tx.change(|state| state.return_to_ground(id));
    } else {
        tx.effects.bodies.push(BodyEffect::Disturbed(id));
    }
}

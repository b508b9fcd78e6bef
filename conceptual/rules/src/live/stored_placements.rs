//! Keeps the store's rows of the placements that have been made.

use dee_compiler::Placement;
use dee_model::ids::EntityId;
use dee_store::{RowKey, RowKind};

use crate::runtime::PlacementIndex;
use crate::transaction::{PlacementEffect, Transactions};

/// What to store of a placement: its new line, or that this old line has gone.
pub(super) enum PlacementOutcome {
    Stands(Placement),
    Gone(Placement),
}

#[derive(Default)]
pub(crate) struct StoredPlacements(PlacementIndex);

impl StoredPlacements {
    pub(super) fn index(&self) -> &PlacementIndex {
        &self.0
    }

    pub(super) fn restore(&mut self, id: EntityId, placement: Placement) {
        self.0.insert(id, placement);
    }

    pub(super) fn apply_effects(&mut self, tx: &mut Transactions) {
        while let Some(effect) = tx.effects.placements.pop() {
            match effect {
                PlacementEffect::Placed(id, placement) => {
                    self.store(tx, id, PlacementOutcome::Stands(*placement))
                }
                PlacementEffect::Replaced { old, new } => self.replace(tx, old, new),
                PlacementEffect::InstanceDestroyed(instance) => {
                    let name = tx.state.borrow().schema().world_name(instance);
                    for id in self.0.remove_world(&name) {
                        tx.journal.changes().put(RowKey::of(RowKind::Placement, id), None::<()>);
                    }
                }
            }
        }
    }

    /// Makes an entity the one that a line stands for, if `old` was and had the same name.
    fn replace(&mut self, tx: &mut Transactions, old: EntityId, new: EntityId) {
        let state = tx.state.borrow();
        let name = state.entities.get(new).and_then(|entity| entity.name.as_deref());
        let line = name
            .and_then(|name| self.0.named(&state.schema().world_name(state.locations.world_of(new)), name));
        let Some((_, line)) = line.filter(|(id, _)| *id == old).cloned() else { return };
        drop(state);
        self.store(tx, old, PlacementOutcome::Gone(line.clone()));
        self.store(tx, new, PlacementOutcome::Stands(line));
    }

    pub(super) fn store(&mut self, tx: &mut Transactions, id: EntityId, outcome: PlacementOutcome) {
        let key = RowKey::of(RowKind::Placement, id);
        match outcome {
            PlacementOutcome::Stands(placement)
                if tx
                    .state
                    .borrow()
                    .worlds
                    .named(tx.state.borrow().entities.schema(), &placement.world)
                    .is_err() => {}
            PlacementOutcome::Stands(placement) => {
                tx.journal.changes().put(key, Some(&placement));
                self.0.insert(id, placement);
            }
            PlacementOutcome::Gone(placement) => {
                tx.journal.changes().put(key, None::<()>);
                self.0.remove(&placement);
            }
        }
    }
}

//! The buffers of instances that the page's renderer keeps, one for each draw call.

use dee_presentation::assets::AssetChange;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tsify::Tsify;

use super::instances::{Kind, Record};
use crate::span::address_of;

/// How often the batches that have gone undrawn since the last time are freed.
const SWEEP_FRAMES: u64 = 2048;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Shadow,
    /// Blended instances are drawn from back to front, which may take several calls of one kind. This is which.
    Color(u16),
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BatchData {
    id: u32,
    mesh: u32,
    material: u32,
    is_mirrored: bool,
    is_shadow: bool,
}

#[derive(Default, Serialize, Tsify)]
pub(crate) struct BatchChanges {
    removed: Vec<u32>,
    added: Vec<BatchData>,
}

/// One draw call. `page/renderer/batches.ts` has the same layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Call {
    batch: u32,
    instances: u32,
    /// The address of its records, or zero if they are those that it had last time.
    records: u32,
}

struct Batch {
    id: u32,
    records: Vec<Record>,
    drawn_frame: u64,
}

#[derive(Default)]
pub(super) struct Batches {
    by_use: FxHashMap<(Kind, Role), Batch>,
    changes: BatchChanges,
    last_id: u32,
    frame: u64,
}

impl Batches {
    /// Frees the batches whose mesh or material has gone, and those that have long been idle.
    pub(super) fn begin_frame(&mut self, assets: &[AssetChange]) {
        self.frame += 1;
        let is_sweep = self.frame.is_multiple_of(SWEEP_FRAMES);
        if !is_sweep && assets.is_empty() {
            return;
        }
        self.by_use.retain(|(kind, _), batch| {
            let is_orphan = assets.iter().any(|change| match *change {
                AssetChange::RemoveMesh(id) => id == kind.mesh,
                AssetChange::RemoveMaterial(id) => id == kind.material,
                _ => false,
            });
            let is_gone = is_orphan || (is_sweep && self.frame - batch.drawn_frame > SWEEP_FRAMES);
            self.changes.removed.extend(is_gone.then_some(batch.id));
            !is_gone
        });
    }

    /// The call that draws these records. A kind may have each role once in a frame.
    pub(super) fn call(&mut self, kind: Kind, role: Role, records: &[Record]) -> Call {
        let batch = self.by_use.entry((kind, role)).or_insert_with(|| {
            self.last_id = self.last_id.wrapping_add(1);
            self.changes.added.push(BatchData {
                id: self.last_id,
                mesh: kind.mesh.0,
                material: kind.material.0,
                is_mirrored: kind.is_mirrored,
                is_shadow: role == Role::Shadow,
            });
            Batch { id: self.last_id, records: Vec::new(), drawn_frame: 0 }
        });
        batch.drawn_frame = self.frame;
        let is_changed = batch.records != records;
        if is_changed {
            records.clone_into(&mut batch.records);
        }
        let address = if is_changed { address_of(&batch.records) } else { 0 };
        Call { batch: batch.id, instances: records.len() as u32, records: address }
    }

    /// Which of its colour calls in this frame a kind's next one is.
    pub(super) fn next_color_role(&self, kind: Kind) -> Role {
        let is_free =
            |role: &Role| self.by_use.get(&(kind, *role)).is_none_or(|batch| batch.drawn_frame != self.frame);
        (0..u16::MAX).map(Role::Color).find(is_free).unwrap_or(Role::Color(u16::MAX))
    }

    pub(super) fn take_changes(&mut self) -> BatchChanges {
        std::mem::take(&mut self.changes)
    }
}

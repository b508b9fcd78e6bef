//! Each world's land: its terrain, which is content, with the edits that play has laid over it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use dee_geometry::terrain::Land;
use dee_model::catalog::{BodyKind, EntityType};
use dee_model::ids::WorldId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::terrain::{AREA_PATCHES, Area, PatchEdit, PatchEdits, PatchId};
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::schema::Schema;
use super::table::{Row, RowId, Table, pack, unpack};
use super::undo::{Step, UndoLog};

/// The most instances whose lands are kept ready. Any other's is put together again from its rows.
const MAX_CACHED_INSTANCES: usize = 64;

/// The lands that have been asked for, each kept in step with its rows.
#[derive(Default)]
pub(super) struct LandCache(RefCell<BTreeMap<WorldId, Land>>);

/// Keyed by its world and its patch. None is empty.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Patch(Arc<PatchEdit>);

impl Row for Patch {
    const KIND: RowKind = RowKind::Patch;
    type Index = LandCache;

    fn index(&self, cache: &mut LandCache, (world, patch): RowId, present: bool) {
        if let Some(land) = cache.0.get_mut().get_mut(&WorldId(world)) {
            land.apply(patch_of(patch), if present { self.0.clone() } else { Arc::default() });
        }
    }

    fn is_valid(&self, entities: &Entities, (world, _): RowId) -> bool {
        entities.schema().has_numbered(WorldId(world))
    }
}

/// The patch that the second half of a row's key names.
pub(crate) fn patch_of(key: u64) -> PatchId {
    let (x, z) = unpack(key);
    PatchId { x, z }
}

fn key(world: WorldId, patch: PatchId) -> RowId {
    (world.0, pack((patch.x, patch.z)))
}

/// How far a body's position is above its lowest point, which for a vehicle may be on a wheel.
pub(super) fn height_above_base(entity_type: &EntityType, pose: &Pose) -> f64 {
    let pose = Pose { position: Vector::zeros(), ..*pose };
    let vehicle = entity_type.dynamic.iter().filter(|it| matches!(it.kind, BodyKind::Vehicle(_)));
    let treads = vehicle.flat_map(|it| it.wheels.iter()).map(|it| (pose.rotation * it.at).y - it.radius);
    -treads.fold(entity_type.bounds(&pose).min.y, f64::min)
}

#[derive(Default)]
pub(crate) struct Lands {
    pub(super) table: Table<Patch>,
}

impl Lands {
    /// Looks at a world's land, if it has terrain.
    pub(crate) fn read<R>(
        &self,
        schema: &Schema,
        world: WorldId,
        read: impl FnOnce(&Land) -> R,
    ) -> Option<R> {
        let settings = schema.catalog.worlds.get(&world.declared())?;
        let terrain = settings.terrain.as_ref()?;
        let mut cache = self.table.index().0.borrow_mut();
        if !cache.contains_key(&world) {
            if cache.len() >= MAX_CACHED_INSTANCES + schema.catalog.worlds.len() {
                cache.retain(|world, _| world.serial().is_none());
            }
            let mut land = Land::of(settings)?;
            self.edits_of(world).for_each(|(patch, edit)| land.apply(patch, edit.clone()));
            cache.insert(world, land);
        }
        let land = cache.get_mut(&world)?;
        if !Arc::ptr_eq(land.terrain(), terrain) {
            land.set_terrain(terrain.clone());
        }
        Some(read(land))
    }

    /// The height of the terrain or of the flat ground, if a world has either.
    pub(crate) fn height(&self, schema: &Schema, world: WorldId, x: f64, z: f64) -> Option<f64> {
        let floor = || schema.catalog.worlds.get(&world.declared())?.ground.then_some(0.0);
        self.read(schema, world, |land| land.height(x, z)).or_else(floor)
    }

    /// A patch's edit, which is empty if it is untouched.
    pub(crate) fn edit(&self, world: WorldId, patch: PatchId) -> Arc<PatchEdit> {
        self.table.get(key(world, patch)).map(|row| row.0.clone()).unwrap_or_default()
    }

    pub(crate) fn edits_of(&self, world: WorldId) -> impl Iterator<Item = (PatchId, &Arc<PatchEdit>)> {
        self.table
            .between((world.0, 0), (world.0, u64::MAX))
            .map(|((_, patch), row)| (patch_of(patch), &row.0))
    }

    pub(crate) fn edits_in_area(&self, area: Area) -> PatchEdits {
        let corner = |offset: i32| {
            let [x, z] = [area.x, area.z].map(|it| it.saturating_mul(AREA_PATCHES).saturating_add(offset));
            PatchId { x, z }
        };
        self.edits_between(area.world, corner(0), corner(AREA_PATCHES - 1))
    }

    /// The edits of the patches whose bounds overlap a box.
    pub(crate) fn edits_over(&self, world: WorldId, bounds: Bounds) -> PatchEdits {
        let around = bounds.grown(1.0);
        let mut edits = self.edits_between(world, PatchId::at(around.min), PatchId::at(around.max));
        edits.retain(|(patch, _)| patch.bounds().overlaps(&bounds));
        edits
    }

    fn edits_between(&self, world: WorldId, first: PatchId, last: PatchId) -> PatchEdits {
        if self.edits_of(world).next().is_none() {
            return Vec::new();
        }
        let column =
            |x| self.table.between(key(world, PatchId { x, ..first }), key(world, PatchId { x, ..last }));
        (first.x..=last.x)
            .flat_map(column)
            .map(|((_, patch), row)| (patch_of(patch), row.0.clone()))
            .collect()
    }

    /// Replaces the edits of some patches.
    pub(crate) fn replace(&mut self, undo: &mut UndoLog, world: WorldId, edits: &PatchEdits) {
        for (patch, edit) in edits {
            if self.edit(world, *patch).raised != edit.raised {
                undo.push(Step::Reshaped(world, *patch));
            }
            self.set(undo, world, *patch, edit.clone());
        }
    }

    /// Notes that a scatter's thing no longer stands in its cell, so that clients stop drawing it from afar.
    pub(super) fn mark_cleared(
        &mut self,
        undo: &mut UndoLog,
        (world, patch): (WorldId, PatchId),
        scatter: &str,
        cell: (i32, i32),
    ) {
        let mut edit = Arc::unwrap_or_clone(self.edit(world, patch));
        let line = edit.cleared.binary_search_by(|(name, _)| name.as_str().cmp(scatter));
        let line = line.unwrap_or_else(|at| {
            edit.cleared.insert(at, (scatter.to_owned(), Vec::new()));
            at
        });
        let cells = &mut edit.cleared[line].1;
        if let Err(at) = cells.binary_search(&cell) {
            cells.insert(at, cell);
            self.set(undo, world, patch, Arc::new(edit));
        }
    }

    /// Forgets every cleared cell of a scatter.
    pub(super) fn forget_cleared(&mut self, undo: &mut UndoLog, world: WorldId, scatter: &str) {
        let marked = self.edits_of(world).filter(|(_, edit)| edit.cleared.iter().any(|it| it.0 == scatter));
        for (patch, mut edit) in Vec::from_iter(marked.map(|(patch, edit)| (patch, PatchEdit::clone(edit)))) {
            edit.cleared.retain(|(name, _)| name != scatter);
            self.set(undo, world, patch, Arc::new(edit));
        }
    }

    pub(super) fn remove_world(&mut self, undo: &mut UndoLog, world: WorldId) {
        self.table.index().0.borrow_mut().remove(&world);
        self.table.remove_all_under(undo, world.0);
    }

    fn set(&mut self, undo: &mut UndoLog, world: WorldId, patch: PatchId, edit: Arc<PatchEdit>) {
        self.table.set(undo, key(world, patch), (!edit.is_empty()).then_some(Patch(edit)));
    }
}

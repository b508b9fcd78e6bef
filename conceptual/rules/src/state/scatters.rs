//! What each `dee.scatter` has made: which cells have had their thing, and which of those things are still its own.

use std::collections::BTreeSet;

use dee_model::asset::Hash;
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Vector;
use dee_model::terrain::{PatchId, Scatter};
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::lands::Lands;
use super::sets::toggle;
use super::table::{Row, RowId, Table, pack};
use super::undo::UndoLog;

/// The side of a tile, in cells. Each of a tile's cells is one bit of a `u64`.
pub(crate) const TILE_CELLS: i32 = 8;

/// One scatter in one world or instance. It is a hash of the two, and is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct ScatterId(u64);

impl ScatterId {
    pub(crate) fn of(world: WorldId, name: &str) -> Self {
        let Hash(hash) = Hash::of(&[&world.0.to_le_bytes(), name.as_bytes()].concat());
        Self(u64::from_le_bytes(hash.as_chunks().0[0]))
    }
}

/// A cell's tile, and its bit there.
pub(crate) fn tile_and_bit((x, z): (i32, i32)) -> ((i32, i32), u64) {
    let index = z.rem_euclid(TILE_CELLS) * TILE_CELLS + x.rem_euclid(TILE_CELLS);
    ((x.div_euclid(TILE_CELLS), z.div_euclid(TILE_CELLS)), 1 << index)
}

/// The line that a scatter's things were made by, keyed by the scatter. It is stored with the first of them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ScatterLine {
    pub(crate) world: WorldId,
    pub(crate) scatter: Scatter,
}

impl Row for ScatterLine {
    const KIND: RowKind = RowKind::ScatterLine;
    type Index = BTreeSet<(WorldId, ScatterId)>;

    fn index(&self, by_world: &mut Self::Index, (id, _): RowId, present: bool) {
        toggle(by_world, (self.world, ScatterId(id)), present);
    }

    fn is_valid(&self, entities: &Entities, _: RowId) -> bool {
        entities.schema().has_numbered(self.world)
    }
}

/// The cells of a tile that have had their thing, keyed by the scatter and the tile. None is empty.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct MadeCells(u64);

impl Row for MadeCells {
    const KIND: RowKind = RowKind::ScatterTile;
    type Index = ();

    fn is_valid(&self, _: &Entities, _: RowId) -> bool {
        true
    }
}

/// Where a thing was scattered, keyed by the thing. It goes once the thing is destroyed or picked up or, if that is
/// scenery, moved.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) scatter: ScatterId,
    pub(crate) cell: (i32, i32),
    pub(crate) at: (f64, f64),
}

impl Row for Origin {
    const KIND: RowKind = RowKind::Scattered;
    type Index = ();
}

#[derive(Default)]
pub(crate) struct Scatters {
    pub(super) lines: Table<ScatterLine>,
    pub(super) tiles: Table<MadeCells>,
    pub(super) origins: Table<Origin>,
}

impl Scatters {
    pub(crate) fn lines(&self) -> impl Iterator<Item = (ScatterId, &ScatterLine)> {
        self.lines.between((0, 0), (u64::MAX, 0)).map(|((id, _), line)| (ScatterId(id), line))
    }

    /// The bits of a tile's cells that have had their thing.
    pub(crate) fn made(&self, scatter: ScatterId, tile: (i32, i32)) -> u64 {
        self.tiles.get((scatter.0, pack(tile))).map_or(0, |made| made.0)
    }

    pub(crate) fn origin(&self, id: EntityId) -> Option<&Origin> {
        self.origins.of(id)
    }

    /// Every thing that is still its scatter's own.
    pub(crate) fn things(&self) -> impl Iterator<Item = (EntityId, &Origin)> {
        self.origins.iter()
    }

    pub(crate) fn set_line(&mut self, undo: &mut UndoLog, world: WorldId, scatter: &Scatter) {
        let key = (ScatterId::of(world, &scatter.name).0, 0);
        if self.lines.get(key).is_none_or(|line| line.scatter != *scatter) {
            self.lines.set(undo, key, Some(ScatterLine { world, scatter: scatter.clone() }));
        }
    }

    /// Records that a cell has had its thing.
    pub(crate) fn add(&mut self, undo: &mut UndoLog, id: EntityId, origin: Origin) {
        self.set_made(undo, &origin, true);
        self.origins.set(undo, (id.0, 0), Some(origin));
    }

    /// Parts a thing from its scatter, which may then fill the cell again.
    pub(crate) fn take_back(&mut self, undo: &mut UndoLog, id: EntityId) {
        if let Some(origin) = self.origin(id).copied() {
            self.set_made(undo, &origin, false);
            self.origins.set(undo, (id.0, 0), None);
        }
    }

    /// Parts a thing from its scatter, and leaves its cell empty for good.
    pub(crate) fn release(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        lands: &mut Lands,
        id: EntityId,
    ) {
        let Some(origin) = self.origin(id).copied() else { return };
        self.origins.set(undo, (id.0, 0), None);
        let is_scenery = entities.blueprint(id).is_some_and(|it| it.declared.entity_type.is_scenery());
        self.leave_empty(undo, lands, &origin, is_scenery);
    }

    /// Records that a cell is to have no thing, or no other. Only scenery is drawn from afar.
    pub(crate) fn leave_empty(
        &mut self,
        undo: &mut UndoLog,
        lands: &mut Lands,
        origin: &Origin,
        is_scenery: bool,
    ) {
        if let Some(line) = self.lines.get((origin.scatter.0, 0)) {
            if is_scenery {
                let patch = PatchId::at(Vector::new(origin.at.0, 0.0, origin.at.1));
                lands.mark_cleared(undo, (line.world, patch), &line.scatter.name, origin.cell);
            }
            self.set_made(undo, origin, true);
        }
    }

    /// Forgets a scatter, and which of its cells were made. The caller sees to its things.
    pub(crate) fn remove_line(&mut self, undo: &mut UndoLog, lands: &mut Lands, scatter: ScatterId) {
        if let Some(line) = self.lines.get((scatter.0, 0)) {
            lands.forget_cleared(undo, line.world, &line.scatter.name);
        }
        self.lines.set(undo, (scatter.0, 0), None);
        self.tiles.remove_all_under(undo, scatter.0);
    }

    pub(super) fn remove_world(&mut self, undo: &mut UndoLog, lands: &mut Lands, world: WorldId) {
        let lines = self.lines.index().range((world, ScatterId(0))..=(world, ScatterId(u64::MAX)));
        for scatter in Vec::from_iter(lines.map(|(_, scatter)| *scatter)) {
            self.remove_line(undo, lands, scatter);
        }
    }

    fn set_made(&mut self, undo: &mut UndoLog, origin: &Origin, made: bool) {
        let (tile, bit) = tile_and_bit(origin.cell);
        let before = self.made(origin.scatter, tile);
        let after = if made { before | bit } else { before & !bit };
        if after != before {
            self.tiles.set(undo, (origin.scatter.0, pack(tile)), (after != 0).then_some(MadeCells(after)));
        }
    }
}

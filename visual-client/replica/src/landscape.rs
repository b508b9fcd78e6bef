//! The land of the avatar's world, as far as the client has it: the raster tiles and the edits that have arrived.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use dee_geometry::terrain::Land;
use dee_model::asset::Hash;
use dee_model::catalog::World;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::{Area, DRAW_DISTANCE_M, PatchEdit, PatchEdits, PatchId, Terrain};

/// Four times the patches that are near enough to be sent. Any more that a server sends are ignored.
const MAX_EDITS: usize = 1 << 17;
/// Whoever has missed more changes than this is told that everything has changed.
const CHANGES_REMEMBERED: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct Landscape {
    land: Option<Land>,
    /// They are kept without terrain too, since a reload may add it, and things are scattered over flat ground.
    edits: BTreeMap<PatchId, Arc<PatchEdit>>,
    /// The pixels of the latest terrain's tiles, which outlast a reconnection.
    tiles: BTreeMap<Hash, Arc<[u16]>>,
    /// Where the land has changed, each with the revision that this gave it.
    changes: VecDeque<(u64, Bounds)>,
    /// The revision since which `changes` has them all.
    remembered_since: u64,
}

impl Landscape {
    pub(crate) fn land(&self) -> Option<&Land> {
        self.land.as_ref()
    }

    pub(crate) fn edit(&self, patch: PatchId) -> Option<&Arc<PatchEdit>> {
        self.edits.get(&patch)
    }

    /// Where the land differs from how it was at a revision. `None` if it may differ anywhere.
    pub(crate) fn changes_since(&self, revision: u64) -> Option<Vec<Bounds>> {
        let later = self.changes.iter().filter(|(changed_at, _)| *changed_at > revision);
        (self.land.is_some() && revision >= self.remembered_since).then(|| later.map(|it| it.1).collect())
    }

    /// Forgets a world that has been left.
    pub(crate) fn clear(&mut self) {
        self.land = None;
        self.edits.clear();
    }

    /// Follows the world's declaration, which may be as it was. The edits stay.
    pub(crate) fn set_world(&mut self, world: Option<&World>) {
        let Some((world, declared)) = world.and_then(|it| Some((it, it.terrain.as_deref()?))) else {
            self.land = None;
            return;
        };
        self.tiles.retain(|hash, _| declared.rasters().flat_map(|it| &it.tiles).any(|it| it.hash == *hash));
        let terrain = self.with_pixels(declared);
        if self.land.as_ref().is_some_and(|land| *land.terrain() == terrain) {
            return;
        }
        self.land = Land::of(&World { terrain: Some(terrain), ..world.clone() });
        if let Some(land) = &mut self.land {
            self.edits.iter().for_each(|(patch, edit)| land.apply(*patch, edit.clone()));
            self.changes.clear();
            self.remembered_since = land.revision();
        }
    }

    pub(crate) fn set_tile(&mut self, hash: Hash, pixels: Arc<[u16]>) {
        let Some(before) = self.land.as_ref().map(|land| land.terrain().clone()) else { return };
        self.tiles.insert(hash, pixels);
        let terrain = self.with_pixels(&before);
        self.land.iter_mut().for_each(|land| land.set_terrain(terrain.clone()));
        for raster in before.rasters() {
            for index in (0..raster.tiles.len()).filter(|&index| raster.tiles[index].hash == hash) {
                self.note_change(raster.tile_bounds(index));
            }
        }
    }

    pub(crate) fn apply(&mut self, edits: PatchEdits) {
        for (patch, edit) in edits {
            if self.edits.get(&patch) == Some(&edit) {
                continue;
            } else if edit.is_empty() {
                self.edits.remove(&patch);
            } else if self.edits.len() < MAX_EDITS {
                self.edits.insert(patch, edit.clone());
            } else {
                continue;
            }
            if let Some(land) = &mut self.land {
                land.apply(patch, edit);
            }
            self.note_change(patch.bounds());
        }
    }

    pub(crate) fn forget(&mut self, area: Area) {
        let within = self.edits.keys().filter(|patch| patch.area(area.world) == area);
        self.apply(within.map(|&patch| (patch, Arc::default())).collect());
    }

    /// Forgets the edits that are too far away to be drawn.
    pub(crate) fn forget_far_from(&mut self, position: Vector) {
        let far = self
            .edits
            .keys()
            .filter(|patch| patch.bounds().distance_squared(position) > DRAW_DISTANCE_M.powi(2));
        self.apply(far.map(|&patch| (patch, Arc::default())).collect());
    }

    fn with_pixels(&self, terrain: &Terrain) -> Arc<Terrain> {
        let mut terrain = terrain.clone();
        for tile in terrain.rasters_mut().flat_map(|it| &mut it.tiles).filter(|it| it.pixels.is_none()) {
            tile.pixels = self.tiles.get(&tile.hash).cloned();
        }
        Arc::new(terrain)
    }

    fn note_change(&mut self, bounds: Bounds) {
        let Some(land) = &self.land else { return };
        if self.changes.len() == CHANGES_REMEMBERED {
            self.remembered_since = self.changes.pop_front().map_or(0, |(revision, _)| revision);
        }
        self.changes.push_back((land.revision(), bounds));
    }
}

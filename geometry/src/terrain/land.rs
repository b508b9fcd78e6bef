//! The land with its edits, and what it is like at a point.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use dee_model::catalog::World;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::{HEIGHT_RANGE_M, HEIGHT_STEPS_PER_M, PatchEdit, PatchId, Terrain};

use super::base::{Base, metres, pixel_position};
use super::facet::{Facet, cell_of};

pub(super) const LOWEST_SAMPLE: i32 = (*HEIGHT_RANGE_M.start() * HEIGHT_STEPS_PER_M) as i32;
pub(super) const HIGHEST_SAMPLE: i32 = (*HEIGHT_RANGE_M.end() * HEIGHT_STEPS_PER_M) as i32;
/// The most cells that [`Land::height_range`] looks at.
const MAX_SURVEYED_CELLS: i64 = 160 * 160;

/// A world's terrain, and the edits that are laid over it. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Land {
    base: Base,
    edits: Arc<BTreeMap<PatchId, Arc<PatchEdit>>>,
    /// No edit has lowered a sample by more than the first, which is negative, or raised one by more than the second.
    edit_range: (i32, i32),
    revision: u64,
}

/// One count for all lands, so that a land that replaces another never has its revision.
fn next_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Land {
    /// A world's land with no edits; `None` if it has no terrain.
    pub fn of(world: &World) -> Option<Self> {
        let base = Base::new(world.terrain.clone()?);
        Some(Self { base, edits: Arc::default(), edit_range: (0, 0), revision: next_revision() })
    }

    pub fn terrain(&self) -> &Arc<Terrain> {
        self.base.terrain()
    }

    /// Puts other land under the same edits.
    pub fn set_terrain(&mut self, terrain: Arc<Terrain>) {
        (self.base, self.revision) = (Base::new(terrain), next_revision());
    }

    /// Replaces a patch's edit. An empty one leaves the patch untouched.
    pub fn apply(&mut self, patch: PatchId, edit: Arc<PatchEdit>) {
        for &(_, rise) in &edit.raised {
            self.edit_range = (self.edit_range.0.min(rise), self.edit_range.1.max(rise));
        }
        let edits = Arc::make_mut(&mut self.edits);
        if edit.is_empty() {
            edits.remove(&patch);
        } else {
            edits.insert(patch, edit);
        }
        self.revision = next_revision();
    }

    pub fn edit(&self, patch: PatchId) -> Option<&Arc<PatchEdit>> {
        self.edits.get(&patch)
    }

    /// In order of patch.
    pub fn edits(&self) -> impl Iterator<Item = (PatchId, &Arc<PatchEdit>)> {
        self.edits.iter().map(|(patch, edit)| (*patch, edit))
    }

    /// Forgets the edits of all other patches.
    pub fn retain(&mut self, mut keep: impl FnMut(PatchId) -> bool) {
        let dropped: Vec<_> = self.edits.keys().copied().filter(|patch| !keep(*patch)).collect();
        for patch in dropped {
            Arc::make_mut(&mut self.edits).remove(&patch);
            self.revision = next_revision();
        }
    }

    /// A number that rises with every change. It means nothing outside this process.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn sea_level(&self) -> Option<f64> {
        self.terrain().sea.map(|sea| sea.level)
    }

    /// False while a client has yet to fetch part of an image that the land there depends on.
    pub fn is_known(&self, bounds: &Bounds) -> bool {
        self.terrain().rasters().all(|raster| {
            let mut tiles = raster.tiles.iter().enumerate();
            tiles.all(|(index, tile)| tile.pixels.is_some() || !raster.tile_bounds(index).overlaps(bounds))
        })
    }

    /// The height at a whole metre, in steps of 1/1024 m.
    #[inline]
    pub fn sample(&self, x: i32, z: i32) -> i32 {
        let base = self.base.sample(x, z);
        if self.edits.is_empty() { base } else { self.edited(base, x, z) }
    }

    /// The same as [`Self::sample`], for samples that are far apart and would only crowd others out of the cache.
    pub fn sample_uncached(&self, x: i32, z: i32) -> i32 {
        self.edited(self.base.sample_uncached(x, z), x, z)
    }

    fn edited(&self, base: i32, x: i32, z: i32) -> i32 {
        let Some(edit) = self.edit(PatchId::of_sample(x, z)) else { return base };
        let found = edit.raised.binary_search_by_key(&PatchId::index_of_sample(x, z), |(index, _)| *index);
        found.map_or(base, |at| base.saturating_add(edit.raised[at].1).clamp(LOWEST_SAMPLE, HIGHEST_SAMPLE))
    }

    /// In metres.
    pub fn height(&self, x: f64, z: f64) -> f64 {
        self.facet(x, z).height(x, z)
    }

    /// The height without any edit.
    pub fn base_height(&self, x: f64, z: f64) -> f64 {
        Facet::under(x, z, |x, z| self.base.sample(x, z)).height(x, z)
    }

    /// The unit normal of the triangle there.
    pub fn normal(&self, x: f64, z: f64) -> Vector {
        self.facet(x, z).normal()
    }

    /// The index of a sample's material: what it is painted with, or else what the material map says, or else the
    /// last that suits its height and slope.
    pub fn material(&self, x: i32, z: i32, height: f64, slope_degrees: f64) -> usize {
        let Terrain { materials, material_map, .. } = &**self.terrain();
        let painted = self.edit(PatchId::of_sample(x, z)).and_then(|edit| {
            let index = PatchId::index_of_sample(x, z);
            let (name, _) = edit.painted.iter().find(|(_, samples)| samples.binary_search(&index).is_ok())?;
            materials.iter().position(|material| material.name == *name)
        });
        let mapped = || {
            let map = material_map.as_ref()?;
            let (across, down) = pixel_position(map, x, z);
            let pixel = map.pixel((across + 0.5) as u32, (down + 0.5) as u32)?;
            usize::from(pixel).checked_sub(1).filter(|index| *index < materials.len())
        };
        let suited =
            || materials.iter().rposition(|it| it.suits.is_some_and(|it| it.admits(height, slope_degrees)));
        painted.or_else(mapped).or_else(suited).unwrap_or(0)
    }

    /// Heights that the land under a box stays between. Up to 160 m square they are those of its cells' lowest and
    /// highest corners, and for more they are those of the whole land.
    pub fn height_range(&self, bounds: &Bounds) -> (f64, f64) {
        let [left, top, right, bottom] =
            [bounds.min.x, bounds.min.z, bounds.max.x, bounds.max.z].map(cell_of);
        if i64::from(right - left + 1) * i64::from(bottom - top + 1) > MAX_SURVEYED_CELLS {
            return self.whole_height_range();
        }
        let (mut lowest, mut highest) = (i32::MAX, i32::MIN);
        for z in top..=bottom + 1 {
            for x in left..=right + 1 {
                let sample = self.sample(x, z);
                (lowest, highest) = (lowest.min(sample), highest.max(sample));
            }
        }
        (metres(lowest), metres(highest))
    }

    /// Visits the triangles whose own boxes overlap a box, row by row. Each is anticlockwise from above.
    pub fn triangles(&self, bounds: &Bounds, mut visit: impl FnMut([Vector; 3])) {
        self.facets(bounds, &mut |facet| {
            let (lowest, highest) = facet.height_range();
            if lowest <= bounds.max.y && highest >= bounds.min.y {
                visit(facet.corners());
            }
        });
    }

    pub(super) fn base(&self) -> &Base {
        &self.base
    }

    /// Heights that all of it stays between.
    pub(super) fn whole_height_range(&self) -> (f64, f64) {
        let (lowest, highest) = self.base.range();
        (metres(lowest) + metres(self.edit_range.0), metres(highest) + metres(self.edit_range.1))
    }

    pub(super) fn facet(&self, x: f64, z: f64) -> Facet {
        Facet::under(x, z, |x, z| self.sample(x, z))
    }

    /// Visits both facets of every cell under a box.
    pub(super) fn facets(&self, bounds: &Bounds, visit: &mut dyn FnMut(&Facet)) {
        let [left, top, right, bottom] =
            [bounds.min.x, bounds.min.z, bounds.max.x, bounds.max.z].map(cell_of);
        for z in top..bottom + 1 {
            let mut before = (self.sample(left, z), self.sample(left, z + 1));
            for x in left..right + 1 {
                let after = (self.sample(x + 1, z), self.sample(x + 1, z + 1));
                Facet::pair(x, z, [before.0, after.0, before.1, after.1]).iter().for_each(&mut *visit);
                before = after;
            }
        }
    }
}

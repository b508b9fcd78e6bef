//! What a world's land is made from, and the edits that are laid over it.
//!
//! The land has a height at each whole metre of x and z. Every process works those out for itself, with
//! `dee_geometry::terrain`, so only edits are stored and sent.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::asset::Hash;
use crate::color::Color;
use crate::ids::WorldId;
use crate::sky::Sea;
use crate::space::{Bounds, Vector};
use crate::wire;

/// Heights are whole numbers of these.
pub const HEIGHT_STEPS_PER_M: f64 = 1024.0;
/// The lowest and highest that land may be. The lowest is above the floor of the world.
pub const HEIGHT_RANGE_M: std::ops::RangeInclusive<f64> = -900.0..=9000.0;
/// The side of a patch, in metres and so in samples.
pub const PATCH_SIDE: i32 = 32;
/// The side of an [`Area`], in patches.
pub const AREA_PATCHES: i32 = 16;
/// How far clients draw land, and so how far they are sent its edits.
pub const DRAW_DISTANCE_M: f64 = 2000.0;
/// The most pixels along either side of a heightmap or a material map.
pub const MAX_RASTER_SIDE: u32 = 4097;
/// The side of a [`RasterTile`], in pixels.
pub const RASTER_TILE_SIDE: u32 = 256;
pub const MAX_MATERIALS: usize = 16;
/// The largest radius of one sculpt.
pub const MAX_SCULPT_RADIUS_M: f64 = 128.0;

/// A world's `terrain` section, with what its file scatters over it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terrain {
    pub source: HeightSource,
    /// The heights of black and of white, or the least and the most that noise gives.
    pub heights: (f64, f64),
    pub sea: Option<Sea>,
    /// At least one. Of those that suit a point, the last is used; failing that, the first.
    pub materials: Vec<Material>,
    /// For each pixel, 0 to follow height and slope, or 1 more than a material's index.
    pub material_map: Option<Raster>,
}

impl Terrain {
    pub fn rasters(&self) -> impl Iterator<Item = &Raster> {
        let heightmap = if let HeightSource::Heightmap(raster) = &self.source { Some(raster) } else { None };
        heightmap.into_iter().chain(&self.material_map)
    }

    /// Like [`Self::rasters`], for adding or removing their pixels.
    pub fn rasters_mut(&mut self) -> impl Iterator<Item = &mut Raster> {
        let heightmap =
            if let HeightSource::Heightmap(raster) = &mut self.source { Some(raster) } else { None };
        heightmap.into_iter().chain(&mut self.material_map)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum HeightSource {
    /// Endless land.
    Noise {
        seed: i64,
        /// About how far apart its largest hills are, in metres.
        scale: f64,
    },
    /// Pixels from 0 for black to 65,535 for white. Beyond them the edge continues.
    Heightmap(Raster),
}

/// An image that is laid over a world, centred on the origin, with its top left at -x, -z.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Raster {
    /// At least 2.
    pub columns: u32,
    /// At least 2.
    pub rows: u32,
    /// Metres from its first pixel to its last, along x and along z.
    pub size: (f64, f64),
    /// Row by row. Those along the right and the bottom may be narrower.
    pub tiles: Vec<RasterTile>,
}

impl Raster {
    /// Cuts `pixels`, which are row by row, into tiles.
    pub fn new(columns: u32, rows: u32, size: (f64, f64), pixels: &[u16]) -> Self {
        assert_eq!(pixels.len(), columns as usize * rows as usize);
        let (side, mut tiles) = (RASTER_TILE_SIDE as usize, Vec::new());
        for band in pixels.chunks(side * columns as usize) {
            for left in (0..columns as usize).step_by(side) {
                let lines = band.chunks(columns as usize).map(|row| &row[left..row.len().min(left + side)]);
                tiles.push(RasterTile::new(lines.flatten().copied().collect()));
            }
        }
        Self { columns, rows, size, tiles }
    }

    /// `None` if its tile has yet to be fetched. The column and row must be within the image.
    #[inline]
    pub fn pixel(&self, column: u32, row: u32) -> Option<u16> {
        let side = RASTER_TILE_SIDE;
        let tile = self.tiles.get((row / side * self.columns.div_ceil(side) + column / side) as usize)?;
        let width = side.min(self.columns - column / side * side);
        tile.pixels.as_ref()?.get((row % side * width + column % side) as usize).copied()
    }

    /// The part of the world whose land depends on a tile, at any height. A tile on the edge reaches to infinity.
    pub fn tile_bounds(&self, index: usize) -> Bounds {
        let across = self.columns.div_ceil(RASTER_TILE_SIDE);
        let span = |tile: u32, pixels: u32, size: f64| {
            let at = |pixel: u32| (f64::from(pixel) / f64::from(pixels - 1) - 0.5) * size;
            let (first, next) = (tile * RASTER_TILE_SIDE, (tile + 1) * RASTER_TILE_SIDE);
            let low = if first == 0 { f64::NEG_INFINITY } else { at(first - 1) - 1.0 };
            (low, if next >= pixels { f64::INFINITY } else { at(next) + 1.0 })
        };
        let x = span(index as u32 % across, self.columns, self.size.0);
        let z = span(index as u32 / across, self.rows, self.size.1);
        Bounds { min: Vector::new(x.0, f64::NEG_INFINITY, z.0), max: Vector::new(x.1, f64::INFINITY, z.1) }
    }
}

/// A square of a raster, which a client fetches by its hash. Two are equal if they have the same hash and both, or
/// neither, have pixels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RasterTile {
    /// The hash of its encoded pixels.
    pub hash: Hash,
    /// The length of its encoded pixels.
    pub bytes: u32,
    /// Row by row. Absent only in a client that has yet to fetch them.
    pub pixels: Option<Arc<[u16]>>,
}

impl PartialEq for RasterTile {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.pixels.is_some() == other.pixels.is_some()
    }
}

impl RasterTile {
    fn new(pixels: Arc<[u16]>) -> Self {
        let encoded = Self::encode(&pixels);
        Self { hash: Hash::of(&encoded), bytes: encoded.len() as u32, pixels: Some(pixels) }
    }

    /// What a client is sent: a MessagePack array of how far each pixel is from the line through the two before it.
    /// On smooth land most of those take one byte.
    pub fn encode(pixels: &[u16]) -> bytes::Bytes {
        let (mut last, mut slope) = (0_u16, 0_u16);
        let residual = |&pixel: &u16| {
            let step = pixel.wrapping_sub(std::mem::replace(&mut last, pixel));
            step.wrapping_sub(std::mem::replace(&mut slope, step)) as i16
        };
        wire::encode(&pixels.iter().map(residual).collect::<Vec<_>>())
    }

    /// The pixels, from the array that [`Self::encode`] wrote.
    pub fn pixels_from(residuals: &[i16]) -> Arc<[u16]> {
        let (mut last, mut slope) = (0_u16, 0_u16);
        let pixel = |&residual: &i16| {
            slope = slope.wrapping_add(residual as u16);
            last = last.wrapping_add(slope);
            last
        };
        residuals.iter().map(pixel).collect()
    }
}

/// What the ground is made of, where it suits the height and the slope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub name: String,
    pub color: Color,
    /// `None` if it appears only where it is painted.
    pub suits: Option<LandFilter>,
}

/// Bounds on a point of the land. Slopes are in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LandFilter {
    pub above: Option<f64>,
    pub below: Option<f64>,
    pub min_slope: Option<f64>,
    pub max_slope: Option<f64>,
}

impl LandFilter {
    pub fn admits(&self, height: f64, slope_degrees: f64) -> bool {
        self.above.is_none_or(|least| height >= least)
            && self.below.is_none_or(|most| height <= most)
            && self.min_slope.is_none_or(|least| slope_degrees >= least)
            && self.max_slope.is_none_or(|most| slope_degrees <= most)
    }
}

/// One `dee.scatter`. It divides the world into square cells, each of which has at most one of its things.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scatter {
    pub name: String,
    pub entity_type: String,
    /// The side of a cell, in metres.
    pub spacing: f64,
    pub seed: i64,
    /// Judged on the land without its edits, so that sculpting adds and removes nothing.
    pub filter: LandFilter,
    /// The least and the greatest x and z.
    pub area: Option<[(f64, f64); 2]>,
    /// If the things stand in clumps with clearings between, as woods do.
    pub clumps: Option<Clumps>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clumps {
    /// About how far across one is, in metres.
    pub size: f64,
    /// About how much of the land they cover, from 0 to 1.
    pub cover: f64,
}

/// A square of land. Patch (0, 0) has the samples from 0 to 31 along x and along z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PatchId {
    pub x: i32,
    pub z: i32,
}

impl PatchId {
    #[inline]
    pub fn of_sample(x: i32, z: i32) -> Self {
        Self { x: x.div_euclid(PATCH_SIDE), z: z.div_euclid(PATCH_SIDE) }
    }

    pub fn at(position: Vector) -> Self {
        Self::of_sample(position.x.floor() as i32, position.z.floor() as i32)
    }

    /// A sample's index within its patch.
    #[inline]
    pub fn index_of_sample(x: i32, z: i32) -> u16 {
        (z.rem_euclid(PATCH_SIDE) * PATCH_SIDE + x.rem_euclid(PATCH_SIDE)) as u16
    }

    /// All the land that an edit of it can change, at any height. That begins a metre before its first samples.
    pub fn bounds(self) -> Bounds {
        let side = f64::from(PATCH_SIDE);
        let (x, z) = (f64::from(self.x) * side, f64::from(self.z) * side);
        Bounds {
            min: Vector::new(x - 1.0, f64::NEG_INFINITY, z - 1.0),
            max: Vector::new(x + side, f64::INFINITY, z + side),
        }
    }

    pub fn area(self, world: WorldId) -> Area {
        Area { world, x: self.x.div_euclid(AREA_PATCHES), z: self.z.div_euclid(AREA_PATCHES) }
    }
}

/// A square of patches, by which gateways and clients follow edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Area {
    pub world: WorldId,
    pub x: i32,
    pub z: i32,
}

/// All that has been done to one patch. It lies on top of the land, so it follows a new heightmap or seed.
///
/// It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PatchEdit {
    /// The samples that have moved, in order of index, each with the steps that it has risen.
    pub raised: Vec<(u16, i32)>,
    /// For each material's name, the indexes of the samples that are painted with it, in order.
    pub painted: Vec<(String, Vec<u16>)>,
    /// For each scatter's name, its cells whose things stood here and have gone. Clients draw far things from the
    /// seed, and leave these out.
    pub cleared: Vec<(String, Vec<(i32, i32)>)>,
}

impl PatchEdit {
    pub fn is_empty(&self) -> bool {
        self.raised.is_empty() && self.painted.is_empty() && self.cleared.is_empty()
    }
}

/// Patches with their edits, each in place of any before. An empty edit leaves its patch untouched.
pub type PatchEdits = Vec<(PatchId, Arc<PatchEdit>)>;

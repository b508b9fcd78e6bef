//! The land before any edit, from noise or a heightmap.

use std::sync::Arc;

use dee_model::terrain::{HEIGHT_STEPS_PER_M, HeightSource, Raster, Terrain};

use super::cache;
use super::noise::FRACTION_BITS;
use super::relief::Relief;

#[derive(Clone, Debug)]
pub(super) struct Base {
    terrain: Arc<Terrain>,
    /// Unused if it has a heightmap.
    relief: Relief,
    /// The terrain's `heights`, in steps.
    black: i32,
    white: i32,
}

impl Base {
    pub(super) fn new(terrain: Arc<Terrain>) -> Self {
        let relief = match terrain.source {
            HeightSource::Noise { seed, scale } => Relief::new(seed, scale),
            HeightSource::Heightmap(_) => Relief::new(0, 1.0),
        };
        let (black, white) = (steps(terrain.heights.0), steps(terrain.heights.1));
        Self { terrain, relief, black, white }
    }

    pub(super) fn terrain(&self) -> &Arc<Terrain> {
        &self.terrain
    }

    /// The least and the most that a sample can be.
    pub(super) fn range(&self) -> (i32, i32) {
        (self.black.min(self.white), self.black.max(self.white))
    }

    #[inline]
    pub(super) fn sample(&self, x: i32, z: i32) -> i32 {
        match &self.terrain.source {
            HeightSource::Noise { .. } => self.scaled(cache::elevation(self.relief, x, z)),
            HeightSource::Heightmap(raster) => self.sample_heightmap(raster, x, z),
        }
    }

    pub(super) fn sample_uncached(&self, x: i32, z: i32) -> i32 {
        match &self.terrain.source {
            HeightSource::Noise { .. } => self.scaled(self.relief.elevation(x, z)),
            HeightSource::Heightmap(raster) => self.sample_heightmap(raster, x, z),
        }
    }

    #[inline]
    fn scaled(&self, elevation: i32) -> i32 {
        let span = i64::from(self.white) - i64::from(self.black);
        (i64::from(self.black) + ((span * i64::from(elevation)) >> FRACTION_BITS)) as i32
    }

    /// A pixel that has yet to be fetched counts as black.
    fn sample_heightmap(&self, raster: &Raster, x: i32, z: i32) -> i32 {
        let (across, down) = pixel_position(raster, x, z);
        let (column, row) = ((across as u32).min(raster.columns - 2), (down as u32).min(raster.rows - 2));
        let (right, lower) = (across - f64::from(column), down - f64::from(row));
        let pixel = |column, row| f64::from(raster.pixel(column, row).unwrap_or(0));
        let line = |row| pixel(column, row) * (1.0 - right) + pixel(column + 1, row) * right;
        let grey = (line(row) * (1.0 - lower) + line(row + 1) * lower) / f64::from(u16::MAX);
        libm::round(f64::from(self.black) + (f64::from(self.white) - f64::from(self.black)) * grey) as i32
    }
}

/// The column and row at which a sample lies in an image, whose edge continues beyond it.
pub(super) fn pixel_position(raster: &Raster, x: i32, z: i32) -> (f64, f64) {
    let along = |metres: i32, pixels: u32, size_m: f64| {
        let last = f64::from(pixels - 1);
        ((f64::from(metres) + size_m / 2.0) * last / size_m).clamp(0.0, last)
    };
    (along(x, raster.columns, raster.size.0), along(z, raster.rows, raster.size.1))
}

/// The nearest whole number of height steps.
pub(super) fn steps(metres: f64) -> i32 {
    libm::round(metres * HEIGHT_STEPS_PER_M) as i32
}

#[inline]
pub(super) fn metres(steps: i32) -> f64 {
    f64::from(steps) / HEIGHT_STEPS_PER_M
}

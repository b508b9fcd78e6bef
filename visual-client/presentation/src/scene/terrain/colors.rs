//! The colour of the ground at a point: its materials blended, and varied as real ground is.

use dee_geometry::terrain::{self, Land};
use glam::{FloatExt, IVec2, Vec2, Vec3, Vec4};

use super::cutouts::Cutout;
use crate::color::Color;
use crate::scene::daylight::ramp;

/// Each material is looked up as if the point were this much higher and steeper, in spreads, and the results are mixed.
const TAPS: [(f32, f32); 4] = [(-0.75, -0.25), (-0.25, 0.75), (0.25, -0.75), (0.75, 0.25)];
const SLOPE_SPREAD_DEGREES: f32 = 3.0;
/// Dry and lush ground, as what multiplies a material's colour.
const DRY: Vec3 = Vec3::new(1.38, 1.14, 0.85);
const LUSH: Vec3 = Vec3::new(0.7, 0.88, 1.0);
/// How much of each colour a metre of water takes from the light that reaches the sea bed and returns.
const ABSORPTION: Vec3 = Vec3::new(1.1, 0.2, 0.08);

pub(super) struct GroundColors<'a> {
    land: &'a Land,
    cutouts: &'a [Cutout],
    /// Of each material, in linear light.
    colors: Vec<Vec3>,
    /// The height at which a change of material is sharpest.
    shore_m: f32,
}

/// What is known of the ground at one vertex.
pub(super) struct Spot {
    pub(super) at: IVec2,
    pub(super) cell_m: i32,
    pub(super) height_m: f32,
    pub(super) normal: Vec3,
    /// How far it is below its neighbours, in cells.
    pub(super) hollow: f32,
}

impl<'a> GroundColors<'a> {
    pub(super) fn new(land: &'a Land, cutouts: &'a [Cutout]) -> Self {
        let terrain = land.terrain();
        let colors = terrain.materials.iter().map(|it| Color::from_u8_array(it.color).to_linear().truncate());
        let shore_m = land.sea_level().unwrap_or(terrain.heights.0) as f32;
        Self { land, cutouts, colors: colors.collect(), shore_m }
    }

    /// Its fourth part is the strength of the shader's grain.
    pub(super) fn at(&self, spot: &Spot) -> Vec4 {
        let Spot { at, cell_m, height_m, .. } = *spot;
        // Noise finer than the cells would be only speckle.
        let wave = |period_m: i32| if period_m > cell_m { noise(at, period_m) } else { 0.0 };
        let (broad, middling, fine) = (wave(197), wave(37), wave(7));
        let slope_degrees = spot.normal.y.min(1.0).acos().to_degrees();
        let mut color = self.materials(spot, slope_degrees, middling * 0.8 + fine * 0.6);
        // Plants vary in hue with the soil, while rock, sand and snow vary only in brightness.
        let greenness = ramp(0.0, 0.35, (color.y - color.x.max(color.z)) / color.y.max(1e-3));
        let dryness = (broad * 0.75 + middling * 0.45 + fine * 0.15).clamp(-1.0, 1.0);
        color *=
            Vec3::ONE.lerp(if dryness > 0.0 { DRY } else { LUSH }, dryness.abs() * (0.12 + 0.88 * greenness));
        color *= 1.0 + fine * 0.05 - (spot.hollow * 1.1).clamp(-0.14, 0.28);
        // Bare slopes are rough at whatever scale they are seen.
        color *= 1.0 + noise(at, 2 * cell_m) * 0.3 * (1.0 - greenness) * ramp(15.0, 40.0, slope_degrees);
        if self.land.sea_level().is_some() {
            color *= (ABSORPTION * (height_m - self.shore_m).min(0.0)).exp();
            color *= 1.0.lerp(0.68, ramp(0.5, 0.05, height_m - self.shore_m));
        }
        self.under_cover(spot, slope_degrees, color)
            .extend(1.0.lerp(0.35, ramp(0.4, 0.8, color.min_element())))
    }

    /// `wobble` moves the borders between materials, so that they do not follow the contours.
    fn materials(&self, spot: &Spot, slope_degrees: f32, wobble: f32) -> Vec3 {
        let spread_m = 0.3 + 0.025 * (spot.height_m - self.shore_m).abs();
        // Wider cells make slopes seem gentler, which would turn distant cliffs green.
        let slope_degrees = slope_degrees * (1.0 + 0.035 * spot.cell_m.ilog2() as f32);
        let tap = |(higher, steeper): (f32, f32)| {
            let height_m = spot.height_m + (higher + wobble) * spread_m;
            let slope = (slope_degrees + (steeper - wobble * 0.7) * SLOPE_SPREAD_DEGREES).clamp(0.0, 90.0);
            let index = self.land.material(spot.at.x, spot.at.y, height_m.into(), slope.into());
            self.colors.get(index).copied().unwrap_or(Vec3::ONE)
        };
        TAPS.map(tap).iter().sum::<Vec3>() / TAPS.len() as f32
    }

    /// The ground is in shade under woods, and takes their colour where they are too far away to draw each tree.
    fn under_cover(&self, spot: &Spot, slope_degrees: f32, mut color: Vec3) -> Vec3 {
        let farness = ramp(0.0, 5.0, spot.cell_m.ilog2() as f32);
        for cutout in self.cutouts.iter().filter(|cutout| cutout.cover > 0.03) {
            let cell = terrain::scatter_cell(&cutout.scatter, spot.at.x.into(), spot.at.y.into());
            if cutout.scatter.filter.admits(spot.height_m.into(), slope_degrees.into())
                && terrain::scattered(&cutout.unfiltered, None, cell).is_some()
            {
                let canopy = cutout.silhouette.color() * 0.75;
                color = color.lerp(canopy, (cutout.cover * 2.5).min(1.0) * 0.12.lerp(0.7, farness));
            }
        }
        color
    }
}

/// Smooth noise from -1 to 1. It is found from whole metres, so it is as fine far from the origin as near it.
fn noise(at: IVec2, period_m: i32) -> f32 {
    // A sheared grid hides the squares.
    let at = IVec2::new(at.x + at.y / 2, at.y - at.x / 3);
    let (cell, within) = (at.div_euclid(IVec2::splat(period_m)), at.rem_euclid(IVec2::splat(period_m)));
    let corner = |x: i32, z: i32| {
        let seed =
            ((cell.x + x) as u32).wrapping_mul(0x9e37_79b9) ^ ((cell.y + z) as u32).wrapping_mul(0x7feb_352d);
        let mixed = (seed ^ seed >> 15 ^ period_m as u32).wrapping_mul(0x85eb_ca6b);
        ((mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35) >> 16) as f32 / 32_767.5 - 1.0
    };
    let Vec2 { x, y } = (within.as_vec2() / period_m as f32).map(|share| share * share * (3.0 - 2.0 * share));
    corner(0, 0).lerp(corner(1, 0), x).lerp(corner(0, 1).lerp(corner(1, 1), x), y)
}

//! Where scattered things stand. Each place follows from the scatter's name and seed, and its cell, alone.
//!
//! Saved worlds remember scattered things by cell, so changing any constant here moves their trees.

use std::f64::consts::TAU;

use dee_model::terrain::{Clumps, LandFilter, Scatter};

use super::facet::{Facet, cell_of};
use super::land::Land;
use super::noise::{NoisePoint, ONE, milli, scramble};

/// The share of a cell, along each of its edges, that is left empty so that neighbours do not stand in each other.
const MARGIN: f64 = 0.1;
/// The values that the noise of clumps is below in none of the land, a tenth of it, and so on up to half. It is
/// symmetrical.
const DECILES: [f64; 6] = [-1.3, -0.78, -0.56, -0.37, -0.18, 0.0];

/// Where one scattered thing stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub x: f64,
    pub z: f64,
    /// In radians, from 0 to a whole turn.
    pub yaw: f64,
}

/// The cell of a scatter that a point is in.
pub fn scatter_cell(scatter: &Scatter, x: f64, z: f64) -> (i32, i32) {
    (libm::floor(x / scatter.spacing) as i32, libm::floor(z / scatter.spacing) as i32)
}

/// Where a cell's thing stands, if it has one. Without land it is judged on the flat floor.
pub fn scattered(scatter: &Scatter, land: Option<&Land>, cell: (i32, i32)) -> Option<Spot> {
    let mix = |seed: u64, byte: u8| (seed ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let seed = scramble(scatter.name.bytes().fold(scramble(scatter.seed as u64), mix));
    let bits = scramble(seed ^ scramble(u64::from(cell.0 as u32) << 32 | u64::from(cell.1 as u32)));
    let [across, down, turn, fringe] =
        [0, 16, 32, 48].map(|shift| f64::from((bits >> shift) as u16) / 65536.0);
    let within =
        |cell: i32, share: f64| (f64::from(cell) + MARGIN + share * (1.0 - 2.0 * MARGIN)) * scatter.spacing;
    let (x, z) = (within(cell.0, across), within(cell.1, down));
    let stands =
        scatter.area.is_none_or(|[min, max]| (min.0..=max.0).contains(&x) && (min.1..=max.1).contains(&z))
            && scatter.clumps.is_none_or(|clumps| is_in_clump(clumps, seed, x, z, fringe))
            && suits(&scatter.filter, land, x, z);
    stands.then_some(Spot { x, z, yaw: turn * TAU })
}

/// `fringe` is random, from 0 to 1. It makes a clump thin out toward its edge.
fn is_in_clump(clumps: Clumps, seed: u64, x: f64, z: f64, fringe: f64) -> bool {
    // A clump is about half the distance between the noise's peaks.
    let frequency = (ONE as f64 * 0.5 / clumps.size.max(1.0)) as i64;
    let [x, z] = [x, z].map(|metres| i64::from(cell_of(metres)) * frequency);
    let noise = NoisePoint { x, z, seed }.layer(0, 16).octaves(2, milli(400)) as f64 / ONE as f64;
    let cover = clumps.cover.clamp(0.0, 1.0);
    let tenths = cover.min(1.0 - cover) * 10.0;
    let decile = (tenths as usize).min(4);
    let threshold = DECILES[decile] + (DECILES[decile + 1] - DECILES[decile]) * (tenths - decile as f64);
    cover >= 1.0
        || (cover > 0.0 && noise + (fringe - 0.5) * 0.3 < if cover > 0.5 { -threshold } else { threshold })
}

fn suits(filter: &LandFilter, land: Option<&Land>, x: f64, z: f64) -> bool {
    let Some(land) = land.filter(|_| *filter != LandFilter::default()) else {
        return filter.admits(0.0, 0.0);
    };
    let facet = Facet::under(x, z, |x, z| land.base().sample_uncached(x, z));
    filter.admits(facet.height(x, z), facet.slope_degrees())
}

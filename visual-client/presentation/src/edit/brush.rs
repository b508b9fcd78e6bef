//! The brushes that sculpt and paint the land.

use dee_geometry::terrain::Land;
use dee_model::space::Vector;
use dee_model::tr;
use dee_model::value::Value;

const RADII_M: [f64; 9] = [2.0, 3.0, 5.0, 8.0, 12.0, 20.0, 32.0, 50.0, 80.0];
const FIRST_SIZE: usize = 3;
/// One stroke raises the centre by this share of the radius, so that every size makes the same gentle slope.
const RISE_SHARE: f64 = 0.125;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brush {
    Raise,
    Lower,
    /// To the height at its centre.
    Level,
    /// With the terrain's material of this index.
    Paint(usize),
}

impl Brush {
    /// Every brush that there is for this land, with its label.
    pub(super) fn all(land: &Land) -> Vec<(Self, String)> {
        let shaping = [(Self::Raise, tr!("Raise")), (Self::Lower, tr!("Lower")), (Self::Level, tr!("Level"))];
        let materials = land.terrain().materials.iter().enumerate();
        let painting =
            materials.map(|(index, it)| (Self::Paint(index), tr!("Paint {material}", material = it.name)));
        shaping.into_iter().map(|(brush, label)| (brush, label.to_owned())).chain(painting).collect()
    }

    /// The arguments of one stroke. There are none if a reload has removed its material.
    pub(super) fn stroke(self, land: &Land, at: Vector, radius_m: f64) -> Option<Vec<(&'static str, Value)>> {
        let stroke = match self {
            Self::Raise => ("raise", Value::Number(radius_m * RISE_SHARE)),
            Self::Lower => ("raise", Value::Number(-radius_m * RISE_SHARE)),
            Self::Level => ("level", Value::Number(land.height(at.x, at.z))),
            Self::Paint(index) => ("paint", land.terrain().materials.get(index)?.name.as_str().into()),
        };
        Some(vec![("at", Value::Vector(at)), ("radius", Value::Number(radius_m)), stroke])
    }
}

#[derive(Clone, Copy)]
pub(super) struct BrushSize(usize);

impl Default for BrushSize {
    fn default() -> Self {
        Self(FIRST_SIZE)
    }
}

impl BrushSize {
    pub(super) fn radius_m(self) -> f64 {
        RADII_M[self.0]
    }

    pub(super) fn step(&mut self, by: isize) {
        self.0 = self.0.saturating_add_signed(by).min(RADII_M.len() - 1);
    }
}

//! Height fields for the squares of land that rigid bodies are on.
//!
//! Rapier smooths the edges inside a height field, but a ball trips on the edge where two of them meet. So each
//! reaches a little under its neighbours, sloping gently down until its rim is too deep to be touched.

use std::collections::BTreeMap;

use dee_geometry::precision;
use dee_geometry::terrain::Land;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::HEIGHT_STEPS_PER_M;
use rapier3d::parry::shape::HeightFieldFlags;
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{ColliderBuilder, ColliderHandle, PhysicsWorld};

/// The side of a square, in metres. One large collider under many bodies is slow.
const SIDE: i32 = 16;
/// How far each ring of samples is lowered, from the square's own edge outward.
const SKIRT_DROPS_M: [f64; 3] = [0.0, 0.004, 0.06];
const SKIRT: i32 = SKIRT_DROPS_M.len() as i32 - 1;

#[derive(Default)]
pub(super) struct LandColliders {
    squares: BTreeMap<(i32, i32), ColliderHandle>,
}

impl LandColliders {
    pub(super) fn len(&self) -> usize {
        self.squares.len()
    }

    /// Makes the colliders that are missing under a box.
    pub(super) fn cover(&mut self, world: &mut PhysicsWorld, origin: Vector, land: &Land, bounds: &Bounds) {
        let square = |metres: f64| (metres / f64::from(SIDE)).floor() as i32;
        for x in square(bounds.min.x)..=square(bounds.max.x) {
            for z in square(bounds.min.z)..=square(bounds.max.z) {
                let make = || world.insert_collider(height_field(land, origin, x, z), None);
                self.squares.entry((x, z)).or_insert_with(make);
            }
        }
    }

    /// Removes the colliders for whose columns of space `keep` is false, and says whether there were any.
    pub(super) fn retain(&mut self, world: &mut PhysicsWorld, mut keep: impl FnMut(&Bounds) -> bool) -> bool {
        let before = self.squares.len();
        self.squares.retain(|&(x, z), handle| {
            let corner =
                |step: i32, y| Vector::new(((x + step) * SIDE).into(), y, ((z + step) * SIDE).into());
            let column = Bounds { min: corner(0, f64::NEG_INFINITY), max: corner(1, f64::INFINITY) };
            let kept = keep(&column.grown(SKIRT.into()));
            if !kept {
                world.remove_collider(*handle);
            }
            kept
        });
        self.squares.len() < before
    }
}

fn height_field(land: &Land, origin: Vector, x: i32, z: i32) -> ColliderBuilder {
    let height = |dx: i32, dz: i32| f64::from(land.sample(x * SIDE + dx, z * SIDE + dz)) / HEIGHT_STEPS_PER_M;
    let middle = SIDE / 2;
    let centre = Vector::new((x * SIDE + middle).into(), height(middle, middle), (z * SIDE + middle).into());
    let cells = SIDE + 2 * SKIRT;
    let heights = Array2::from_fn(cells as usize + 1, cells as usize + 1, |row, column| {
        let (dx, dz) = (column as i32 - SKIRT, row as i32 - SKIRT);
        let ring = ((dx - middle).abs().max((dz - middle).abs()) - middle).max(0);
        (height(dx, dz) - centre.y - SKIRT_DROPS_M[ring as usize]) as f32
    });
    let scale = precision::narrow(Vector::new(cells.into(), 1.0, cells.into()));
    ColliderBuilder::heightfield_with_flags(heights, scale, HeightFieldFlags::FIX_INTERNAL_EDGES)
        .translation(precision::narrow(centre - origin))
}

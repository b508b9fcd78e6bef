//! A mesh's width and colour from its foot to its top, from which a distant copy of it is made.

use glam::{Vec3, Vec3Swizzles};

use super::mesh::{Aabb, Mesh};

const SLICES: usize = 12;
/// Of a larger mesh, only an even share of the triangles is looked at.
const MAX_TRIANGLES: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slice {
    /// The furthest that it is from the upright line through the middle of the mesh's bounds.
    pub radius_m: f32,
    /// In linear light.
    pub color: Vec3,
}

/// Level slices through a mesh, evenly spaced from the bottom up.
#[derive(Debug)]
pub struct Profile([Slice; SLICES]);

impl Profile {
    pub(super) fn of(mesh: &Mesh, bounds: Aabb) -> Self {
        let (axis, step_m) = (bounds.center().xz(), (bounds.max.y - bounds.min.y) / SLICES as f32);
        let (mut slices, mut weights) = ([Slice::default(); SLICES], [f32::MIN_POSITIVE; SLICES]);
        let triangles: &[[u32; 3]] = mesh.indices.as_chunks().0;
        for &[a, b, c] in triangles.iter().step_by(triangles.len() / MAX_TRIANGLES + 1) {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let [start, end] = [from, to].map(|index| mesh.positions[index as usize]);
                for (index, (slice, weight)) in slices.iter_mut().zip(&mut weights).enumerate() {
                    let share = (bounds.min.y + (index as f32 + 0.5) * step_m - start.y) / (end.y - start.y);
                    if (0.0..=1.0).contains(&share) {
                        let radius_m = start.lerp(end, share).xz().distance(axis);
                        slice.radius_m = slice.radius_m.max(radius_m);
                        // What is outermost is what is seen.
                        slice.color += mesh.colors[from as usize].truncate() * radius_m * radius_m;
                        *weight += radius_m * radius_m;
                    }
                }
            }
        }
        slices.iter_mut().zip(weights).for_each(|(slice, weight)| slice.color /= weight);
        Self(slices)
    }

    /// The colours of a texture are not known here, so a mesh that has one is taken to be a dull green.
    pub(super) fn textured(&self) -> Self {
        Self(self.0.map(|slice| Slice { color: slice.color * Vec3::new(0.13, 0.18, 0.09), ..slice }))
    }

    /// The slice at this share of the mesh's height, if that is from 0 to 1.
    pub fn at(&self, share: f32) -> Option<Slice> {
        (0.0..=1.0).contains(&share).then(|| self.0[((share * SLICES as f32) as usize).min(SLICES - 1)])
    }
}

//! A mesh's width and colour from its foot to its top, from which a distant copy of it is made.

use glam::{Vec3, Vec3Swizzles};

use super::mesh::{Aabb, Mesh};

const SLICES: usize = 12;
/// Of a larger mesh, only an even share of the triangles is looked at.
const MAX_TRIANGLES: usize = 1024;
/// The outline of anything solid, even a triangle, is at least this many times its radius.
const MIN_OUTLINE_RADII: f32 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slice {
    /// The furthest that it is from the upright line through the middle of the mesh's bounds, or less if it is mostly
    /// gaps, as reeds are.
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
        let triangles: &[[u32; 3]] = mesh.indices.as_chunks().0;
        let stride = triangles.len() / MAX_TRIANGLES + 1;
        Self(std::array::from_fn(|index| {
            let height_m = bounds.min.y + (index as f32 + 0.5) * step_m;
            let (mut radius_m, mut outline_m, mut color) = (0.0_f32, f32::MIN_POSITIVE, Vec3::ZERO);
            for &[a, b, c] in triangles.iter().step_by(stride) {
                let mut crossings = [(a, b), (b, c), (c, a)].into_iter().filter_map(|(from, to)| {
                    let [start, end] = [from, to].map(|index| mesh.positions[index as usize]);
                    let share = (height_m - start.y) / (end.y - start.y);
                    ((start.y < height_m) != (end.y < height_m)).then(|| start.lerp(end, share).xz())
                });
                if let Some((start, end)) = crossings.next().zip(crossings.next()) {
                    radius_m = radius_m.max(start.distance(axis)).max(end.distance(axis));
                    outline_m += start.distance(end);
                    color += mesh.colors[a as usize].truncate() * start.distance(end);
                }
            }
            Slice {
                radius_m: radius_m.min(outline_m * stride as f32 / MIN_OUTLINE_RADII),
                color: color / outline_m,
            }
        }))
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

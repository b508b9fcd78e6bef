//! One vertex of land or water, whose attributes [`crate::outdoors`] describes.

use glam::{Vec2, Vec3, Vec4};

use crate::assets::Mesh;

#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub(super) position: Vec3,
    pub(super) normal: Vec3,
    pub(super) color: Vec4,
    pub(super) uv: Vec2,
    pub(super) coarser: [Vec4; 3],
}

impl Vertex {
    pub(super) fn push(self, mesh: &mut Mesh) {
        mesh.positions.push(self.position);
        mesh.normals.push(self.normal);
        mesh.colors.push(self.color);
        mesh.uvs.push(self.uv);
        mesh.coarser.iter_mut().zip(self.coarser).for_each(|(values, value)| values.push(value));
    }
}

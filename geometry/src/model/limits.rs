//! Limits on models, which bound the memory that loading or drawing one takes.

/// The most triangles in a model, counting a mesh each time that it is used.
pub(super) const MAX_TRIANGLES: usize = 2_000_000;
/// The most triangles in a mesh collider, which every node and client near it must hold.
pub(super) const MAX_COLLIDER_TRIANGLES: usize = 500_000;
/// The most nodes and primitives in a model's scenes.
pub(super) const MAX_PARTS: usize = 65_536;
/// How deeply nodes may nest.
pub(super) const MAX_DEPTH: usize = 128;
/// The most that a model's buffers or its images may hold, or its meshes and clips unpack to.
pub(super) const MAX_DATA_BYTES: usize = 256 << 20;
/// The longest side of an image.
pub(super) const MAX_IMAGE_SIDE: usize = 8192;
/// The most pixels in all of a model's textures.
pub(super) const MAX_PIXELS: usize = 128 << 20;

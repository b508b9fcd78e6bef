//! Hides what could not be made out: whatever is beyond the fog, and scenery that is only a speck.

use dee_model::space::Vector;

/// Within this distance all scenery is drawn, since small pieces such as floor tiles make up large things.
const ALWAYS_M: f32 = 26.0;

/// What decides how far away an entity can be seen.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// The furthest that any of it is from its position.
    pub(super) reach_m: f32,
    /// Whether it is only there to be looked at: it stays put, and has no verbs.
    pub(super) is_scenery: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Culling {
    /// Where the camera is.
    pub(super) eye: Vector,
    /// Where the fog hides everything.
    pub(super) fog_m: f32,
    /// Scenery is hidden when its reach is less than this share of its distance.
    pub(super) least_size: f32,
}

impl Culling {
    /// How far away something is only a speck.
    pub(super) fn too_small_m(&self, Size { reach_m, is_scenery }: Size) -> f32 {
        if is_scenery { (reach_m / self.least_size).max(ALWAYS_M) } else { f32::INFINITY }
    }

    pub(super) fn hides(&self, position: &Vector, size: Size) -> bool {
        let sight_m = f64::from((self.fog_m + size.reach_m).min(self.too_small_m(size)));
        let [x, y, z] = [position.x - self.eye.x, position.y - self.eye.y, position.z - self.eye.z];
        x * x + y * y + z * z > sight_m * sight_m
    }
}

//! Hides what could not be made out: whatever is beyond the fog, and scenery that is only a speck.

use dee_model::space::Vector;

/// Within this distance of the camera or the avatar all scenery is drawn, since small pieces such as floor tiles make
/// up large things.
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
    pub(super) avatar: Vector,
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
        let is_beyond = |from: &Vector, metres: f32| {
            let [x, y, z] = [position.x - from.x, position.y - from.y, position.z - from.z];
            x * x + y * y + z * z > f64::from(metres * metres)
        };
        is_beyond(&self.eye, self.fog_m + size.reach_m)
            || is_beyond(&self.eye, self.too_small_m(size)) && is_beyond(&self.avatar, ALWAYS_M)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_high_above_still_draws_the_tiles_round_the_avatar() {
        let eye = Vector::new(0.0, 30.0, 10.0);
        let culling = Culling { eye, avatar: Vector::zeros(), fog_m: 200.0, least_size: 0.1 };
        let tile = Size { reach_m: 0.7, is_scenery: true };
        assert!(!culling.hides(&Vector::new(0.0, 0.0, -20.0), tile));
        assert!(culling.hides(&Vector::new(0.0, 0.0, -30.0), tile));
    }
}

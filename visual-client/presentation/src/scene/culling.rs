//! Hides what could not be made out: whatever is beyond the fog, and scenery that is only a speck.

/// Within this distance all scenery is drawn, since small pieces such as floor tiles make up large things.
const ALWAYS_M: f32 = 26.0;

#[derive(Clone, Copy)]
pub(super) struct Culling {
    /// Where the fog hides everything.
    pub(super) fog_m: f32,
    /// Scenery is hidden when its reach is less than this share of its distance.
    pub(super) least_size: f32,
}

impl Culling {
    /// How far from the camera something can be seen.
    pub(super) fn sight_m(self, reach_m: f32, is_scenery: bool) -> f32 {
        let too_small_m = if is_scenery { (reach_m / self.least_size).max(ALWAYS_M) } else { f32::INFINITY };
        (self.fog_m + reach_m).min(too_small_m)
    }
}

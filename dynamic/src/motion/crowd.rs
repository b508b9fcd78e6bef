//! The order in which a tile's characters are stepped, and which of them can walk at the same time.
//!
//! Only solid characters are in each other's way. They go first, in *waves* whose members are too far apart to meet
//! within a tick. Nothing here depends on the number of threads, so neither does the result.

use dee_geometry::Category;
use rustc_hash::FxHashMap;

use crate::body::{Body, BodySlot};
use crate::scene::Scene;

/// Fewer solid characters than this walk one by one.
const MIN_FOR_WAVES: usize = 64;
/// The least space between two members of a wave, which is what both can cover in a tick. Two that are faster may
/// overlap, and then part as any others would.
const CLEARANCE_M: f64 = 1.25;

/// Takes the solid characters out of a list, and gives them with the numbers of their waves, in order.
pub(super) fn take_solid(scene: &Scene, characters: &mut Vec<BodySlot>) -> Vec<(usize, BodySlot)> {
    if !scene.index.has(Category::SolidCharacter) {
        return Vec::new();
    }
    let is_solid = |slot: &mut BodySlot| scene.bodies[*slot].def.category == Category::SolidCharacter;
    let mut solid: Vec<_> = characters.extract_if(.., is_solid).enumerate().collect();
    if solid.len() < MIN_FOR_WAVES {
        return solid;
    }
    let width_m = |body: &Body| (body.bounds.max - body.bounds.min).xz().max();
    let cell_m =
        solid.iter().map(|(_, slot)| width_m(&scene.bodies[*slot])).fold(0.0, f64::max) + CLEARANCE_M;
    // A wave has one character from every second cell of every second row.
    let mut counts = FxHashMap::<_, usize>::default();
    for (wave, slot) in &mut solid {
        let position = scene.bodies[*slot].position();
        let [x, z] = [position.x, position.z].map(|metres| (metres / cell_m).floor() as i64);
        let earlier = counts.entry((x, z)).or_default();
        *wave = *earlier * 4 + ((x & 1) * 2 + (z & 1)) as usize;
        *earlier += 1;
    }
    solid.sort_by_key(|(wave, _)| *wave);
    solid
}

//! When a tile's characters are stepped, in what order, and which of them can walk at the same time.
//!
//! Reading a character into the cache and moving its body cost more than its step does. So in a crowd, one that has
//! nothing near it to collide with takes a round's steps together, in the tick after which they are published.
//!
//! Only solid characters are in each other's way. They go first, in *waves* whose members are too far apart to meet
//! within a tick. Nothing here depends on the number of threads, so neither does the result.

use dee_geometry::Category;
use dee_model::time::{TICKS_PER_ROUND, Tick};
use rustc_hash::FxHashMap;

use crate::body::{Body, BodySlot};
use crate::scene::Scene;

/// Fewer awake characters than this are stepped in every tick.
const MIN_FOR_ROUNDS: usize = 64;
/// Fewer solid characters than this walk one by one.
const MIN_FOR_WAVES: usize = 64;
/// The least space between two members of a wave, which is what both can cover in a tick. Two that are faster may
/// overlap, and then part as any others would.
const CLEARANCE_M: f64 = 1.25;

/// A character that is to be stepped.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// Its place among the active characters.
    pub(super) place: usize,
    pub(super) slot: BodySlot,
    /// How many ticks it has to make, of which this is the last.
    pub(super) ticks: u8,
}

/// The characters to step in this tick.
pub(super) fn take_turns(scene: &mut Scene, tick: Tick) -> Vec<Turn> {
    let mut turns = Vec::new();
    for (place, (entity, pace)) in scene.active.characters.iter_mut().enumerate() {
        pace.owed_ticks += 1;
        // A node that gives ticks up can miss the end of a round.
        if !pace.waits_for_round || tick.ends_round() || u64::from(pace.owed_ticks) == TICKS_PER_ROUND {
            pace.slot = scene.bodies.locate(*entity, pace.slot).expect("an active character is in the scene");
            pace.waits_for_round = false;
            turns.push(Turn { place, slot: pace.slot, ticks: std::mem::take(&mut pace.owed_ticks) });
        }
    }
    turns
}

/// Whether characters that are stepped in this tick may then wait for the end of the next round.
pub(super) fn may_wait(scene: &Scene, tick: Tick) -> bool {
    tick.ends_round() && scene.active.characters.len() >= MIN_FOR_ROUNDS
}

/// Takes the solid characters out of a list, and gives them with the numbers of their waves, in order.
pub(super) fn take_solid(scene: &Scene, characters: &mut Vec<Turn>) -> Vec<(usize, Turn)> {
    if !scene.index.has(Category::SolidCharacter) {
        return Vec::new();
    }
    let is_solid = |turn: &mut Turn| scene.bodies[turn.slot].def.category == Category::SolidCharacter;
    let mut solid: Vec<_> = characters.extract_if(.., is_solid).enumerate().collect();
    if solid.len() < MIN_FOR_WAVES {
        return solid;
    }
    let width_m = |body: &Body| (body.bounds.max - body.bounds.min).xz().max();
    let cell_m =
        solid.iter().map(|(_, turn)| width_m(&scene.bodies[turn.slot])).fold(0.0, f64::max) + CLEARANCE_M;
    // A wave has one character from every second cell of every second row.
    let mut counts = FxHashMap::<_, usize>::default();
    for (wave, turn) in &mut solid {
        let position = scene.bodies[turn.slot].position();
        let [x, z] = [position.x, position.z].map(|metres| (metres / cell_m).floor() as i64);
        let earlier = counts.entry((x, z)).or_default();
        *wave = *earlier * 4 + ((x & 1) * 2 + (z & 1)) as usize;
        *earlier += 1;
    }
    solid.sort_by_key(|(wave, _)| *wave);
    solid
}

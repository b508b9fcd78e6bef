//! Remembers recent samples of endless land, since whatever moves asks for the same few again and again.
//!
//! Each thread has one cache for all its lands, so memory does not grow with the number of zones or clients.

use std::cell::RefCell;

use super::relief::Relief;

/// The side of a block, in samples.
const BLOCK_SIDE: i32 = 4;
/// The cache is a square of blocks that repeats over the land, so those within 512 m never displace each other.
const BLOCKS_ACROSS: i32 = 128;
/// A block begins with its column, row, seed and frequency.
const KEY_WORDS: usize = 4;
const BLOCK_WORDS: usize = KEY_WORDS + (BLOCK_SIDE * BLOCK_SIDE) as usize;

thread_local! {
    /// It takes 1.3 MB. A sample is stored as one more than its elevation, so that zero means unknown.
    static BLOCKS: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) };
}

/// The same as [`Relief::elevation`].
#[inline]
pub(super) fn elevation(relief: Relief, x: i32, z: i32) -> i32 {
    let (column, row) = (x.div_euclid(BLOCK_SIDE), z.div_euclid(BLOCK_SIDE));
    let key = [column, row, relief.seed as i32, relief.frequency as i32];
    // Every world is busiest near its origin, so each is shifted by its seed.
    let wrapped = |block: i32, shift: u32| block.wrapping_add(shift as i32).rem_euclid(BLOCKS_ACROSS);
    let slot = (wrapped(row, relief.seed >> 8) * BLOCKS_ACROSS + wrapped(column, relief.seed)) as usize;
    let start = slot * BLOCK_WORDS;
    let place = KEY_WORDS + (z.rem_euclid(BLOCK_SIDE) * BLOCK_SIDE + x.rem_euclid(BLOCK_SIDE)) as usize;
    let known = BLOCKS.with_borrow(|blocks| {
        let block = blocks.get(start..start + BLOCK_WORDS).filter(|block| block[..KEY_WORDS] == key);
        block.map_or(0, |block| block[place])
    });
    if known > 0 { known - 1 } else { remember(key, start, place, relief.elevation(x, z)) }
}

#[cold]
fn remember(key: [i32; KEY_WORDS], start: usize, place: usize, elevation: i32) -> i32 {
    BLOCKS.with_borrow_mut(|blocks| {
        if blocks.is_empty() {
            *blocks = vec![0; (BLOCKS_ACROSS * BLOCKS_ACROSS) as usize * BLOCK_WORDS];
        }
        let block = &mut blocks[start..start + BLOCK_WORDS];
        if block[..KEY_WORDS] != key {
            block.fill(0);
            block[..KEY_WORDS].copy_from_slice(&key);
        }
        block[place] = elevation + 1;
    });
    elevation
}

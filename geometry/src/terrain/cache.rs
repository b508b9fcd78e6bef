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
    BLOCKS.with_borrow_mut(|blocks| {
        if blocks.is_empty() {
            *blocks = vec![0; (BLOCKS_ACROSS * BLOCKS_ACROSS) as usize * BLOCK_WORDS];
        }
        let (owner, samples) = blocks[slot * BLOCK_WORDS..][..BLOCK_WORDS].split_at_mut(KEY_WORDS);
        if *owner != key {
            owner.copy_from_slice(&key);
            samples.fill(0);
        }
        let sample =
            &mut samples[(z.rem_euclid(BLOCK_SIDE) * BLOCK_SIDE + x.rem_euclid(BLOCK_SIDE)) as usize];
        if *sample == 0 {
            *sample = relief.elevation(x, z) + 1;
        }
        *sample - 1
    })
}

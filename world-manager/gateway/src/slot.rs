//! Bodies and clients refer to each other by their places in slabs, so that a round hashes nothing.

use std::ops::{Index, IndexMut};

use slab::Slab;

/// A key of a [`Slab`], in 32 bits. It is used again once it is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(u32);

impl Slot {
    /// The slot that the slab's next insertion takes.
    pub(crate) fn next_in<T>(slab: &Slab<T>) -> Self {
        Self(slab.vacant_key() as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl<T> Index<Slot> for Slab<T> {
    type Output = T;

    fn index(&self, slot: Slot) -> &T {
        &self[slot.index()]
    }
}

impl<T> IndexMut<Slot> for Slab<T> {
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        &mut self[slot.index()]
    }
}

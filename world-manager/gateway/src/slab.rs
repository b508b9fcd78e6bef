//! Bodies and clients refer to each other by their places in these, so that a round hashes nothing.

use std::ops::{Index, IndexMut};

/// A place in a [`Slab`]. It is used again once it is free.
pub(super) type Slot = u32;

#[derive(Debug)]
pub(super) struct Slab<T> {
    places: Vec<Option<T>>,
    free: Vec<Slot>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { places: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    pub(super) fn insert_with(&mut self, make: impl FnOnce(Slot) -> T) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.places.push(None);
            self.places.len() as Slot - 1
        });
        self.places[slot as usize] = Some(make(slot));
        slot
    }

    pub(super) fn remove(&mut self, slot: Slot) -> T {
        self.free.push(slot);
        self.places[slot as usize].take().expect("a slot is freed once")
    }

    pub(super) fn get_mut(&mut self, slot: Slot) -> Option<&mut T> {
        self.places[slot as usize].as_mut()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        self.places.iter().flatten()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.places.iter_mut().flatten()
    }
}

impl<T> Index<Slot> for Slab<T> {
    type Output = T;

    fn index(&self, slot: Slot) -> &T {
        self.places[slot as usize].as_ref().expect("nothing refers to a free slot")
    }
}

impl<T> IndexMut<Slot> for Slab<T> {
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        self.get_mut(slot).expect("nothing refers to a free slot")
    }
}

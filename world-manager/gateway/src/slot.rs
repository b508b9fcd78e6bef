//! Bodies and clients refer to each other by their places in slabs, so that a round hashes nothing.

use std::ops::{Index, IndexMut};

use slab::Slab;

macro_rules! slot_type {
    ($name:ident) => {
        /// A key of a [`Slab`], in 32 bits. It is used again once it is free.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $name {
            /// The slot that the slab's next insertion takes.
            pub(crate) fn next_in<T>(slab: &Slab<T>) -> Self {
                Self(slab.vacant_key() as u32)
            }

            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> Index<$name> for Slab<T> {
            type Output = T;

            fn index(&self, slot: $name) -> &T {
                &self[slot.index()]
            }
        }

        impl<T> IndexMut<$name> for Slab<T> {
            fn index_mut(&mut self, slot: $name) -> &mut T {
                &mut self[slot.index()]
            }
        }
    };
}

slot_type!(BodySlot);
slot_type!(ClientSlot);

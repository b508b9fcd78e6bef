//! A queue for each sender, served in rotation, so that one with much to say does not hold up the rest.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// How many emptied queues are kept to be used again, and the most items that each may have room for.
const MAX_SPARE_QUEUES: usize = 128;
const MAX_SPARE_CAPACITY: usize = 16;

pub(crate) struct FairQueue<K, T> {
    /// None is empty.
    queues: FxHashMap<K, VecDeque<T>>,
    /// Each sender that has a queue, once.
    rotation: VecDeque<K>,
    spare: Vec<VecDeque<T>>,
}

impl<K, T> Default for FairQueue<K, T> {
    fn default() -> Self {
        Self { queues: FxHashMap::default(), rotation: VecDeque::new(), spare: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, T> FairQueue<K, T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.rotation.is_empty()
    }

    pub(crate) fn len_of(&self, sender: K) -> usize {
        self.queues.get(&sender).map_or(0, VecDeque::len)
    }

    pub(crate) fn items_of(&mut self, sender: K) -> impl Iterator<Item = &mut T> {
        self.queues.get_mut(&sender).into_iter().flatten()
    }

    pub(crate) fn push(&mut self, sender: K, item: T) {
        let queue = self.queues.entry(sender).or_insert_with(|| {
            self.rotation.push_back(sender);
            self.spare.pop().unwrap_or_else(|| VecDeque::with_capacity(1))
        });
        queue.push_back(item);
    }

    pub(crate) fn pop(&mut self) -> Option<(K, T)> {
        let sender = self.rotation.pop_front()?;
        let Entry::Occupied(mut queue) = self.queues.entry(sender) else { return None };
        let item = queue.get_mut().pop_front()?;
        if queue.get().is_empty() {
            let emptied = queue.remove();
            if self.spare.len() < MAX_SPARE_QUEUES && emptied.capacity() <= MAX_SPARE_CAPACITY {
                self.spare.push(emptied);
            }
        } else {
            self.rotation.push_back(sender);
        }
        Some((sender, item))
    }

    /// Drops all that some senders have queued.
    pub(crate) fn forget(&mut self, gone: impl Fn(K) -> bool) {
        self.queues.retain(|sender, _| !gone(*sender));
        self.rotation.retain(|sender| !gone(*sender));
    }
}

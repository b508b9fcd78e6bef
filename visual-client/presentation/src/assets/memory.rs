//! The bound on the memory that a server's assets can take up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::error::AssetError;

/// A number of bytes that all assets of one kind share.
#[derive(Clone)]
pub(super) struct MemoryBudget {
    used_bytes: Arc<AtomicUsize>,
    max_bytes: usize,
}

/// One asset's share of a [`MemoryBudget`], which goes back when this is dropped.
pub(super) struct Reservation {
    budget: MemoryBudget,
    bytes: usize,
}

impl MemoryBudget {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { used_bytes: Arc::default(), max_bytes }
    }

    pub(super) fn reserve(&self) -> Reservation {
        Reservation { budget: self.clone(), bytes: 0 }
    }
}

impl Reservation {
    /// Call it before allocating.
    pub(super) fn grow(&mut self, bytes: usize) -> Result<(), AssetError> {
        let MemoryBudget { used_bytes, max_bytes } = &self.budget;
        let grown = |used: usize| used.checked_add(bytes).filter(|total| total <= max_bytes);
        if used_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grown).is_err() {
            return Err(AssetError::OverBudget { max_bytes: *max_bytes });
        }
        self.bytes += bytes;
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.used_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

//! The bound on the memory that a server's assets can take up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};

/// So many bytes, shared by all assets of one kind.
#[derive(Clone)]
pub(crate) struct Pool {
    used_bytes: Arc<AtomicUsize>,
    max_bytes: usize,
}

/// One asset's share of a [`Pool`], which goes back when this is dropped.
pub(crate) struct Claim {
    pool: Pool,
    bytes: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("with the others in use it would take over {} MiB; use fewer or smaller ones", .0 >> 20)]
pub(crate) struct Full(usize);

impl Pool {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { used_bytes: Arc::default(), max_bytes }
    }

    pub(crate) fn claim(&self) -> Claim {
        Claim { pool: self.clone(), bytes: 0 }
    }
}

impl Claim {
    /// Call it before allocating.
    pub(crate) fn grow(&mut self, bytes: usize) -> Result<()> {
        let Pool { used_bytes, max_bytes } = &self.pool;
        let grown = |used: usize| used.checked_add(bytes).filter(|total| total <= max_bytes);
        if used_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grown).is_err() {
            bail!(Full(*max_bytes));
        }
        self.bytes += bytes;
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.pool.used_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

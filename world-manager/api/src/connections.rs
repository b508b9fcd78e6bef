//! A listener's open connections, and which of them is evicted when there are too many.
//!
//! A new connection is never refused, or whoever filled the listener would shut everyone else out.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use dee_model::rate::AddressPrefix;
use tokio::task::AbortHandle;

use crate::sync::lock;

pub(crate) const MAX_CONNECTIONS: usize = 512;

#[derive(Clone, Copy)]
struct Usage {
    /// Whose it is. A proxy's connection counts against the caller of its latest request.
    address: AddressPrefix,
    last_request: Instant,
    /// Requests whose handlers are running. Waiting for a body or a permit does not count.
    busy: usize,
}

/// One connection. Each of its requests has this as an extension.
#[derive(Clone)]
pub(crate) struct Connection(Arc<Mutex<Usage>>);

/// While this lasts, its connection is closed only after its address's idle ones.
pub(crate) struct BusyGuard(Connection);

impl Connection {
    pub(crate) fn new(address: AddressPrefix) -> Self {
        Self(Arc::new(Usage { address, last_request: Instant::now(), busy: 0 }.into()))
    }

    pub(crate) fn begin_request(&self, address: AddressPrefix) {
        let mut usage = lock(&self.0);
        (usage.address, usage.last_request) = (address, Instant::now());
    }

    pub(crate) fn mark_busy(&self) -> BusyGuard {
        lock(&self.0).busy += 1;
        BusyGuard(self.clone())
    }
}

impl Drop for BusyGuard {
    fn drop(&mut self) {
        lock(&self.0.0).busy -= 1;
    }
}

#[derive(Default)]
pub(crate) struct Connections(Vec<(Connection, AbortHandle)>);

impl Connections {
    /// Adds a connection and the task that serves it. If the listener is full, the address that has the most
    /// connections loses the one that has been idle longest.
    pub(crate) fn add(&mut self, connection: Connection, task: AbortHandle) {
        self.0.retain(|(_, task)| !task.is_finished());
        if self.0.len() >= MAX_CONNECTIONS {
            let usages = Vec::from_iter(self.0.iter().map(|(connection, _)| *lock(&connection.0)));
            let mut counts = HashMap::<_, usize>::new();
            usages.iter().for_each(|usage| *counts.entry(usage.address).or_default() += 1);
            let rank = |usage: &Usage| (counts[&usage.address], usage.busy == 0, Reverse(usage.last_request));
            if let Some((index, _)) = usages.iter().enumerate().max_by_key(|(_, usage)| rank(usage)) {
                self.0.swap_remove(index).1.abort();
            }
        }
        self.0.push((connection, task));
    }
}

//! The limit on connections from one address, which all of a server's transports share.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dee_model::rate::AddressPrefix;

/// The default limit. It is more than one gateway serves well, so that a campus behind one address can play, and a
/// tenth of an endpoint's capacity.
const CONNECTIONS_PER_ADDRESS: usize = 2048;

#[derive(Debug, thiserror::Error)]
#[error("{address} has as many connections as this server allows one address: {limit}")]
pub(crate) struct TooManyConnections {
    address: IpAddr,
    limit: usize,
}

#[derive(Default)]
pub(crate) struct CountByPrefix(BTreeMap<AddressPrefix, usize>);

impl CountByPrefix {
    pub(crate) fn get(&self, prefix: AddressPrefix) -> usize {
        self.0.get(&prefix).copied().unwrap_or(0)
    }

    pub(crate) fn increment(&mut self, prefix: AddressPrefix) {
        *self.0.entry(prefix).or_default() += 1;
    }

    pub(crate) fn decrement(&mut self, prefix: AddressPrefix) {
        match self.get(prefix) {
            0 | 1 => self.0.remove(&prefix),
            count => self.0.insert(prefix, count - 1),
        };
    }
}

#[derive(Default)]
struct Counts {
    limit: Option<NonZeroUsize>,
    open: CountByPrefix,
    /// The last address to be refused.
    over_limit: Option<IpAddr>,
}

/// Counts each address's connections. A clone shares the counts.
#[derive(Clone, Default)]
pub struct AddressLimit(Arc<Mutex<Counts>>);

impl AddressLimit {
    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn set(&self, limit: Option<NonZeroUsize>) {
        self.lock().limit = limit;
    }

    pub(crate) fn take_address_over_limit(&self) -> Option<IpAddr> {
        self.lock().over_limit.take()
    }

    /// Counts a connection until [`Self::release`] is called.
    pub(crate) fn acquire(&self, prefix: AddressPrefix) -> Result<(), TooManyConnections> {
        let mut counts = self.lock();
        let default = if prefix.is_loopback() { usize::MAX } else { CONNECTIONS_PER_ADDRESS };
        let limit = counts.limit.map_or(default, NonZeroUsize::get);
        if counts.open.get(prefix) >= limit {
            counts.over_limit = Some(prefix.address());
            return Err(TooManyConnections { address: prefix.address(), limit });
        }
        counts.open.increment(prefix);
        Ok(())
    }

    pub(crate) fn release(&self, prefix: AddressPrefix) {
        self.lock().open.decrement(prefix);
    }
}

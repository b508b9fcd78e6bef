//! Decides which clients may begin a handshake, and limits the connections from one address.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;
use std::num::NonZeroUsize;

use dee_model::rate::AddressPrefix;
use quinn_proto::Incoming;

/// The default limit. It is more than one gateway serves well, so that a campus behind one address can play, and a
/// tenth of an endpoint's capacity.
const CONNECTIONS_PER_ADDRESS: usize = 2048;
/// For all addresses together, and then for each. Past `challenge_at` a new client must prove its address.
/// Past `ignore_at` it is ignored, and retries by itself.
const PENDING: PendingLimits = PendingLimits { challenge_at: 256, ignore_at: 2048 };
const PENDING_PER_ADDRESS: PendingLimits = PendingLimits { challenge_at: 128, ignore_at: 256 };

/// Limits on pending connections, which are those that have yet to send their preamble.
struct PendingLimits {
    /// From here on a client must prove its address, so that forged packets cannot use up the capacity.
    challenge_at: usize,
    ignore_at: usize,
}

/// What to do with a client's first packet.
pub(super) enum Verdict {
    Queue,
    Challenge,
    Ignore,
}

#[derive(Default)]
struct CountByPrefix(BTreeMap<AddressPrefix, usize>);

impl CountByPrefix {
    fn get(&self, prefix: AddressPrefix) -> usize {
        self.0.get(&prefix).copied().unwrap_or(0)
    }

    fn increment(&mut self, prefix: AddressPrefix) {
        *self.0.entry(prefix).or_default() += 1;
    }

    fn decrement(&mut self, prefix: AddressPrefix) {
        match self.get(prefix) {
            0 | 1 => self.0.remove(&prefix),
            count => self.0.insert(prefix, count - 1),
        };
    }
}

/// One connection's place in the gate's counts, until it is given to [`HandshakeGate::release`].
#[derive(Clone, Copy)]
pub(super) enum Permit {
    Pending(AddressPrefix),
    Established(AddressPrefix),
}

#[derive(Debug, thiserror::Error)]
#[error("{address} has as many connections as this server allows one address: {limit}")]
pub(super) struct TooManyConnections {
    address: IpAddr,
    limit: usize,
}

#[derive(Default)]
pub(super) struct HandshakeGate {
    limit_per_address: Option<NonZeroUsize>,
    /// Clients whose handshakes have yet to begin. They count as pending.
    queue: VecDeque<(Incoming, Permit)>,
    /// The last address to be refused for having too many connections.
    over_limit: Option<IpAddr>,
    pending: CountByPrefix,
    total_pending: usize,
    established: CountByPrefix,
}

impl HandshakeGate {
    pub(super) fn set_limit_per_address(&mut self, limit: Option<NonZeroUsize>) {
        self.limit_per_address = limit;
    }

    pub(super) fn take_address_over_limit(&mut self) -> Option<IpAddr> {
        self.over_limit.take()
    }

    pub(super) fn check(&self, incoming: &Incoming) -> Verdict {
        let (total, from_address) =
            (self.total_pending, self.pending.get(AddressPrefix::of(incoming.remote_address().ip())));
        if incoming.may_retry()
            && (total >= PENDING.challenge_at || from_address >= PENDING_PER_ADDRESS.challenge_at)
        {
            Verdict::Challenge
        } else if total >= PENDING.ignore_at || from_address >= PENDING_PER_ADDRESS.ignore_at {
            Verdict::Ignore
        } else {
            Verdict::Queue
        }
    }

    pub(super) fn enqueue(&mut self, incoming: Incoming) {
        let prefix = AddressPrefix::of(incoming.remote_address().ip());
        self.pending.increment(prefix);
        self.total_pending += 1;
        self.queue.push_back((incoming, Permit::Pending(prefix)));
    }

    pub(super) fn dequeue(&mut self) -> Option<(Incoming, Permit)> {
        self.queue.pop_front()
    }

    pub(super) fn queued(&self) -> usize {
        self.queue.len()
    }

    /// Counts a pending connection as established. By now its address cannot have been forged.
    pub(super) fn establish(&mut self, permit: &mut Permit) -> Result<(), TooManyConnections> {
        let Permit::Pending(prefix) = *permit else { return Ok(()) };
        let default = if prefix.is_loopback() { usize::MAX } else { CONNECTIONS_PER_ADDRESS };
        let limit = self.limit_per_address.map_or(default, NonZeroUsize::get);
        if self.established.get(prefix) >= limit {
            self.over_limit = Some(prefix.address());
            return Err(TooManyConnections { address: prefix.address(), limit });
        }
        self.release(std::mem::replace(permit, Permit::Established(prefix)));
        self.established.increment(prefix);
        Ok(())
    }

    pub(super) fn release(&mut self, permit: Permit) {
        match permit {
            Permit::Established(prefix) => self.established.decrement(prefix),
            Permit::Pending(prefix) => {
                self.pending.decrement(prefix);
                self.total_pending -= 1;
            }
        }
    }
}

//! Decides which clients may begin a handshake, and limits the connections from one address.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use dee_model::rate::AddressPrefix;
use quinn_proto::Incoming;

use crate::address_limit::{AddressLimit, CountByPrefix, TooManyConnections};

/// For all addresses together, and then for each. Past `challenge_at` a new client must prove its address.
/// Past `refuse_at` it is told that the server is busy.
const PENDING: PendingLimits = PendingLimits { challenge_at: 256, refuse_at: 2048 };
const PENDING_PER_ADDRESS: PendingLimits = PendingLimits { challenge_at: 128, refuse_at: 256 };
/// A client that has waited this long for its handshake is refused, since it would give up before that had ended.
const MAX_WAIT: Duration = Duration::from_secs(2);

/// Limits on pending connections, which are those that have yet to send their preamble.
struct PendingLimits {
    /// From here on a client must prove its address, so that forged packets cannot use up the capacity.
    challenge_at: usize,
    refuse_at: usize,
}

/// What to do with a client's first packet.
pub(super) enum Verdict {
    Queue,
    Challenge,
    Refuse,
}

/// One connection's place in the gate's counts, until it is given to [`HandshakeGate::release`].
#[derive(Clone, Copy)]
pub(super) enum Permit {
    Pending(AddressPrefix),
    Established(AddressPrefix),
}

#[derive(Default)]
pub(super) struct HandshakeGate {
    /// Clients whose handshakes have yet to begin. They count as pending.
    queue: VecDeque<(Incoming, Permit, Instant)>,
    pending: CountByPrefix,
    total_pending: usize,
    established: AddressLimit,
}

impl HandshakeGate {
    pub(super) fn address_limit(&self) -> &AddressLimit {
        &self.established
    }

    pub(super) fn check(&self, incoming: &Incoming) -> Verdict {
        let (total, from_address) =
            (self.total_pending, self.pending.get(AddressPrefix::of(incoming.remote_address().ip())));
        if incoming.may_retry()
            && (total >= PENDING.challenge_at || from_address >= PENDING_PER_ADDRESS.challenge_at)
        {
            Verdict::Challenge
        } else if total >= PENDING.refuse_at || from_address >= PENDING_PER_ADDRESS.refuse_at {
            Verdict::Refuse
        } else {
            Verdict::Queue
        }
    }

    pub(super) fn enqueue(&mut self, now: Instant, incoming: Incoming) {
        let prefix = AddressPrefix::of(incoming.remote_address().ip());
        self.pending.increment(prefix);
        self.total_pending += 1;
        self.queue.push_back((incoming, Permit::Pending(prefix), now));
    }

    pub(super) fn dequeue(&mut self) -> Option<(Incoming, Permit)> {
        self.queue.pop_front().map(|(incoming, permit, _)| (incoming, permit))
    }

    pub(super) fn take_stale(&mut self, now: Instant) -> Option<Incoming> {
        let (incoming, permit, _) = self.queue.pop_front_if(|(.., since)| now > *since + MAX_WAIT)?;
        self.release(permit);
        Some(incoming)
    }

    pub(super) fn queued(&self) -> usize {
        self.queue.len()
    }

    /// Counts a pending connection as established. By now its address cannot have been forged.
    pub(super) fn establish(&mut self, permit: &mut Permit) -> Result<(), TooManyConnections> {
        let Permit::Pending(prefix) = *permit else { return Ok(()) };
        self.established.acquire(prefix)?;
        self.release(std::mem::replace(permit, Permit::Established(prefix)));
        Ok(())
    }

    pub(super) fn release(&mut self, permit: Permit) {
        match permit {
            Permit::Established(prefix) => self.established.release(prefix),
            Permit::Pending(prefix) => {
                self.pending.decrement(prefix);
                self.total_pending -= 1;
            }
        }
    }
}

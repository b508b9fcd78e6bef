//! Who may begin a handshake, when, and how many connections one address may keep.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;
use std::num::NonZeroUsize;

use dee_model::rate::AddressPrefix;
use quinn_proto::Incoming;

/// What one address may have unless another limit is set: more than one gateway serves well, so that a campus
/// behind one address can play, and a tenth of all the places.
const CONNECTIONS_PER_ADDRESS: usize = 2048;
/// Connections that have yet to send their preamble, in all and from one address. Past the first number a newcomer
/// must prove its address, so that forged packets cannot take the places; past the second it is ignored.
const STRANGERS: (usize, usize) = (256, 2048);
const STRANGERS_PER_ADDRESS: (usize, usize) = (128, 256);

/// What to do with a newcomer's first packet.
pub(super) enum Verdict {
    Queue,
    Challenge,
    Ignore,
}

#[derive(Default)]
struct Tally(BTreeMap<AddressPrefix, usize>);

impl Tally {
    fn of(&self, prefix: AddressPrefix) -> usize {
        self.0.get(&prefix).copied().unwrap_or(0)
    }

    fn add(&mut self, prefix: AddressPrefix) {
        *self.0.entry(prefix).or_default() += 1;
    }

    fn take(&mut self, prefix: AddressPrefix) {
        match self.of(prefix) {
            0 | 1 => self.0.remove(&prefix),
            count => self.0.insert(prefix, count - 1),
        };
    }
}

/// How a connection is counted.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    Stranger(AddressPrefix),
    Greeted(AddressPrefix),
}

#[derive(Default)]
pub(super) struct Door {
    pub(super) limit: Option<NonZeroUsize>,
    /// Newcomers whose handshakes have yet to begin. They count as strangers.
    pub(super) queue: VecDeque<(Incoming, Pass)>,
    /// The last address to be refused for having too many connections.
    pub(super) crowded: Option<IpAddr>,
    strangers: Tally,
    all_strangers: usize,
    greeted: Tally,
}

impl Door {
    pub(super) fn judge(&self, incoming: &Incoming) -> Verdict {
        let from_there = self.strangers.of(AddressPrefix::of(incoming.remote_address().ip()));
        if incoming.may_retry()
            && (self.all_strangers >= STRANGERS.0 || from_there >= STRANGERS_PER_ADDRESS.0)
        {
            Verdict::Challenge
        } else if self.all_strangers >= STRANGERS.1 || from_there >= STRANGERS_PER_ADDRESS.1 {
            Verdict::Ignore
        } else {
            Verdict::Queue
        }
    }

    pub(super) fn enqueue(&mut self, incoming: Incoming) {
        let prefix = AddressPrefix::of(incoming.remote_address().ip());
        self.strangers.add(prefix);
        self.all_strangers += 1;
        self.queue.push_back((incoming, Pass::Stranger(prefix)));
    }

    /// Counts a stranger as greeted, or says why it may not stay. By now its address cannot have been forged.
    pub(super) fn greet(&mut self, pass: &mut Pass) -> Result<(), String> {
        let Pass::Stranger(prefix) = *pass else { return Ok(()) };
        let usual = if prefix.is_loopback() { usize::MAX } else { CONNECTIONS_PER_ADDRESS };
        let limit = self.limit.map_or(usual, NonZeroUsize::get);
        if self.greeted.of(prefix) >= limit {
            self.crowded = Some(prefix.address());
            return Err(format!(
                "{} has as many connections as this server allows one address: {limit}",
                prefix.address()
            ));
        }
        self.release(std::mem::replace(pass, Pass::Greeted(prefix)));
        self.greeted.add(prefix);
        Ok(())
    }

    pub(super) fn release(&mut self, pass: Pass) {
        match pass {
            Pass::Greeted(prefix) => self.greeted.take(prefix),
            Pass::Stranger(prefix) => {
                self.strangers.take(prefix);
                self.all_strangers -= 1;
            }
        }
    }
}

//! Who may begin a handshake, when, and how many connections one address may keep.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroUsize;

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

/// An address as it is counted: one IPv4 address, or the /64 that an IPv6 subscriber has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Household(IpAddr);

impl Household {
    pub(super) fn of(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(v6) if !v6.is_loopback() => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
            other => other,
        })
    }
}

#[derive(Default)]
struct Tally(BTreeMap<Household, usize>);

impl Tally {
    fn of(&self, household: Household) -> usize {
        self.0.get(&household).copied().unwrap_or(0)
    }

    fn add(&mut self, household: Household) {
        *self.0.entry(household).or_default() += 1;
    }

    fn take(&mut self, household: Household) {
        match self.of(household) {
            0 | 1 => self.0.remove(&household),
            count => self.0.insert(household, count - 1),
        };
    }
}

/// How a connection is counted.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    Stranger(Household),
    Greeted(Household),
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
        let from_there = self.strangers.of(Household::of(incoming.remote_address().ip()));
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
        let household = Household::of(incoming.remote_address().ip());
        self.strangers.add(household);
        self.all_strangers += 1;
        self.queue.push_back((incoming, Pass::Stranger(household)));
    }

    /// Counts a stranger as greeted, or says why it may not stay. By now its address cannot have been forged.
    pub(super) fn greet(&mut self, pass: &mut Pass) -> Result<(), String> {
        let Pass::Stranger(household) = *pass else { return Ok(()) };
        let usual = if household.0.is_loopback() { usize::MAX } else { CONNECTIONS_PER_ADDRESS };
        let limit = self.limit.map_or(usual, NonZeroUsize::get);
        if self.greeted.of(household) >= limit {
            self.crowded = Some(household.0);
            return Err(format!(
                "{} has as many connections as this server allows one address: {limit}",
                household.0
            ));
        }
        self.release(std::mem::replace(pass, Pass::Greeted(household)));
        self.greeted.add(household);
        Ok(())
    }

    pub(super) fn release(&mut self, pass: Pass) {
        match pass {
            Pass::Greeted(household) => self.greeted.take(household),
            Pass::Stranger(household) => {
                self.strangers.take(household);
                self.all_strangers -= 1;
            }
        }
    }
}

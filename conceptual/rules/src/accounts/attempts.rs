//! How often passwords may be tried, from one address and on one account.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use dee_admin_protocol::console::{Refusal, RefusalKind};
use dee_model::time::Time;

use super::profile::roughly;

/// The most addresses and accounts that are counted. Past it, attempts from any other are refused.
const MAX_COUNTED: usize = 100_000;
/// How often those with nothing against them are forgotten.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Address(IpAddr),
    Account(String),
}

impl Source {
    /// One subscriber has a whole /64 of IPv6 addresses.
    pub(super) fn address(address: IpAddr) -> Self {
        Self::Address(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }

    /// How many attempts it may make at once, and how long each takes to be forgiven.
    fn allowance(&self) -> (u32, Duration) {
        match self {
            Self::Address(_) => (30, Duration::from_secs(4)),
            Self::Account(_) => (8, Duration::from_secs(30)),
        }
    }
}

#[derive(Default)]
pub(super) struct Attempts {
    /// When all of each one's attempts will have been forgiven.
    cleared: BTreeMap<Source, Time>,
    next_sweep: Time,
}

impl Attempts {
    /// Counts an attempt against all of its sources, or else against none.
    pub(super) fn count(&mut self, sources: &[Source], now: Time) -> Result<(), Refusal> {
        if now >= self.next_sweep {
            self.cleared.retain(|_, cleared| *cleared > now);
            self.next_sweep = now + SWEEP_INTERVAL;
        }
        let wait = |source: &Source| match (self.cleared.get(source), source.allowance()) {
            (Some(cleared), (burst, each)) => cleared.since(now).saturating_sub(each * (burst - 1)),
            (None, _) if self.cleared.len() >= MAX_COUNTED => self.next_sweep.since(now),
            (None, _) => Duration::ZERO,
        };
        if let Some(wait) = sources.iter().map(wait).max().filter(|wait| !wait.is_zero()) {
            let why = format!("too many attempts; try again in {}", roughly(wait));
            return Err(Refusal { wait, ..Refusal::new(RefusalKind::TooOften, why) });
        }
        for source in sources {
            let cleared = self.cleared.entry(source.clone()).or_default();
            *cleared = now.max(*cleared) + source.allowance().1;
        }
        Ok(())
    }

    /// Takes back an attempt that was counted.
    pub(super) fn forgive(&mut self, source: &Source) {
        self.cleared.entry(source.clone()).and_modify(|cleared| *cleared = *cleared - source.allowance().1);
    }
}

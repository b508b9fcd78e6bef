//! How often passwords may be tried, from one address and on one account.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_model::rate::{AddressPrefix, Rate, RateLimiter};
use dee_model::time::Time;

use crate::error::roughly;

/// The most addresses and accounts that are counted. Past it, attempts from any other are refused.
const MAX_COUNTED: usize = 100_000;
/// How often sources with no attempts counting against them are forgotten.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum AttemptSource {
    Address(AddressPrefix),
    Account(String),
}

impl AttemptSource {
    pub fn address(address: IpAddr) -> Self {
        Self::Address(AddressPrefix::of(address))
    }

    fn rate(&self) -> Rate {
        match self {
            Self::Address(_) => Rate::every(Duration::from_secs(4), 30),
            Self::Account(_) => Rate::every(Duration::from_secs(30), 8),
        }
    }
}

#[derive(Default)]
pub struct AttemptLimiter {
    limiters: BTreeMap<AttemptSource, RateLimiter>,
    next_sweep: Time,
}

impl AttemptLimiter {
    /// Counts an attempt against all of its sources, or else against none.
    pub fn count(&mut self, sources: &[AttemptSource], now: Time) -> Result<(), AdminError> {
        if now >= self.next_sweep {
            self.limiters.retain(|_, limiter| !limiter.is_full(now));
            self.next_sweep = now + SWEEP_INTERVAL;
        }
        let wait = |source: &AttemptSource| match self.limiters.get(source) {
            Some(limiter) => limiter.wait(source.rate(), now),
            None if self.limiters.len() >= MAX_COUNTED => self.next_sweep.since(now),
            None => Duration::ZERO,
        };
        if let Some(wait) = sources.iter().map(wait).max().filter(|wait| !wait.is_zero()) {
            let why = format!("too many attempts; try again in {}", roughly(wait));
            return Err(AdminError { wait, ..AdminError::new(AdminErrorKind::RateLimited, why) });
        }
        for source in sources {
            self.limiters.entry(source.clone()).or_default().take(source.rate(), now);
        }
        Ok(())
    }

    /// Takes back an attempt that was counted.
    pub fn refund(&mut self, source: &AttemptSource) {
        self.limiters.entry(source.clone()).and_modify(|limiter| limiter.refund(source.rate()));
    }
}

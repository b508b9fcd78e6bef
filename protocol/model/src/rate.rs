//! Rate limits, and the address prefix that limits count callers by.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use crate::time::Time;

/// A sustained rate, and the burst that is allowed above it.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    interval: Duration,
    /// How far from full a bucket may be and still hold a token.
    tolerance: Duration,
}

impl Rate {
    /// One token each `interval`, in a bucket of `burst`, which must be at least 1.
    pub const fn every(interval: Duration, burst: u32) -> Self {
        Self { interval, tolerance: interval.saturating_mul(burst - 1) }
    }

    pub const fn per_second(count: u32, burst: u32) -> Self {
        Self::every(Duration::from_nanos(1_000_000_000 / count as u64), burst)
    }
}

/// A token bucket, which starts full. Each call is handed the [`Rate`], so that a bucket is only eight bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateLimiter {
    full_at: Time,
}

impl RateLimiter {
    /// Takes a token if there is one, and says whether there was.
    #[inline]
    pub fn try_take(&mut self, rate: Rate, now: Time) -> bool {
        let allowed = self.wait(rate, now).is_zero();
        if allowed {
            self.take(rate, now);
        }
        allowed
    }

    /// How long it is until there is a token; zero if there is one now.
    #[inline]
    pub fn wait(&self, rate: Rate, now: Time) -> Duration {
        self.full_at.since(now).saturating_sub(rate.tolerance)
    }

    /// Takes a token, even if that leaves the bucket in debt.
    #[inline]
    pub fn take(&mut self, rate: Rate, now: Time) {
        self.full_at = self.full_at.max(now) + rate.interval;
    }

    pub fn refund(&mut self, rate: Rate) {
        self.full_at = self.full_at - rate.interval;
    }

    /// A full bucket is the same as a new one, so a table of them can drop it.
    pub fn is_full(&self, now: Time) -> bool {
        self.full_at <= now
    }
}

/// One IPv4 address, or the /64 that one IPv6 subscriber has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddressPrefix(IpAddr);

impl AddressPrefix {
    pub fn of(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(v6) if !v6.is_loopback() => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
            other => other,
        })
    }

    /// The first address in the prefix.
    pub fn address(self) -> IpAddr {
        self.0
    }

    pub fn is_loopback(self) -> bool {
        self.0.is_loopback()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: Rate = Rate::per_second(10, 3);
    const START: Time = Time(1_000_000);

    fn drain(limiter: &mut RateLimiter, now: Time) -> usize {
        (0..100).take_while(|_| limiter.try_take(RATE, now)).count()
    }

    #[test]
    fn a_burst_is_allowed_and_then_one_each_interval() {
        let mut limiter = RateLimiter::default();
        assert_eq!(drain(&mut limiter, START), 3);
        assert_eq!(limiter.wait(RATE, START + Duration::from_millis(40)), Duration::from_millis(60));
        assert_eq!(drain(&mut limiter, START + Duration::from_millis(99)), 0);
        assert_eq!(drain(&mut limiter, START + Duration::from_millis(100)), 1);
        assert!(!limiter.is_full(START + Duration::from_millis(399)));
        assert!(limiter.is_full(START + Duration::from_millis(400)));
        assert_eq!(drain(&mut limiter, START + Duration::from_secs(60)), 3);
    }

    #[test]
    fn a_refunded_token_can_be_taken_again() {
        let mut limiter = RateLimiter::default();
        drain(&mut limiter, START);
        limiter.refund(RATE);
        assert_eq!(drain(&mut limiter, START), 1);
    }

    #[test]
    fn a_prefix_is_an_ipv4_address_or_an_ipv6_subnet() {
        let of = |address: &str| AddressPrefix::of(address.parse().unwrap());
        assert_eq!(of("2001:db8:0:1::1"), of("2001:db8:0:1:ffff::2"));
        assert_ne!(of("2001:db8:0:1::1"), of("2001:db8:0:2::1"));
        assert_eq!(of("::ffff:192.0.2.1"), of("192.0.2.1"));
        assert_ne!(of("192.0.2.1"), of("192.0.2.2"));
        assert!(of("::1").is_loopback());
    }
}

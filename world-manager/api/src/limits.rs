//! Each caller's share of the API: how often it may ask, and how much it may have under way.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::{Duration, Instant};

use dee_model::asset::Hash;
use dee_model::rate::{AddressPrefix, Rate, RateLimiter};
use dee_model::secret::Secret;
use dee_model::time::Time;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::problem::{Problem, Result};
use crate::sync::lock;

const REQUESTS_PER_SECOND: u32 = 200;
/// A caller may be two seconds ahead of that rate when it makes a request.
const REQUEST_RATE: Rate = Rate::per_second(REQUESTS_PER_SECOND, 2 * REQUESTS_PER_SECOND + 1);
/// With this many callers or tokens remembered, those that are not needed are forgotten.
const MAX_TRACKED_CALLERS: usize = 4096;

/// Requests of one account that run at once. Each may hold a thread.
const MAX_RUNNING: usize = 8;
/// How long a request waits behind its own caller's others.
pub(crate) const QUEUE_TIMEOUT: Duration = Duration::from_secs(10);

const MAX_STREAMS: usize = 256;
const MAX_STREAMS_OF_ACCOUNT: usize = 8;
const MAX_STREAMS_OF_ADDRESS: usize = 32;
/// A stream ends after this, and its reader opens another.
const MAX_STREAM_DURATION: Duration = Duration::from_secs(15 * 60);

#[derive(PartialEq, Eq, Hash)]
enum RateKey {
    Address(AddressPrefix),
    Account(String),
}

/// Counts a request against its account or, until its token is known to be good, against its address. So players
/// who share an address do not share a limit.
#[derive(Default)]
pub(crate) struct RequestRates {
    limiters: Mutex<HashMap<RateKey, RateLimiter>>,
    /// The accounts of tokens that have lately been good. It chooses a limiter, and never authenticates.
    accounts: Mutex<HashMap<Hash, String>>,
}

impl RequestRates {
    pub(crate) fn check(&self, address: AddressPrefix, token: Option<&Secret>) -> Result<()> {
        let account =
            token.and_then(|token| lock(&self.accounts).get(&Hash::of(token.0.as_bytes())).cloned());
        let (now, mut limiters) = (monotonic_time(), lock(&self.limiters));
        if limiters.len() >= MAX_TRACKED_CALLERS {
            limiters.retain(|_, limiter| !limiter.is_full(now));
        }
        let limiter =
            limiters.entry(account.map_or(RateKey::Address(address), RateKey::Account)).or_default();
        if !limiter.try_take(REQUEST_RATE, now) {
            let why = format!("a caller may make {REQUESTS_PER_SECOND} requests a second");
            return Err(Problem::too_many(why).retry_after(limiter.wait(REQUEST_RATE, now)));
        }
        Ok(())
    }

    /// Records the result of authenticating a token.
    pub(crate) fn set_account(&self, token: &Secret, account: Option<&str>) {
        let (mut accounts, token) = (lock(&self.accounts), Hash::of(token.0.as_bytes()));
        accounts.remove(&token);
        if accounts.len() >= MAX_TRACKED_CALLERS {
            accounts.clear();
        }
        accounts.extend(account.map(|account| (token, account.to_owned())));
    }
}

/// The time since the first call. Limits must not follow the wall clock when it is set.
fn monotonic_time() -> Time {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    Time::default() + START.elapsed()
}

/// Limits how many of an account's requests run at once, so that one cannot hold every thread.
#[derive(Default)]
pub(crate) struct ConcurrencyLimiter(Mutex<HashMap<String, Weak<Semaphore>>>);

impl ConcurrencyLimiter {
    pub(crate) async fn acquire(&self, account: &str) -> Result<OwnedSemaphorePermit> {
        let permit = tokio::time::timeout(QUEUE_TIMEOUT, self.queue_of(account).acquire_owned()).await;
        permit.ok().and_then(|permit| permit.ok()).ok_or_else(|| {
            Problem::too_many(format!("a caller may have {MAX_RUNNING} requests under way, and yours has"))
        })
    }

    fn queue_of(&self, account: &str) -> Arc<Semaphore> {
        let mut queues = lock(&self.0);
        queues.get(account).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::new(Semaphore::new(MAX_RUNNING));
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(account.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}

/// An open stream of events. It keeps its slot for as long as this lives.
pub(crate) struct StreamSlot {
    account: String,
    address: Option<AddressPrefix>,
    pub(crate) ends: Instant,
}

/// The open streams, oldest first.
#[derive(Default)]
pub(crate) struct StreamLimiter(Mutex<Vec<Weak<StreamSlot>>>);

impl StreamLimiter {
    pub(crate) fn open(&self, account: &str, address: Option<AddressPrefix>) -> Result<Arc<StreamSlot>> {
        let (now, mut slots) = (Instant::now(), lock(&self.0));
        slots.retain(|slot| slot.strong_count() > 0);
        let open = Vec::from_iter(slots.iter().filter_map(Weak::upgrade));
        let check = |whose: &str, most: usize, counts: &dyn Fn(&StreamSlot) -> bool| match Vec::from_iter(
            open.iter().filter(|slot| counts(slot)),
        ) {
            counted if counted.len() < most => Ok(()),
            counted => Err(Problem::too_many(format!("{whose} has {most} streams open already"))
                .retry_after(counted[0].ends.saturating_duration_since(now))),
        };
        check("your account", MAX_STREAMS_OF_ACCOUNT, &|slot| slot.account == account)?;
        check("your address", MAX_STREAMS_OF_ADDRESS, &|slot| address.is_some() && slot.address == address)?;
        check("the server", MAX_STREAMS, &|_| true)?;
        let slot =
            Arc::new(StreamSlot { account: account.to_owned(), address, ends: now + MAX_STREAM_DURATION });
        slots.push(Arc::downgrade(&slot));
        Ok(slot)
    }
}

//! Ends the process, so that it is replaced, if its core is stuck where no script budget applies.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// Checks are counted, not seconds, so that a process which was suspended is not taken for stuck. It allows
/// for the longest legitimate call, which is a migration of a large world.
const MAX_CHECKS: u32 = 60;
const IDLE: u64 = 0;

pub(super) struct Watchdog {
    /// The number of the call that the core is in.
    current: Arc<AtomicU64>,
    calls: u64,
}

impl Watchdog {
    pub(super) fn start() -> Self {
        let current = Arc::new(AtomicU64::new(IDLE));
        let watched = current.clone();
        std::thread::spawn(move || {
            wait_until_stuck(|| {
                std::thread::sleep(CHECK_INTERVAL);
                watched.load(Ordering::Relaxed)
            });
            let seconds = (CHECK_INTERVAL * MAX_CHECKS).as_secs();
            tracing::error!(
                "this node has been stuck in one call for {seconds} s, so it is ending to be replaced"
            );
            std::process::exit(1);
        });
        Self { current, calls: IDLE }
    }

    pub(super) fn begin_call(&mut self) {
        self.calls += 1;
        self.current.store(self.calls, Ordering::Relaxed);
    }

    pub(super) fn idle(&self) {
        self.current.store(IDLE, Ordering::Relaxed);
    }
}

fn wait_until_stuck(mut check: impl FnMut() -> u64) {
    let (mut last, mut checks) = (IDLE, 0);
    while checks < MAX_CHECKS {
        let call = check();
        checks = if call != IDLE && call == last { checks + 1 } else { 0 };
        last = call;
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn only_one_endless_call_counts_as_stuck() {
        let limit = MAX_CHECKS as usize;
        let healthy = repeat_n(IDLE, 3 * limit).chain(1..500).chain(repeat_n(500, limit));
        let mut seen = healthy.chain(repeat_n(501, limit + 1));
        wait_until_stuck(|| seen.next().expect("the stuck call was missed"));
        assert_eq!(seen.next(), None);
    }
}

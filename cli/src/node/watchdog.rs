//! The last resort for a core that is stuck where no budget reaches: end the process, so that it is replaced.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Looks are counted, not seconds, so that a process which was suspended is not taken for stuck. It allows
/// for the longest honest call, which is a migration of a large world.
const MAX_LOOKS: u32 = 60;
const RESTING: u64 = 0;

pub(super) struct Watchdog {
    /// The number of the call that the core is in.
    current: Arc<AtomicU64>,
    calls: u64,
}

impl Watchdog {
    pub(super) fn start() -> Self {
        let current = Arc::new(AtomicU64::new(RESTING));
        let watched = current.clone();
        std::thread::spawn(move || {
            wait_until_stuck(|| {
                std::thread::sleep(LOOK_EVERY);
                watched.load(Ordering::Relaxed)
            });
            let seconds = (LOOK_EVERY * MAX_LOOKS).as_secs();
            tracing::error!(
                "this node has been stuck in one call for {seconds} s, so it is ending to be replaced"
            );
            std::process::exit(1);
        });
        Self { current, calls: RESTING }
    }

    pub(super) fn begin(&mut self) {
        self.calls += 1;
        self.current.store(self.calls, Ordering::Relaxed);
    }

    pub(super) fn rest(&self) {
        self.current.store(RESTING, Ordering::Relaxed);
    }
}

fn wait_until_stuck(mut look: impl FnMut() -> u64) {
    let (mut last, mut looks) = (RESTING, 0);
    while looks < MAX_LOOKS {
        let call = look();
        looks = if call != RESTING && call == last { looks + 1 } else { 0 };
        last = call;
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn only_one_endless_call_counts_as_stuck() {
        let patience = MAX_LOOKS as usize;
        let honest = repeat_n(RESTING, 3 * patience).chain(1..500).chain(repeat_n(500, patience));
        let mut seen = honest.chain(repeat_n(501, patience + 1));
        wait_until_stuck(|| seen.next().expect("the stuck call was missed"));
        assert_eq!(seen.next(), None);
    }
}

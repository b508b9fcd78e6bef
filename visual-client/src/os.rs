//! Every call that only Unix has.

use std::fs::File;
use std::time::Duration;

use anyhow::Result;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{SigSet, Signal};
use nix::time::ClockId;
use nix::unistd::{dup, dup2_stderr};

/// Calls `then`, on a thread of its own, after SIGINT or SIGTERM. Call this before any other thread is started,
/// since threads inherit the blocking of those signals.
pub(crate) fn on_stop_signal(then: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
    signals.thread_block()?;
    std::thread::spawn(move || then(signals.wait().map(drop).map_err(Into::into)));
    Ok(())
}

/// The processor time that this thread has had.
pub(crate) fn thread_time() -> Duration {
    ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from).unwrap_or_default()
}

/// The processor time that all threads have had.
pub(crate) fn process_time() -> Duration {
    ClockId::CLOCK_PROCESS_CPUTIME_ID.now().map(Duration::from).unwrap_or_default()
}

pub(crate) fn peak_memory_mib() -> i64 {
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() / 1024)
}

/// Runs something with standard error closed to it.
pub(crate) fn hushed<T>(run: impl FnOnce() -> T) -> Result<T> {
    let saved = dup(std::io::stderr())?;
    dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    let outcome = run();
    dup2_stderr(saved)?;
    Ok(outcome)
}

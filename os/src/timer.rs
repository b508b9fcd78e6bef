//! A timer for the loop that drives a core.

use std::io::{self};
use std::os::fd::AsFd;
use std::task::{Context, Poll};
use std::time::Duration;

use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use tokio::net::unix::pipe;

/// A timer that is good to microseconds. tokio's rounds up to the next millisecond, which is much of the
/// time that neighbouring nodes have to exchange a border.
pub struct PreciseTimer {
    timer: TimerFd,
    /// A timer becomes readable as a pipe does, and this is tokio's one safe way to wait on a bare descriptor.
    readiness: pipe::Receiver,
}

impl PreciseTimer {
    /// It must be made within a tokio runtime, and starts unset.
    pub fn new() -> io::Result<Self> {
        let timer =
            TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC)?;
        let readiness = pipe::Receiver::from_owned_fd_unchecked(timer.as_fd().try_clone_to_owned()?)?;
        Ok(Self { timer, readiness })
    }

    /// Expires once, after `delay`, in place of any earlier setting.
    pub fn set(&self, delay: Duration) -> io::Result<()> {
        // Zero would switch it off.
        let expiration = Expiration::OneShot(delay.max(Duration::from_nanos(1)).into());
        Ok(self.timer.set(expiration, TimerSetTimeFlags::empty())?)
    }

    /// Ready if it has expired since this was last ready.
    pub fn poll_expired(&self, cx: &mut Context<'_>) -> Poll<()> {
        // Readiness is edge-triggered and `set` clears the count, so it is enough to mark the descriptor as read.
        self.readiness
            .poll_read_ready(cx)
            .map(|_| _ = self.readiness.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into())))
    }
}

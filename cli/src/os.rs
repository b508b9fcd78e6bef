//! Everything that the command asks of Linux beyond the standard library and tokio.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::Context as _;
use nix::sys::signal::Signal;
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use nix::unistd::Pid;
use tokio::net::unix::pipe;
use tokio::signal::unix::{SignalKind, signal};

/// From now on, SIGINT and SIGTERM call `handler`, on a thread of its own.
pub(crate) fn on_stop_signal(mut handler: impl FnMut() + Send + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (mut interrupt, mut terminate) = {
        let _entered = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    std::thread::spawn(move || {
        loop {
            runtime
                .block_on(async { tokio::select!(_ = interrupt.recv() => (), _ = terminate.recv() => ()) });
            handler();
        }
    });
    Ok(())
}

/// Has the kernel kill this process when its parent ends, even if this one is stuck or stopped.
pub(crate) fn die_with_parent() -> io::Result<()> {
    Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)
}

/// Asks a process to end, if it has not.
pub(crate) fn terminate(pid: u32) {
    _ = nix::sys::signal::kill(Pid::from_raw(pid.cast_signed()), Signal::SIGTERM);
}

/// Replaces this process with another program. It returns only if that fails.
pub(crate) fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Keeps this process's `DEE_` options from a child, which is given its own. How to log is inherited.
pub(crate) fn clear_settings(command: &mut Command) {
    let is_setting = |name: &str| name.starts_with("DEE_") && name != "DEE_LOG";
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)) {
        command.env_remove(name);
    }
}

/// Whether there is somewhere to open a window.
pub(crate) fn has_display() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// The name of whoever is running this command.
pub(crate) fn user_name() -> String {
    std::env::var("USER").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| "player".to_owned())
}

/// Creates or empties a file that only its owner can read.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)
}

/// The user and system time of all a process's threads so far.
pub(crate) fn cpu_time(pid: u32) -> anyhow::Result<Duration> {
    let clock = nix::time::clock_getcpuclockid(Pid::from_raw(pid.cast_signed()));
    Ok(clock.and_then(nix::time::clock_gettime).with_context(|| format!("process {pid} has ended"))?.into())
}

/// A process's resident memory.
pub(crate) fn resident_bytes(pid: u32) -> anyhow::Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"));
    let status = status.with_context(|| format!("process {pid} has ended"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kibibytes = line.and_then(|line| line.split_whitespace().next()?.parse::<u64>().ok());
    Ok(kibibytes.with_context(|| format!("process {pid} has ended"))? * 1024)
}

/// A timer that is good to microseconds. tokio's rounds up to the next millisecond, which is much of the
/// time that neighbouring nodes have to exchange a border.
pub(crate) struct Alarm {
    timer: TimerFd,
    /// A timer becomes readable as a pipe does, and this is tokio's one safe way to wait on a bare descriptor.
    bell: pipe::Receiver,
}

impl Alarm {
    pub(crate) fn new() -> io::Result<Self> {
        let timer =
            TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC)?;
        let bell = pipe::Receiver::from_owned_fd_unchecked(timer.as_fd().try_clone_to_owned()?)?;
        Ok(Self { timer, bell })
    }

    /// Rings once, after `delay`, in place of any earlier setting.
    pub(crate) fn set(&self, delay: Duration) -> io::Result<()> {
        // Zero would switch it off.
        let expiration = Expiration::OneShot(delay.max(Duration::from_nanos(1)).into());
        Ok(self.timer.set(expiration, TimerSetTimeFlags::empty())?)
    }

    pub(crate) fn poll_rung(&self, cx: &mut Context<'_>) -> Poll<()> {
        // Readiness is edge-triggered and `set` clears the count, so it is enough to mark the bell as read.
        self.bell
            .poll_read_ready(cx)
            .map(|_| _ = self.bell.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into())))
    }
}

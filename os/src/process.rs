//! Processes: signals, names, and the time and memory that they use.

use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use nix::sys::signal::Signal;
use nix::unistd::Pid;
use tokio::signal::unix::{SignalKind, signal};

/// From now on, SIGINT and SIGTERM call `handler`, on a thread of its own.
pub fn on_stop_signal(mut handler: impl FnMut() + Send + 'static) -> io::Result<()> {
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
pub fn die_with_parent() -> io::Result<()> {
    Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)
}

/// Asks a process to end, if it has not.
pub fn terminate(pid: u32) {
    _ = nix::sys::signal::kill(Pid::from_raw(pid.cast_signed()), Signal::SIGTERM);
}

/// This computer's name; empty if the system does not say.
pub fn host_name() -> String {
    nix::sys::utsname::uname().map(|names| names.nodename().to_string_lossy().into()).unwrap_or_default()
}

/// Replaces this process with another program. It returns only if that fails.
pub fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// The user and system time of this thread so far.
pub fn thread_time() -> Duration {
    nix::time::ClockId::CLOCK_THREAD_CPUTIME_ID.now().expect("a thread has a processor clock").into()
}

/// The user and system time of all a process's threads so far.
pub fn cpu_time(pid: u32) -> io::Result<Duration> {
    let clock = nix::time::clock_getcpuclockid(Pid::from_raw(pid.cast_signed()));
    clock.and_then(nix::time::clock_gettime).map(Duration::from).map_err(|_| ended(pid))
}

/// The time that all of this computer's cores together have had nothing to run.
pub fn idle_time() -> io::Result<Duration> {
    let stat = fs::read_to_string("/proc/stat")?;
    // The fourth and fifth figures are the hundredths of a second spent idle, and waiting for a disk.
    let idle = stat.split_whitespace().skip(4).take(2).map(str::parse::<u64>).sum::<Result<u64, _>>();
    Ok(Duration::from_millis(10 * idle.map_err(io::Error::other)?))
}

/// A process's resident memory.
pub fn resident_bytes(pid: u32) -> io::Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).map_err(|_| ended(pid))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kibibytes = line.and_then(|line| line.split_whitespace().next()?.parse::<u64>().ok());
    Ok(kibibytes.ok_or_else(|| ended(pid))? * 1024)
}

fn ended(pid: u32) -> io::Error {
    io::Error::other(format!("process {pid} has ended"))
}

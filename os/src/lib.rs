//! Every call that only Unix, or only Linux, has. A port to another system rewrites this file and no other.

use std::fs::{self, File, OpenOptions};
use std::io::{self, IoSlice, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::task::{Context, Poll};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::Signal;
use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrStorage, recvmmsg, sendmmsg};
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use nix::unistd::{Pid, dup, dup2_stderr};
use tokio::net::unix::pipe;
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

/// Replaces this process with another program. It returns only if that fails.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Creates or empties a file that only its owner can read.
pub fn create_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)
}

/// Writes over the start of a file, in one call.
pub fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, 0)
}

/// Runs something with standard error closed to it.
pub fn hushed<T>(run: impl FnOnce() -> T) -> io::Result<T> {
    let saved = dup(io::stderr())?;
    dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    let outcome = run();
    dup2_stderr(saved)?;
    Ok(outcome)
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

/// Reads up to a packet for each buffer, in one call that does not wait, and gives each to `take` with its sender.
pub fn receive_batch<const BYTES: usize>(
    socket: &UdpSocket,
    buffers: &mut [[u8; BYTES]],
    mut take: impl FnMut(Option<SocketAddr>, &[u8]),
) {
    let mut headers = MultiHeaders::<SockaddrStorage>::preallocate(buffers.len(), None);
    let mut slices: Vec<_> = buffers.iter_mut().map(|buffer| [IoSliceMut::new(buffer)]).collect();
    let batch = recvmmsg(socket.as_raw_fd(), &mut headers, &mut slices, MsgFlags::empty(), None);
    for message in batch.into_iter().flatten() {
        take(message.address.and_then(to_std), message.iovs().next().unwrap_or_default());
    }
}

fn to_std(address: SockaddrStorage) -> Option<SocketAddr> {
    let v4 = address.as_sockaddr_in().map(|address| SocketAddr::from(*address));
    v4.or_else(|| address.as_sockaddr_in6().map(|address| SocketAddr::from(*address)))
}

/// Sends parts of `bytes` as packets, in one call, and returns how many of them went.
pub fn send_batch(
    socket: &UdpSocket,
    bytes: &[u8],
    packets: &[(SocketAddr, Range<usize>)],
) -> io::Result<usize> {
    let slices: Vec<_> = packets.iter().map(|(_, at)| [IoSlice::new(&bytes[at.clone()])]).collect();
    let addresses: Vec<_> = packets.iter().map(|(to, _)| Some(SockaddrStorage::from(*to))).collect();
    let mut headers = MultiHeaders::preallocate(packets.len(), None);
    Ok(sendmmsg(socket.as_raw_fd(), &mut headers, &slices, addresses, [], MsgFlags::empty())?.count())
}

/// Sleeps until there is a packet to read, a signal comes or `timeout` has passed.
pub fn await_packet(socket: &UdpSocket, timeout: Duration) {
    // Waking early is harmless.
    _ = ppoll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], Some(timeout.into()), None);
}

/// A timer that is good to microseconds. tokio's rounds up to the next millisecond, which is much of the
/// time that neighbouring nodes have to exchange a border.
pub struct Alarm {
    timer: TimerFd,
    /// A timer becomes readable as a pipe does, and this is tokio's one safe way to wait on a bare descriptor.
    bell: pipe::Receiver,
}

impl Alarm {
    /// One that is not set. It must be made within a tokio runtime.
    pub fn new() -> io::Result<Self> {
        let timer =
            TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC)?;
        let bell = pipe::Receiver::from_owned_fd_unchecked(timer.as_fd().try_clone_to_owned()?)?;
        Ok(Self { timer, bell })
    }

    /// Rings once, after `delay`, in place of any earlier setting.
    pub fn set(&self, delay: Duration) -> io::Result<()> {
        // Zero would switch it off.
        let expiration = Expiration::OneShot(delay.max(Duration::from_nanos(1)).into());
        Ok(self.timer.set(expiration, TimerSetTimeFlags::empty())?)
    }

    /// Whether it has rung since this last said so.
    pub fn poll_rung(&self, cx: &mut Context<'_>) -> Poll<()> {
        // Readiness is edge-triggered and `set` clears the count, so it is enough to mark the bell as read.
        self.bell
            .poll_read_ready(cx)
            .map(|_| _ = self.bell.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into())))
    }
}

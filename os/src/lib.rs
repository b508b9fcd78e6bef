//! Every call that only Unix, or only Linux, has. A port to another system rewrites this file and no other.

use std::fs::{self, File, OpenOptions};
use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::task::{Context, Poll};
use std::time::Duration;

use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo};
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::Signal;
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, MultiHeaders, SockaddrStorage, getsockopt, recvmmsg,
    sendmmsg, setsockopt, sockopt,
};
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

/// This computer's name; empty if the system does not say.
pub fn host_name() -> String {
    nix::sys::utsname::uname().map(|names| names.nodename().to_string_lossy().into()).unwrap_or_default()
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

/// Asks for a socket's buffers to be this large, and returns the sizes of those for receiving and for sending.
///
/// The kernel caps them at `net.core.rmem_max` and `wmem_max`, unless the process has `CAP_NET_ADMIN`.
pub fn request_buffers(socket: &UdpSocket, bytes: usize) -> io::Result<[usize; 2]> {
    setsockopt(socket, sockopt::RcvBufForce, &bytes)
        .or_else(|_| setsockopt(socket, sockopt::RcvBuf, &bytes))?;
    setsockopt(socket, sockopt::SndBufForce, &bytes)
        .or_else(|_| setsockopt(socket, sockopt::SndBuf, &bytes))?;
    // Linux reports twice what it has granted, to allow for its own bookkeeping.
    Ok([getsockopt(socket, sockopt::RcvBuf)? / 2, getsockopt(socket, sockopt::SndBuf)? / 2])
}

/// Has [`receive_batch`] say which of the host's addresses each packet was sent to.
pub fn report_destinations(socket: &UdpSocket) -> io::Result<()> {
    if socket.local_addr()?.is_ipv4() {
        Ok(setsockopt(socket, sockopt::Ipv4PacketInfo, &true)?)
    } else {
        // This covers IPv4 packets too, as mapped addresses.
        Ok(setsockopt(socket, sockopt::Ipv6RecvPacketInfo, &true)?)
    }
}

/// Reads up to a packet for each buffer, in one call that does not wait, and gives each to `take` with its sender
/// and, after [`report_destinations`], the address that it was sent to.
pub fn receive_batch<const BYTES: usize>(
    socket: &UdpSocket,
    buffers: &mut [[u8; BYTES]],
    mut take: impl FnMut(Option<SocketAddr>, Option<IpAddr>, &[u8]),
) {
    let mut headers =
        MultiHeaders::<SockaddrStorage>::preallocate(buffers.len(), Some(nix::cmsg_space!(in6_pktinfo)));
    let mut slices: Vec<_> = buffers.iter_mut().map(|buffer| [IoSliceMut::new(buffer)]).collect();
    let batch = recvmmsg(socket.as_raw_fd(), &mut headers, &mut slices, MsgFlags::empty(), None);
    for message in batch.into_iter().flatten() {
        let local = message.cmsgs().into_iter().flatten().find_map(|control| match control {
            ControlMessageOwned::Ipv4PacketInfo(info) => {
                Some(Ipv4Addr::from(u32::from_be(info.ipi_spec_dst.s_addr)).into())
            }
            ControlMessageOwned::Ipv6PacketInfo(info) => Some(info.ipi6_addr.s6_addr.into()),
            _ => None,
        });
        take(message.address.and_then(to_std), local, message.iovs().next().unwrap_or_default());
    }
}

fn to_std(address: SockaddrStorage) -> Option<SocketAddr> {
    let v4 = address.as_sockaddr_in().map(|address| SocketAddr::from(*address));
    v4.or_else(|| address.as_sockaddr_in6().map(|address| SocketAddr::from(*address)))
}

/// Sends packets in one call, from `local` or else the address that the kernel picks, and returns how many went.
pub fn send_batch<'a>(
    socket: &UdpSocket,
    local: Option<IpAddr>,
    packets: impl Iterator<Item = (SocketAddr, &'a [u8])>,
) -> io::Result<usize> {
    let (addresses, slices): (Vec<_>, Vec<_>) =
        packets.map(|(to, packet)| (Some(SockaddrStorage::from(to)), [IoSlice::new(packet)])).collect();
    let (v4, v6);
    let (source, space) = match local {
        None => (None, None),
        Some(IpAddr::V4(address)) => {
            let ipi_spec_dst = in_addr { s_addr: u32::from(address).to_be() };
            v4 = in_pktinfo { ipi_ifindex: 0, ipi_spec_dst, ipi_addr: in_addr { s_addr: 0 } };
            (Some(ControlMessage::Ipv4PacketInfo(&v4)), Some(nix::cmsg_space!(in_pktinfo)))
        }
        Some(IpAddr::V6(address)) => {
            v6 = in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: in6_addr { s6_addr: address.octets() } };
            (Some(ControlMessage::Ipv6PacketInfo(&v6)), Some(nix::cmsg_space!(in6_pktinfo)))
        }
    };
    let mut headers = MultiHeaders::preallocate(slices.len(), space);
    Ok(sendmmsg(socket.as_raw_fd(), &mut headers, &slices, addresses, source.as_slice(), MsgFlags::empty())?
        .count())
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

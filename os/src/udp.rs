//! UDP sockets, read and written many packets to a system call.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo};
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, MultiHeaders, SockaddrStorage, getsockopt, recvmmsg,
    sendmmsg, setsockopt, sockopt,
};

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
pub fn wait_for_packet(socket: &UdpSocket, timeout: Duration) {
    // Waking early is harmless.
    _ = ppoll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], Some(timeout.into()), None);
}

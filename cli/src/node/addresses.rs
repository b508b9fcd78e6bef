//! Where a node listens, and where it tells others to find it.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};

use anyhow::{Context, Result, anyhow};

pub(super) fn listen(address: SocketAddr, option: &str) -> Result<TcpListener> {
    TcpListener::bind(address).map_err(cannot_listen(address, option))
}

pub(super) fn cannot_listen(address: SocketAddr, option: &str) -> impl Fn(io::Error) -> anyhow::Error {
    move |error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!(
                "{address} is in use; stop what has it, or pass another {option} (port 0 picks a free one)"
            )
        }
        _ => anyhow!("cannot listen on {address}: {error}; pass another {option}"),
    }
}

/// Where others reach a listener: at `advertise`, which may lack a port, or else where it is bound. One that
/// is bound to every interface is reached at the one that leads to the managers.
pub(super) fn advertised(
    bound: SocketAddr,
    advertise: Option<SocketAddr>,
    managers: &[String],
) -> Result<SocketAddr> {
    match advertise {
        Some(address) if address.port() == 0 => Ok((address.ip(), bound.port()).into()),
        Some(address) => Ok(address),
        None if bound.ip().is_unspecified() => {
            let mut managers = managers.iter().flat_map(|host| host.to_socket_addrs().into_iter().flatten());
            let interface = managers.find_map(|manager| interface_toward(manager).ok());
            Ok((
                interface.context("cannot tell where others reach this host; pass --advertise")?,
                bound.port(),
            )
                .into())
        }
        None => Ok(bound),
    }
}

/// This host's address on its network: that of the interface with the default route.
pub(crate) fn network_address() -> Option<IpAddr> {
    // An address that is reserved for examples, so that no more specific route leads to it.
    interface_toward((Ipv4Addr::new(198, 51, 100, 1), 9).into()).ok()
}

/// No packet is sent.
fn interface_toward(other: SocketAddr) -> io::Result<IpAddr> {
    let any: IpAddr =
        if other.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0))?;
    socket.connect(other)?;
    Ok(socket.local_addr()?.ip())
}

/// Where this host reaches something that listens at `address`.
pub(crate) fn reachable_locally(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}

//! Reading options' values, and saying what is wrong with them.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use dee_operator::{DEFAULT_PLAY_ADDRESS, NotHostAndPort, host_and_port};
use dee_transport::link::{InvalidNodeName, check_node_name};
use dee_web::PublicAddress;
use ipnet::IpNet;
use rustls::pki_types::DnsName;

pub(crate) const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
pub(super) const ANY_LOCAL_PORT: &str = "127.0.0.1:0";
const MAX_SECONDS: f64 = 1e9;

#[derive(Debug, thiserror::Error)]
pub(crate) enum InvalidValue {
    #[error("{0}; write HOST:PORT, such as {DEFAULT_PLAY_ADDRESS}")]
    Unresolved(io::Error),
    #[error("it must be a length of time, such as 12h or 30days")]
    Lifetime,
    #[error("it must be a number from 0 to {most}")]
    Number { most: f64 },
    #[error("write a host's name in ASCII, with no scheme, port or wildcard, such as play.example.com")]
    HostName,
    #[error("write an IP address or a range of them, such as 10.0.0.0/8")]
    AddressRange,
    #[error("write HOST, HOST:PORT or :PORT, such as udp.example.com:7777, with an IPv6 address in brackets")]
    PublicAddress,
}

/// A `HOST[:PORT]` that is to be looked up later.
pub(super) fn host_and_any_port(text: &str) -> Result<String, NotHostAndPort> {
    let has_port = text.trim().rsplit(']').next().is_some_and(|end| end.contains(':'));
    if has_port {
        host_and_port(text)
    } else {
        host_and_port(&format!("{}:{}", text.trim(), dee_connection::DEFAULT_PORT))
    }
}

/// An address, with port 0 if none is given.
pub(super) fn host_or_address(text: &str) -> Result<SocketAddr, InvalidValue> {
    match text.parse::<IpAddr>() {
        Ok(ip) => Ok((ip, 0).into()),
        Err(_) => address(&host_and_port(text).unwrap_or_else(|_| format!("{text}:0"))),
    }
}

pub(super) fn node_name(text: &str) -> Result<String, InvalidNodeName> {
    check_node_name(text).map(|()| text.to_owned())
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, InvalidValue> {
    Ok(addresses(text)?[0])
}

/// A host's IPv4 addresses or, if it has none, its others. There is at least one.
pub(crate) fn addresses(text: &str) -> Result<Vec<SocketAddr>, InvalidValue> {
    let found = text.to_socket_addrs().map_err(InvalidValue::Unresolved)?;
    let (v4, v6): (Vec<_>, _) = found.partition(SocketAddr::is_ipv4);
    let preferred = [v4, v6].into_iter().find(|it| !it.is_empty());
    preferred.ok_or_else(|| InvalidValue::Unresolved(io::Error::other("the host has no address")))
}

pub(super) fn host_name(text: &str) -> Result<String, InvalidValue> {
    let name = text.trim().trim_end_matches('.');
    let is_host = DnsName::try_from(name).is_ok() || name.parse::<IpAddr>().is_ok();
    is_host.then(|| name.to_owned()).ok_or(InvalidValue::HostName)
}

/// An address that is passed on to others, and not looked up here. With no port, that is 0.
pub(super) fn public_address(text: &str) -> Result<PublicAddress, InvalidValue> {
    let text = text.trim();
    let (host, port) = text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, "0"));
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(bracketed) => bracketed.parse::<Ipv6Addr>().is_ok(),
        None => host.is_empty() || (!host.contains(':') && host_name(host).is_ok()),
    };
    let port = port.parse().ok().filter(|_| is_host).ok_or(InvalidValue::PublicAddress)?;
    Ok(PublicAddress { host: Some(host.to_owned()).filter(|host| !host.is_empty()), port })
}

pub(super) fn address_range(text: &str) -> Result<IpNet, InvalidValue> {
    let text = text.trim();
    let range = text.parse().or_else(|_| text.parse().map(|address: IpAddr| address.to_canonical().into()));
    range.map_err(|_| InvalidValue::AddressRange)
}

pub(crate) fn lifetime(text: &str) -> Result<Duration, InvalidValue> {
    humantime::parse_duration(text).ok().filter(|length| !length.is_zero()).ok_or(InvalidValue::Lifetime)
}

fn number_up_to(text: &str, most: f64) -> Result<f64, InvalidValue> {
    text.parse().ok().filter(|number| (0.0..=most).contains(number)).ok_or(InvalidValue::Number { most })
}

pub(crate) fn seconds(text: &str) -> Result<Duration, InvalidValue> {
    number_up_to(text, MAX_SECONDS).map(Duration::from_secs_f64)
}

pub(crate) fn milliseconds(text: &str) -> Result<Duration, InvalidValue> {
    number_up_to(text, 10_000.0).map(|milliseconds| Duration::from_secs_f64(milliseconds / 1e3))
}

pub(super) fn percent(text: &str) -> Result<f64, InvalidValue> {
    number_up_to(text, 100.0)
}

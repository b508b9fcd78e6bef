//! Reading options' values, and saying what is wrong with them.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use dee_transport::link::{InvalidNodeName, check_node_name};

use super::DEFAULT_PLAY;

const MAX_SECONDS: f64 = 1e9;

/// A `HOST:PORT` that is to be looked up later, and perhaps often.
pub(super) fn host_and_port(text: &str) -> Result<String, String> {
    let text = text.trim();
    let well_formed =
        text.rsplit_once(':').is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
    well_formed.then(|| text.to_owned()).ok_or_else(|| format!("write HOST:PORT, such as {DEFAULT_PLAY}"))
}

/// The same, where the port may be left out.
pub(super) fn host_and_any_port(text: &str) -> Result<String, String> {
    let has_port = text.trim().rsplit(']').next().is_some_and(|end| end.contains(':'));
    if has_port {
        host_and_port(text)
    } else {
        host_and_port(&format!("{}:{}", text.trim(), dee_connection::DEFAULT_PORT))
    }
}

/// An address, with port 0 if none is given.
pub(super) fn host_or_address(text: &str) -> Result<SocketAddr, String> {
    match text.parse::<IpAddr>() {
        Ok(ip) => Ok((ip, 0).into()),
        Err(_) => address(&host_and_port(text).unwrap_or_else(|_| format!("{text}:0"))),
    }
}

pub(super) fn node_name(text: &str) -> Result<String, InvalidNodeName> {
    check_node_name(text).map(|()| text.to_owned())
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, String> {
    Ok(addresses(text)?[0])
}

/// A host's IPv4 addresses or, if it has none, its others. There is at least one.
pub(crate) fn addresses(text: &str) -> Result<Vec<SocketAddr>, String> {
    let advice = |cause: &dyn std::fmt::Display| format!("{cause}; write HOST:PORT, such as {DEFAULT_PLAY}");
    let found = text.to_socket_addrs().map_err(|error| advice(&error))?;
    let (old, new): (Vec<_>, _) = found.partition(SocketAddr::is_ipv4);
    [old, new].into_iter().find(|it| !it.is_empty()).ok_or_else(|| advice(&"the host has no address"))
}

pub(crate) fn lifetime(text: &str) -> Result<Duration, String> {
    let length = humantime::parse_duration(text).ok().filter(|length| !length.is_zero());
    length.ok_or_else(|| "it must be a length of time, such as 12h or 30days".to_owned())
}

fn number_up_to(text: &str, most: f64) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (0.0..=most).contains(number));
    number.ok_or_else(|| format!("it must be a number from 0 to {most}"))
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    number_up_to(text, MAX_SECONDS).map(Duration::from_secs_f64)
}

pub(crate) fn milliseconds(text: &str) -> Result<Duration, String> {
    number_up_to(text, 10_000.0).map(|milliseconds| Duration::from_secs_f64(milliseconds / 1e3))
}

pub(super) fn percent(text: &str) -> Result<f64, String> {
    number_up_to(text, 100.0)
}

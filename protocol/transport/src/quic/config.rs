//! QUIC's settings, chosen so that a connection with nothing reliable to say costs almost nothing.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use dee_model::fingerprint::Fingerprint;
use dee_model::limits::CONNECTION_TIMEOUT;
use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn_proto::{
    AckFrequencyConfig, ClientConfig, EndpointConfig, HashedConnectionIdGenerator,
    RandomConnectionIdGenerator, ServerConfig, TransportConfig,
};
use ring::hmac;

use crate::tls::{self, Identity, Trust};
use crate::webtransport::MAX_OTHER_STREAMS;

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(3);
/// Reliable bytes in flight. The rest wait where the gateway can count them, and so hold back.
const SEND_WINDOW_BYTES: u64 = 48 << 10;
/// WebTransport's datagrams are read after each packet, so this need hold only one packet's.
const DATAGRAM_RECEIVE_BYTES: usize = 4 << 10;
/// Two of the largest datagrams. Any that congestion holds back for longer are stale.
const DATAGRAM_SEND_BYTES: usize = 2400;
/// An acknowledgement goes in a packet of its own only after this many, as in a bulk transfer.
const PACKETS_PER_ACK: u32 = 6;
/// Every packet to a client carries its connection id, and a client has few connections to tell apart.
const CLIENT_ID_BYTES: usize = 4;
/// What a client may send while it waits for its handshake to begin.
const QUEUED_HANDSHAKE_BYTES: u64 = 8 << 10;

fn transport() -> TransportConfig {
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(PACKETS_PER_ACK.into()).reordering_threshold(0u32.into());
    let mut transport = TransportConfig::default();
    transport
        .max_idle_timeout(Some(CONNECTION_TIMEOUT.try_into().expect("seconds fit QUIC's timeout")))
        .max_concurrent_uni_streams(0u32.into())
        .max_concurrent_bidi_streams(0u32.into())
        .initial_rtt(Duration::from_millis(100))
        .send_window(SEND_WINDOW_BYTES)
        .datagram_receive_buffer_size(None)
        .mtu_discovery_config(None)
        .ack_frequency_config(Some(acks));
    transport
}

fn allow_webtransport(transport: &mut TransportConfig) -> &mut TransportConfig {
    transport
        .max_concurrent_uni_streams(MAX_OTHER_STREAMS.into())
        .datagram_receive_buffer_size(Some(DATAGRAM_RECEIVE_BYTES))
        .datagram_send_buffer_size(DATAGRAM_SEND_BYTES)
}

/// A server's endpoint. Its keys outlive the process, so that after a restart it can tell the old clients at
/// once that their connections are gone. They differ by address, so that one gateway cannot end another's.
pub(super) fn server_endpoint(
    identity: &Identity,
    tls: rustls::ServerConfig,
    address: SocketAddr,
    max_message_bytes: usize,
) -> io::Result<quinn_proto::Endpoint> {
    let reset_key = identity.derive(&format!("reset {address}"));
    let id_key = identity.derive(&format!("connection ids {address}"));
    let id_key = u64::from_le_bytes(*id_key.as_ref().first_chunk().expect("a tag is 32 bytes"));
    let mut endpoint = EndpointConfig::new(Arc::new(hmac::Key::new(hmac::HMAC_SHA256, reset_key.as_ref())));
    endpoint
        .cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(id_key)))
        // That bit tells QUIC's packets from our datagrams.
        .grease_quic_bit(false)
        .min_reset_interval(Duration::ZERO);

    let (mut transport, window_bytes) = (transport(), 2 * max_message_bytes as u32);
    allow_webtransport(&mut transport)
        .max_concurrent_bidi_streams(2u32.into())
        .stream_receive_window(window_bytes.into())
        // All of a client's streams together hold no more than two could.
        .receive_window((2 * window_bytes).into());
    let mut server =
        ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).map_err(io::Error::other)?));
    server.transport_config(Arc::new(transport)).incoming_buffer_size(QUEUED_HANDSHAKE_BYTES);
    Ok(quinn_proto::Endpoint::new(Arc::new(endpoint), Some(Arc::new(server)), false, None))
}

pub(super) fn client_endpoint() -> quinn_proto::Endpoint {
    let mut endpoint = EndpointConfig::default();
    endpoint
        .cid_generator(|| Box::new(RandomConnectionIdGenerator::new(CLIENT_ID_BYTES)))
        .grease_quic_bit(false);
    quinn_proto::Endpoint::new(Arc::new(endpoint), None, false, None)
}

pub(super) fn native_client(trust: &Trust) -> io::Result<ClientConfig> {
    let mut transport = transport();
    transport.keep_alive_interval(Some(KEEP_ALIVE_INTERVAL));
    client(trust.client_tls()?, transport)
}

pub(super) fn webtransport_client(hashes: &[Fingerprint]) -> io::Result<ClientConfig> {
    let mut transport = transport();
    // A browser does not ask for fewer acknowledgements, and this client is there to cost a server as much.
    allow_webtransport(&mut transport).ack_frequency_config(None);
    client(tls::webtransport_client_tls(hashes)?, transport)
}

fn client(tls: rustls::ClientConfig, transport: TransportConfig) -> io::Result<ClientConfig> {
    let mut client = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(io::Error::other)?));
    client.transport_config(Arc::new(transport));
    Ok(client)
}

//! What both ends of every TLS connection agree on.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::cipher_suite::{TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256};
use rustls::crypto::ring::kx_group;

pub(super) const ALPN: &[u8] = b"dee";
pub(crate) const WEBTRANSPORT_ALPN: &[u8] = wtransport_proto::WEBTRANSPORT_ALPN;
/// The name that a pinning client asks for, which no real host has.
pub(super) const PINNED_NAME: &str = "pinned.invalid";

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with only a C compiler")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    let cipher_suites = vec![TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256];
    // The default puts P-384 first, which would be nearly all of a handshake's cost.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1];
    Arc::new(CryptoProvider { cipher_suites, kx_groups, ..rustls::crypto::ring::default_provider() })
}

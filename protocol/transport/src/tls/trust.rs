//! TLS 1.3 for players, over QUIC.

use std::io;
use std::sync::{Arc, LazyLock, OnceLock};

use dee_model::fingerprint::Fingerprint;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::cipher_suite::{TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256};
use rustls::crypto::ring::kx_group;
use rustls::pki_types::ServerName;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{ClientConfig, RootCertStore, ServerConfig};

use super::identity::{Identity, PINNED_NAME, Pin};

const ALPN: &[u8] = b"dee";

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots.into()
});

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with only a C compiler")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    let cipher_suites = vec![TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256];
    // The default puts P-384 first, which would be nearly all of a handshake's cost.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1];
    Arc::new(CryptoProvider { cipher_suites, kx_groups, ..rustls::crypto::ring::default_provider() })
}

/// How a client knows its server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    /// By exactly this certificate.
    Pinned(Fingerprint),
    /// By a certificate for this host, from an authority that the system trusts.
    Named(Arc<str>),
    /// Not yet. No server is accepted, but the certificate that one shows is noted here.
    Asking(Arc<OnceLock<Fingerprint>>),
}

impl From<Fingerprint> for Trust {
    fn from(fingerprint: Fingerprint) -> Self {
        Self::Pinned(fingerprint)
    }
}

impl Trust {
    /// The name to ask the server for.
    pub fn server_name(&self) -> io::Result<ServerName<'static>> {
        let name = if let Self::Named(host) = self { host } else { PINNED_NAME };
        name.to_owned().try_into().map_err(|_| io::Error::other(format!("{name:?} is not a host's name")))
    }

    /// Settings for a client that accepts only this server.
    pub fn client_tls(&self) -> io::Result<ClientConfig> {
        let provider = provider();
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?;
        let builder = match self {
            Self::Pinned(_) | Self::Asking(_) => builder
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(Pin { trust: self.clone(), provider })),
            Self::Named(_) => builder.with_root_certificates(SYSTEM_ROOTS.clone()),
        };
        let mut tls = builder.with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.to_vec()];
        tls.resumption = rustls::client::Resumption::disabled();
        Ok(tls)
    }
}

impl Identity {
    /// Settings for a server that shows this certificate to clients which pin it, and `named` to any others.
    pub fn server_tls(&self, named: Option<&Self>) -> io::Result<ServerConfig> {
        let certificates =
            Certificates { pinned: self.certified()?, named: named.map(Self::certified).transpose()? };
        let mut tls = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(certificates));
        tls.alpn_protocols = vec![ALPN.to_vec()];
        tls.send_tls13_tickets = 0;
        Ok(tls)
    }

    pub(super) fn certified(&self) -> io::Result<Arc<CertifiedKey>> {
        let certified = CertifiedKey::from_der(self.chain.clone(), self.key.clone_key(), &provider());
        certified.map(Arc::new).map_err(io::Error::other)
    }
}

#[derive(Debug)]
struct Certificates {
    pinned: Arc<CertifiedKey>,
    named: Option<Arc<CertifiedKey>>,
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let named = self.named.as_ref().filter(|_| hello.server_name() != Some(PINNED_NAME));
        Some(named.unwrap_or(&self.pinned).clone())
    }
}

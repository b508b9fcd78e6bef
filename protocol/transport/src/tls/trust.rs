//! How a client verifies its server.

use std::io;
use std::sync::{Arc, LazyLock, OnceLock};

use dee_model::fingerprint::Fingerprint;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::settings::{ALPN, PINNED_NAME, WEBTRANSPORT_ALPN, provider};

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots.into()
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Accepts exactly this certificate.
    Pinned(Fingerprint),
    /// Accepts a certificate for this host from an authority that the system trusts.
    Named(Arc<str>),
    /// Accepts no server, but records the fingerprint of the certificate that one shows.
    Probing(Arc<OnceLock<Fingerprint>>),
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
        let pins = match self {
            Self::Pinned(expected) => Some(Pins::AnyOf(vec![*expected])),
            Self::Probing(noted) => Some(Pins::Probing(noted.clone())),
            Self::Named(_) => None,
        };
        client_tls(pins, ALPN)
    }
}

/// Settings for a WebTransport client that accepts only a certificate with one of these hashes.
pub(crate) fn webtransport_client_tls(hashes: &[Fingerprint]) -> io::Result<ClientConfig> {
    client_tls(Some(Pins::AnyOf(hashes.to_vec())), WEBTRANSPORT_ALPN)
}

/// With no pins, the system's authorities are trusted.
fn client_tls(pins: Option<Pins>, protocol: &[u8]) -> io::Result<ClientConfig> {
    let provider = provider();
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(io::Error::other)?;
    let builder = match pins {
        Some(pins) => {
            builder.dangerous().with_custom_certificate_verifier(Arc::new(PinVerifier { pins, provider }))
        }
        None => builder.with_root_certificates(SYSTEM_ROOTS.clone()),
    };
    let mut tls = builder.with_no_client_auth();
    tls.alpn_protocols = vec![protocol.to_vec()];
    tls.resumption = rustls::client::Resumption::disabled();
    Ok(tls)
}

#[derive(Debug)]
enum Pins {
    AnyOf(Vec<Fingerprint>),
    Probing(Arc<OnceLock<Fingerprint>>),
}

/// Accepts only a pinned certificate, from whoever proves that they hold its key.
#[derive(Debug)]
struct PinVerifier {
    pins: Pins,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for PinVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = Fingerprint::of(certificate);
        let reason = match &self.pins {
            Pins::AnyOf(expected) if expected.contains(&found) => return Ok(ServerCertVerified::assertion()),
            Pins::AnyOf(expected) => {
                let expected = Vec::from_iter(expected.iter().map(Fingerprint::to_string)).join(" or ");
                format!("the server's fingerprint is {found}, not {expected}")
            }
            Pins::Probing(noted) => format!("{} has been noted", noted.get_or_init(|| found)),
        };
        Err(rustls::Error::General(reason))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

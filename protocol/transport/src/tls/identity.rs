//! A server's certificate, and the fingerprint by which a client pins it.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use dee_model::fingerprint::Fingerprint;
use ring::hmac;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::rotating::Certificates;
use super::seed::KeySeed;
use super::settings::{ALPN, PINNED_NAME, WEBTRANSPORT_ALPN, provider};

/// A certificate chain and its private key.
pub struct Identity {
    pub(super) chain: Vec<CertificateDer<'static>>,
    pub(super) key: PrivateKeyDer<'static>,
}

impl Identity {
    /// A new self-signed certificate and its key, as one PEM text.
    pub fn generate_pem() -> io::Result<String> {
        let made = rcgen::generate_simple_self_signed([PINNED_NAME.to_owned()]).map_err(io::Error::other)?;
        Ok(made.cert.pem() + &made.signing_key.serialize_pem())
    }

    /// The chain of certificates in a PEM text, and the key of the first.
    pub fn from_pem(pem: &str) -> io::Result<Self> {
        let missing = |what: &str, error| io::Error::other(format!("no {what} in PEM form: {error}"));
        CertificateDer::from_pem_slice(pem.as_bytes()).map_err(|error| missing("certificate", error))?;
        let chain = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>();
        let identity = Self {
            chain: chain.map_err(|error| missing("certificate", error))?,
            key: PrivateKeyDer::from_pem_slice(pem.as_bytes())
                .map_err(|error| missing("private key", error))?,
        };
        identity.certified().map(|_| identity)
    }

    /// The self-signed certificate of this key, which is always the same.
    pub fn from_seed(seed: &KeySeed) -> io::Result<Self> {
        let pair = seed.key_pair()?;
        // Ed25519 signs without randomness, and rcgen's dates are fixed.
        let certificate = rcgen::CertificateParams::new([PINNED_NAME.to_owned()])
            .and_then(|params| params.self_signed(&pair))
            .map_err(io::Error::other)?;
        Ok(Self { chain: vec![certificate.der().clone()], key: seed.pkcs8().into() })
    }

    /// What a client needs to recognise this certificate.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.chain[0])
    }

    /// A secret for one purpose, which is the same after a restart.
    pub(crate) fn derive(&self, purpose: &str) -> hmac::Tag {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, self.key.secret_der()), purpose.as_bytes())
    }

    /// Settings for a server that shows this certificate to clients which pin it, and `named` to any others.
    pub fn server_tls(&self, named: Option<&Self>) -> io::Result<ServerConfig> {
        self.gateway_tls(named, None)
    }

    /// As [`Self::server_tls`], and shows one of `webtransport` to clients that ask for that protocol.
    pub(crate) fn gateway_tls(
        &self,
        named: Option<&Self>,
        webtransport: Option<Certificates>,
    ) -> io::Result<ServerConfig> {
        let protocols = webtransport.as_ref().map(|_| WEBTRANSPORT_ALPN).into_iter().chain([ALPN]);
        let named = named.map(Self::certified).transpose()?;
        let certificates = CertificateResolver { pinned: self.certified()?, named, webtransport };
        let mut tls = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(certificates));
        tls.alpn_protocols = protocols.map(<[u8]>::to_vec).collect();
        tls.send_tls13_tickets = 0;
        Ok(tls)
    }

    fn certified(&self) -> io::Result<Arc<CertifiedKey>> {
        let certified = CertifiedKey::from_der(self.chain.clone(), self.key.clone_key(), &provider());
        certified.map(Arc::new).map_err(io::Error::other)
    }
}

#[derive(Debug)]
struct CertificateResolver {
    pinned: Arc<CertifiedKey>,
    named: Option<Arc<CertifiedKey>>,
    webtransport: Option<Certificates>,
}

impl ResolvesServerCert for CertificateResolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        if let Some(certificates) = &self.webtransport
            && hello.alpn().is_some_and(|mut offered| offered.any(|protocol| protocol == WEBTRANSPORT_ALPN))
        {
            return Some(certificates.shown_at(SystemTime::now()));
        }
        let named = self.named.as_ref().filter(|_| hello.server_name() != Some(PINNED_NAME));
        Some(named.unwrap_or(&self.pinned).clone())
    }
}

//! A server's certificate, and the fingerprint by which a client pins it.

use std::io;
use std::sync::Arc;

use dee_model::fingerprint::Fingerprint;
use ring::hmac;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use serde::{Deserialize, Serialize};

use super::settings::{ALPN, PINNED_NAME, provider};

/// PKCS #8 for an Ed25519 key, up to its 32 bytes (RFC 8410).
const ED25519_KEY_PREFIX: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

/// The 32 secret bytes of an Ed25519 key.
#[derive(Clone, Serialize, Deserialize)]
pub struct KeySeed([u8; 32]);

impl KeySeed {
    pub fn random() -> Self {
        Self(rand::random())
    }

    /// Derives a key from a secret. The same secret and purpose always give the same key.
    pub fn derive(secret: &str, purpose: &str) -> Self {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), purpose.as_bytes());
        Self(tag.as_ref().try_into().expect("SHA-256 is 32 bytes"))
    }

    /// Reads 64 hexadecimal digits.
    pub fn from_hex(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }

    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }

    fn pkcs8(&self) -> PrivatePkcs8KeyDer<'static> {
        [&ED25519_KEY_PREFIX[..], &self.0].concat().into()
    }

    pub(super) fn key_pair(&self) -> io::Result<rcgen::KeyPair> {
        rcgen::KeyPair::from_pkcs8_der_and_sign_algo(&self.pkcs8(), &rcgen::PKCS_ED25519)
            .map_err(io::Error::other)
    }
}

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
        let certificates =
            CertificateResolver { pinned: self.certified()?, named: named.map(Self::certified).transpose()? };
        let mut tls = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(certificates));
        tls.alpn_protocols = vec![ALPN.to_vec()];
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
}

impl ResolvesServerCert for CertificateResolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let named = self.named.as_ref().filter(|_| hello.server_name() != Some(PINNED_NAME));
        Some(named.unwrap_or(&self.pinned).clone())
    }
}

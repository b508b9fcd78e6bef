//! A server's certificate, and the fingerprint by which a client pins it.

use std::io;
use std::sync::Arc;

use dee_model::fingerprint::Fingerprint;
use ring::hmac;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use serde::{Deserialize, Serialize};

use super::Trust;

/// The name that a pinning client asks for, which no real host has.
pub(super) const PINNED_NAME: &str = "pinned.invalid";
/// PKCS #8 for an Ed25519 key, up to its 32 bytes (RFC 8410).
const ED25519_KEY_PREFIX: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

/// The 32 secret bytes of an Ed25519 key.
#[derive(Clone, Serialize, Deserialize)]
pub struct KeySeed([u8; 32]);

impl KeySeed {
    /// A new key.
    pub fn random() -> Self {
        Self(rand::random())
    }

    /// The key that everyone who knows `secret` arrives at for this purpose.
    pub fn derive(secret: &str, purpose: &str) -> Self {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), purpose.as_bytes());
        Self(tag.as_ref().try_into().expect("SHA-256 is 32 bytes"))
    }

    /// Reads 64 hexadecimal digits.
    pub fn from_hex(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }

    /// Writes them.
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

/// A certificate, with any that vouch for it, and its private key.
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
    pub(super) fn derive(&self, purpose: &str) -> hmac::Tag {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, self.key.secret_der()), purpose.as_bytes())
    }
}

/// Accepts at most one certificate, from whoever proves that they hold its key.
#[derive(Debug)]
pub(super) struct Pin {
    pub(super) trust: Trust,
    pub(super) provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = Fingerprint::of(certificate);
        let complaint = match &self.trust {
            Trust::Pinned(expected) if found == *expected => return Ok(ServerCertVerified::assertion()),
            Trust::Pinned(expected) => format!("the server's fingerprint is {found}, not {expected}"),
            Trust::Asking(noted) => format!("{} has been noted", noted.get_or_init(|| found)),
            Trust::Named(host) => format!("nothing is pinned for {host}"),
        };
        Err(rustls::Error::General(complaint))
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

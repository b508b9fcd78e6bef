//! The three degrees to which libpq checks a server's certificate, made of rustls's parts.

mod certificate;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    SupportedProtocolVersion,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::StoreError;
use crate::postgres::tls::certificate::Version1;

/// Whose signature is trusted.
pub(super) enum Roots {
    System,
    File(PathBuf),
}

pub(super) enum Verification {
    None,
    Issuer(Roots),
    /// The issuer, and the host's name.
    Full(Roots),
}

pub(super) struct TlsSettings {
    pub(super) verification: Verification,
    /// The files of our own certificate and its key.
    pub(super) client: Option<[PathBuf; 2]>,
    pub(super) versions: Vec<&'static SupportedProtocolVersion>,
}

fn unusable(option: &str, path: &Path, why: impl Display) -> StoreError {
    StoreError::Other(format!("{option} {}: {why}", path.display()))
}

fn read_certificates(option: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, StoreError> {
    let found = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let found = found.map_err(|error| unusable(option, path, error))?;
    if found.is_empty() { Err(unusable(option, path, "it holds no PEM certificate")) } else { Ok(found) }
}

impl Roots {
    fn read(&self) -> Result<Vec<CertificateDer<'static>>, StoreError> {
        match self {
            Self::System => Ok(rustls_native_certs::load_native_certs().certs),
            Self::File(path) => read_certificates("sslrootcert", path),
        }
    }
}

impl TlsSettings {
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, StoreError> {
        let trusted = match &self.verification {
            Verification::None => None,
            Verification::Issuer(roots) | Verification::Full(roots) => Some(roots.read()?),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().flatten().cloned());
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler")]
        let provider = Arc::new(crypto::ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let checks_name = matches!(self.verification, Verification::Full(_));
        let verifier = Verifier { trusted, roots, checks_name, algorithms };
        let builder =
            ClientConfig::builder_with_provider(provider.clone()).with_protocol_versions(&self.versions);
        let builder = builder.expect("ring has each of rustls's versions").dangerous();
        let builder = builder.with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.client {
            None => builder.with_no_client_auth(),
            Some([certificate, file]) => {
                let key =
                    PrivateKeyDer::from_pem_file(file).map_err(|error| unusable("sslkey", file, error))?;
                let key = provider
                    .key_provider
                    .load_private_key(key)
                    .map_err(|error| unusable("sslkey", file, error))?;
                // `with_client_auth_cert` would parse the certificate, and so refuse one of version 1.
                let certified = CertifiedKey::new(read_certificates("sslcert", certificate)?, key);
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certified)))
            }
        };
        // `sslnegotiation=direct` needs it.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }
}

#[derive(Debug)]
struct Verifier {
    /// Without these, any certificate is accepted.
    trusted: Option<Vec<CertificateDer<'static>>>,
    roots: RootCertStore,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let is_named_for_libpq = || {
            certificate::names_host(certificate, name)
                && !trusted.iter().chain(chain).any(|issuer| certificate::constrains_names(issuer))
        };
        if let Some(old) = Version1::parse(certificate) {
            old.verify_issuer(trusted, chain, now, &self.algorithms)?;
            let is_named = !self.checks_name || certificate::names_host(certificate, name);
            return if is_named {
                Ok(ServerCertVerified::assertion())
            } else {
                Err(CertificateError::NotValidForName.into())
            };
        }
        let parsed = ParsedCertificate::try_from(certificate)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, self.algorithms.all)
        {
            // `openssl req -x509` marks a certificate as an authority's, and rustls refuses such a one from a
            // server, after checking its dates. libpq accepts it if it is itself among the trusted.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if trusted.contains(certificate) => {}
            outcome => outcome?,
        }
        match verify_server_name(&parsed, name) {
            Err(error) if self.checks_name && !is_named_for_libpq() => Err(error),
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if Version1::parse(certificate).is_some() {
            // rustls checks a bare key only by TLS 1.3's schemes, which OpenSSL also prefers under 1.2.
            return self.verify_tls13_signature(message, certificate, signed);
        }
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match Version1::parse(certificate).and_then(|old| old.public_key()) {
            Some(key) => crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms),
            None => crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

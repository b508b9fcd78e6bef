//! The three degrees to which libpq checks a server's certificate, made of rustls's parts.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::store::StoreError;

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

impl Roots {
    fn read(&self) -> Result<Vec<CertificateDer<'static>>, StoreError> {
        let Self::File(path) = self else { return Ok(rustls_native_certs::load_native_certs().certs) };
        let unusable =
            |why: &dyn Display| StoreError::Other(format!("sslrootcert {}: {why}", path.display()));
        let found = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let found = found.map_err(|error| unusable(&error))?;
        if found.is_empty() { Err(unusable(&"it holds no PEM certificate")) } else { Ok(found) }
    }
}

impl Verification {
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, StoreError> {
        let trusted = match self {
            Self::None => None,
            Self::Issuer(roots) | Self::Full(roots) => Some(roots.read()?),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().flatten().cloned());
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler")]
        let provider = Arc::new(crypto::ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier { trusted, roots, checks_name: matches!(self, Self::Full(_)), algorithms };
        let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.expect("ring has the default versions").dangerous();
        let config = config.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();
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
        let parsed = ParsedCertificate::try_from(certificate)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, self.algorithms.all)
        {
            // `openssl req -x509` marks a certificate as an authority's, and rustls refuses such a one from a
            // server, after checking its dates. libpq accepts it if it is itself among the trusted.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if trusted.contains(certificate) => {}
            outcome => outcome?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

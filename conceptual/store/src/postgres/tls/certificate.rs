//! Two things that libpq accepts of a server's certificate and rustls does not: X.509 version 1, and a host that is
//! given as the common name. The commands in PostgreSQL's own manual make certificates with both.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use x509_cert::der::asn1::AnyRef;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{Certificate, Version};

/// The most certificates that may stand between a server's and a trusted one.
const MAX_INTERMEDIATES: u8 = 4;

type CheckResult = Result<(), CertificateError>;

/// A certificate of version 1, which has no extensions.
pub(super) struct Version1(Certificate);

impl Version1 {
    pub(super) fn parse(der: &[u8]) -> Option<Self> {
        let certificate = Certificate::from_der(der).ok()?;
        let fields = &certificate.tbs_certificate;
        (fields.version == Version::V1 && fields.extensions.is_none()).then_some(Self(certificate))
    }

    pub(super) fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'static>> {
        self.0.tbs_certificate.subject_public_key_info.to_der().ok().map(Into::into)
    }

    /// Checks that it is in date, and is trusted or comes from an authority that is.
    pub(super) fn verify_issuer(
        &self,
        trusted: &[CertificateDer<'_>],
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
        algorithms: &WebPkiSupportedAlgorithms,
    ) -> CheckResult {
        let parse = |list: &[CertificateDer<'_>]| {
            Vec::from_iter(list.iter().flat_map(|it| Certificate::from_der(it)))
        };
        let (trusted, intermediates) = (parse(trusted), parse(intermediates));
        let mut subject = &self.0;
        for below in 0..=MAX_INTERMEDIATES {
            check_dates(subject, now)?;
            if trusted.contains(subject) {
                return Ok(());
            }
            let vouches = |issuer: &&Certificate| has_issued(issuer, subject, algorithms);
            // A root of version 1 cannot say that it is an authority, so being trusted is enough.
            let is_root =
                |it: &&Certificate| it.tbs_certificate.version == Version::V1 || may_issue(it, below);
            if trusted.iter().filter(vouches).filter(is_root).any(|root| check_dates(root, now).is_ok()) {
                return Ok(());
            }
            let issuer = intermediates.iter().filter(vouches).find(|issuer| may_issue(issuer, below));
            subject = issuer.ok_or(CertificateError::UnknownIssuer)?;
        }
        Err(CertificateError::UnknownIssuer)
    }
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> CheckResult {
    let validity = &certificate.tbs_certificate.validity;
    match now.as_secs() {
        now if now < validity.not_before.to_unix_duration().as_secs() => Err(CertificateError::NotValidYet),
        now if now > validity.not_after.to_unix_duration().as_secs() => Err(CertificateError::Expired),
        _ => Ok(()),
    }
}

/// Whether it is an authority that may have so many others below it. One with any restriction that is not checked
/// here is not taken for an authority at all.
fn may_issue(certificate: &Certificate, below: u8) -> bool {
    let fields = &certificate.tbs_certificate;
    let restricted = fields.extensions.iter().flatten().any(|extension| {
        [NameConstraints::OID, ExtendedKeyUsage::OID].contains(&extension.extn_id)
            || extension.critical && ![BasicConstraints::OID, KeyUsage::OID].contains(&extension.extn_id)
    });
    let is_authority = fields.get::<BasicConstraints>().is_ok_and(|found| {
        found.is_some_and(|(_, it)| it.ca && it.path_len_constraint.is_none_or(|most| below <= most))
    });
    let signs =
        fields.get::<KeyUsage>().is_ok_and(|found| found.is_none_or(|(_, usage)| usage.key_cert_sign()));
    is_authority && signs && !restricted
}

fn has_issued(issuer: &Certificate, subject: &Certificate, algorithms: &WebPkiSupportedAlgorithms) -> bool {
    let (Ok(message), Some(signature)) = (subject.tbs_certificate.to_der(), subject.signature.as_bytes())
    else {
        return false;
    };
    let candidates = algorithms.all.iter().copied();
    let candidates =
        candidates.filter(|it| is_algorithm(&subject.signature_algorithm, &it.signature_alg_id()));
    issuer.tbs_certificate.subject == subject.tbs_certificate.issuer
        && is_signed_with(issuer, candidates, &message, signature)
}

fn is_signed_with(
    signer: &Certificate,
    candidates: impl Iterator<Item = &'static dyn SignatureVerificationAlgorithm>,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    candidates.filter(|algorithm| is_algorithm(&key.algorithm, &algorithm.public_key_alg_id())).any(
        |algorithm| {
            algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok()
        },
    )
}

/// rustls gives an algorithm's identifier without the header of its sequence.
fn is_algorithm(identifier: &AlgorithmIdentifierOwned, contents: &[u8]) -> bool {
    identifier
        .to_der()
        .is_ok_and(|der| AnyRef::from_der(&der).is_ok_and(|sequence| sequence.value() == contents))
}

/// Whether a certificate is for this host by libpq's rules, under which the common name counts only if there is no
/// alternative name of the host's kind.
pub(super) fn names_host(der: &[u8], host: &ServerName<'_>) -> bool {
    let Ok(Certificate { tbs_certificate: fields, .. }) = Certificate::from_der(der) else { return false };
    let Ok(alternatives) = fields.get::<SubjectAltName>() else { return false };
    let alternatives = alternatives.map(|(_, names)| names.0).unwrap_or_default();
    let host = host.to_str();
    let is_address = host.parse::<IpAddr>().is_ok();
    let has_own_kind = alternatives.iter().any(|name| match name {
        GeneralName::IpAddress(_) => is_address,
        GeneralName::DnsName(_) => !is_address,
        _ => false,
    });
    let mut attributes = fields.subject.0.iter().flat_map(|name| name.0.iter());
    let common_name = attributes.find(|it| it.oid == COMMON_NAME).filter(|_| !has_own_kind);
    let matches = |pattern: &[u8]| match pattern.strip_prefix(b"*.") {
        Some(domain) => {
            host.split_once('.').is_some_and(|(_, rest)| rest.as_bytes().eq_ignore_ascii_case(domain))
        }
        None => host.as_bytes().eq_ignore_ascii_case(pattern),
    };
    alternatives.iter().any(|name| matches!(name, GeneralName::DnsName(name) if matches(name.as_bytes())))
        || common_name.is_some_and(|name| matches(name.value.value()))
}

/// Whether an authority may vouch only for some names. rustls holds alternative names of the host's kind to that,
/// and no others.
pub(super) fn constrains_names(der: &[u8]) -> bool {
    Certificate::from_der(der).is_ok_and(|it| it.tbs_certificate.filter::<NameConstraints>().next().is_some())
}

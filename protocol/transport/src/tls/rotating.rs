//! The short-lived certificates that browsers pin.
//!
//! A browser accepts a certificate by its hash only if it has a P-256 key and lasts at most 14 days. Both the key
//! and the signature (RFC 6979) are derived from a seed and the week, so every gateway of a world makes the same bytes.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use dee_model::fingerprint::Fingerprint;
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use rcgen::{CertificateParams, DnType, PKCS_ECDSA_P256_SHA256, SignatureAlgorithm};
use rustls::pki_types::PrivateSec1KeyDer;
use rustls::sign::CertifiedKey;

use super::seed::KeySeed;
use super::settings::{PINNED_NAME, provider};

const DAY_SECONDS: u64 = 24 * 60 * 60;
/// How long each certificate is shown.
const PERIOD_SECONDS: u64 = 7 * DAY_SECONDS;
/// A certificate is valid for this long before and after its period, so that two clocks may each be a day out.
const MARGIN_SECONDS: u64 = 2 * DAY_SECONDS;
const _: () = assert!(PERIOD_SECONDS + 2 * MARGIN_SECONDS < 14 * DAY_SECONDS);
/// No more than two certificates are valid at once.
const CACHED_PERIODS: usize = 2;
/// An `ECPrivateKey` (RFC 5915) is the first of these, the secret's 32 bytes, the second, and the public point's 65.
const SEC1_PARTS: [&[u8]; 2] = [&[0x30, 0x6b, 2, 1, 1, 4, 0x20], &[0xa1, 0x44, 3, 0x42, 0]];

/// A world's WebTransport certificates, one for each week. Clones share a cache.
#[derive(Clone)]
pub struct Certificates {
    seed: KeySeed,
    cache: Arc<Mutex<Vec<Cached>>>,
}

struct Cached {
    period: u64,
    certificate: Arc<CertifiedKey>,
}

impl Certificates {
    pub fn new(seed: &KeySeed) -> Self {
        Self { seed: seed.clone(), cache: Arc::default() }
    }

    /// The hashes of those that are valid at `time`. Any gateway whose clock is within two days shows one of them.
    pub fn hashes(&self, time: SystemTime) -> Vec<Fingerprint> {
        let seconds = unix_seconds(time);
        let [first, last] =
            [seconds.saturating_sub(MARGIN_SECONDS), seconds + MARGIN_SECONDS].map(|at| at / PERIOD_SECONDS);
        (first..=last).map(|period| Fingerprint::of(&self.of_period(period).cert[0])).collect()
    }

    /// The one that a gateway shows at `time`.
    pub(super) fn shown_at(&self, time: SystemTime) -> Arc<CertifiedKey> {
        self.of_period(unix_seconds(time) / PERIOD_SECONDS)
    }

    fn of_period(&self, period: u64) -> Arc<CertifiedKey> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cached) = cache.iter().find(|cached| cached.period == period) {
            return cached.certificate.clone();
        }
        if cache.len() == CACHED_PERIODS {
            cache.remove(0);
        }
        let made = Arc::new(certify(&self.seed, period));
        cache.push(Cached { period, certificate: made.clone() });
        made
    }
}

impl fmt::Debug for Certificates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificates").finish_non_exhaustive()
    }
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

fn certify(seed: &KeySeed, period: u64) -> CertifiedKey {
    let key = PeriodKey::derive(seed, period);
    let date = |seconds| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(seconds);
    // Chromium fails the handshake, giving no reason, if there is no subject alternative name.
    let mut params = CertificateParams::new([PINNED_NAME.to_owned()]).expect("the name is ASCII");
    params.distinguished_name.push(DnType::CommonName, "DEE gateway");
    params.not_before = date((period * PERIOD_SECONDS).saturating_sub(MARGIN_SECONDS));
    params.not_after = date((period + 1) * PERIOD_SECONDS + MARGIN_SECONDS);
    let certificate = params.self_signed(&key).expect("the parameters are our own");
    let sec1 = [SEC1_PARTS[0], &key.secret.to_bytes(), SEC1_PARTS[1], &key.public_point].concat();
    CertifiedKey::from_der(vec![certificate.der().clone()], PrivateSec1KeyDer::from(sec1).into(), &provider())
        .expect("the key is the certificate's")
}

/// Signs without randomness, which ring cannot.
struct PeriodKey {
    secret: SigningKey,
    public_point: Vec<u8>,
}

impl PeriodKey {
    fn derive(seed: &KeySeed, period: u64) -> Self {
        // One number in four billion is not a valid key.
        let secret = (0u32..)
            .map(|attempt| KeySeed::derive(&seed.to_hex(), &format!("webtransport {period} {attempt}")))
            .find_map(|candidate| SigningKey::from_slice(candidate.as_bytes()).ok())
            .expect("nearly every number is a key");
        Self { public_point: secret.verifying_key().to_sec1_point(false).as_bytes().to_vec(), secret }
    }
}

impl rcgen::PublicKeyData for PeriodKey {
    fn der_bytes(&self) -> &[u8] {
        &self.public_point
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        &PKCS_ECDSA_P256_SHA256
    }
}

impl rcgen::SigningKey for PeriodKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        let signature: Signature = self.secret.sign(message);
        Ok(signature.to_der().as_bytes().to_vec())
    }
}

#[cfg(test)]
mod tests {
    use rustls::RootCertStore;
    use rustls::client::verify_server_cert_signed_by_trust_anchor;
    use rustls::pki_types::UnixTime;
    use rustls::server::ParsedCertificate;

    use super::*;

    const START_SECONDS: u64 = 3000 * PERIOD_SECONDS;

    fn certificates(secret: &str) -> Certificates {
        Certificates::new(&KeySeed::derive(secret, "players"))
    }

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    /// Checks the signature and the dates, as webpki reads them.
    fn is_valid(shown: &CertifiedKey, seconds: u64) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(shown.cert[0].clone()).unwrap();
        let parsed = ParsedCertificate::try_from(&shown.cert[0]).unwrap();
        let now = UnixTime::since_unix_epoch(Duration::from_secs(seconds));
        let algorithms = provider().signature_verification_algorithms.all;
        verify_server_cert_signed_by_trust_anchor(&parsed, &roots, &[], now, algorithms).is_ok()
    }

    #[test]
    fn every_gateway_of_a_world_makes_the_same_certificate_and_a_new_one_each_week() {
        let hashes = |secret, weeks| certificates(secret).hashes(at(START_SECONDS + weeks * PERIOD_SECONDS));
        assert_eq!(hashes("secret", 0), hashes("secret", 0));
        assert_ne!(hashes("secret", 0), hashes("secreT", 0));
        let (before, after) = (hashes("secret", 0), hashes("secret", 1));
        assert!(before[1] == after[0] && before[0] != after[0] && after[0] != after[1]);
    }

    #[test]
    fn a_certificate_is_valid_for_less_than_fourteen_days() {
        let shown = certificates("secret").shown_at(at(START_SECONDS));
        let days = (0..30).map(|day| START_SECONDS - 10 * DAY_SECONDS + day * DAY_SECONDS + 1);
        assert_eq!(days.filter(|seconds| is_valid(&shown, *seconds)).count(), 11);
    }

    #[test]
    fn a_browser_accepts_the_certificate_when_any_of_the_clocks_is_a_day_out() {
        let (web, gateway) = (certificates("secret"), certificates("secret"));
        for now in (START_SECONDS..START_SECONDS + 8 * DAY_SECONDS).step_by(DAY_SECONDS as usize / 2) {
            let clocks = [now - DAY_SECONDS, now + DAY_SECONDS];
            for shown in clocks.map(|clock| gateway.shown_at(at(clock))) {
                for clock in clocks {
                    assert!(web.hashes(at(clock)).contains(&Fingerprint::of(&shown.cert[0])));
                    assert!(is_valid(&shown, clock));
                }
            }
        }
    }
}

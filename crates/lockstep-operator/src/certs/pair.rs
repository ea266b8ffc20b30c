//! Making, reading and checking certificates.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::RootCertStore;
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;
use time::OffsetDateTime;

const LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
/// For an API server whose clock is behind.
const BACKDATING: SignedDuration = SignedDuration::from_hours(1);

/// Why a certificate cannot be made or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CertificateError {
    /// A file is missing or unreadable.
    #[error("cannot read {}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: std::io::Error,
    },
    /// This file holds something other than certificates.
    #[error("{0} does not hold certificates in PEM form")]
    Certificate(&'static str),
    /// The key file holds something other than a key.
    #[error("tls.key does not hold a private key in PEM form")]
    Key,
    /// The key is of an unknown type, or is another certificate's.
    #[error("tls.key cannot be used with tls.crt: {0}")]
    Mismatch(rustls::Error),
    /// A new certificate could not be made.
    #[error("cannot issue a certificate: {0}")]
    Issue(rcgen::Error),
}

/// A serving certificate with its key.
#[derive(Clone)]
pub struct Pair {
    pub cert: String,
    pub key: String,
    pub certified: Arc<CertifiedKey>,
    not_before: Timestamp,
    pub not_after: Timestamp,
}

impl Pair {
    pub fn read(cert: String, key: String) -> Result<Self, CertificateError> {
        let unreadable = || CertificateError::Certificate("tls.crt");
        let chain = certificates(&cert).ok_or_else(unreadable)?;
        let (not_before, not_after) = chain.first().and_then(validity).ok_or_else(unreadable)?;
        let private = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| CertificateError::Key)?;
        let certified = CertifiedKey::from_der(chain, private, &provider()).map_err(CertificateError::Mismatch)?;
        Ok(Self { cert, key, certified: Arc::new(certified), not_before, not_after })
    }

    /// Makes a CA, and the one certificate that it will ever sign: its key is not kept.
    pub fn issue(host: &str, now: Timestamp) -> Result<(String, Self), CertificateError> {
        let params = |name: String, hosts: Vec<String>| {
            let time =
                |at: Timestamp| OffsetDateTime::from_unix_timestamp(at.as_second()).map_err(|_| rcgen::Error::Time);
            let mut params = CertificateParams::new(hosts)?;
            params.distinguished_name.push(DnType::CommonName, name);
            (params.not_before, params.not_after) = (time(now - BACKDATING)?, time(now + LIFETIME)?);
            Ok::<_, rcgen::Error>(params)
        };
        let generate = || {
            // The default, P-384, makes each handshake many times dearer.
            let new_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256);
            let (ca_key, key) = (new_key()?, new_key()?);
            let mut ca = params(format!("lockstep-ca@{}", now.as_second()), Vec::new())?;
            ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
            ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
            let mut leaf = params("lockstep".to_owned(), vec![host.to_owned()])?;
            leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
            leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            leaf.use_authority_key_identifier_extension = true;
            let cert = leaf.signed_by(&key, &Issuer::from_params(&ca, &ca_key))?;
            Ok((ca.self_signed(&ca_key)?.pem(), cert.pem(), key.serialize_pem()))
        };
        let (ca, cert, key) = generate().map_err(CertificateError::Issue)?;
        Ok((ca, Self::read(cert, key)?))
    }

    /// Whether a client with this CA bundle accepts the certificate at this time, for some host.
    pub fn is_trusted(&self, bundle: &str, now: Timestamp) -> bool {
        let mut roots = RootCertStore::empty();
        let (_, unreadable) = roots.add_parsable_certificates(certificates(bundle).unwrap_or_default());
        let now = UnixTime::since_unix_epoch(Duration::from_secs(now.as_second().unsigned_abs()));
        let algorithms = provider().signature_verification_algorithms.all;
        let intermediates = self.certified.cert.get(1..).unwrap_or_default();
        unreadable == 0
            && self.leaf().is_some_and(|leaf| {
                verify_server_cert_signed_by_trust_anchor(&leaf, &roots, intermediates, now, algorithms).is_ok()
            })
    }

    pub fn names(&self, host: &str) -> bool {
        self.leaf()
            .zip(ServerName::try_from(host).ok())
            .is_some_and(|(leaf, name)| verify_server_name(&leaf, &name).is_ok())
    }

    /// Whether less than a third of its life is left.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.not_after.duration_since(now) < self.not_after.duration_since(self.not_before) / 3
    }

    fn leaf(&self) -> Option<ParsedCertificate<'_>> {
        ParsedCertificate::try_from(self.certified.cert.first()?).ok()
    }
}

/// The certificates in PEM text; `None` if there are none, or if one is broken.
pub fn certificates(pem: &str) -> Option<Vec<CertificateDer<'static>>> {
    let all: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>().ok()?;
    (!all.is_empty()).then_some(all)
}

/// One bundle of the CAs in both.
pub fn join(first: &str, second: &str) -> String {
    format!("{}\n{second}", first.trim_end())
}

#[expect(deprecated, reason = "it lacks post-quantum key exchange, and this module exchanges no keys")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn validity(cert: &CertificateDer<'_>) -> Option<(Timestamp, Timestamp)> {
    let (_, cert) = x509_parser::parse_x509_certificate(cert).ok()?;
    let validity = cert.validity();
    // "Never expires" is written as the last second of the year 9999, which is past the last timestamp.
    let time = |seconds| Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX);
    Some((time(validity.not_before.timestamp()), time(validity.not_after.timestamp())))
}

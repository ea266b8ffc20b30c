//! The next step in the life of the shared certificate. It reads no clock and does no I/O.
//!
//! A rotation has three steps: publish a new CA beside the old one; once that is in force, serve the new certificate;
//! once every replica has had time to follow, withdraw the old CA.

use jiff::{SignedDuration, Timestamp};

use super::pair::{CertificateError, Pair, join};

/// How long the old CA stays published after the last certificate that it signed was replaced.
const OVERLAP: SignedDuration = SignedDuration::from_mins(5);

/// What the Secret holds.
#[derive(Clone)]
pub struct Keys {
    pub bundle: String,
    pub serving: Pair,
    /// The certificate to serve once the bundle is in force.
    pub next: Option<Pair>,
    /// When `serving` took over, while the old CA is still in the bundle.
    pub rotated_at: Option<Timestamp>,
    /// Somebody has asked for a rotation.
    pub requested: bool,
}

/// What the next step depends on.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// `None` if the Secret is missing or cannot be read.
    pub stored: Option<&'a Keys>,
    /// The last good content of the Secret, which the replicas still serve.
    pub served: Option<&'a Keys>,
    /// Whether the stored bundle is in force in every API server.
    pub settled: bool,
    pub host: &'a str,
    pub now: Timestamp,
}

/// What to store next and why, if anything.
pub fn step(situation: Situation<'_>) -> Result<Option<(Keys, &'static str)>, CertificateError> {
    let Situation { stored, served, settled, host, now } = situation;
    let works = |pair: &Pair, keys: &Keys| pair.names(host) && pair.is_trusted(&keys.bundle, now);
    let promote = |keys: &Keys| {
        let serving = keys.next.clone().filter(|next| works(next, keys))?;
        Some((Keys { serving, next: None, rotated_at: Some(now), ..keys.clone() }, "serving the new certificate"))
    };
    let stage = |keys: &Keys, why| {
        let (ca, next) = Pair::issue(host, now)?;
        Ok(Some((Keys { bundle: join(&keys.bundle, &ca), next: Some(next), requested: false, ..keys.clone() }, why)))
    };

    let Some(keys) = stored.filter(|keys| works(&keys.serving, keys)) else {
        if let Some(served) = served.filter(|keys| works(&keys.serving, keys)) {
            // Going through a rotation heals it without a failed call.
            return stage(served, "publishing a new CA, because the Secret was missing or unusable");
        }
        if let Some(promoted) = stored.and_then(promote) {
            return Ok(Some(promoted));
        }
        let (bundle, serving) = Pair::issue(host, now)?;
        let keys = Keys { bundle, serving, next: None, rotated_at: None, requested: false };
        return Ok(Some((keys, "issuing a certificate, because there is no usable one")));
    };

    if let Some(promoted) = promote(keys) {
        Ok(settled.then_some(promoted))
    } else if keys.requested {
        stage(keys, "publishing a new CA, as requested")
    } else if keys.next.is_some() || keys.serving.is_due(now) {
        stage(keys, "publishing a new CA, to renew the certificate")
    } else if keys.rotated_at.is_some_and(|at| now.duration_since(at) >= OVERLAP) {
        let signers = keys.bundle.split_inclusive("-----END CERTIFICATE-----\n");
        let bundle = signers.filter(|ca| keys.serving.is_trusted(ca, now)).collect();
        Ok(Some((Keys { bundle, rotated_at: None, ..keys.clone() }, "withdrawing the old CA")))
    } else {
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::super::pair::certificates;
    use super::*;

    const HOST: &str = "lockstep-webhook.lockstep-system.svc";

    fn day(day: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + day * 86_400).unwrap()
    }

    fn next(stored: Option<&Keys>, served: Option<&Keys>, settled: bool, now: Timestamp) -> Option<Keys> {
        step(Situation { stored, served, settled, host: HOST, now }).unwrap().map(|(keys, _)| keys)
    }

    fn advance(keys: &Keys, settled: bool, now: Timestamp) -> Option<Keys> {
        next(Some(keys), Some(keys), settled, now)
    }

    fn first() -> Keys {
        next(None, None, false, day(0)).unwrap()
    }

    fn authorities(keys: &Keys) -> usize {
        certificates(&keys.bundle).unwrap().len()
    }

    #[test]
    fn a_certificate_rests_for_two_thirds_of_its_life() {
        let keys = first();
        assert!(keys.serving.names(HOST) && keys.serving.is_trusted(&keys.bundle, day(0)));
        assert!(advance(&keys, true, day(0)).is_none());
        assert!(advance(&keys, true, day(243)).is_none());
        assert!(advance(&keys, true, day(244)).is_some());
    }

    #[test]
    fn both_authorities_are_in_force_before_the_certificate_changes_and_for_a_while_after() {
        let (old, now) = (first(), day(250));
        let staged = advance(&old, true, now).unwrap();
        assert_eq!((&staged.serving.cert, authorities(&staged)), (&old.serving.cert, 2));
        assert!(advance(&staged, false, day(300)).is_none());

        let promoted = advance(&staged, true, now).unwrap();
        assert_eq!(promoted.bundle, staged.bundle);
        assert_eq!(promoted.serving.not_after, day(250 + 365));
        assert!(advance(&promoted, true, now + OVERLAP / 2).is_none());

        let trimmed = advance(&promoted, true, now + OVERLAP).unwrap();
        assert!(trimmed.serving.is_trusted(&trimmed.bundle, now));
        assert!(!old.serving.is_trusted(&trimmed.bundle, now));
        assert!(advance(&trimmed, true, day(251)).is_none());
    }

    #[test]
    fn a_request_starts_one_rotation() {
        let staged = advance(&Keys { requested: true, ..first() }, true, day(1)).unwrap();
        assert!(staged.next.is_some() && !staged.requested);
    }

    #[test]
    fn an_expired_certificate_is_replaced_at_once() {
        let healed = advance(&first(), false, day(366)).unwrap();
        assert!(healed.serving.is_trusted(&healed.bundle, day(366)));
        assert_eq!(authorities(&healed), 1);
    }

    #[test]
    fn a_rotation_that_never_came_into_force_completes_at_expiry() {
        let staged = advance(&first(), false, day(250)).unwrap();
        let promoted = advance(&staged, false, day(366)).unwrap();
        assert_eq!(promoted.serving.cert, staged.next.unwrap().cert);
    }

    #[test]
    fn a_lost_or_corrupt_secret_heals_without_changing_what_is_served() {
        let served = first();
        let foreign = Keys { bundle: first().bundle, ..served.clone() };
        let garbled = Keys { bundle: join(&served.bundle, "-----BEGIN CERTIFICATE-----\n!"), ..served.clone() };
        for stored in [None, Some(&foreign), Some(&garbled)] {
            let healed = next(stored, Some(&served), true, day(1)).unwrap();
            assert_eq!(healed.serving.cert, served.serving.cert);
            assert!(healed.serving.is_trusted(&healed.bundle, day(1)));
            assert!(healed.next.unwrap().is_trusted(&healed.bundle, day(1)));
        }
    }

    #[test]
    fn a_certificate_for_another_host_is_replaced() {
        let keys = first();
        let situation = Situation { stored: Some(&keys), served: Some(&keys), settled: true, host: "::1", now: day(1) };
        assert!(step(situation).unwrap().unwrap().0.serving.names("::1"));
    }

    #[test]
    fn a_key_of_another_certificate_is_refused() {
        let mixed = Pair::read(first().serving.cert, first().serving.key);
        assert!(matches!(mixed, Err(CertificateError::Mismatch(_))));
    }
}

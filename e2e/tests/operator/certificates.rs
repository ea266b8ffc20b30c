//! Rotation and healing, under writes that must never fail.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lockstep_e2e::{Authority, ControlPlane, Operator, Scratch, eventually};
use rcgen::{CertificateParams, date_time_ymd};
use serde_json::{Value, json};

use crate::support::{HOME, Subject, small};

const SECRET: &str = "secret/lockstep-webhook-tls";
const EXPIRY: &str = "lockstep_certificate_expiry_timestamp_seconds";

fn decode(value: &Value) -> Result<String> {
    Ok(String::from_utf8(BASE64_STANDARD.decode(value.as_str().context("it is missing")?)?)?)
}

fn published(subject: &Subject) -> Result<String> {
    decode(&subject.configuration("validating")?["webhooks"][0]["clientConfig"]["caBundle"])
}

/// The three files of a new CA and a certificate that expires as `year` begins.
fn files(year: i32) -> Result<[(&'static str, String); 3]> {
    let authority = Authority::new()?;
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()])?;
    params.not_after = date_time_ymd(year, 1, 1);
    let identity = authority.sign(&params)?;
    Ok([("tls.key", identity.key), ("tls.crt", identity.certificate), ("ca.crt", authority.certificate())])
}

/// Writes, good and bad, until every replica serves a certificate other than the one that expires at `old`.
fn write_until_renewed(subject: &Subject, operator: &Operator, old: u64) -> Result<()> {
    eventually("every replica to serve a new certificate", || {
        let expiries = operator.replicas.iter().map(|replica| Ok(replica.metrics()?.count(EXPIRY, &[])));
        let renewed = !expiries.collect::<Result<Vec<_>>>()?.contains(&old);
        let writes = subject.expect_guarded();
        ensure!(renewed || writes.is_err(), "one serves the old one");
        Ok(writes)
    })?
}

#[test]
fn the_secret_is_rotated_on_request_and_heals_when_deleted_corrupt_or_expired() -> Result<()> {
    let plane = ControlPlane::start()?;
    let mut operator = Operator::builder(&plane).replicas(2).start()?;
    let subject = Subject::on(&plane, "Cipher")?;
    subject.guard(small())?;
    let home = plane.kubectl().in_namespace(HOME);

    for act in [
        format!("annotate {SECRET} lockstep.dev/rotate=now"),
        format!("delete {SECRET} --wait=false"),
        format!(r#"patch {SECRET} -p '{{"stringData":{{"tls.key":"corrupt"}}}}'"#),
    ] {
        let (old_bundle, old) = (published(&subject)?, operator.replicas[0].metrics()?.count(EXPIRY, &[]));
        home.run(&act).ok()?;
        write_until_renewed(&subject, &operator, old).with_context(|| act.clone())?;

        let (secret, bundle) = (home.get(SECRET)?, published(&subject)?);
        assert!(bundle.starts_with(&old_bundle) && bundle.len() > old_bundle.len(), "{act}");
        assert_eq!(decode(&secret["data"]["ca.crt"])?, bundle);
        assert_eq!(secret["metadata"]["annotations"]["lockstep.dev/rotate"], Value::Null);
    }

    home.run(&format!("annotate --overwrite {SECRET} lockstep.dev/rotated-at=2000-01-01T00:00:00Z")).ok()?;
    eventually("the old CAs to be withdrawn", || {
        ensure!(published(&subject)?.matches("BEGIN CERTIFICATE").count() == 1, "they are still published");
        Ok(())
    })?;
    subject.expect_guarded()?;

    // As after a year without an operator.
    operator.kill();
    home.patch(SECRET, json!({"stringData": Value::from_iter(files(2001)?)})).ok()?;
    operator.replicas.iter_mut().try_for_each(lockstep_e2e::Replica::restart)?;
    eventually("a new certificate to be in force", || subject.expect_guarded())
}

#[test]
fn a_certificate_folder_is_reloaded_and_its_new_ca_is_published_first() -> Result<()> {
    let folder = Scratch::new()?;
    let fill = |files: &[(&str, String)]| files.iter().try_for_each(|(name, text)| folder.write(name, text).map(drop));
    let (first, second) = (files(2100)?, files(2200)?);
    fill(&first)?;
    let plane = ControlPlane::start()?;
    let operator = Operator::builder(&plane).arg(&format!("--cert-dir={}", folder.path().display())).start()?;
    let subject = Subject::on(&plane, "Folder")?;
    subject.guard(small())?;
    assert_eq!(published(&subject)?, first[2].1);
    plane.kubectl().in_namespace(HOME).run(&format!("get {SECRET}")).refused(&["NotFound"])?;

    // A key that is not the certificate's, as in the middle of a copy.
    fill(&second[..1])?;
    eventually("the broken pair to be noticed", || {
        ensure!(operator.replicas[0].log()?.contains("tls.key cannot be used with tls.crt"), "it is not");
        Ok(())
    })?;
    subject.expect_guarded()?;

    fill(&second)?;
    write_until_renewed(&subject, &operator, 4_102_444_800)?;
    assert_eq!(operator.metrics()?.count(EXPIRY, &[]), 7_258_118_400);
    assert_eq!(published(&subject)?, format!("{}{}", first[2].1, second[2].1));
    Ok(())
}

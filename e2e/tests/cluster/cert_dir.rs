//! The `cert-dir` component, with the test in cert-manager's place.

use anyhow::{Result, ensure};
use lockstep_e2e::{Authority, eventually, widget};
use rcgen::{CertificateParams, date_time_ymd};
use serde_json::json;

use crate::guarded::guard_widgets;
use crate::installation::{Installation, PODS, render};
use crate::traffic;

#[test]
#[ignore = "needs a cluster"]
fn a_mounted_certificate_is_served_and_its_renewal_is_picked_up_without_a_restart() -> Result<()> {
    Installation::test_on_empty_cluster(|installation| {
        let authority = Authority::new()?;
        installation.kubectl.apply(render(&["cert-dir"])?).ok_without_warning()?;
        issue(installation, &authority, 2090)?;
        installation.wait_for_replicas(2)?;
        let widgets = guard_widgets(installation)?;

        traffic::during(&widgets, || issue(installation, &authority, 2091))?.ensure_undisturbed()?;

        // With another CA the API server has to connect anew, and to be told of that CA.
        issue(installation, &Authority::new()?, 2092)?;
        let ca = installation.system.get("secret/lockstep-webhook-cert")?["data"]["ca.crt"].take();
        eventually("the webhooks to name the new CA", || {
            for configuration in installation.webhook_configurations()? {
                let bundle = &configuration["webhooks"][0]["clientConfig"]["caBundle"];
                ensure!(*bundle == ca, "{} has {bundle}", configuration["metadata"]["name"]);
            }
            Ok(())
        })?;
        let bad = widget("bad", json!({"spec": {"count": -1}}));
        eventually("a verdict", || widgets.create(&bad).refused(&["is negative"]))?;

        installation.system.run("get secrets -o name").printed("secret/lockstep-webhook-cert")?;
        installation.ensure_no_crash()
    })
}

/// Stores a certificate that lasts until `year` begins, and waits until both replicas serve it.
fn issue(installation: &Installation, authority: &Authority, year: i32) -> Result<()> {
    let mut params = CertificateParams::new(["lockstep-webhook.lockstep-system.svc".to_owned()])?;
    params.not_after = date_time_ymd(year, 1, 1);
    let identity = authority.sign(&params)?;
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": {"name": "lockstep-webhook-cert"},
        "stringData": {"tls.crt": identity.certificate, "tls.key": identity.key, "ca.crt": authority.certificate()},
    });
    installation.system.apply(secret).ok()?;

    let expected = [u64::try_from(params.not_after.unix_timestamp())?; 2];
    let mut nudges = 0..;
    eventually(&format!("the certificate of {year} to be served"), || {
        // Any change to a pod has the kubelet refresh its volumes, which it otherwise does about once a minute.
        let nudge = nudges.next().unwrap_or_default();
        installation.system.run(&format!("annotate {PODS} --overwrite nudge={year}-{nudge}")).ok()?;
        let expiries = installation.certificate_expiries()?;
        ensure!(expiries == expected, "the certificates expire at {expiries:?}");
        Ok(())
    })
}

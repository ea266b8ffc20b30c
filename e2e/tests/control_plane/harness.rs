//! The test library's own promises.

use anyhow::{Result, ensure};
use lockstep_e2e::{ControlPlane, Kubectl, eventually, repository, widget};
use serde_json::json;

#[test]
fn the_control_plane_enforces_rbac_audits_and_keeps_its_data_over_a_restart() -> Result<()> {
    let mut plane = ControlPlane::builder().controller_manager().audit_log().start()?;
    let admin = plane.kubectl().new_namespace("kept")?;
    admin.install_crds(&repository("e2e/fixtures/crds"))?;
    admin.create(widget("w", json!({"spec": {"size": 1}}))).ok()?;
    admin.patch("widget/w", json!({"spec": {"size": 2}})).ok()?;
    admin.patch_status("widget/w", json!({"status": {"size": 3}})).ok()?;

    let alice = Kubectl::new(&plane.kubeconfig_for("alice", Some("guests"))?)?;
    alice.run("get widgets").refused(&[r#"User "alice" cannot list"#])?;
    eventually("alice's request to be audited", || {
        ensure!(plane.audit_events()?.iter().any(|event| event["user"]["groups"][0] == "guests"));
        Ok(())
    })?;

    plane.stop_api_server();
    admin.run("get widgets").refused(&["refused"])?;
    plane.start_api_server()?;
    admin.wait_for("widget/w", "/spec/size", 2)?;
    admin.wait_for("widget/w", "/status/size", 3)
}

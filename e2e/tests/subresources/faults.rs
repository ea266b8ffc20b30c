//! An operator that may not read a parent, and one that is down.

use anyhow::{Context, Result};
use lockstep_e2e::fixtures::{self, merged};
use lockstep_e2e::{ControlPlane, Kubectl, Operator};
use serde_json::{Value, json};

use crate::scale::{EVEN, odd_replicas};
use crate::support::{Scene, frozen};

const OPERATOR: &str = "operator";
const NO_VERDICT: &str = "failed calling webhook";

fn grant(kubectl: &Kubectl, name: &str, user: &str, rules: &Value) -> Result<()> {
    let metadata = json!({"name": name});
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": metadata, "rules": rules});
    kubectl.create(role).ok()?;
    kubectl.run(&format!("create clusterrolebinding {name} --clusterrole={name} --user={user}")).ok().map(drop)
}

#[test]
fn the_failure_policy_decides_without_the_parent_and_an_outage_stops_only_what_must_be_judged() -> Result<()> {
    let plane = ControlPlane::start()?;
    let admin = plane.kubectl().new_namespace("lockstep-system")?;
    let groups = ["", "admissionregistration.k8s.io", "apiextensions.k8s.io", "coordination.k8s.io", "events.k8s.io"];
    let all = |groups: &[&str]| json!({"apiGroups": groups, "resources": ["*"], "verbs": ["*"]});
    let watch = json!({"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list", "watch"]});
    grant(&admin, "own", OPERATOR, &json!([all(&groups), all(&["lockstep.dev", "example.com"]), watch]))?;
    grant(&admin, "tenant", "tenant", &json!([all(&["example.com"])]))?;
    let mut operator = Operator::builder(&plane).kubeconfig(&plane.kubeconfig_for(OPERATOR, None)?).start()?;

    let scaled = Scene::on(&plane, "scaled")?;
    let scale = |replicas: u8| scaled.kubectl.run(&format!("scale deployment web --replicas={replicas}"));
    without_get(&scaled, &scale)?;
    let recorded = Scene::on(&plane, "recorded")?;
    record_under_a_frozen_status(&recorded)?;

    operator.kill();
    scale(5).refused(&[NO_VERDICT])?;
    scale(3).ok()?;
    let write = |flags: &str, status: Value| {
        recorded.kubectl.patch_status(&format!("widget/w {flags}"), json!({"status": status}))
    };
    write("--as=tenant", json!({"phase": "Ready"})).ok()?;
    for pretender in ["--as=tenant --field-manager=lockstep", "--as=operator"] {
        write(pretender, json!({"mode": "b"})).refused(&[NO_VERDICT])?;
    }
    write("--as=operator --field-manager=lockstep", json!({"mode": "b"})).ok().map(drop)
}

fn without_get(scene: &Scene, scale: &dyn Fn(u8) -> lockstep_e2e::Answer) -> Result<()> {
    let kubectl = &scene.kubectl;
    kubectl.run("create deployment web --image=app").ok()?;
    kubectl.apply(scene.contract("Deployment", merged(odd_replicas(), json!({"failurePolicy": "Ignore"})))).ok()?;
    kubectl.wait_for_reason("scaled", "Forbidden")?;
    scale(2).ok()?;

    kubectl.apply(scene.contract("Deployment", odd_replicas())).ok()?;
    let ready = kubectl.wait_for_reason("scaled", "Forbidden")?;
    scale(3).refused(&[NO_VERDICT, "cannot get resource"])?;

    let message = ready["message"].as_str().context("no message")?;
    let advised: Value = serde_saphyr::from_str(&message[message.find('{').context("no rule")?..])?;
    grant(kubectl, "get", OPERATOR, &json!([advised]))?;
    kubectl.wait_ready("scaled")?;
    scale(4).refused(&[EVEN])?;
    scale(3).ok().map(drop)
}

/// One contract's record is written though another forbids every change to that field.
fn record_under_a_frozen_status(scene: &Scene) -> Result<()> {
    let kubectl = &scene.kubectl;
    kubectl.install_crd(fixtures::free_form_crd("Widget"))?;
    scene.guard("Widget", json!({"subresources": ["status"], "fields": [frozen("status.mode")]}))?;
    let mode =
        json!({"name": "mode", "path": "spec.mode", "updatePolicy": "Recorded", "record": {"path": "status.mode"}});
    kubectl.apply_contract(&fixtures::contract("mode", "Widget", json!({"fields": [mode]})))?;
    kubectl.create(fixtures::widget("w", json!({"spec": {"mode": "a"}}))).ok()?;
    kubectl.wait_for("widget/w", "/status/mode", "a")?;
    kubectl.patch_status("widget/w", json!({"status": {"mode": "b"}})).refused(&["Immutable"]).map(drop)
}

//! The operator under RBAC that grants it nothing of a target until a test does.

use anyhow::Result;
use lockstep_e2e::{ControlPlane, Kubectl, Operator};
use serde_json::{Value, json};

use crate::support::{HOME, Subject, small_and_recorded, wait_for_renewals};

const USER: &str = "operator";

fn grant(kubectl: &Kubectl, name: &str, rules: &Value) -> Result<()> {
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules,
    });
    kubectl.create(role).ok()?;
    kubectl.run(&format!("create clusterrolebinding {name} --clusterrole={name} --user={USER}")).ok().map(drop)
}

/// The rule at the end of a condition's message, exactly as a user would paste it.
fn advised_rules(message: &str) -> Result<Value> {
    Ok(json!([serde_saphyr::from_str::<Value>(&message[message.find('{').unwrap_or_default()..])?]))
}

#[test]
fn a_target_is_guarded_with_no_permission_and_reported_once_the_rule_asked_for_is_granted() -> Result<()> {
    let plane = ControlPlane::start()?;
    let kubectl = plane.kubectl().new_namespace(HOME)?;
    let rule = |group: &str, resources: &[&str], verbs: &[&str]| json!({"apiGroups": [group], "resources": resources, "verbs": verbs});
    let own = json!([
        rule("lockstep.dev", &["*"], &["*"]),
        rule("admissionregistration.k8s.io", &["*"], &["*"]),
        rule("coordination.k8s.io", &["leases"], &["*"]),
        rule("events.k8s.io", &["events"], &["*"]),
        rule("", &["secrets"], &["*"]),
        rule("", &["namespaces"], &["get", "list", "watch"]),
        rule("apiextensions.k8s.io", &["customresourcedefinitions"], &["get", "list", "watch"]),
    ]);
    grant(&kubectl, "own", &own)?;
    let operator = Operator::builder(&plane).kubeconfig(&plane.kubeconfig_for(USER, None)?).start()?;

    let subject = Subject::on(&plane, "Vault")?;
    subject.create("a", json!({"size": 99, "mode": "Old"}))?;
    kubectl.apply(subject.contract(small_and_recorded())).ok()?;
    let message = subject.wait_for_condition("Ready", "Forbidden")?;
    subject.expect_guarded()?;

    // Listing without watching is not enough, and must not make the status come and go.
    grant(&kubectl, "list-only", &json!([rule("example.com", &["vaults"], &["list"])]))?;
    let before = kubectl.get("fieldcontract/vault")?;
    wait_for_renewals(&operator, 3)?;
    assert_eq!(kubectl.get("fieldcontract/vault")?, before);

    grant(&kubectl, "read", &advised_rules(&message)?)?;
    kubectl.wait_ready("vault")?;
    subject.expect_guarded()?;

    grant(&kubectl, "record", &advised_rules(&subject.wait_for_condition("Recording", "Forbidden")?)?)?;
    subject.kubectl.wait_for(&subject.at("a"), "/status/mode", "New")?;
    subject.wait_for_condition("Recording", "Recording").map(drop)
}

//! Widgets under a contract that needs the defaulter, the validator and the leader.

use anyhow::Result;
use lockstep_e2e::{Kubectl, eventually, fixtures, widget};
use serde_json::{Value, json};

pub const CONTRACT: &str = "guarded";
pub const ROLE: &str = "lockstep-contract-guarded";
pub const NAMESPACE: &str = "lockstep-e2e-widgets";
/// How the API server refuses a write when no replica answers.
pub const NO_ANSWER: &str = "failed calling webhook";

/// Puts the contract in force, and returns a kubectl that works in the widgets' namespace.
pub fn guard_widgets(kubectl: &Kubectl) -> Result<Kubectl> {
    let widgets = kubectl.new_namespace(NAMESPACE)?;
    widgets.install_crds(&fixtures::crd("widget"))?;
    kubectl.apply(role()).ok()?;
    kubectl.apply_contract(&contract_with(&[]))?;
    Ok(widgets)
}

pub fn role() -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
        "metadata": {"name": ROLE, "labels": {"lockstep.dev/aggregate-to-operator": "true"}},
        "rules": [
            {"apiGroups": ["example.com"], "resources": ["widgets"], "verbs": ["list", "watch"]},
            {"apiGroups": ["example.com"], "resources": ["widgets/status"], "verbs": ["patch"]},
        ],
    })
}

/// The contract, with further entries.
pub fn contract_with(entries: &[Value]) -> Value {
    let own = [
        json!({"name": "size", "path": "spec.size", "value": 1, "updatePolicy": "Immutable"}),
        json!({"name": "count", "path": "spec.count", "validations": [{"rule": "self >= 0", "message": "is negative"}]}),
        json!({
            "name": "mode", "path": "spec.mode", "aliases": {"Old": "New"},
            "updatePolicy": "Recorded", "record": {"path": "status.mode"},
        }),
    ];
    let fields = [&own, entries].concat();
    let deletion = json!([{"name": "kept", "when": "object.metadata.name == 'kept'", "message": "must be kept"}]);
    fixtures::contract(CONTRACT, "Widget", json!({"fields": fields, "deletion": deletion}))
}

/// Creates a widget as soon as a replica answers, and waits until the leader has recorded its mode.
pub fn wait_for_a_record(widgets: &Kubectl, name: &str) -> Result<()> {
    eventually("a replica to answer", || widgets.create(widget(name, json!({"spec": {"mode": "Old"}}))).ok())?;
    widgets.wait_for(&format!("widget/{name}"), "/status/mode", "New")
}

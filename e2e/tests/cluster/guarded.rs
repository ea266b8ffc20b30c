//! Widgets under a contract that needs the defaulter, the validator and the leader.

use anyhow::Result;
use lockstep_e2e::{Kubectl, eventually, fixtures, widget};
use serde_json::json;

use crate::installation::Installation;

pub const CONTRACT: &str = "guarded";
pub const NAMESPACE: &str = "lockstep-e2e-widgets";
/// How the API server refuses a write when no replica answers.
pub const NO_ANSWER: &str = "failed calling webhook";

/// Puts the contract in force, and returns a kubectl that works in the widgets' namespace.
pub fn guard_widgets(installation: &Installation) -> Result<Kubectl> {
    let widgets = installation.kubectl.new_namespace(NAMESPACE)?;
    widgets.install_crds(&fixtures::crd("widget"))?;
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
        "metadata": {"name": "lockstep-contract-guarded", "labels": {"lockstep.dev/aggregate-to-operator": "true"}},
        "rules": [
            {"apiGroups": ["example.com"], "resources": ["widgets"], "verbs": ["list", "watch"]},
            {"apiGroups": ["example.com"], "resources": ["widgets/status"], "verbs": ["patch"]},
        ],
    });
    installation.kubectl.apply(role).ok()?;
    let spec = json!({
        "fields": [
            {"name": "size", "path": "spec.size", "value": 1, "updatePolicy": "Immutable"},
            {"name": "count", "path": "spec.count", "validations": [{"rule": "self >= 0", "message": "is negative"}]},
            {
                "name": "mode", "path": "spec.mode", "aliases": {"Old": "New"},
                "updatePolicy": "Recorded", "record": {"path": "status.mode"},
            },
        ],
        "deletion": [{"name": "kept", "when": "object.metadata.name == 'kept'", "message": "must be kept"}],
    });
    installation.kubectl.apply_contract(&fixtures::contract(CONTRACT, "Widget", spec))?;
    Ok(widgets)
}

/// Creates a widget as soon as a replica answers, and waits until the leader has recorded its mode.
pub fn wait_for_a_record(widgets: &Kubectl, name: &str) -> Result<()> {
    eventually("a replica to answer", || widgets.create(widget(name, json!({"spec": {"mode": "Old"}}))).ok())?;
    widgets.wait_for(&format!("widget/{name}"), "/status/mode", "New")
}

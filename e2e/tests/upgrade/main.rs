//! What release 0.1.0 shows of itself in a cluster, and the way from it to today's binary.

mod released;
mod replacement;
mod writers;

use anyhow::Result;
use lockstep_e2e::{ControlPlane, Kubectl, fixtures};
use serde_json::json;

const NAMESPACE: &str = "shop";

/// Puts Widgets under a contract that needs the defaulter, the validator and the leader.
fn guard_widgets(plane: &ControlPlane) -> Result<Kubectl> {
    let kubectl = plane.kubectl().in_namespace(NAMESPACE);
    let spec = json!({"fields": [
        {"name": "size", "path": "spec.size", "value": 1, "updatePolicy": "Immutable"},
        {"name": "count", "path": "spec.count", "validations": [{"rule": "self >= 0", "message": "is negative"}]},
        {
            "name": "mode", "path": "spec.mode", "aliases": {"Old": "New"},
            "updatePolicy": "Recorded", "record": {"path": "status.mode"},
        },
    ]});
    kubectl.apply_contract(&fixtures::contract("widgets", "Widget", spec))?;
    Ok(kubectl)
}

/// A control plane with one Widget, `legacy`, that the contract would refuse.
fn plane_with_a_legacy_widget() -> Result<ControlPlane> {
    let plane = ControlPlane::start()?;
    let kubectl = plane.kubectl().new_namespace(NAMESPACE)?;
    kubectl.install_crds(&fixtures::crd("widget"))?;
    kubectl.create(fixtures::widget("legacy", json!({"spec": {"size": 1, "count": -1}}))).ok()?;
    Ok(plane)
}

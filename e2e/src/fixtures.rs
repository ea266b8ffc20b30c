//! Small CRDs of our own, and builders for objects and contracts in the group `example.com`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::locate::repository;

/// The file of a CRD in `e2e/fixtures/crds`: `widget` (free-form, with a status subresource), `fleet` (two versions),
/// or a stand-in for a catalogue kind: `mpijob`, `leaderworkerset`, `inferenceservice`, `llminferenceserviceconfig`
/// or `podcliqueset`.
pub fn crd(name: &str) -> PathBuf {
    repository(&format!("e2e/fixtures/crds/{name}.yaml"))
}

/// A CRD like Widget's for another kind, so that a test on a shared cluster has a kind to itself.
pub fn free_form_crd(kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{
                "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            }],
        },
    })
}

/// An `example.com/v1` object with `rest` merged over it.
pub fn object(kind: &str, name: &str, rest: Value) -> Value {
    merged(json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": name}}), rest)
}

/// A Widget with `rest` merged over it.
pub fn widget(name: &str, rest: Value) -> Value {
    object("Widget", name, rest)
}

/// A pod template with the label `app: NAME` and one container, `main`.
pub fn pod_template(name: &str) -> Value {
    json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": "app:1"}]}})
}

/// A Deployment of [`pod_template`], with `rest` merged over it.
pub fn deployment(name: &str, rest: Value) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": pod_template(name)});
    merged(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}), rest)
}

/// A FieldContract that targets `kind` in `example.com/v1`, unless `spec` has targets of its own.
pub fn contract(name: &str, kind: &str, spec: Value) -> Value {
    let spec = merged(json!({"targets": [{"apiVersion": "example.com/v1", "kind": kind}]}), spec);
    json!({"apiVersion": "lockstep.dev/v1alpha1", "kind": "FieldContract", "metadata": {"name": name}, "spec": spec})
}

/// `base` after a JSON merge patch, in which `null` removes a key.
#[expect(clippy::needless_pass_by_value, reason = "callers write the patch in place with `json!`")]
pub fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

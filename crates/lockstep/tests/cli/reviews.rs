//! `admit` on a captured AdmissionReview.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, contract_with, widget};

/// A review of a refused update, with a merge patch on its request.
fn admit(patch: &Value) -> Run {
    let mut request = json!({
        "uid": "1", "operation": "UPDATE", "namespace": "x", "name": "w",
        "kind": {"group": "example.com", "version": "v1", "kind": "Widget"},
        "requestKind": {"group": "example.com", "version": "v1", "kind": "Widget"},
        "userInfo": {"username": "dev", "groups": ["devs"]},
        "object": widget("w", "silver"), "oldObject": widget("w", "gold"),
    });
    json_patch::merge(&mut request, patch);
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    Sandbox::new()
        .with(
            "contract.yaml",
            contract_with("exempt: {users: [ci], groups: [ops], apiVersions: [example.com/v1beta1]}"),
        )
        .with("review.json", format!("{review:#}"))
        .admit("-f review.json -o json")
}

#[test]
fn a_review_brings_its_operation_and_both_objects() {
    assert_eq!(admit(&json!({})).verdicts(), ["UPDATE w Immutable"]);
    assert_eq!(admit(&json!({"operation": "CREATE", "oldObject": null})).verdicts(), ["CREATE w admitted"]);
    assert_eq!(admit(&json!({"operation": "DELETE", "object": null})).verdicts(), ["DELETE w Protected"]);
}

#[test]
fn its_user_groups_and_request_kind_can_be_exempt() {
    for patch in [
        json!({"userInfo": {"username": "ci"}}),
        json!({"userInfo": {"groups": ["devs", "ops"]}}),
        json!({"requestKind": {"version": "v1beta1"}}),
    ] {
        assert_eq!(admit(&patch).verdicts(), ["UPDATE w admitted"], "{patch}");
    }
}

#[test]
fn a_review_that_would_never_reach_a_contract_is_skipped() {
    admit(&json!({"subResource": "status"})).exits(0).prints("writes to /status are not judged");
    admit(&json!({"namespace": "kube-system"})).exits(0).prints("leaves out namespace kube-system");
}

#[test]
fn a_broken_review_is_an_error_that_names_the_part() {
    admit(&json!({"oldObject": null})).fails_with(&["request.oldObject must be a map", "review.json:"]);
    admit(&json!({"object": {"kind": null}})).fails_with(&["needs `kind`"]);
    admit(&json!({"operation": "CONNECT"})).fails_with(&["must be CREATE, UPDATE or DELETE"]);
    admit(&Value::Null).fails_with(&["request must be present"]);
}

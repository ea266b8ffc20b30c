//! The operator among others that write to the same objects, and that share a write's time.

use anyhow::{Result, ensure};
use lockstep_e2e::fixtures::{contract, merged};
use lockstep_e2e::{Kubectl, eventually};
use serde_json::{Value, json};

use crate::support::{TOO_BIG, big, condition, message, own_kind, small, small_by_default};

const TERMS: &str = "/webhooks/0/namespaceSelector/matchExpressions";

/// Puts terms first in the `namespaceSelector` of both webhooks of a validator, and returns what is then stored.
fn add_terms(kubectl: &Kubectl, configuration: &str, terms: &[Value]) -> Result<Value> {
    let add = |hook, term| json!({"op": "add", "path": format!("/webhooks/{hook}/namespaceSelector/matchExpressions/0"), "value": term});
    let patch: Value = terms.iter().flat_map(|term| [add(0, term), add(1, term)]).collect();
    kubectl.run_with_input(&format!("patch {configuration} --type=json --patch-file=/dev/stdin -o json"), patch).json()
}

fn not_in(key: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": "NotIn", "values": values})
}

#[test]
fn a_providers_terms_stay_and_are_shown_and_any_other_term_goes() -> Result<()> {
    let kubectl = own_kind("Hosted")?;
    let validator = "validatingwebhookconfiguration/lockstep-hosted";
    let authored = json!({"key": "control-plane", "operator": "DoesNotExist"});
    let selector = json!({"namespaceSelector": {"matchExpressions": [authored]}});
    kubectl.apply_contract(&contract("hosted", "Hosted", small_by_default(selector)))?;
    assert!(!message(&condition(&kubectl, "hosted", "Ready")?).contains("provider"));

    let provided = [
        not_in("control-plane", &["true"]),
        not_in("kubernetes.azure.com/managedby", &["aks"]),
        not_in("kubernetes.io/metadata.name", &["kube-system", "gke-gmp-system", "gke-managed-cim"]),
    ];
    let edited = add_terms(&kubectl, validator, &provided)?;
    eventually("the status to show the terms", || {
        let ready = condition(&kubectl, "hosted", "Ready")?;
        let shown = ["control-plane notin (true)", "managedby notin (aks)", "gke-managed-cim"];
        ensure!(ready["status"] == "True" && shown.iter().all(|it| message(&ready).contains(it)), "it says {ready}");
        Ok(())
    })?;
    assert_eq!(kubectl.get(validator)?["metadata"]["resourceVersion"], edited["metadata"]["resourceVersion"]);

    add_terms(&kubectl, validator, &[not_in("kubernetes.io/metadata.name", &["hosted"]), not_in("team", &["a"])])?;
    kubectl.wait_for(validator, "/webhooks", edited["webhooks"].clone())?;

    // An edit keeps the provider's terms, and drops the contract's own that only looks like one.
    kubectl.apply_contract(&contract("hosted", "Hosted", small_by_default(json!({}))))?;
    let mut expected = edited.pointer(TERMS).and_then(Value::as_array).cloned().unwrap_or_default();
    expected.retain(|term| *term != authored);
    assert_eq!(kubectl.get(validator)?.pointer(TERMS), Some(&expected.into()));
    kubectl.create(big("Hosted")).refused(&[TOO_BIG]).map(drop)
}

#[test]
fn an_edit_that_keeps_coming_back_is_reported_and_mended_in_the_end() -> Result<()> {
    let kubectl = own_kind("Contested")?;
    let (validator, policy) = ("validatingwebhookconfiguration/lockstep-contested", "/webhooks/0/failurePolicy");
    kubectl.apply_contract(&contract("contested", "Contested", small(json!({}))))?;
    let edit = json!([{"op": "replace", "path": policy, "value": "Ignore"}]);
    let mut pauses = 0;
    eventually("the contract to report the dispute", || {
        let answer = kubectl.run(&format!("patch {validator} --type=json -p '{edit}'")).ok()?;
        pauses += usize::from(answer.stdout.contains("no change"));
        let ready = condition(&kubectl, "contested", "Ready")?;
        ensure!(ready["reason"] == "WebhooksEdited" && pauses > 0, "it says {ready}, after {pauses} pauses");
        Ok(())
    })?;
    kubectl.wait_for(validator, policy, "Fail")?;
    kubectl.wait_ready("contested")
}

#[test]
fn timeouts_that_add_up_to_more_than_a_write_has_draw_a_warning() -> Result<()> {
    let kubectl = own_kind("Patient")?;
    let patient = |name, seconds: Option<u8>| {
        contract(name, "Patient", small_by_default(json!({"failurePolicy": "Ignore", "timeoutSeconds": seconds})))
    };
    kubectl.apply_contract(&patient("patient-a", Some(7)))?;
    assert_eq!(condition(&kubectl, "patient-a", "TimeoutsFit")?, Value::Null);

    // Two defaulters, each called twice, and a validator.
    kubectl.apply(patient("patient-b", Some(7))).warned(&["on Patient add up to 35 s"])?;
    kubectl.wait_ready("patient-b")?;
    let crowded = condition(&kubectl, "patient-b", "TimeoutsFit")?;
    assert!(crowded["status"] == "False" && message(&crowded).contains("35 s"), "{crowded}");

    kubectl.apply_contract(&patient("patient-b", None))?;
    assert_eq!(kubectl.get("mutatingwebhookconfiguration/lockstep-patient-b")?["webhooks"][0]["timeoutSeconds"], 2);
    assert_eq!(condition(&kubectl, "patient-b", "TimeoutsFit")?, Value::Null);
    Ok(())
}

#[test]
fn what_an_applier_drops_from_its_manifest_goes_after_the_status_was_written() -> Result<()> {
    let kubectl = own_kind("Owned")?;
    let bare = contract("owned", "Owned", small(json!({})));
    let metadata = json!({"labels": {"team": "a"}, "annotations": {"note": "b"}, "finalizers": ["example.com/c"]});
    let apply = |manifest: &Value| kubectl.run_with_input("apply --server-side -o json -f -", manifest).json();
    apply(&merged(bare.clone(), json!({"metadata": metadata})))?;
    kubectl.wait_ready("owned")?;

    let stored = apply(&bare)?;
    for key in ["labels", "annotations", "finalizers"] {
        assert_eq!(stored["metadata"][key], Value::Null, "{key}");
    }
    Ok(())
}

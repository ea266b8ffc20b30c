//! What the status promises.

use anyhow::{Context, Result, ensure};
use lockstep_e2e::fixtures::{contract, free_form_crd, merged, object};
use lockstep_e2e::{eventually, free_address};
use serde_json::{Value, json};

use crate::support::{
    TOO_BIG, big, condition, list, message, own_kind, own_kind_with, shared_metrics, small, small_by_default,
};

#[test]
fn contracts_created_at_once_are_in_force_the_moment_that_they_are_ready() -> Result<()> {
    let kubectl = own_kind("Crowd")?;
    for round in 0..3 {
        // New kinds, whose first list ends while the contracts are being registered.
        let kinds = ["A", "B", "C"].map(|letter| format!("Crowd{letter}{round}"));
        kubectl.install_crd(list(kinds.iter().map(|kind| free_form_crd(kind))))?;
        let names = kinds.each_ref().map(|kind| kind.to_lowercase());
        kubectl
            .create(list(names.iter().zip(&kinds).map(|(name, kind)| contract(name, kind, small(json!({}))))))
            .ok()?;
        kubectl.run(&format!("wait --for=condition=Ready --timeout=2m fieldcontract {}", names.join(" "))).ok()?;
        let answer = kubectl.create(list(kinds.iter().map(|kind| big(kind)))).refused(&[TOO_BIG])?;
        assert_eq!(answer.stdout, "", "a bad write was admitted");
        for name in &names {
            assert_eq!(kubectl.get(&format!("fieldcontract/{name}"))?["status"]["enforcedGeneration"], 1);
        }
    }
    Ok(())
}

#[test]
fn an_edit_that_cannot_be_registered_leaves_the_last_generation_in_force() -> Result<()> {
    let kubectl = own_kind("Stubborn")?;
    let name = "stubborn";
    kubectl.apply_contract(&contract(name, "Stubborn", small_by_default(json!({}))))?;
    let policy = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let rule = json!({
        "apiGroups": ["admissionregistration.k8s.io"], "apiVersions": ["v1"], "operations": ["UPDATE"],
        "resources": ["validatingwebhookconfigurations"], "resourceNames": ["lockstep-stubborn"],
    });
    let validations = json!([{"expression": "object.webhooks.all(w, w.timeoutSeconds <= 10)", "message": "too slow"}]);
    let rules = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
    kubectl.create(policy("ValidatingAdmissionPolicy", rules)).ok()?;
    kubectl
        .create(policy("ValidatingAdmissionPolicyBinding", json!({"policyName": name, "validationActions": ["Deny"]})))
        .ok()?;
    let slow = r#"patch validatingwebhookconfiguration/lockstep-stubborn --dry-run=server --type=json
        -p '[{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 11}]'"#;
    eventually("the policy to be in force", || kubectl.run(slow).refused(&["too slow"]))?;

    let mut edit = small_by_default(json!({"timeoutSeconds": 11}));
    edit["fields"][0]["value"] = 2.into();
    kubectl.apply(contract(name, "Stubborn", edit)).ok()?;
    let ready = kubectl.wait_for_reason(name, "RegistrationFailed")?;
    assert!(message(&ready).contains("too slow") && message(&ready).contains("Generation 1"), "{ready}");
    let default = || {
        let created =
            kubectl.run_with_input("create --dry-run=server -o json -f -", object("Stubborn", "a", json!({})));
        anyhow::Ok(created.json()?["spec"]["size"].take())
    };
    assert_eq!(default()?, 1);
    kubectl.create(big("Stubborn")).refused(&[TOO_BIG])?;

    kubectl.run("delete validatingadmissionpolicybinding/stubborn").ok()?;
    kubectl.wait_ready(name)?;
    assert_eq!(default()?, 2);
    Ok(())
}

#[test]
fn a_typo_in_a_target_leaves_the_last_generation_in_force_until_that_target_is_served() -> Result<()> {
    let kubectl = own_kind("Spelt")?;
    let targeting = |api_version: &str, kind: &str| {
        contract("spelt", kind, small(json!({"targets": [{"apiVersion": api_version, "kind": kind}]})))
    };
    kubectl.apply_contract(&targeting("example.com/v1", "Spelt"))?;
    for (api_version, kind) in
        [("exmaple.com/v1", "Spelt"), ("example.com/v11", "Spelt"), ("example.com/v1", "Misspelt")]
    {
        let unserved = format!("{api_version} {kind} is not served");
        kubectl.apply(targeting(api_version, kind)).warned(&[&unserved])?;
        let ready = kubectl.wait_for_reason("spelt", "TargetNotFound")?;
        assert!(message(&ready).contains(&unserved) && message(&ready).contains("Generation 1,"), "{ready}");
        assert_eq!(kubectl.get("fieldcontract/spelt")?["status"]["enforcedGeneration"], 1);
        kubectl.create(big("Spelt")).refused(&[TOO_BIG])?;
    }
    eventually("the metric and an Event", || {
        ensure!(shared_metrics()?.count("lockstep_contract_degraded", &[("contract", "spelt")]) == 1, "not degraded");
        let events = "events --field-selector=involvedObject.name=spelt,type=Warning,reason=TargetNotFound";
        kubectl.in_namespace("default").get(events)?["items"].get(0).map(drop).context("there is no Event")
    })?;

    kubectl.install_crd(free_form_crd("Misspelt"))?;
    kubectl.wait_ready("spelt")?;
    kubectl.create(big("Misspelt")).refused(&[TOO_BIG])?;
    kubectl.create(big("Spelt")).ok()?;

    // `Audit` waits for nothing.
    kubectl.apply(merged(targeting("example.com/v1", "Unspelt"), json!({"spec": {"enforcement": "Audit"}}))).ok()?;
    kubectl.wait_until_gone("validatingwebhookconfiguration/lockstep-spelt")
}

#[test]
fn a_terminating_contract_says_so_and_its_validator_refuses_nothing() -> Result<()> {
    let kubectl = own_kind("Lingerer")?;
    let held = json!({"metadata": {"finalizers": ["example.com/hold"]}});
    kubectl.apply_contract(&merged(contract("lingerer", "Lingerer", small_by_default(json!({}))), held))?;
    // A copy that the operator does not manage is a validator that outlasts its defaulter.
    let mut straggler = kubectl.get("validatingwebhookconfiguration/lockstep-lingerer")?;
    straggler["metadata"] = json!({"name": "straggler"});
    kubectl.create(straggler).ok()?;

    kubectl.run("delete --wait=false fieldcontract/lingerer").ok()?;
    assert_eq!(kubectl.wait_for_reason("lingerer", "Terminating")?["status"], "False");
    assert_eq!(kubectl.get("fieldcontract/lingerer")?["status"]["enforcedGeneration"], Value::Null);
    kubectl.wait_until_gone("mutatingwebhookconfiguration/lockstep-lingerer")?;
    kubectl.create(object("Lingerer", "bare", json!({"spec": {}}))).ok()?;
    kubectl.create(big("Lingerer")).ok().map(drop)
}

#[test]
fn a_version_that_needs_converting_is_still_the_one_judged_when_it_is_no_longer_served() -> Result<()> {
    let version = |name: &str, served: bool| {
        let changes = json!({"name": name, "served": served, "storage": name == "v2"});
        merged(free_form_crd("")["spec"]["versions"][0].take(), changes)
    };
    // With no object stored, nothing is ever converted.
    let webhook =
        json!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": format!("https://{}", free_address()?)}});
    let conversion = json!({"strategy": "Webhook", "webhook": webhook});
    let kubectl = own_kind_with(
        "Shifter",
        &json!({"versions": [version("v1", true), version("v2", true)], "conversion": conversion}),
    )?;
    kubectl.apply_contract(&contract("shifter", "Shifter", small(json!({}))))?;
    let judged = "/webhooks/0/rules/0/apiVersions";

    kubectl
        .patch("crd/shifters.example.com", json!({"spec": {"versions": [version("v1", false), version("v2", true)]}}))
        .ok()?;
    eventually("the status to name the other version", || {
        let ready = kubectl.wait_for_reason("shifter", "TargetNotFound")?;
        ensure!(message(&ready).contains("through example.com/v2"), "it says {ready}");
        Ok(())
    })?;
    assert_eq!(kubectl.get("validatingwebhookconfiguration/lockstep-shifter")?.pointer(judged), Some(&json!(["v1"])));

    kubectl.patch("crd/shifters.example.com", json!({"spec": {"versions": [version("v2", true)]}})).ok()?;
    kubectl.wait_for("validatingwebhookconfiguration/lockstep-shifter", judged, json!(["v2"]))?;

    // A contract that never guarded the kind does not begin to, in a version whose paths it may not know.
    kubectl.apply(contract("latecomer", "Shifter", small(json!({})))).ok()?;
    kubectl.wait_for_reason("latecomer", "TargetNotFound")?;
    kubectl.run("get validatingwebhookconfiguration/lockstep-latecomer").refused(&["NotFound"]).map(drop)
}

#[test]
fn a_contract_with_no_rules_says_that_it_has_no_webhook() -> Result<()> {
    let kubectl = own_kind("Lawless")?;
    kubectl.apply_contract(&contract("lawless", "Lawless", json!({})))?;
    let ready = condition(&kubectl, "lawless", "Ready")?;
    assert!(ready["reason"] == "NoRules" && message(&ready).contains("no webhook"), "{ready}");
    assert_eq!(kubectl.get("fieldcontract/lawless")?["status"]["enforcedGeneration"], Value::Null);
    Ok(())
}

#[test]
fn a_contract_whose_record_a_user_could_write_is_not_ready_and_its_other_rules_hold() -> Result<()> {
    let version = merged(free_form_crd("")["spec"]["versions"][0].take(), json!({"subresources": null}));
    let kubectl = own_kind_with("Plain", &json!({"versions": [version]}))?;
    for read_only in [false, true] {
        let record = json!({"path": "status.mode", "readOnly": read_only});
        let mode = json!({"name": "mode", "path": "spec.mode", "updatePolicy": "Recorded", "record": record});
        let spec = json!({"fields": [small(json!({}))["fields"][0], mode]});
        // The check at apply is in force once any contract is ready.
        kubectl.apply_contract(&contract("plain", "Plain", small(json!({}))))?;
        kubectl.apply(contract("plain", "Plain", spec)).warned(&["Plain has no status subresource", "together"])?;
        let ready = kubectl.wait_for_reason("plain", "NoStatusSubresource")?;
        assert!(ready["status"] == "False" && message(&ready).contains("subresources.status"), "{ready}");
        let recording = condition(&kubectl, "plain", "Recording")?;
        assert!(
            recording["reason"] == "NoStatusSubresource" && message(&recording).contains("together"),
            "{recording}"
        );
        kubectl.create(big("Plain")).refused(&[TOO_BIG])?;
    }

    kubectl
        .patch("crd/plains.example.com", json!({"spec": {"versions": free_form_crd("")["spec"]["versions"]}}))
        .ok()?;
    kubectl.wait_ready("plain")
}

#[test]
fn the_longest_name_works_and_a_longer_one_is_refused_at_apply() -> Result<()> {
    let kubectl = own_kind("Namesake")?;
    kubectl.apply_contract(&contract(&"n".repeat(63), "Namesake", small(json!({}))))?;
    kubectl.create(big("Namesake")).refused(&[TOO_BIG])?;
    kubectl.apply(contract(&"n".repeat(70), "Namesake", small(json!({})))).refused(&["metadata.name", "63"]).map(drop)
}

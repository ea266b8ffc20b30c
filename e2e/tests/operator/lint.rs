//! Lint findings, as warnings at apply and as a condition.

use anyhow::Result;
use lockstep_e2e::fixtures;
use serde_json::{Value, json};

use crate::support::{Subject, shared};

fn frozen(path: &str) -> Value {
    json!({"fields": [{"name": "frozen", "path": path, "updatePolicy": "Immutable"}]})
}

#[test]
fn a_contract_is_checked_against_the_schema_and_again_when_that_changes() -> Result<()> {
    let subject = Subject::with_crd(&shared()?.0, "Typo", |spec| {
        let integers = |names: [&str; 2]| json!({"type": "object", "properties": Value::from_iter(names.map(|name| (name, json!({"type": "integer"}))))});
        let version = &mut spec["versions"][0];
        let properties = json!({"spec": integers(["replicas", "colour"]), "status": integers(["replicas", "ready"])});
        version["schema"]["openAPIV3Schema"] = json!({"type": "object", "properties": properties});
        version["subresources"]["scale"] =
            json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    })?;
    let kubectl = &subject.kubectl;
    subject.guard(frozen("spec.colour"))?;
    subject.wait_for_condition("LintClean", "NoFindings")?;

    kubectl.apply(subject.contract(frozen("spec.replicas"))).warned(&["spec.fields[0]", "Scalable"])?;
    kubectl.apply(subject.contract(frozen("spec.color"))).warned(&["spec.fields[0].path", "UnknownField", "colour"])?;
    kubectl.wait_ready("typo")?;
    assert!(subject.wait_for_condition("LintClean", "Findings")?.contains("UnknownField"));

    let path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/color";
    let addition = json!([{"op": "add", "path": path, "value": {"type": "integer"}}]);
    kubectl.run(&format!("patch crd/typos.example.com --type=json -p '{addition}'")).ok()?;
    subject.wait_for_condition("LintClean", "NoFindings").map(drop)
}

#[test]
fn two_contracts_that_fight_over_a_path_are_told_so_until_one_goes() -> Result<()> {
    let subject = Subject::new("Duel")?;
    let derived =
        |value| json!({"fields": [{"name": "a", "path": "spec.a", "value": value, "updatePolicy": "Derived"}]});
    subject.guard(derived("x"))?;
    subject
        .kubectl
        .apply(fixtures::contract("challenger", "Duel", derived("y")))
        .warned(&["Conflict", "contract duel"])?;
    assert!(subject.wait_for_condition("LintClean", "Findings")?.contains("contract challenger"));

    subject.kubectl.run("delete fieldcontract/challenger").ok()?;
    subject.wait_for_condition("LintClean", "NoFindings").map(drop)
}

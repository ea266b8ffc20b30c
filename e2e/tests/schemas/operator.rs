//! The operator on built-in kinds: its lint, and defaults that the kind cannot decode.

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Kubectl, Operator, Shared, eventually, fixtures};
use serde_json::{Value, json};

use crate::support::server;

/// A kubectl in a new namespace, on a cluster with the operator.
fn guarded(namespace: &str) -> Result<Kubectl> {
    static OPERATOR: Shared<Operator> = Shared::new(|| Operator::start(&server()?.plane));
    OPERATOR.get()?;
    server()?.kubectl.new_namespace(namespace)
}

/// A contract on the Deployments in the namespace of its own name.
fn contract(name: &str, spec: Value) -> Value {
    let scope = json!({
        "targets": [{"apiVersion": "apps/v1", "kind": "Deployment"}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
    });
    fixtures::contract(name, "Deployment", fixtures::merged(scope, spec))
}

/// Waits for `LintClean` to have this status, and a message with each of these parts.
fn lint_clean(kubectl: &Kubectl, name: &str, status: &str, parts: &[&str]) -> Result<()> {
    eventually(&format!("LintClean of {name} to be {status}"), || {
        let stored = kubectl.get(&format!("fieldcontract/{name}"))?;
        let conditions = stored["status"]["conditions"].as_array().context("no conditions")?;
        let found = conditions.iter().find(|condition| condition["type"] == "LintClean").context("no LintClean")?;
        let message = found["message"].as_str().unwrap_or_default();
        ensure!(found["status"] == status && parts.iter().all(|part| message.contains(part)), "it is {found}");
        Ok(())
    })
}

#[test]
fn the_operator_makes_the_checks_of_the_command_line_and_claims_no_others() -> Result<()> {
    let kubectl = guarded("linted")?;
    let fields = json!([
        {"name": "typo", "path": "spec.replicaz", "updatePolicy": "Immutable"},
        {"name": "text", "path": "spec.minReadySeconds", "validations": [{"rule": "self != '0'"}]},
        {"name": "late", "path": "spec.revisionHistoryLimit", "value": 3},
        {"name": "bad", "path": "metadata.labels.tier", "value": "tin", "validations": [{"rule": "self == 'gold'"}]},
    ]);
    let checks = ["did you mean `replicas`?", "TypeError", "LateDefault", "InvalidDefault"];
    let answer = kubectl.apply(contract("linted", json!({"fields": fields})));
    checks.iter().try_fold(answer, |answer, check| answer.warned(&[check]))?;
    lint_clean(&kubectl, "linted", "False", &checks)?;

    let noted = json!([{"name": "tier", "path": "metadata.labels.tier", "value": "tin", "updatePolicy": "Immutable"}]);
    kubectl.apply(contract("linted", json!({"fields": noted}))).ok_without_warning()?;
    lint_clean(&kubectl, "linted", "True", &["note: ", "NeverGained"])?;

    kubectl.apply(fixtures::contract("unserved", "Unserved", json!({"fields": noted}))).ok()?;
    lint_clean(&kubectl, "unserved", "Unknown", &["Unserved", "not checked"])
}

#[test]
fn a_default_that_the_kind_cannot_decode_is_never_a_patch() -> Result<()> {
    let kubectl = guarded("decoded")?;
    let when = |case: &str| format!("object.metadata.?labels.?case.orValue('') == '{case}'");
    let fields = json!([
        {"name": "whole", "path": "spec.minReadySeconds", "valueExpression": "8.0", "when": when("whole")},
        {"name": "written", "path": "spec.minReadySeconds", "value": 8.0, "when": when("written")},
        {"name": "literal", "path": "spec.template.metadata.annotations.n", "value": 1, "when": when("literal")},
        {"name": "computed", "path": "spec.paused", "valueExpression": "dyn(object.metadata.name)", "when": when("computed")},
        {"name": "derived", "path": "metadata.labels.n", "value": 1, "updatePolicy": "Derived", "when": when("derived")},
        {"name": "fraction", "path": "spec.minReadySeconds", "valueExpression": "8.5", "when": when("fraction")},
        {"name": "large", "path": "spec.minReadySeconds", "value": 3_000_000_000_u64, "when": when("large")},
        {"name": "quantity", "path": "spec.template.spec.containers[*].resources.limits.memory", "value": "1GB", "when": when("quantity")},
        {"name": "inside", "path": "spec.template.spec.hostname.x", "value": "a", "when": when("inside")},
    ]);
    let create = |name: &str, case: &str| {
        kubectl.create(fixtures::deployment(&format!("{name}-{case}"), json!({"metadata": {"labels": {"case": case}}})))
    };
    let cases = [
        ("literal", "wants string"),
        ("computed", "wants boolean"),
        ("derived", "wants string"),
        ("fraction", "wants integer"),
        ("large", "32-bit"),
        ("quantity", "not a quantity"),
        ("inside", "has no fields"),
    ];

    kubectl.apply(contract("decoded", json!({"fields": fields}))).warned(&["spec.fields[2].value", "WrongType"])?;
    kubectl.wait_ready("decoded")?;
    lint_clean(&kubectl, "decoded", "False", &["spec.fields[2].value", "spec.fields[4].value", "WrongType"])?;
    for case in ["whole", "written"] {
        create("deny", case).ok_without_warning()?;
        kubectl.wait_for(&format!("deployment/deny-{case}"), "/spec/minReadySeconds", 8)?;
    }
    for (case, why) in cases {
        create("deny", case).refused(&[&format!("field {case}"), why])?;
    }

    kubectl.apply_contract(&contract("decoded", json!({"fields": fields, "enforcement": "Warn"})))?;
    for (case, why) in cases {
        eventually("Warn to be in force", || create("warn", case).ok())?.warned(&[&format!("field {case}"), why])?;
    }
    Ok(())
}

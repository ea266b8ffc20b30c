//! Contracts on a Widget or a built-in kind, and what to expect of their findings.

use lockstep_core::Contract;
use lockstep_core::lint::{self, Check, Finding};
use serde_json::{Value, json};

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

pub fn named(name: &str, mut spec: Value) -> Contract {
    spec["targets"] = json!([{"apiVersion": "example.com/v1", "kind": "Widget"}]);
    Contract::compile(name, serde_json::from_value(spec).unwrap()).unwrap()
}

pub fn contract(fields: &str) -> Contract {
    named("c", json!({"fields": yaml(&format!("[{fields}]")), "params": {"count": 3, "tier": "tin"}}))
}

pub fn crd() -> Value {
    yaml(include_str!("widgets.yaml"))
}

pub fn widget(spec: &str) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": yaml(spec)})
}

#[track_caller]
pub fn assert_finds(findings: &[Finding], check: Check, text: &str) {
    assert!(
        matches!(findings, [only] if only.check == check && only.to_string().contains(text)),
        "{text}: {findings:#?}"
    );
}

/// A contract on built-in kinds, each given as `apiVersion kind`.
pub fn on(kinds: &[&str], spec: &str) -> Contract {
    let target = |name: &&str| name.split_once(' ').map(|(version, kind)| json!({"apiVersion": version, "kind": kind}));
    let mut spec = yaml(spec);
    spec["targets"] = kinds.iter().map(target).collect();
    Contract::compile("c", serde_json::from_value(spec).unwrap()).unwrap()
}

/// The notes, of a contract that has no finding.
#[track_caller]
pub fn notes(contract: &Contract) -> Vec<Finding> {
    assert_eq!(lint::check(contract, &[&crd()], &[]), []);
    lint::advise(contract, &lint::check_targets(contract, &[&crd()]), &[])
}

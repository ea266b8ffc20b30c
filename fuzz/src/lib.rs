//! What the fuzz targets share.

use lockstep_core::{API_VERSION, Contract, Faults, KIND, Request};
use serde_json::{Value, json};

/// Compiles a contract for Widgets that has this one entry.
pub fn contract(mut entry: Value) -> Result<Contract, Faults> {
    entry["name"] = "entry".into();
    let spec = json!({
        "targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}], "params": {"p": [1, "a"]}, "fields": [entry],
    });
    Contract::from_manifest(&json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": "c"}, "spec": spec}))
}

/// A Widget with this `spec`.
pub fn widget(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": spec})
}

/// Asks every question of a contract, and checks what must hold whatever the contract says.
pub fn exercise(contract: &Contract) {
    let old = widget(json!({"a": {"b": 1, "c": "1Gi"}, "l": [{"name": "x", "v": 1}, {"name": "x"}, 2], "s": "5m"}));
    let new = widget(json!({"a": {"b": -2.5}, "l": [{"name": "y", "v": [null]}], "s": "é"}));
    contract.change_condition();
    contract.mutate(&Request::create(&new));
    contract.explain(&Request::update(&old, &new));
    assert!(contract.validate(&Request::update(&old, &old)).allowed, "an update that changes nothing is refused");
    let (cut_old, cut_new) = (contract.reads().project(&old), contract.reads().project(&new));
    assert_eq!(
        contract.validate(&Request::update(&cut_old, &cut_new)),
        contract.validate(&Request::update(&old, &new))
    );
}

/// Checks that a normal form is its own normal form, and equals the spelling that it came from.
pub fn check_normalization(frozen: &Contract, text: &str) {
    let normalized = |object: &Value| frozen.explain(&Request::create(object)).remove(0).normalized;
    let written = widget(json!({"v": text}));
    let form = normalized(&written);
    let respelled = widget(json!({"v": form}));
    assert_eq!(normalized(&respelled), form);
    assert!(frozen.validate(&Request::update(&written, &respelled)).allowed);
    assert_eq!(frozen.audit(&written).violations.len(), frozen.audit(&respelled).violations.len());
}

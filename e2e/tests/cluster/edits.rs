//! Edits of the widgets' contract that change what a write must have been given. The suite `rollout` plays them too.
//!
//! Each is checked with no retry once the contract is `Ready`, which promises that the edit is in force.

use anyhow::{Result, ensure};
use lockstep_e2e::{Answer, Kubectl, eventually, widget};
use serde_json::{Value, json};

use crate::guarded::{NO_ANSWER, contract_with};

pub fn required_default(name: &str) -> Value {
    let validations = json!([{"rule": "self != 'tin'", "message": "is too cheap"}]);
    json!({"name": name, "path": format!("spec.{name}"), "value": "gold", "required": true, "validations": validations})
}

fn derived(value: &str) -> Value {
    json!({"name": "zone", "path": "spec.zone", "value": value, "updatePolicy": "Derived"})
}

/// What would be stored of a widget with this spec, or the refusal. Only a call that no replica answers is made again.
fn try_out(widgets: &Kubectl, spec: &Value) -> Result<Answer> {
    eventually("a replica to answer", || {
        let trial = widget("trial", json!({"spec": spec}));
        let answer = widgets.run_with_input("create --validate=false --dry-run=server -o json -f -", trial);
        ensure!(!answer.stderr.contains(NO_ANSWER), "{answer}");
        Ok(answer)
    })
}

fn expect_defaults(widgets: &Kubectl, expected: &Value) -> Result<()> {
    let spec = try_out(widgets, &json!({}))?.json()?["spec"].take();
    ensure!(spec == *expected, "the defaults are {spec}, not {expected}");
    Ok(())
}

pub fn add_a_required_default(widgets: &Kubectl) -> Result<()> {
    widgets.apply_contract(&contract_with(&[required_default("tier")]))?;
    try_out(widgets, &json!({"tier": "tin"}))?.refused(&["is too cheap"])?;
    expect_defaults(widgets, &json!({"size": 1, "tier": "gold"}))
}

/// It leaves the contract as it found it.
pub fn add_change_and_remove_defaults(widgets: &Kubectl) -> Result<()> {
    widgets.apply_contract(&contract_with(&[required_default("tier"), derived("east")]))?;
    expect_defaults(widgets, &json!({"size": 1, "tier": "gold", "zone": "east"}))?;

    // The second comes while the first is rolling out.
    widgets.apply(contract_with(&[required_default("tier"), derived("west")])).ok()?;
    widgets.apply_contract(&contract_with(&[required_default("tier"), derived("north")]))?;
    expect_defaults(widgets, &json!({"size": 1, "tier": "gold", "zone": "north"}))?;

    widgets.apply_contract(&contract_with(&[]))?;
    expect_defaults(widgets, &json!({"size": 1}))
}

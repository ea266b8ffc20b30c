//! Writes to the status subresource, which a suite cannot make.

use lockstep_core::{Contract, Reason, Request, admit};
use serde_json::json;

use crate::clients::applied;
use crate::match_conditions::widget;

#[test]
fn a_status_write_answers_for_what_it_changes_of_the_contracts_paths() {
    let spec = json!({
        "targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}],
        "subresources": ["status"],
        "fields": [
            {"name": "owner", "path": "metadata.labels.owner", "updatePolicy": "Immutable", "onRemoval": "Restore"},
            {"name": "serial", "path": "status.serial", "updatePolicy": "SetOnce"},
            {"name": "load", "path": "status.load", "validations": [{"rule": "self <= 10"}]},
        ],
    });
    let contract = Contract::compile("status", serde_json::from_value(spec).unwrap()).unwrap();
    let labelled = applied(&widget(json!({})), &json!({"metadata": {"labels": {"owner": "ops"}}}));
    for (stored, change, refusal) in [
        (json!({}), json!({"status": {"serial": "s1", "load": 3}}), None),
        (json!({"serial": "s1"}), json!({"status": {"serial": "s2"}}), Some(Reason::Immutable)),
        (json!({"serial": "s1"}), json!({"status": null}), Some(Reason::Immutable)),
        (json!({"load": 3}), json!({"status": {"load": 11}}), Some(Reason::Invalid)),
        (json!({"load": 11}), json!({"status": {"serial": "s1"}}), None),
        (json!({"load": 11}), json!({"status": {"load": 12}}), Some(Reason::Invalid)),
        (json!({}), json!({"metadata": {"labels": {"owner": null}}}), Some(Reason::Immutable)),
    ] {
        let old = applied(&labelled, &json!({"status": stored}));
        let new = applied(&old, &change);
        let admission = admit([&contract], &Request::update(&old, &new).to_status());
        let refusals: Vec<_> = admission.violations.iter().filter(|v| !v.tolerated).map(|v| v.reason).collect();
        assert_eq!((refusals, &admission.object), (Vec::from_iter(refusal), &new), "{change}");
        assert!(admit([&contract], &Request::update(&old, &new)).allowed, "the main resource has no say: {change}");
    }
}

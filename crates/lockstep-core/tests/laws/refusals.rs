//! What a client makes of a refusal: `kubectl apply --force` deletes after a 422, Flux on certain words, and a terminal
//! obeys control characters.

use lockstep_core::{Contract, Request, admit};
use serde_json::json;

use crate::match_conditions::{contract, widget};

#[test]
fn a_refusal_is_a_403_only_if_neither_object_could_be_created() {
    let entry =
        json!({"path": "spec.wood", "updatePolicy": "Immutable", "validations": [{"rule": "self in ['oak', 'ash']"}]});
    let contract = contract([entry, json!({"path": "spec.legs", "updatePolicy": "Immutable"})]).unwrap();
    for (stored, sent, is_lost) in [
        ("elm", "fir", true),
        ("elm", "elm", true),
        ("oak", "fir", false),
        ("elm", "ash", false),
        ("oak", "ash", false),
    ] {
        let (old, new) = (widget(json!({"wood": stored, "legs": 3})), widget(json!({"wood": sent, "legs": 4})));
        let request = Request::update(&old, &new);
        let (admission, verdict) = (admit([&contract], &request), contract.validate(&request));
        assert_eq!((admission.allowed, admission.would_be_lost, verdict.would_be_lost), (false, is_lost, is_lost));
        let has_forcing_words = verdict.violations.iter().any(|v| v.to_string().contains("is immutable"));
        assert_eq!(has_forcing_words, !is_lost, "{stored} to {sent}");
        assert!(!admit([&contract], &request.to_subresource()).would_be_lost);
    }
}

#[test]
fn an_object_that_a_default_would_complete_is_not_lost() {
    let rules = json!([{"rule": "self == 'oak'"}]);
    let contract = contract([json!({"path": "spec.wood", "value": "oak", "required": true, "validations": rules})]);
    let (old, new) = (widget(json!({})), widget(json!({"wood": "fir"})));
    let admission = admit(&contract, &Request::update(&old, &new));
    assert!(!admission.allowed && !admission.would_be_lost);
}

#[test]
fn an_object_is_lost_if_two_contracts_each_refuse_to_create_one_of_its_versions() {
    let without =
        |wood| contract([json!({"path": "spec.wood", "validations": [{"rule": format!("self != '{wood}'")}]})]);
    let contracts = ["elm", "fir"].map(|wood| without(wood).unwrap());
    let (old, new) = (widget(json!({"wood": "elm"})), widget(json!({"wood": "fir"})));
    let request = Request::update(&old, &new);
    assert!(contracts.iter().all(|contract| !contract.validate(&request).would_be_lost));
    assert!(admit(&contracts, &request).would_be_lost);
}

#[test]
fn no_message_or_warning_has_a_users_control_characters_or_managed_fields() {
    let rules = json!([{"rule": "false"}, {"rule": "false", "message": "not {actual}"}, {"rule": "object.spec[self]"}]);
    let contract = contract([
        json!({"path": "spec.judged[*]", "validations": rules}),
        json!({"path": "spec.derived[*]", "value": "x", "updatePolicy": "Derived", "defaultOnUpdate": true}),
        json!({"path": "spec.kept[*]", "onRemoval": "Restore"}),
        json!({"path": "spec.frozen", "updatePolicy": "Immutable"}),
        json!({"path": "metadata", "updatePolicy": "Immutable", "validations": [{"rule": "size(self) < 2"}]}),
    ])
    .unwrap();
    let [old, new] = ["\u{1b}[2J\r", "\u{9b}2J\u{7f}\n"].map(|text| {
        let part = json!({text: text});
        let mut object = widget(json!({"judged": part, "derived": part, "kept": part, "frozen": part}));
        object["metadata"] = json!({"name": "w", "labels": part, "managedFields": [{"manager": "helm"}]});
        object
    });
    for request in [Request::create(&new), Request::update(&old, &old), Request::update(&old, &new)] {
        let admission = admit([&contract], &request);
        let lines: Vec<_> = admission.violations.iter().map(ToString::to_string).chain(admission.warnings).collect();
        assert!(lines.len() >= 5, "{lines:?}");
        assert!(lines.iter().all(|line| !line.contains(char::is_control) && !line.contains("helm")), "{lines:?}");
    }
}

#[test]
fn a_zero_that_the_api_server_drops_from_a_built_in_kind_is_refused_with_the_cure() {
    let spec = json!({
        "targets": [{"apiVersion": "apps/v1", "kind": "Deployment"}],
        "fields": [{"name": "wait", "path": "spec.minReadySeconds", "value": 0, "updatePolicy": "Derived"}],
    });
    let contract = Contract::compile("zero", serde_json::from_value(spec).unwrap()).unwrap();
    let decoded = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d"}, "spec": {}});
    let verdict = contract.validate(&Request::create(&decoded));
    assert!(!verdict.allowed && verdict.violations[0].message.ends_with("`absentMeans: 0`"), "{verdict:?}");
}

#[test]
fn a_second_call_of_the_defaulter_does_not_warn_of_its_own_write() {
    let entry = json!({"path": "spec.keys", "valueExpression": "parent.tills * 2", "updatePolicy": "Derived"});
    let contract = contract([entry]).unwrap();
    for (sent, warnings) in [(json!({"f:tills": {}}), 0), (json!({"f:tills": {}, "f:keys": {}}), 1)] {
        let mut object = widget(json!({"tills": 3, "keys": 2}));
        object["metadata"]["managedFields"] = json!([{"manager": "kubectl", "fieldsV1": {"f:spec": sent}}]);
        let cut = contract.reads_to_default().parse(object.to_string().as_bytes()).unwrap();
        for mutation in [&object, &cut].map(|object| contract.mutate(&Request::create(object))) {
            assert_eq!((mutation.patch.len(), mutation.warnings.len()), (1, warnings), "{mutation:?}");
        }
    }
}

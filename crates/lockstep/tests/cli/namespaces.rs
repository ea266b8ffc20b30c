//! `admit` guards the namespaces that the operator would guard.

use serde_json::{Value, json};

use crate::support::{Sandbox, contract_with, widget, yaml};

fn namespace(metadata: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
}

fn selecting(selector: &str, objects: &[Value]) -> Sandbox {
    let contract = contract_with(&format!("namespaceSelector: {selector}"));
    Sandbox::new().with("contract.yaml", contract).with("all.yaml", yaml(objects))
}

#[test]
fn the_namespaces_that_the_operator_leaves_out_are_skipped() {
    let objects = ["kube-system/a", "lockstep-system/b", "ops/c"].map(|name| widget(name, "tin"));
    let sandbox = Sandbox::new().with("all.yaml", yaml(&objects));
    sandbox.admit("-f all.yaml").prints("the operator leaves out namespace kube-system").prints("1 refused, 2 skipped");
    let moved = sandbox.admit("-f all.yaml --operator-namespace ops -o json");
    assert_eq!(moved.verdicts(), ["CREATE a skipped", "CREATE b Invalid", "CREATE c skipped"]);
}

#[test]
fn a_namespace_in_the_input_supplies_its_labels() {
    let objects = [
        widget("x/a", "tin"),
        widget("y/b", "tin"),
        namespace(&json!({"name": "x", "labels": {"guarded": "yes"}})),
        namespace(&json!({"name": "y"})),
    ];
    let run = selecting("{matchLabels: {guarded: 'yes'}}", &objects).admit("-f all.yaml -o json");
    assert_eq!(run.verdicts()[..2], ["CREATE a Invalid", "CREATE b skipped"]);
    assert!(!run.stderr.contains("not known"), "{}", run.stderr);
}

#[test]
fn unknown_labels_are_taken_to_match_with_a_note() {
    let run = selecting("{matchLabels: {guarded: 'yes'}}", &[widget("x/a", "tin")]).admit("-f all.yaml -o json");
    assert_eq!(run.remarks("the labels of namespace x are not known").verdicts(), ["CREATE a Invalid"]);
}

#[test]
fn a_term_about_the_name_needs_no_namespace_object() {
    let selector = "{matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [sandbox]}]}";
    let run = selecting(selector, &[widget("sandbox/a", "tin"), widget("x/b", "tin")]).admit("-f all.yaml -o json");
    assert_eq!(run.verdicts(), ["CREATE a skipped", "CREATE b Invalid"]);
    assert!(!run.stderr.contains("not known"), "{}", run.stderr);
}

#[test]
fn a_delete_in_a_terminating_namespace_is_not_refused() {
    let going = namespace(&json!({"name": "x", "deletionTimestamp": "2026-01-01T00:00:00Z"}));
    let sandbox = Sandbox::new().with("all.yaml", yaml(&[widget("x/a", "gold"), widget("y/b", "gold"), going]));
    assert_eq!(sandbox.admit("--old all.yaml -o json").verdicts()[..2], ["DELETE a skipped", "DELETE b Protected"]);
}

#[test]
fn a_namespace_is_selected_by_its_old_labels_as_well_as_its_new() {
    let contract = json!({
        "apiVersion": lockstep_core::spec::API_VERSION, "kind": "FieldContract", "metadata": {"name": "billed"},
        "spec": {
            "targets": [{"apiVersion": "v1", "kind": "Namespace"}],
            "namespaceSelector": {"matchLabels": {"billed": "yes"}},
            "fields": [{"name": "payer", "path": "metadata.labels.payer", "updatePolicy": "Immutable"}],
        },
    });
    let side = |payer, billed: [&str; 3]| {
        let each = ["joins", "leaves", "outside"].into_iter().zip(billed);
        let metadata = each.map(|(name, billed)| json!({"name": name, "labels": {"payer": payer, "billed": billed}}));
        yaml(&metadata.map(|metadata| namespace(&metadata)).collect::<Vec<_>>())
    };
    let sandbox = Sandbox::new().with("contract.yaml", yaml(&[contract]));
    let sandbox = sandbox.with("old.yaml", side("ann", ["no", "yes", "no"]));
    let run = sandbox.with("new.yaml", side("bob", ["yes", "no", "no"])).admit("--old old.yaml -f new.yaml -o json");
    assert_eq!(run.verdicts(), ["UPDATE joins Immutable", "UPDATE leaves Immutable", "UPDATE outside skipped"]);
}

//! `admit` on one object.

use serde_json::json;

use crate::support::{CONTRACT, Sandbox, contract_with, widget, yaml};

const BARE: &str = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\n";

fn changing(old: &str, new: &str) -> Sandbox {
    Sandbox::new().with("old.yaml", yaml(&[widget("w", old)])).with("new.yaml", format!("{BARE}spec:\n  tier: {new}\n"))
}

#[test]
fn a_create_shows_what_the_defaulter_set() {
    let run = Sandbox::new().with("w.yaml", BARE).admit("-f w.yaml").exits(0);
    let expected = "admitted: CREATE Widget w (w.yaml:1)\n  set: spec.tier = \"silver\"\n1 admitted, 0 refused\n";
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (expected, ""));
}

#[test]
fn a_refusal_names_the_line_the_reason_and_the_contract() {
    (changing("gold", "silver").admit("-f new.yaml --old old.yaml").exits(1))
        .prints("refused: UPDATE Widget w (new.yaml:1)\n  error: new.yaml:6:3: spec.tier: ")
        .prints("(Immutable: contract widgets, field tier)\n0 admitted, 1 refused\n");
}

#[test]
fn json_has_the_promised_keys() {
    let run = Sandbox::new().with("w.yaml", yaml(&[widget("w", "tin")])).admit("-f w.yaml -o json").exits(1);
    let violation = json!({
        "contract": "widgets", "field": "tier", "path": "spec.tier", "reason": "Invalid",
        "message": "must be gold or silver", "tolerated": false,
    });
    let expected = json!({
        "allowed": false, "operation": "CREATE", "object": widget("w", "tin"), "warnings": [], "violations": [violation],
    });
    assert_eq!(run.lines(), [expected]);
}

#[test]
fn a_stored_object_alone_is_a_delete() {
    assert_eq!(changing("gold", "gold").admit("--old old.yaml -o json").exits(1).verdicts(), ["DELETE w Protected"]);
    assert_eq!(changing("silver", "gold").admit("--old old.yaml -o json").exits(0).verdicts(), ["DELETE w admitted"]);
}

#[test]
fn a_violation_that_refuses_nothing_is_shown_once_as_a_warning() {
    let tolerated = changing("tin", "tin").admit("-f new.yaml --old old.yaml");
    let warned = changing("tin", "tin").with("contract.yaml", contract_with("enforcement: Warn")).admit("-f new.yaml");
    for run in [tolerated, warned] {
        let run = run.exits(0).prints("  warning: ");
        assert_eq!(run.stdout.matches("must be gold or silver").count(), 1, "{}", run.stdout);
    }
}

#[test]
fn a_param_replaces_the_contracts_value() {
    Sandbox::new().with("w.yaml", BARE).admit("-f w.yaml --param tier=gold").exits(0).prints("spec.tier = \"gold\"");
}

#[test]
fn a_param_that_is_unknown_or_malformed_is_an_error() {
    let sandbox = Sandbox::new().with("w.yaml", BARE);
    sandbox.admit("-f w.yaml --param teir=gold").fails_with(&["no contract has a param `teir` (declared: tier)"]);
    sandbox.admit("-f w.yaml --param tier").fails_with(&["expected KEY=YAML"]);
    sandbox.admit("-f w.yaml --param tier=").fails_with(&["the value is missing"]);
    sandbox.admit("-f w.yaml --param tier=[").fails_with(&["not valid YAML"]);
}

#[test]
fn explain_shows_the_value_as_written_normalized_expected_and_stored() {
    let sandbox = changing("gold", "premium");
    sandbox.admit("-f new.yaml --old old.yaml --explain").exits(0).prints(
        "  entry: widgets/tier at spec.tier applied\n    written    \"premium\"\n    normalized \"gold\"\n    \
         expected   \"gold\"\n    stored     \"gold\"\n",
    );
    let line = sandbox.admit("-f new.yaml --old old.yaml --explain -o json").lines().remove(0);
    let expected = json!([{
        "contract": "widgets", "field": "tier", "path": "spec.tier", "applied": true,
        "written": "premium", "normalized": "gold", "expected": "gold", "stored": "gold",
    }]);
    assert_eq!(line["explain"], expected);
}

#[test]
fn explain_tells_a_default_from_a_written_value() {
    let run = Sandbox::new().with("w.yaml", BARE).admit("-f w.yaml --explain").exits(0);
    run.prints("written    absent\n    normalized \"silver\"\n");
}

#[test]
fn explain_says_why_an_entry_did_not_apply() {
    let contract = CONTRACT.replace("    aliases:", "    when: has(object.spec)\n    aliases:");
    let run = Sandbox::new().with("contract.yaml", contract).with("w.yaml", BARE).admit("-f w.yaml --explain").exits(0);
    run.prints("widgets/tier at spec.tier did not apply: ").prints("when");
}

#[test]
fn a_named_user_or_group_can_be_exempt() {
    let sandbox = changing("gold", "tin").with("contract.yaml", contract_with("exempt: {users: [ci], groups: [ops]}"));
    sandbox.admit("-f new.yaml --user dev --group devs").exits(1).prints("Invalid");
    sandbox.admit("-f new.yaml --user ci").exits(0);
    sandbox.admit("-f new.yaml --group devs --group ops").exits(0);
}

#[test]
fn a_kind_that_nearly_is_a_target_gets_a_note() {
    for (from, to) in [("Widget", "widget"), ("example.com", "exmaple.com")] {
        let run = Sandbox::new().with("w.yaml", BARE.replace(from, to)).admit("-f w.yaml").exits(0);
        run.prints("1 that no contract targets").remarks("is not the target example.com/v1 Widget");
    }
}

#[test]
fn live_needs_a_cluster_and_cluster_flags_need_live() {
    let sandbox = changing("gold", "gold");
    sandbox.admit("-f new.yaml --live").fails_with(&["no cluster is configured"]);
    sandbox.admit("-f new.yaml --context prod").fails_with(&["--live"]);
    sandbox.admit("-f new.yaml --old old.yaml --live").fails_with(&["cannot be used with"]);
}

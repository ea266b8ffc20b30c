//! What release 0.1.0 promised its users. Additions pass; the files beside this one are frozen copies.
//!
//! With `LOCKSTEP_BIN` these run on the released binary itself. Never edit them to fit a change.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, repository, widget, yaml};

/// Each line has every flag of a command in one of its spellings.
const COMMAND_LINES: [&str; 22] = [
    "run --listen 127.0.0.1:1 --admin-listen 127.0.0.1:2 --namespace a --webhook-url https://127.0.0.1:1",
    "run --cert-dir a --log-format json --shutdown-delay 1",
    "run --log-format text",
    "admit -c a b -f a b -n a -o json --old a b --prune --explain",
    "admit --contract a --filename a --namespace a --output text --operator-namespace a",
    "admit --user a --group a --group b --param a=1 --param b=2",
    "admit --live --server-side --field-manager a --kubeconfig a --context a --as a --as-group a",
    "test a b --junit a --fail-untripped -v",
    "test --verbose",
    "lint -c a b -f a b -o json --crd a b --seed 1 --param a=1",
    "lint --contract a --filename a --output text",
    "doctor a b/c -n a -l a -o wide --rate 0 --concurrency 1 --chunk-size 1",
    "doctor --namespace a --selector a --output json --kubeconfig a --context a --as a --as-group a",
    "doctor -A -o text",
    "doctor --all-namespaces",
    "crd",
    "schema",
    "completions bash",
    "completions elvish",
    "completions fish",
    "completions powershell",
    "completions zsh",
];

fn run_on_frozen_files(arguments: &str) -> Run {
    let frozen = repository().join("crates/lockstep/tests/cli/released");
    Run::of(Sandbox::new().command(arguments).current_dir(frozen), b"")
}

#[track_caller]
fn assert_has(object: &Value, expected: &Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(object.get(key), Some(value), "{key} of {object}");
    }
}

#[test]
fn released_contracts_pass_their_suites() {
    run_on_frozen_files("test contracts --fail-untripped").exits(0);
    run_on_frozen_files("test formats/v1alpha1.yaml").exits(0).prints("13 passed, 0 failed");
    run_on_frozen_files("admit -c sample/contract.yaml -f sample/database.yaml").exits(0).prints("1 admitted");
}

#[test]
fn released_contracts_lint_clean() {
    run_on_frozen_files("lint -c contracts").exits(0);
    run_on_frozen_files("lint -c sample/contract.yaml --crd sample/crd.yaml -f sample/database.yaml").exits(0);
}

#[test]
fn released_contracts_are_in_the_catalogue() {
    for folder in std::fs::read_dir(repository().join("crates/lockstep/tests/cli/released/contracts")).unwrap() {
        let name = folder.unwrap().file_name().into_string().unwrap();
        Sandbox::new().run(&format!("catalogue {name}")).exits(0).prints(&format!("name: {name}\n"));
    }
}

/// One line for each key's type, each allowed value and each key that is required.
fn facts_of(schema: &Value, path: &str, facts: &mut BTreeSet<String>) {
    let items = |key| schema[key].as_array().into_iter().flatten();
    facts.insert(format!("{path} {}", schema["type"].as_str().unwrap_or("any")));
    facts.extend(items("enum").map(|value| format!("{path} = {value}")));
    facts.extend(items("required").map(|key| format!("{path}.{} required", key.as_str().unwrap())));
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        facts_of(property, &format!("{path}.{key}"), facts);
    }
    if let Some(item) = schema.get("items") {
        facts_of(item, &format!("{path}[]"), facts);
    }
}

#[test]
fn released_keys_of_a_contract_keep_their_types_and_no_more_are_required() {
    let crd: Value = serde_saphyr::from_str(&Sandbox::new().run("crd").exits(0).stdout).unwrap();
    assert_has(&crd["spec"], &json!({"group": "lockstep.dev", "scope": "Cluster"}));
    assert_has(&crd["spec"]["names"], &json!({"kind": "FieldContract", "plural": "fieldcontracts"}));
    let version = crd["spec"]["versions"].as_array().unwrap().iter().find(|it| it["name"] == "v1alpha1").unwrap();
    assert_eq!(version["served"], true);

    let mut current = BTreeSet::new();
    facts_of(&version["schema"]["openAPIV3Schema"], "", &mut current);
    let released: BTreeSet<_> = include_str!("resource.txt").lines().map(str::to_owned).collect();
    let lost: Vec<_> = released.difference(&current).collect();
    assert!(lost.is_empty(), "{lost:?}");
    for required in current.difference(&released).filter_map(|fact| fact.strip_suffix(" required")) {
        let (parent, _) = required.rsplit_once('.').unwrap();
        assert!(!released.contains(&format!("{parent} object")), "{required} is newly required");
    }
}

#[test]
fn released_flags_are_taken() {
    // What comes before `--help` is parsed, and nothing runs.
    let sandbox = Sandbox::new();
    for line in COMMAND_LINES {
        sandbox.run(&format!("{line} --help")).exits(0);
    }
    sandbox.run("admit --no-such-flag --help").exits(2);
    sandbox.run("admit -o no-such-format --help").exits(2);
    sandbox.run("-V").exits(0);
    sandbox.run("--version").exits(0);
}

#[test]
fn released_flags_keep_their_defaults() {
    for (command, defaults) in [
        ("run", &["127.0.0.1:9443", "127.0.0.1:8080", "lockstep-system", "text"][..]),
        ("admit", &["kubectl", "lockstep-system", "text"]),
        ("lint", &["0", "text"]),
        ("doctor", &["text", "100", "8"]),
    ] {
        let help = Sandbox::new().run(&format!("{command} --help")).exits(0);
        defaults.iter().fold(help, |help, default| help.prints(&format!("[default: {default}]")));
    }
    Sandbox::new().run("run --help").prints("[env: POD_NAMESPACE=");
}

fn good_and_bad_files() -> Sandbox {
    let suite = |allowed: bool| {
        let case = json!({"name": "tin", "create": "bad.yaml", "expect": {"allowed": allowed}});
        let (version, kind) = ("lockstep.dev/v1alpha1", "FieldContractTest");
        json!({"apiVersion": version, "kind": kind, "contract": "contract.yaml", "cases": [case]}).to_string()
    };
    Sandbox::new()
        .with("good.yaml", yaml(&[widget("w", "gold")]))
        .with("bad.yaml", yaml(&[widget("w", "tin")]))
        .with("other.yaml", "{apiVersion: v1, kind: Service, metadata: {name: s}}")
        .with("broken.yaml", crate::support::CONTRACT.replace("params.tier", "params.teir"))
        .with("passes.yaml", suite(false))
        .with("fails.yaml", suite(true))
}

#[test]
fn released_exit_codes_tell_clean_from_found_from_unable() {
    let sandbox = good_and_bad_files();
    for (arguments, status) in [
        ("admit -c contract.yaml -f good.yaml", 0),
        ("admit -c contract.yaml -f other.yaml", 0),
        ("admit -c contract.yaml -f bad.yaml", 1),
        ("admit -c contract.yaml --old good.yaml", 1),
        ("admit -c broken.yaml -f good.yaml", 2),
        ("admit -c contract.yaml -f missing.yaml", 2),
        ("test passes.yaml", 0),
        ("test passes.yaml --fail-untripped", 1),
        ("test fails.yaml", 1),
        ("test good.yaml", 2),
        ("lint -c contract.yaml", 0),
        ("lint -c broken.yaml", 1),
        ("lint -c missing.yaml", 2),
        ("doctor", 2),
        ("no-such-command", 2),
    ] {
        assert_eq!(sandbox.run(arguments).status, Some(status), "{arguments}");
    }
}

#[test]
fn released_json_keys_keep_their_meaning() {
    let sandbox = good_and_bad_files();
    let lines = sandbox.admit("-f bad.yaml other.yaml --old good.yaml --explain -o json").lines();
    let (refused, skipped) = (&lines[0], &lines[1]);
    assert_has(
        refused,
        &json!({"allowed": false, "operation": "UPDATE", "object": widget("w", "tin"), "warnings": []}),
    );
    let entry = json!({"contract": "widgets", "field": "tier", "path": "spec.tier"});
    let invalid = refused["violations"].as_array().unwrap().iter().find(|it| it["reason"] == "Invalid").unwrap();
    assert_has(invalid, &entry);
    assert_has(invalid, &json!({"message": "must be gold or silver", "tolerated": false}));
    let values = json!({"applied": true, "written": "tin", "normalized": "tin", "expected": "gold", "stored": "gold"});
    assert_has(&refused["explain"][0], &entry);
    assert_has(&refused["explain"][0], &values);
    assert_has(skipped, &json!({"allowed": true, "operation": "CREATE", "violations": []}));
    assert!(skipped["skipped"].is_string(), "{skipped}");

    let finding = sandbox.run("lint -c broken.yaml -o json").lines().remove(0);
    let place = json!({"check": "InvalidContract", "contract": "widgets", "file": "broken.yaml", "line": 14});
    assert_has(&finding, &place);
    assert!(finding["column"].is_u64() && finding["message"].is_string() && finding["fix"].is_string(), "{finding}");
    assert_eq!(finding.get("suite"), Some(&Value::Null));
}

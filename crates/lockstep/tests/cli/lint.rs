//! `lockstep lint` as a command. The checks themselves are tested in `lockstep-core`.

use serde_json::{Value, json};

use crate::support::{CONTRACT, Sandbox, repository, widget};

fn findings(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    sandbox.run(&format!("lint -o json {arguments}")).exits(1).lines()
}

fn with_fields(name: &str, fields: &Value) -> String {
    let spec = json!({"targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}], "fields": fields});
    json!({"apiVersion": "lockstep.dev/v1alpha1", "kind": "FieldContract", "metadata": {"name": name}, "spec": spec})
        .to_string()
}

#[test]
fn a_finding_has_its_file_line_caret_and_fix() {
    let sample = |name| std::fs::read_to_string(repository().join("config/samples").join(name)).unwrap();
    let sandbox = Sandbox::new().with("good.yaml", sample("contract.yaml")).with("crd.yaml", sample("crd.yaml"));
    let sandbox = sandbox.with("typo.yaml", sample("contract.yaml").replace("spec.storageClass", "spec.storageClas"));
    sandbox.run("lint -c good.yaml --crd crd.yaml").exits(0);

    let shown = sandbox.run("lint -c typo.yaml --crd crd.yaml").exits(1).stderr;
    for part in ["[Pruned]", "typo.yaml:11:16", "^", "fix: did you mean `storageClass`?", "1 finding in 1 contract"] {
        assert!(shown.contains(part), "{part}: {shown}");
    }
}

#[test]
fn compile_faults_are_findings_and_do_not_hide_the_other_contracts() {
    let positional = json!([{"name": "a", "path": "spec.parts[*].role", "updatePolicy": "Immutable"}]);
    let sandbox = Sandbox::new().with("broken.yaml", CONTRACT.replace("params.tier", "params.teir"));
    let found = findings(&sandbox.with("b.json", with_fields("b", &positional)), "-c broken.yaml b.json");
    let summary: Vec<_> =
        found.iter().map(|finding| json!([finding["check"], finding["file"], finding["line"]])).collect();
    assert_eq!(summary, [json!(["InvalidContract", "broken.yaml", 14]), json!(["PositionalPairing", "b.json", 1])]);
    assert_eq!(found[0]["fix"], "did you mean `tier`?");
}

#[test]
fn two_contracts_that_fight_are_one_finding() {
    let rival = with_fields("rival", &json!([{"name": "a", "path": "spec.tier", "value": "gold"}]));
    let found = findings(&Sandbox::new().with("rival.json", rival), "-c contract.yaml rival.json");
    assert!(matches!(&found[..], [only] if only["check"] == "Conflict" && only["contract"] == "rival"), "{found:?}");
}

#[test]
fn a_stuck_object_is_printed_as_a_suite_that_passes() {
    let fields = json!([
        {"name": "whole", "path": "spec", "validations": [{"rule": "self.?tier.orValue('') != 'tin'"}]},
        {"name": "tier", "path": "spec.tier", "updatePolicy": "Immutable"},
    ]);
    let sandbox =
        Sandbox::new().with("c.json", with_fields("c", &fields)).with("w.json", widget("w", "gold").to_string());
    let run = sandbox.run("lint -c c.json -f w.json").exits(1);
    assert!(run.stderr.contains(r#"stored with spec.tier "tin" can never conform"#), "{}", run.stderr);
    assert_eq!(run, sandbox.run("lint -c c.json -f w.json"));

    let played = sandbox.with("stuck.yaml", run.stdout).run("test -v stuck.yaml").exits(0);
    assert!(played.stdout.contains("tier refuses the repair as Immutable"), "{played:?}");
}

#[test]
fn a_crd_or_a_sample_that_nothing_is_checked_against_is_an_error() {
    let sandbox = Sandbox::new().with("other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}");
    for (flag, cause) in [("--crd", "no CustomResourceDefinition"), ("-f", "no object of a kind")] {
        sandbox.run(&format!("lint -c contract.yaml {flag} other.yaml")).fails_with(&[cause]);
    }
}

#[test]
fn a_note_leaves_the_exit_status_and_the_json_alone_and_tells_what_was_not_checked() {
    let fields = json!([{"name": "a", "path": "spec.tier", "value": "tin", "updatePolicy": "Immutable"}]);
    let run = Sandbox::new().with("c.json", with_fields("c", &fields)).run("lint -c c.json -o json").exits(0);
    assert!(run.stdout.is_empty() && run.stderr.contains("[NeverGained]"), "{run:?}");
    assert!(run.stderr.contains("give its CRD with --crd"), "{run:?}");
}

#[test]
fn a_misspelt_built_in_target_is_a_finding() {
    let widgets = with_fields("c", &json!([{"name": "a", "path": "spec.replicas", "required": true}]));
    let misspelt = widgets.replace("example.com/v1", "apps/v1").replace("Widget", "Deploymnet");
    let found = findings(&Sandbox::new().with("c.json", misspelt), "-c c.json");
    assert!(matches!(&found[..], [only] if only["fix"] == "did you mean `apps/v1 Deployment`?"), "{found:?}");
}

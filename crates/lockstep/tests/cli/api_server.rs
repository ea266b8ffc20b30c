//! `admit` and `test` in the API server's part. `e2e/tests/offline` compares that with a real one.

use serde_json::{Value, json};

use crate::support::{Sandbox, contract_with, widget};

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget}
  versions:
  - &version
    name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec: {type: object, properties: {tier: {type: string}, size: {type: integer, default: 1, maximum: 9}}}
  - {<<: *version, name: v2}
";

const DEPLOYMENTS: &str = "\
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata: {name: deployments}
spec:
  targets: [{apiVersion: apps/v1, kind: Deployment}]
  subresources: [scale, status]
  fields:
  - {name: replicas, path: spec.replicas, required: true, validations: [{rule: self < 5}]}
  - {name: tty, path: 'spec.template.spec.containers[name=*].tty', value: true}
  - {name: team, path: metadata.annotations.team, updatePolicy: Immutable}
";

fn deployment(patch: &Value) -> Value {
    let spec = json!({"selector": {}, "template": {"spec": {"containers": [{"name": "a", "image": "a"}]}}});
    let mut object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d"}, "spec": spec});
    json_patch::merge(&mut object, patch);
    object
}

fn with_spec(spec: Value) -> String {
    let mut object = widget("w", "");
    object["spec"] = spec;
    object.to_string()
}

fn suite(keys: &str, base: &Value, cases: &str) -> String {
    format!(
        "apiVersion: lockstep.dev/v1alpha1\nkind: FieldContractTest\ncontract: contract.yaml\n{keys}\nbase: {base}\ncases:{cases}"
    )
}

#[test]
fn the_kinds_defaults_come_first_only_when_asked_and_are_not_shown_as_set() {
    let sandbox = Sandbox::new().with("contract.yaml", DEPLOYMENTS).with("d.json", deployment(&json!({})).to_string());
    assert_eq!(sandbox.admit("-f d.json -o json").verdicts(), ["CREATE d Required"]);
    assert_eq!(sandbox.admit("-f d.json -o json --api-server").lines()[0]["object"]["spec"]["replicas"], 1);
    let run = sandbox.admit("-f d.json --api-server").exits(0);
    let written: Vec<_> = run.stdout.lines().filter(|line| line.starts_with("  ")).collect();
    assert_eq!(written, ["  set: spec.template.spec.containers[0].tty = true"]);
}

#[test]
fn a_crd_prunes_and_refuses() {
    let sandbox = Sandbox::new().with("crd.yaml", CRD);
    let admit = |spec, flags| sandbox.pipe(with_spec(spec), &format!("admit -c contract.yaml -f - {flags}"));
    let line = admit(json!({"sise": 3}), "--crd crd.yaml -o json").exits(0).lines().remove(0);
    assert_eq!(line["object"]["spec"], json!({"size": 1, "tier": "silver"}));
    assert_eq!(line["warnings"], json!(["unknown field \"spec.sise\""]));
    admit(json!({"size": 10}), "--crd crd.yaml").exits(1).prints("spec.size: is 10, and the schema wants at most 9");
    let line = admit(json!({"size": 10}), "--crd crd.yaml -o json").lines().remove(0);
    assert_eq!((&line["allowed"], &line["serverErrors"][0]["path"]), (&json!(false), &json!("spec.size")));
    admit(json!({"tier": "x".repeat(3 << 20)}), "--crd crd.yaml").exits(1).prints("more than 3 MiB");
    let misnamed = sandbox.pipe(widget("My_W", "gold").to_string(), "admit -c contract.yaml -f - --crd crd.yaml");
    misnamed.exits(1).prints("metadata.name: \"My_W\" must");
    admit(json!({}), "--api-server").exits(0).remarks("no schema is known for example.com/v1 Widget");
    admit(json!({}), "--crd contract.yaml").fails_with(&["contract.yaml holds no CustomResourceDefinition"]);
}

#[test]
fn the_validator_sees_a_generated_name_and_the_defaulter_does_not() {
    let fields = "  fields:\n  - {name: named, path: spec.named, valueExpression: has(object.metadata.name)}\n  \
                  - {name: name, path: metadata.name, required: true}\n";
    let mut object = widget("w", "gold");
    object["metadata"] = json!({"generateName": "w-"});
    let sandbox = Sandbox::new().with("w.json", object.to_string());
    let sandbox = sandbox.with("contract.yaml", contract_with("").replace("  fields:\n", fields));
    for (flag, name) in [("", Value::Null), ("--api-server", json!("w-x7k2p"))] {
        let object = sandbox.admit(&format!("-f w.json -o json {flag}")).exits(0).lines()[0]["object"].clone();
        assert_eq!((&object["spec"]["named"], &object["metadata"]["name"]), (&json!(false), &name));
    }
}

#[test]
fn another_version_is_converted_by_its_crd_or_else_never_passes() {
    let in_v2 = |tier| widget("w", tier).to_string().replace("/v1", "/v2");
    let sandbox = Sandbox::new().with("good.json", in_v2("gold")).with("bad.json", in_v2("tin")).with("crd.yaml", CRD);
    sandbox.admit("-f good.json").exits(2).prints("example.com/v2 Widget cannot be converted here; give its CRD");
    sandbox.admit("-f bad.json").exits(1).remarks("judged as it is");
    let line = sandbox.admit("-f good.json --crd crd.yaml -o json").exits(0).lines().remove(0);
    assert_eq!(line["object"]["apiVersion"], "example.com/v2");
    let sandbox = sandbox.with("crd.yaml", format!("{CRD}  conversion: {{strategy: Webhook}}\n"));
    assert_eq!(sandbox.admit("-f good.json --crd crd.yaml -o json").exits(2).lines()[0]["allowed"], false);
    let sandbox = sandbox.with("contract.yaml", contract_with("exempt: {apiVersions: [example.com/v2]}"));
    sandbox.admit("-f bad.json").exits(0);
}

#[test]
fn a_subresource_writes_only_its_part_and_reaches_only_contracts_that_list_it() {
    let sandbox = Sandbox::new()
        .with("contract.yaml", DEPLOYMENTS)
        .with("old.json", deployment(&json!({"spec": {"replicas": 1}})).to_string())
        .with(
            "new.json",
            deployment(&json!({"metadata": {"annotations": {"team": "a"}}, "spec": {"replicas": 7}})).to_string(),
        );
    for (name, verdict) in [("scale", "Invalid"), ("status", "Immutable"), ("resize", "skipped")] {
        let run = sandbox.admit(&format!("-f new.json --old old.json -o json --subresource {name}"));
        assert_eq!(run.verdicts(), [format!("UPDATE d {verdict}")]);
        assert!(run.lines()[0]["violations"][1].is_null());
    }
    sandbox.admit("-f new.json --subresource scale").fails_with(&["only a stored object has a /scale"]);
}

#[test]
fn a_captured_scale_is_judged_by_its_parent() {
    let scale = |replicas| json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": "d"}, "spec": {"replicas": replicas}});
    let request = json!({
        "uid": "1", "operation": "UPDATE", "namespace": "x", "name": "d", "subResource": "scale",
        "kind": {"group": "autoscaling", "version": "v1", "kind": "Scale"},
        "resource": {"group": "apps", "version": "v1", "resource": "deployments"},
        "object": scale(7), "oldObject": scale(1),
    });
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let sandbox = Sandbox::new()
        .with("contract.yaml", DEPLOYMENTS)
        .with("review.json", review.to_string())
        .with("old.json", deployment(&json!({"spec": {"replicas": 1}})).to_string());
    assert_eq!(sandbox.admit("-f review.json --old old.json -o json").verdicts(), ["UPDATE d Invalid"]);
    sandbox.admit("-f review.json").fails_with(&["give that object with --old"]);
}

#[test]
fn a_suite_plays_the_server_and_its_patch_has_none_of_the_servers_defaults() {
    let cases = "
- name: life
  steps:
  - create: {}
    expect: {allowed: true, patch: {spec: {template: {spec: {containers: [{name: a, image: a, tty: true}]}}}}}
  - {update: {spec: {replicas: null}}, expect: {allowed: true, patch: {}}}
  - {update: {spec: {replicas: 7}}, request: {subresource: scale}, expect: {allowed: false, reason: Invalid}}
  - {update: {spec: {replicas: 7}}, request: {subresource: status}, expect: {allowed: true}}
  - {update: {spec: {replicas: many}}, expect: {allowed: false, path: spec.replicas, message: wants integer}}
";
    let sandbox = Sandbox::new().with("contract.yaml", DEPLOYMENTS);
    sandbox.pipe(suite("apiServer: true", &deployment(&json!({})), cases), "test -").exits(0).prints("1 passed");
}

#[test]
fn a_suite_with_a_crd_tells_the_servers_refusal_from_the_contracts() {
    let run = |keys, case: &str| {
        let suite = suite(keys, &widget("w", "gold"), &format!("\n- {{name: a, {case}}}"));
        Sandbox::new().with("crd.yaml", CRD).with("tests.yaml", suite).run("test tests.yaml")
    };
    let case = "create: {spec: {size: 10}}, expect: {allowed: false, reason: Invalid}";
    run("crd: crd.yaml", case).exits(1).prints("at most 9 (API server)");
    run("crd: crd.yaml", "stored: {spec: {size: 10}}, update: {status: {a: 1}}, expect: {allowed: true}").exits(0);
    for (keys, case, mistake) in [
        ("crd: contract.yaml", case, "holds no CustomResourceDefinition"),
        ("crd: crd.yaml\napiServer: false", case, "remove one of the two"),
        ("crd: crd.yaml", "create: {apiVersion: example.com/v3}, expect: {allowed: true}", "does not serve"),
        ("", "create: {}, request: {subresource: status}, expect: {allowed: true}", "only an `update`"),
        ("", "stored: {}, update: {}, request: {subresource: log}, expect: {allowed: true}", "`log` is none of"),
    ] {
        let run = run(keys, case).exits(2);
        assert!(format!("{}{}", run.stdout, run.stderr).contains(mistake), "{run:?}");
    }
}

//! The webhook configurations.

use anyhow::{Result, ensure};
use lockstep_e2e::eventually;
use lockstep_e2e::fixtures::merged;
use serde_json::{Value, json};

use crate::support::{HOME, Subject, TOO_BIG, shared, small};

/// Each entry's failure policy and operations.
fn entries(configuration: &Value) -> Value {
    let webhooks = configuration["webhooks"].as_array().into_iter().flatten();
    webhooks.map(|webhook| json!([webhook["failurePolicy"], webhook["rules"][0]["operations"]])).collect()
}

#[test]
fn a_contract_registers_only_the_operations_that_it_needs() -> Result<()> {
    let subject = Subject::new("Shape")?;
    let defaulted = json!({"name": "a", "path": "spec.a", "value": "x", "updatePolicy": "Derived"});
    let restored = merged(defaulted.clone(), json!({"onRemoval": "Restore"}));
    let deletion = json!([{"name": "keep"}]);
    let writes = json!([["Fail", ["CREATE", "UPDATE"]], ["Ignore", ["UPDATE"]]]);
    let built_in = json!({"targets": [{"apiVersion": "v1", "kind": "PodTemplate"}]});
    for (spec, mutating, validating) in [
        // A Go client's round trip of a custom resource may have to be undone.
        (small(), json!([["Fail", ["UPDATE"]], ["Ignore", ["UPDATE"]]]), writes.clone()),
        (json!({"fields": [defaulted]}), writes.clone(), writes.clone()),
        (merged(small(), built_in.clone()), json!([]), writes.clone()),
        (merged(json!({"fields": [defaulted]}), built_in.clone()), json!([["Fail", ["CREATE"]]]), writes.clone()),
        (merged(json!({"fields": [restored]}), built_in), writes.clone(), writes),
        (json!({"deletion": deletion}), json!([]), json!([["Ignore", ["DELETE"]]])),
        (
            merged(small(), json!({"deletion": deletion, "whileTerminating": "Skip"})),
            json!([["Fail", ["UPDATE"]]]),
            json!([["Fail", ["CREATE", "UPDATE"]], ["Ignore", ["DELETE"]]]),
        ),
        (
            json!({"fields": [defaulted], "enforcement": "Warn"}),
            json!([["Ignore", ["CREATE", "UPDATE"]], ["Ignore", ["UPDATE"]]]),
            json!([["Ignore", ["CREATE", "UPDATE"]], ["Ignore", ["UPDATE"]]]),
        ),
        (json!({"fields": [defaulted], "enforcement": "Audit"}), json!([]), json!([])),
    ] {
        subject.guard(spec.clone())?;
        assert_eq!(entries(&subject.configuration("mutating")?), mutating, "{spec}");
        assert_eq!(entries(&subject.configuration("validating")?), validating, "{spec}");
    }
    Ok(())
}

#[test]
fn a_configuration_belongs_to_its_contract_and_names_its_generation() -> Result<()> {
    let subject = Subject::new("Owner")?;
    subject.guard(small())?;
    subject.guard(json!({"fields": [{"name": "a", "path": "spec.a", "value": 1}]}))?;
    let uid = subject.kubectl.get("fieldcontract/owner")?["metadata"]["uid"].take();

    let configuration = subject.configuration("mutating")?;
    assert_eq!(configuration["metadata"]["ownerReferences"][0]["uid"], uid);
    assert_eq!(configuration["metadata"]["labels"]["app.kubernetes.io/managed-by"], "lockstep");
    let webhook = &configuration["webhooks"][0];
    assert_eq!((&webhook["matchPolicy"], &webhook["reinvocationPolicy"]), (&json!("Equivalent"), &json!("IfNeeded")));
    let url = webhook["clientConfig"]["url"].as_str().unwrap();
    assert!(url.ends_with(&format!("/mutate/owner/{}/2", uid.as_str().unwrap())), "{url}");
    Ok(())
}

#[test]
fn the_system_namespaces_and_exempt_users_are_left_alone() -> Result<()> {
    let subject = Subject::new("Exemption")?;
    subject.guard(merged(small(), json!({"exempt": {"users": ["migrator"]}})))?;
    let bad = subject.object("bad", json!({"size": 99}));
    for namespace in ["kube-system", HOME] {
        subject.kubectl.in_namespace(namespace).create(&bad).ok()?;
    }
    let as_user =
        |name: &str| subject.kubectl.with_flag(&format!("--as={name}")).with_flag("--as-group=system:masters");
    as_user("somebody").create(&bad).refused(&[TOO_BIG])?;
    as_user("migrator").create(&bad).ok()?;

    assert_eq!(subject.wait_for_counts(1, 1)?["violations"][0]["object"], "exemption/bad");
    assert_eq!(shared()?.1.metrics()?.count("lockstep_admission_requests_total", &[("contract", "exemption")]), 1);
    Ok(())
}

#[test]
fn an_unrelated_update_stays_inside_the_api_server() -> Result<()> {
    let subject = Subject::new("Bystander")?;
    subject.guard(small())?;
    subject.create("a", json!({"size": 1}))?;
    let labels = [("contract", "bystander"), ("operation", "UPDATE")];
    let calls = || anyhow::Ok(shared()?.1.metrics()?.count("lockstep_admission_requests_total", &labels));

    subject.kubectl.patch(&subject.at("a"), json!({"metadata": {"labels": {"a": "b"}}, "spec": {"other": 1}})).ok()?;
    assert_eq!(calls()?, 0);
    subject.kubectl.patch(&subject.at("a"), json!({"spec": {"size": 2}})).ok()?;
    assert_eq!(calls()?, 2, "one to the defaulter, and one to the validator");
    Ok(())
}

#[test]
fn an_edited_or_deleted_configuration_is_put_back() -> Result<()> {
    let subject = Subject::new("Tamper")?;
    subject.guard(small())?;
    let original = subject.configuration("validating")?;
    let name = "validatingwebhookconfiguration/lockstep-tamper";
    subject.kubectl.run(&format!("annotate {name} example.com/note=mine")).ok()?;

    for (damage, keeps_note) in [
        (
            format!(
                r#"patch {name} --type=json -p '[{{"op":"replace","path":"/webhooks/0/failurePolicy","value":"Ignore"}}]'"#
            ),
            true,
        ),
        (
            format!(
                r#"patch {name} --type=merge -p '{{"webhooks":null,"metadata":{{"labels":null,"ownerReferences":null}}}}'"#
            ),
            true,
        ),
        (format!("delete {name} --wait=false"), false),
    ] {
        subject.kubectl.run(&damage).ok()?;
        let restored = eventually(&format!("`{damage}` to be undone"), || {
            let stored = subject.configuration("validating")?;
            ensure!(stored["webhooks"] == original["webhooks"], "it is {stored}");
            Ok(stored)
        })?;
        assert_eq!(restored["metadata"]["ownerReferences"], original["metadata"]["ownerReferences"]);
        assert_eq!(restored["metadata"]["annotations"]["example.com/note"] == "mine", keeps_note);
    }
    eventually("the restored configuration to be in force", || subject.expect_guarded())
}

#[test]
fn a_configuration_that_the_api_server_refuses_is_reported_and_stops_no_other() -> Result<()> {
    let (subject, other) = (Subject::new("Unwelcome")?, Subject::new("Welcome")?);
    let policy = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "unwelcome"}, "spec": spec});
    let rule = json!({
        "apiGroups": ["admissionregistration.k8s.io"], "apiVersions": ["v1"], "operations": ["CREATE"],
        "resources": ["validatingwebhookconfigurations"], "resourceNames": ["lockstep-unwelcome"],
    });
    let refusal = json!({
        "matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false", "message": "not here"}],
    });
    subject.kubectl.create(policy("ValidatingAdmissionPolicy", refusal)).ok()?;
    let binding = json!({"policyName": "unwelcome", "validationActions": ["Deny"]});
    subject.kubectl.create(policy("ValidatingAdmissionPolicyBinding", binding)).ok()?;
    let trial = merged(
        policy("ValidatingWebhookConfiguration", Value::Null),
        json!({"metadata": {"name": "lockstep-unwelcome"}, "spec": null}),
    );
    eventually("the policy to be in force", || {
        subject.kubectl.with_flag("--dry-run=server").create(&trial).refused(&["not here"])
    })?;

    subject.kubectl.apply(subject.contract(small())).ok()?;
    let message = subject.wait_for_condition("Ready", "RegistrationFailed")?;
    assert!(message.contains("not here"), "{message}");

    other.guard(small())?;
    other.expect_guarded()?;
    subject.kubectl.run("delete validatingadmissionpolicybinding/unwelcome").ok()?;
    subject.kubectl.wait_ready("unwelcome")?;
    subject.expect_guarded()
}

#[test]
fn a_kind_named_in_several_versions_is_judged_and_counted_once() -> Result<()> {
    let subject = Subject::with_crd(&shared()?.0, "Polyglot", |spec| {
        let version = |name| merged(spec["versions"][0].clone(), json!({"name": name, "storage": name == "v1"}));
        spec["versions"] = json!(["v1", "v2", "v3"].map(version));
    })?;
    subject.create("legacy", json!({"size": 99}))?;
    let targets =
        ["v0", "v1", "v2"].map(|name| json!({"apiVersion": format!("example.com/{name}"), "kind": "Polyglot"}));
    subject.guard(merged(small(), json!({"targets": targets})))?;
    subject.wait_for_counts(1, 1)?;

    for version in ["v1", "v2", "v3"] {
        let api_version = json!({"apiVersion": format!("example.com/{version}")});
        subject.kubectl.create(merged(subject.object("bad", json!({"size": 99})), api_version)).refused(&[TOO_BIG])?;
    }
    assert_eq!(shared()?.1.metrics()?.count("lockstep_admission_requests_total", &[("contract", "polyglot")]), 3);
    Ok(())
}

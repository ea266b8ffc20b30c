//! Contracts as they come, change and go.

use anyhow::{Result, ensure};
use lockstep_e2e::fixtures::{self, merged};
use lockstep_e2e::{ControlPlane, Operator, eventually};
use serde_json::{Value, json};

use crate::support::{Subject, TOO_BIG, shared, small};

#[test]
fn a_contract_takes_effect_on_apply_change_and_delete() -> Result<()> {
    let subject = Subject::new("Lifecycle")?;
    let kubectl = &subject.kubectl;
    let big = |name| subject.object(name, json!({"size": 99}));

    // No retries after Ready: it promises that the webhooks are in force.
    subject.guard(small())?;
    kubectl.create(big("a")).refused(&[TOO_BIG])?;
    subject.guard(merged(small(), json!({"enforcement": "Warn"})))?;
    kubectl.create(big("a")).warned(&[TOO_BIG])?;
    subject.guard(json!({"fields": [{"name": "colour", "path": "spec.colour", "value": "red"}]}))?;
    kubectl.create(big("b")).ok_without_warning()?;
    assert_eq!(kubectl.get(&subject.at("b"))?["spec"]["colour"], "red");
    assert!(shared()?.1.metrics()?.text.contains(r#"contract="lifecycle""#));

    kubectl.run("delete fieldcontract/lifecycle").ok()?;
    kubectl.wait_until_gone("mutatingwebhookconfiguration/lockstep-lifecycle")?;
    kubectl.create(big("c")).ok()?;
    assert_eq!(kubectl.get(&subject.at("c"))?["spec"], json!({"size": 99}));
    assert!(!shared()?.1.metrics()?.text.contains(r#"contract="lifecycle""#));
    Ok(())
}

#[test]
fn a_contract_that_does_not_compile_is_refused_at_apply_with_its_place() -> Result<()> {
    let subject = Subject::new("Faulty")?;
    subject.guard(small())?;
    let with_field =
        |field: Value| subject.contract(json!({"fields": [merged(json!({"name": "a", "path": "spec.a"}), field)]}));

    subject
        .kubectl
        .apply(with_field(json!({"when": "true && objetc.x"})))
        .refused(&["spec.fields[0].when", "objetc"])?;
    // Without strict validation, as Helm and most controllers send it.
    subject
        .kubectl
        .run_with_input("apply --validate=false -f -", with_field(json!({"updatePolcy": "Immutable"})))
        .refused(&["updatePolcy"])?;
    subject.expect_guarded()
}

#[test]
fn a_stored_contract_that_does_not_compile_stays_in_force_and_stops_no_other() -> Result<()> {
    let plane = ControlPlane::start()?;
    let mut operator = Operator::start(&plane)?;
    let (broken, sound) = (Subject::on(&plane, "Broken")?, Subject::on(&plane, "Sound")?);
    broken.guard(small())?;
    operator.kill();

    // The check fails open, so these are stored.
    let kubectl = &broken.kubectl;
    kubectl.apply(broken.contract(json!({"fields": [{"name": "a", "path": "spec.a", "whne": "true"}]}))).ok()?;
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    kubectl.create(fixtures::contract("abyss", "Broken", json!({"params": {"deep": deep}}))).ok()?;
    kubectl.apply(sound.contract(small())).ok()?;
    operator.replicas[0].restart()?;

    kubectl.wait_ready("sound")?;
    sound.expect_guarded()?;
    assert!(broken.wait_for_condition("Ready", "InvalidContract")?.contains("whne"));
    broken.expect_guarded()?;
    eventually("the unreadable contract to be reported", || {
        kubectl.run("get fieldcontract/abyss -o jsonpath={.status.conditions[0].reason}").printed("InvalidContract")
    })?;
    assert_eq!(operator.metrics()?.value("lockstep_contract_ready", &[("contract", "broken")]), Some(0.0));

    kubectl.run("label fieldcontract/broken still=editable").ok()?;
    broken.guard(small())?;
    broken.expect_guarded()
}

#[test]
fn each_target_is_guarded_while_it_is_served_and_each_change_is_an_event() -> Result<()> {
    let subject = Subject::new("Early")?;
    let kubectl = &subject.kubectl;
    let target = |version: &str, kind: &str| json!({"apiVersion": format!("example.com/{version}"), "kind": kind});
    let targets = json!({"targets": [target("v1", "Early"), target("v1", "Late")]});
    kubectl.apply(subject.contract(merged(small(), targets))).ok()?;
    assert!(subject.wait_for_condition("Ready", "TargetNotFound")?.contains("example.com/v1 Late"));
    subject.expect_guarded()?;

    kubectl.install_crd(fixtures::free_form_crd("Late"))?;
    kubectl.wait_ready("early")?;
    eventually("kubectl to know the kind", || kubectl.run("get lates").ok())?;
    kubectl.create(fixtures::object("Late", "big", json!({"spec": {"size": 99}}))).refused(&[TOO_BIG])?;

    kubectl.run("delete crd/lates.example.com").ok()?;
    subject.wait_for_condition("Ready", "TargetNotFound")?;
    let rules = subject.configuration("validating")?["webhooks"][0]["rules"].take();
    assert_eq!(rules.as_array().unwrap().iter().map(|rule| &rule["resources"][0]).collect::<Vec<_>>(), ["earlys"]);

    let events = "get events --field-selector=involvedObject.name=early -o jsonpath={.items[*].reason}";
    eventually("the Events", || {
        let reasons = kubectl.in_namespace("default").run(events).ok()?.stdout;
        ensure!(reasons.contains("TargetNotFound") && reasons.contains("InForce"), "they are {reasons}");
        Ok(())
    })
}

#[test]
fn kubectl_shows_the_columns_and_explains_the_fields() -> Result<()> {
    let subject = Subject::new("Column")?;
    subject.create("big", json!({"size": 99}))?;
    subject.create("little", json!({"size": 1}))?;
    subject.guard(small())?;
    subject.wait_for_counts(2, 1)?;

    let table = subject.kubectl.run("get fieldcontract/column").ok()?.stdout;
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().take(6).collect()).collect();
    assert_eq!(rows[0], ["NAME", "TARGET", "ENFORCEMENT", "READY", "OBJECTS", "VIOLATING"]);
    assert_eq!(rows[1], ["column", "Column", "Deny", "True", "2", "1"]);
    let explained = eventually("the schema to be published", || {
        subject.kubectl.run("explain fieldcontract.spec.fields.updatePolicy").ok()
    })?;
    assert!(explained.stdout.contains("What the field must be"), "{explained}");
    Ok(())
}

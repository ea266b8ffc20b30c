//! The records in the status of target objects.

use anyhow::{Result, ensure};
use lockstep_e2e::eventually;
use lockstep_e2e::fixtures::merged;
use serde_json::{Value, json};

use crate::support::{Subject, recorded, requests, shared, wait_for_renewals};

fn patches(subject: &Subject) -> Result<Vec<Value>> {
    let resource = format!("{}s", subject.name);
    requests(&shared()?.0, |event| event["verb"] == "patch" && event["objectRef"]["resource"] == *resource)
}

#[test]
fn a_record_is_filled_and_respelled_but_never_changed_or_made_from_a_bad_value() -> Result<()> {
    let subject = Subject::new("Memo")?;
    let kubectl = &subject.kubectl;
    // The value, the record before, and the record after.
    let cases = [
        ("absent", json!(null), json!(null), json!(null)),
        ("bad", json!("Bad"), json!(null), json!(null)),
        ("differing", json!("New"), json!("Other"), json!("Other")),
        ("empty", json!("Old"), json!(null), json!("New")),
        ("respelled", json!("New"), json!("Old"), json!("New")),
    ];
    for (name, value, before, _) in &cases {
        subject.create(name, json!({"mode": value}))?;
        kubectl.patch_status(&subject.at(name), json!({"status": {"mode": before, "theirs": 1}})).ok()?;
    }
    subject.guard(recorded())?;

    for (name, value, _, after) in cases.iter().rev() {
        kubectl.wait_for(&subject.at(name), "/status/mode", after.clone())?;
        let stored = kubectl.get(&subject.at(name))?;
        assert_eq!((&stored["spec"]["mode"], &stored["status"]["theirs"]), (value, &json!(1)), "{name}");
        assert_eq!(stored["metadata"]["finalizers"], Value::Null);
    }
    wait_for_renewals(&shared()?.1, 1)?;
    assert_eq!(patches(&subject)?.len(), 2);
    kubectl.patch(&subject.at("empty"), json!({"spec": {"mode": "Other"}})).refused(&["RecordMismatch"]).map(drop)
}

#[test]
fn each_of_many_records_is_written_once_through_the_status_subresource() -> Result<()> {
    let subject = Subject::new("Batch")?;
    subject.guard(recorded())?;
    subject.create_many(80, &json!({"mode": "Old"}))?;
    eventually("every record", || {
        subject.kubectl.run("get batchs -o jsonpath={.items[*].status.mode}").printed(&["New"; 80].join(" "))
    })?;

    let operator = &shared()?.1;
    wait_for_renewals(operator, 1)?;
    let patches = patches(&subject)?;
    assert_eq!(patches.len(), 80);
    assert!(patches.iter().all(|event| event["objectRef"]["subresource"] == "status"));
    let written = [("contract", "batch"), ("result", "written")];
    assert_eq!(operator.metrics()?.count("lockstep_record_writes_total", &written), 80);
    Ok(())
}

#[test]
fn no_record_is_written_under_audit_when_read_only_or_outside_the_selected_namespaces() -> Result<()> {
    let subject = Subject::new("Abstainer")?;
    subject.create("a", json!({"mode": "New"}))?;
    let mut read_only = recorded();
    read_only["fields"][0]["record"]["readOnly"] = true.into();
    subject.guard(merged(recorded(), json!({"enforcement": "Audit"})))?;
    subject.guard(read_only)?;
    subject.guard(merged(recorded(), json!({"namespaceSelector": {"matchLabels": {"record": "yes"}}})))?;
    wait_for_renewals(&shared()?.1, 1)?;
    assert_eq!(patches(&subject)?, [] as [Value; 0]);

    subject.kubectl.run("label namespace abstainer record=yes").ok()?;
    subject.kubectl.wait_for(&subject.at("a"), "/status/mode", "New")
}

#[test]
fn the_operator_backs_off_from_a_controller_that_keeps_reverting_the_record() -> Result<()> {
    let subject = Subject::new("Rival")?;
    subject.guard(recorded())?;
    subject.create("a", json!({"mode": "New"}))?;
    for _ in 0..4 {
        subject.kubectl.wait_for(&subject.at("a"), "/status/mode", "New")?;
        subject.kubectl.patch_status(&subject.at("a"), json!({"status": {"mode": "Old"}})).ok()?;
    }
    let message = subject.wait_for_condition("Recording", "RecordReverted")?;
    assert!(message.contains("rival/a") && message.contains("record.readOnly"), "{message}");

    // A busy machine can only make these gaps longer.
    let times = eventually("four writes in the audit log", || {
        let time =
            |event: &Value| event["requestReceivedTimestamp"].as_str().unwrap().parse::<k8s_openapi::jiff::Timestamp>();
        let times = patches(&subject)?.iter().map(time).collect::<Result<Vec<_>, _>>()?;
        ensure!(times.len() >= 4, "there are {}", times.len());
        Ok(times)
    })?;
    for (pair, least) in times.windows(2).zip([1, 2, 4]) {
        assert!(pair[1].duration_since(pair[0]).as_secs() >= least, "{times:?}");
    }

    subject.create("b", json!({"mode": "New"}))?;
    subject.kubectl.wait_for(&subject.at("b"), "/status/mode", "New")
}

#[test]
fn a_record_that_cannot_be_stored_is_reported_with_its_cause() -> Result<()> {
    let plane = &shared()?.0;
    let with_status = |status: Value| {
        move |spec: &mut Value| {
            spec["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = json!({"status": status});
        }
    };
    let only_other = json!({"type": "object", "properties": {"mode": {"type": "string", "enum": ["Other"]}}});
    for (subject, reason) in [
        (Subject::with_crd(plane, "Pruner", with_status(json!({"type": "object"})))?, "RecordPruned"),
        (Subject::with_crd(plane, "Rejecter", with_status(only_other))?, "RecordRejected"),
    ] {
        subject.guard(recorded())?;
        subject.create("a", json!({"mode": "hunter3"}))?;
        let message = subject.wait_for_condition("Recording", reason)?;
        assert!(message.contains(subject.kind) && !message.contains("hunter3"), "{message}");
    }
    assert!(!shared()?.1.replicas[0].log()?.contains("hunter3"));
    Ok(())
}

#[test]
fn a_record_too_long_to_wait_in_memory_is_written_whole_beside_a_short_one() -> Result<()> {
    let subject = Subject::new("Long")?;
    let long = "x".repeat(100_000);
    subject.create_many(3, &json!({"mode": "Old", "text": long}))?;
    let text =
        json!({"name": "text", "path": "spec.text", "updatePolicy": "Recorded", "record": {"path": "status.text"}});
    subject.guard(json!({"fields": [recorded()["fields"][0], text]}))?;
    for name in ["o-000", "o-001", "o-002"] {
        subject.kubectl.wait_for(&subject.at(name), "/status", json!({"mode": "New", "text": long}))?;
    }
    Ok(())
}

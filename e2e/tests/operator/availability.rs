//! Replicas and API servers that come and go.

use std::net::TcpStream;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lockstep_e2e::{ControlPlane, Operator, Scratch, eventually, http_get};
use serde_json::{Value, json};

use crate::support::{Subject, TOO_BIG, leader, requests, small_and_recorded, wait_for_renewals};

/// Calls a registered webhook as an API server would, with kubectl as the HTTPS client.
fn review(subject: &Subject, webhook: &Value, spec: Value) -> Result<Value> {
    let text = |key: &str| webhook["clientConfig"][key].as_str().context("the webhook has no URL or CA");
    let (server, path) = text("url")?.split_once("/validate/").context("it is no validator")?;
    let scratch = Scratch::new()?;
    let ca = scratch.write("ca.crt", BASE64_STANDARD.decode(text("caBundle")?)?)?;
    let kind = json!({"group": "example.com", "version": "v1", "kind": subject.kind});
    let request =
        json!({"uid": "1", "operation": "CREATE", "kind": kind, "userInfo": {}, "object": subject.object("a", spec)});
    let body = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let line = format!("create --server={server} --certificate-authority={} --raw=/validate/{path} -f -", ca.display());
    subject.kubectl.run_with_input(&line, body).json()
}

#[test]
fn the_other_replica_takes_over_from_a_killed_leader_and_from_a_stopped_one() -> Result<()> {
    let plane = ControlPlane::start()?;
    let mut operator = Operator::builder(&plane).replicas(2).arg("--shutdown-delay=600").start()?;
    let subject = Subject::on(&plane, "Relay")?;
    subject.guard(small_and_recorded())?;
    assert_eq!(operator.metrics()?.count("lockstep_leader", &[]), 1);
    let first = usize::from(leader(&subject.kubectl)? == operator.replicas[1].name());
    let second = 1 - first;
    let registered = subject.configuration("validating")?;

    operator.replicas[first].kill();
    subject.create("a", json!({"mode": "Old"}))?;
    subject.expect_guarded()?;
    subject.kubectl.wait_for(&subject.at("a"), "/status/mode", "New")?;
    assert_eq!(leader(&subject.kubectl)?, operator.replicas[second].name());

    operator.replicas[first].restart()?;
    let stopping = &mut operator.replicas[second];
    stopping.process()?.signal("TERM")?;
    eventually("the Lease to be released", || {
        ensure!(stopping.log()?.contains("released the Lease"), "it is not");
        Ok(())
    })?;
    let not_ready = http_get(stopping.admin_address(), "/readyz").unwrap_err();
    assert!(format!("{not_ready:#}").contains("503"), "{not_ready:#}");
    http_get(stopping.admin_address(), "/healthz")?;
    TcpStream::connect(stopping.webhook_address())?;
    subject.expect_guarded()?;
    // The second signal ends the delay.
    assert!(stopping.terminate()?.success());

    subject.create("b", json!({"mode": "Old"}))?;
    subject.kubectl.wait_for(&subject.at("b"), "/status/mode", "New")?;
    assert_eq!(subject.configuration("validating")?, registered);
    Ok(())
}

#[test]
fn the_operator_keeps_serving_while_the_api_server_is_away_and_then_catches_up() -> Result<()> {
    let mut plane = ControlPlane::start()?;
    let operator = Operator::start(&plane)?;
    let subject = Subject::on(&plane, "Survivor")?;
    subject.create("legacy", json!({"size": 99}))?;
    subject.guard(small_and_recorded())?;
    let (registered, conditions) = (subject.configuration("validating")?, subject.status()?["conditions"].take());

    plane.stop_api_server();
    eventually("the leader to step down", || {
        ensure!(operator.metrics()?.count("lockstep_leader", &[]) == 0, "it still leads");
        Ok(())
    })?;
    http_get(operator.replicas[0].admin_address(), "/readyz")?;
    assert!(review(&subject, &registered["webhooks"][0], json!({"size": 99}))?.to_string().contains(TOO_BIG));
    assert!(operator.metrics()?.count("lockstep_reconcile_errors_total", &[("reconciler", "watch")]) > 0);
    plane.start_api_server()?;

    subject.expect_guarded()?;
    subject.create("a", json!({"mode": "Old"}))?;
    subject.wait_for_counts(2, 1)?;
    subject.kubectl.wait_for(&subject.at("a"), "/status/mode", "New")?;

    // An outage too short to lose the Lease over: the watches must resume.
    plane.start_api_server()?;
    subject.kubectl.run(&format!("delete {}", subject.at("legacy"))).ok()?;
    assert_eq!(subject.wait_for_counts(1, 0)?["conditions"], conditions);
    assert_eq!(subject.configuration("validating")?, registered);
    subject.guard(json!({"fields": [{"name": "colour", "path": "spec.colour", "required": true}]}))?;
    subject.wait_for_counts(1, 1).map(drop)
}

#[test]
fn nothing_but_the_lease_is_written_at_rest_or_by_a_second_start() -> Result<()> {
    let plane = ControlPlane::builder().audit_log().start()?;
    let mut operator = Operator::start(&plane)?;
    let subject = Subject::on(&plane, "Sleeper")?;
    subject.create("a", json!({"size": 99, "mode": "Old"}))?;
    let mut spec = small_and_recorded();
    spec["fields"][0]["value"] = 1.into();
    subject.guard(spec)?;
    subject.kubectl.apply(lockstep_e2e::fixtures::contract("waiting", "Absent", small_and_recorded())).ok()?;
    subject.kubectl.wait_for_reason("waiting", "TargetNotFound")?;
    subject.kubectl.wait_for(&subject.at("a"), "/status/mode", "New")?;
    wait_for_renewals(&operator, 1)?;

    let is_write = |event: &Value| {
        !["get", "list", "watch"].contains(&event["verb"].as_str().unwrap_or_default())
            && event["objectRef"]["resource"] != "leases"
    };
    let before = requests(&plane, is_write)?;
    assert!(!before.is_empty());
    wait_for_renewals(&operator, 2)?;
    assert!(operator.replicas[0].terminate()?.success());
    assert_eq!(leader(&subject.kubectl)?, Value::Null);
    operator.replicas[0].restart()?;
    eventually("the object to be evaluated again", || {
        ensure!(operator.metrics()?.count("lockstep_evaluations_total", &[]) == 1, "not yet");
        Ok(())
    })?;
    wait_for_renewals(&operator, 2)?;
    assert_eq!(requests(&plane, is_write)?[before.len()..], [] as [Value; 0]);
    subject.expect_guarded()
}

//! What keeps doctor from telling, and what must not.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use lockstep_e2e::{Answer, eventually};
use serde_json::{Value, json};

use crate::hook::{Hook, Reply, name};
use crate::support::{DoctorOutput, Ward, audited, doctor, list, text};

#[test]
fn a_missing_permission_is_unknown_and_never_healthy() -> Result<()> {
    let ward = Ward::new("Locked")?;
    ward.store(["a", "b"])?;
    let reader = ward.plane.kubeconfig_for("reader", None)?;
    let report = || DoctorOutput::of(&reader, &ward.arguments());
    assert_eq!(report()?.brief(), ["Unknown Permission -: lockeds.example.com"]);

    ward.kubectl.run("create role reader --verb=list --resource=lockeds.example.com").ok()?;
    ward.kubectl.run("create rolebinding reader --role=reader --user=reader").ok()?;
    eventually("the role", || ward.kubectl.run("auth can-i list lockeds.example.com --as=reader").ok())?;
    for report in [report()?, ward.report("--as reader")?] {
        assert_eq!(report.brief(), ["Unknown Permission -: a b"]);
        assert!(report.message(0).contains(r#"User "reader" cannot update"#), "{}", report.0);
        assert!(text(&report.0["notes"][0]).contains("admission rules could not be read"), "{}", report.0);
    }

    let unnamed = doctor(&reader, "-n locked")?.refused(&["name the resources", "cannot list"])?;
    assert_eq!(unnamed.code, Some(2));
    Ok(())
}

#[test]
fn the_role_in_the_manual_is_enough() -> Result<()> {
    let ward = Ward::new("Granted")?;
    ward.kubectl.run("create deployment web --image=web").ok()?;
    let manual = std::fs::read_to_string(lockstep_e2e::repository("docs/doctor.md"))?;
    let role = manual.split("```").find_map(|block| block.strip_prefix("yaml\n")).unwrap_or_default();
    ward.kubectl.create(role).ok()?;
    ward.kubectl.run("create clusterrolebinding doctor --clusterrole=lockstep-doctor --user=doctor").ok()?;
    eventually("the role", || ward.kubectl.run("auth can-i update deployments --as=doctor").ok())?;
    let report = DoctorOutput::of(&ward.plane.kubeconfig_for("doctor", None)?, "deployments -n granted")?;
    assert_eq!((report.count("healthy"), &report.0["notes"]), (1, &json!([])));
    Ok(())
}

#[test]
fn a_webhook_that_refuses_dry_runs_stays_busy_or_always_conflicts_leaves_objects_unknown() -> Result<()> {
    let ward = Ward::new("Shy")?;
    ward.store(["busy", "conflicting", "wet"])?;
    let hook = Hook::start(|request| match name(request) {
        "wet" => Reply::Deny(400, "dry runs are not supported".into()),
        "busy" => Reply::Deny(429, "slow down".into()),
        _ => Reply::Patch(json!([{"op": "add", "path": "/metadata/resourceVersion", "value": "1"}])),
    })?;
    hook.mutates(&ward.kubectl, "shy", ward.updates())?;
    assert_eq!(
        ward.report("")?.brief(),
        ["Unknown DryRunRefused shy.example.com: wet", "Unknown Conflict -: conflicting", "Unknown Throttled -: busy"]
    );
    Ok(())
}

#[test]
fn objects_that_are_changed_replaced_or_deleted_midway_do_not_stop_it() -> Result<()> {
    let ward = Ward::new("Moving")?;
    ward.store(["a", "changed", "deleted", "replaced"])?;
    let (kubectl, replacement, meddled) =
        (ward.kubectl.clone(), ward.object("replaced", json!({})), AtomicBool::new(false));
    let meddle = move || -> Result<Answer> {
        kubectl.run("label moving/changed x=y").ok()?;
        kubectl.run("delete moving/deleted moving/replaced").ok()?;
        kubectl.create(&replacement).ok()
    };
    let hook = Hook::start(move |_| match (!meddled.swap(true, Ordering::SeqCst)).then(&meddle) {
        Some(Err(error)) => Reply::Deny(400, error.to_string()),
        _ => Reply::Allow,
    })?;
    hook.validates(&ward.kubectl, "moving", ward.updates())?;
    let report = ward.report("--concurrency 1")?;
    assert_eq!((report.brief(), report.count("healthy"), report.count("deleted")), (vec![], 3, 1));
    Ok(())
}

#[test]
fn it_waits_as_long_as_a_429_asks_and_then_goes_on() -> Result<()> {
    let ward = Ward::new("Throttled")?;
    ward.store(["a", "b"])?;
    let object = |kind, spec| json!({"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": kind, "metadata": {"name": "narrow"}, "spec": spec});
    // No shares leaves room for one request at a time.
    let level = json!({"type": "Limited", "limited": {"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}});
    let schema = json!({"matchingPrecedence": 500, "priorityLevelConfiguration": {"name": "narrow"}, "rules": [{
        "subjects": [{"kind": "User", "user": {"name": "eager"}}],
        "resourceRules": [{"verbs": ["update"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"]}],
    }]});
    ward.kubectl.create(list([object("PriorityLevelConfiguration", level), object("FlowSchema", schema)])).ok()?;
    ward.kubectl.run("create clusterrolebinding eager --clusterrole=cluster-admin --user=eager").ok()?;
    ward.kubectl.wait_for("flowschema/narrow", "/status/conditions/0/reason", "Found")?;

    // The webhook keeps that room taken until the other object has been turned away.
    let plane = ward.plane;
    let by_eager = |event: &Value| event["user"]["username"] == "eager" && event["verb"] == "update";
    let turned_away = move |event: &Value| by_eager(event) && event["responseStatus"]["code"] == 429;
    let hook = Hook::start(move |_| match audited(plane, 1, turned_away) {
        Ok(_) => Reply::Allow,
        Err(error) => Reply::Deny(400, error.to_string()),
    })?;
    hook.validates(&ward.kubectl, "throttled", ward.updates())?;
    let report = DoctorOutput::of(&plane.kubeconfig_for("eager", None)?, &ward.arguments())?;
    assert_eq!((report.brief(), report.count("healthy")), (vec![], 2));

    let events = audited(plane, 3, by_eager)?;
    let refused = events.iter().find(|event| turned_away(event)).map(|event| &event["requestURI"]);
    let tries = events.iter().filter(|event| Some(&event["requestURI"]) == refused);
    // Timestamps up to the second: tries that are a second or more apart differ in them.
    let seconds: Vec<_> = tries.map(|event| text(&event["requestReceivedTimestamp"]).split('.').next()).collect();
    ensure!(seconds.len() >= 2 && seconds.windows(2).all(|pair| pair[0] < pair[1]), "tries at {seconds:?}");
    Ok(())
}

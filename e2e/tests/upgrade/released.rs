//! The names that dashboards, alerts and scripts rely on. Additions pass.
//!
//! With `LOCKSTEP_BIN` this runs on the released binary itself. Never edit it to fit a change.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Answer, Kubectl, Operator, eventually, http_get, lockstep_binary, widget};
use serde_json::{Value, json};

use crate::{NAMESPACE, guard_widgets, plane_with_a_legacy_widget};

/// Each is a metric, and labels that one of its series has after the writes below.
const SERIES: [&str; 19] = [
    "lockstep_admission_requests_total contract=widgets webhook=mutate operation=CREATE result=patched",
    "lockstep_admission_requests_total contract=widgets webhook=validate operation=CREATE result=allowed",
    "lockstep_admission_requests_total contract=widgets webhook=validate operation=UPDATE result=denied",
    "lockstep_admission_requests_total contract= webhook=check-contract",
    "lockstep_admission_requests_total contract= webhook=probe",
    "lockstep_rejections_total contract=widgets field=size operation=UPDATE reason=Immutable",
    "lockstep_tolerated_total contract=widgets field=count",
    "lockstep_admission_duration_seconds_bucket le=+Inf",
    "lockstep_admission_duration_seconds_sum",
    "lockstep_admission_duration_seconds_count",
    "lockstep_contract_ready contract=widgets",
    "lockstep_violating_objects contract=widgets",
    "lockstep_certificate_expiry_timestamp_seconds",
    "lockstep_leader",
    "lockstep_reconciles_total reconciler=contracts",
    "lockstep_reconciles_total reconciler=certificates",
    "lockstep_reconciles_total reconciler=lease",
    "lockstep_evaluations_total contract=widgets",
    "lockstep_record_writes_total contract=widgets result=written",
];

/// The same, for series that start at zero.
const IDLE_SERIES: [&str; 3] = [
    "lockstep_connections_closed_total reason=timeout",
    "lockstep_reconcile_errors_total reconciler=contracts",
    "lockstep_reconciles_total reconciler=watch",
];

#[test]
fn released_names_of_metrics_configurations_and_json_keys_stay() -> Result<()> {
    let plane = plane_with_a_legacy_widget()?;
    let operator = Operator::start(&plane)?;
    // The check of contracts fails open, so it is counted only once it is in force.
    eventually("the check of contracts", || {
        let broken = json!({"fields": [{"name": "a", "path": "a", "valueExpression": "("}]});
        let broken = lockstep_e2e::fixtures::contract("broken", "Widget", broken);
        plane.kubectl().with_flag("--dry-run=server").create(broken).refused(&["valueExpression"])
    })?;
    let kubectl = guard_widgets(&plane)?;
    kubectl.create(widget("w", json!({"spec": {"mode": "Old"}}))).ok()?;
    kubectl.patch("widget/w", json!({"spec": {"size": 2}})).refused(&["Immutable"])?;
    kubectl.patch("widget/legacy", json!({"spec": {"mode": "New"}})).ok()?;

    eventually("the metrics", || check_metrics(&operator))?;
    for page in ["/healthz", "/readyz"] {
        http_get(operator.replicas[0].admin_address(), page)?;
    }
    check_configurations(&kubectl)?;
    check_status(&kubectl)?;
    drop(operator);
    check_doctor(&kubectl)
}

fn check_metrics(operator: &Operator) -> Result<()> {
    let metrics = operator.metrics()?;
    for series in SERIES.iter().chain(&IDLE_SERIES) {
        let (name, labels) = series.split_once(' ').unwrap_or((series, ""));
        let labels: Vec<_> = labels.split(' ').filter_map(|label| label.split_once('=')).collect();
        let value = metrics.value(name, &labels).with_context(|| format!("there is no {series}"))?;
        ensure!(value > 0.0 || IDLE_SERIES.contains(series), "{series} is {value}");
    }
    Ok(())
}

fn check_configurations(kubectl: &Kubectl) -> Result<()> {
    let ours = "app.kubernetes.io/managed-by=lockstep";
    for phase in ["mutating", "validating"] {
        let names = |labels: &str| {
            let line = format!("get {phase}webhookconfigurations -l {labels} -o jsonpath={{.items[*].metadata.name}}");
            kubectl.run(&line)
        };
        names(&format!("{ours},lockstep.dev/contract=widgets")).printed("lockstep-widgets")?;
        let all = names(ours).ok()?.stdout;
        ensure!(all.split(' ').any(|name| name == "lockstep"), "the {phase} configurations are {all}");
    }
    let webhooks = kubectl.run("get validatingwebhookconfiguration/lockstep-widgets -o jsonpath={.webhooks[*].name}");
    for name in ["widgets.live.lockstep.dev", "widgets.leaving.lockstep.dev"] {
        ensure!(webhooks.stdout.split(' ').any(|found| found == name), "{webhooks}");
    }
    let home = kubectl.in_namespace("lockstep-system");
    home.get("lease/lockstep")?;
    ensure_keys(&home.get("secret/lockstep-webhook-tls")?["data"], "ca.crt tls.crt tls.key")
}

fn check_status(kubectl: &Kubectl) -> Result<()> {
    let violation = json!({"kind": "Widget", "object": "shop/legacy", "field": "count", "reason": "Invalid"});
    for (key, value) in violation.as_object().into_iter().flatten() {
        kubectl.wait_for("fieldcontract/widgets", &format!("/status/violations/0/{key}"), value.clone())?;
    }
    kubectl.wait_for("fieldcontract/widgets", "/status/objects", 2)?;
    kubectl.wait_for("fieldcontract/widgets", "/status/violating", 1)?;
    kubectl.wait_for("fieldcontract/widgets", "/status/targetKinds", "Widget")
}

/// With the operator gone, a webhook that takes every update makes a finding.
fn check_doctor(kubectl: &Kubectl) -> Result<()> {
    let every_update = r#"[{"op":"remove","path":"/webhooks/0/matchConditions"}]"#;
    kubectl
        .run(&format!("patch validatingwebhookconfiguration/lockstep-widgets --type=json -p '{every_update}'"))
        .ok()?;
    let mut doctor = Command::new(lockstep_binary()?);
    doctor.args(["doctor", "widgets", "-n", NAMESPACE, "-o", "json"]).env("KUBECONFIG", kubectl.kubeconfig());
    let report: Value = eventually("a finding", || {
        let answer = Answer::of(&mut doctor, "");
        ensure!(answer.code == Some(1), "{answer}");
        Ok(serde_json::from_str(&answer.stdout)?)
    })?;
    let finding = &report["findings"][0];
    ensure!(finding["type"] == "WebhookUnreachable" && finding["cause"] == "Webhook", "{finding}");
    for (object, keys) in [
        (&report, "complete namespace summary findings resources skipped notes"),
        (&report["summary"], "objects healthy stuckTerminating frozen webhookUnreachable mutatedOnUpdate"),
        (&report["summary"], "unknown deleted"),
        (&report["resources"][0], "resource apiVersion kind objects healthy"),
        (finding, "culprit mutators message paths mixed advice inferred unlisted objects"),
        (&finding["culprit"], "kind name configuration binding"),
        (&finding["objects"][0], "apiVersion kind namespace name"),
    ] {
        ensure_keys(object, keys)?;
    }
    Ok(())
}

fn ensure_keys(object: &Value, keys: &str) -> Result<()> {
    keys.split(' ').try_for_each(|key| object.get(key).map(drop).with_context(|| format!("{key} is missing")))
}

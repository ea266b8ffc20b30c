//! What `lockstep run` says when it is set up wrongly.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use lockstep_e2e::{
    Answer, ControlPlane, Process, Scratch, eventually, fixtures, free_address, http_get, lockstep_binary, repository,
};
use serde_json::Value;

use crate::support::{Subject, shared, small};

fn run(kubeconfig: &Path) -> Result<Command> {
    let mut command = Command::new(lockstep_binary()?);
    command.env_clear().env("KUBECONFIG", kubeconfig).arg("run");
    Ok(command)
}

#[test]
fn a_setting_that_cannot_work_ends_the_start_and_is_named() -> Result<()> {
    let (kubeconfig, empty) = (shared()?.0.kubeconfig(), Scratch::new()?);
    let taken = TcpListener::bind("127.0.0.1:0")?;
    let taken = taken.local_addr()?;
    for (args, reasons) in [
        (format!("--listen={taken}"), ["--listen", "in use"]),
        (format!("--listen=127.0.0.1:0 --admin-listen={taken}"), ["--admin-listen", "in use"]),
        (format!("--cert-dir={}", empty.path().display()), ["--cert-dir", "tls.crt"]),
        ("--webhook-url=http://127.0.0.1:1".to_owned(), ["--webhook-url", "https://HOST:PORT"]),
        ("--namespace=Upper".to_owned(), ["--namespace", "lower-case"]),
    ] {
        let answer = Answer::of(run(kubeconfig)?.args(args.split(' ')), "").refused(&reasons)?;
        assert_eq!(answer.code, Some(2));
    }
    Answer::of(&mut run(&empty.path().join("missing"))?, "").refused(&["KUBECONFIG"]).map(drop)
}

#[test]
fn a_missing_crd_and_an_unreachable_webhook_are_explained_and_never_called_ready() -> Result<()> {
    let (plane, scratch) = (ControlPlane::start()?, Scratch::new()?);
    let (admin, nobody, log) = (free_address()?, free_address()?, scratch.path().join("log"));
    let mut command = run(plane.kubeconfig())?;
    command.args(["--log-format=json", "--listen=127.0.0.1:0"]);
    command.args([format!("--admin-listen={admin}"), format!("--webhook-url=https://{nobody}")]);
    let mut process = Process::spawn(&mut command, &log)?;
    process.wait_until("the advice to install the CRD", || {
        ensure!(std::fs::read_to_string(&log)?.contains("lockstep crd | kubectl apply"), "not yet");
        Ok(())
    })?;
    assert!(format!("{:#}", http_get(admin, "/readyz").unwrap_err()).contains("waiting for the contracts"));

    plane.kubectl().install_crds(&repository("config/crd"))?;
    eventually("the operator to be ready", || http_get(admin, "/readyz"))?;
    let subject = Subject::on(&plane, "Island")?;
    subject.kubectl.apply(fixtures::contract("island", "Island", small())).ok()?;
    let message = subject.wait_for_condition("Ready", "WebhookUnreachable")?;
    assert!(message.contains("connection refused") && message.contains("--webhook-url"), "{message}");

    process.wait_until("the log to say so", || {
        ensure!(std::fs::read_to_string(&log)?.contains("WebhookUnreachable"), "not yet");
        Ok(())
    })?;
    process.kill();
    let mut spans = Vec::new();
    for line in std::fs::read_to_string(&log)?.lines() {
        let entry: Value = serde_json::from_str(line)?;
        assert!(entry["level"].is_string() && entry["message"].is_string(), "{line}");
        assert_ne!(entry["reason"], "InForce");
        spans.extend((entry["reason"] == "WebhookUnreachable").then(|| entry["span"].clone()));
    }
    let span = spans.first().expect("the change of the condition is logged");
    assert!(span["name"] == "reconcile" && span["reconciler"] == "contracts" && span["pass"].is_u64(), "{span}");
    Ok(())
}

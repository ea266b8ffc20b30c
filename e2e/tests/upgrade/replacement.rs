//! Today's binary replaces the released one, a replica at a time, under writes.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use lockstep_e2e::{Answer, Kubectl, Operator, Replica, Scratch, eventually, lockstep_binary, repository, widget};
use serde_json::{Value, json};

use crate::writers::Writers;
use crate::{guard_widgets, plane_with_a_legacy_widget};

#[test]
#[ignore = "needs the released binary: run `make test-upgrade`"]
fn no_good_write_fails_no_bad_one_gets_in_and_nothing_stored_is_lost() -> Result<()> {
    let released = PathBuf::from(std::env::var_os("LOCKSTEP_RELEASED_BIN").context("set LOCKSTEP_RELEASED_BIN")?);
    let current = lockstep_binary()?;
    let scratch = Scratch::new()?;
    let program = scratch.path().join("lockstep");
    symlink(&released, &program)?;

    let plane = plane_with_a_legacy_widget()?;
    let mut operator = Operator::builder(&plane).binary(&program).replicas(2).arg("--shutdown-delay=2").start()?;
    plane.kubectl().install_crd(Answer::of(Command::new(&released).arg("crd"), "").ok()?.stdout)?;
    let kubectl = guard_widgets(&plane)?;
    wait_for_a_record(&kubectl, "before")?;
    let before = stored(&kubectl)?;
    let first = usize::from(leader(&kubectl)? == operator.replicas[1].name());
    let second = 1 - first;

    let stop = |replica: &mut Replica| replica.terminate()?.success().then_some(()).context("it did not stop cleanly");
    let start = |replica: &mut Replica, binary: &Path| {
        std::fs::remove_file(&program)?;
        symlink(binary, &program)?;
        replica.restart()
    };
    let rounds = Writers::during(plane.kubeconfig(), |writers| {
        let settle = |stage: &str| {
            wait_for_a_record(&kubectl, stage)?;
            kubectl.wait_ready("widgets")?;
            writers.go_on().with_context(|| format!("at the stage {stage}"))
        };
        settle("released")?;
        plane.kubectl().install_crds(&repository("config/crd"))?;
        stop(&mut operator.replicas[second])?;
        start(&mut operator.replicas[second], &current)?;
        settle("released-leads")?;

        stop(&mut operator.replicas[first])?;
        let successor = operator.replicas[second].name().to_owned();
        eventually("today's binary to lead", || (leader(&kubectl)? == *successor).then_some(()).context("not yet"))?;
        start(&mut operator.replicas[first], &released)?;
        settle("current-leads")?;

        stop(&mut operator.replicas[first])?;
        start(&mut operator.replicas[first], &current)?;
        settle("current")
    })?;
    println!("{} good writes admitted and {0} bad ones refused", 2 * rounds);

    assert_eq!(stored(&kubectl)?, before);
    // The rounds, the five Widgets that waited for a record, and `legacy`.
    kubectl.wait_for("fieldcontract/widgets", "/status/objects", rounds + 6)?;
    kubectl.wait_for("fieldcontract/widgets", "/status/violating", 1)?;
    eventually("every record", || {
        kubectl.run("get widgets -o jsonpath={.items[*].status.mode}").printed(&vec!["New"; rounds + 5].join(" "))
    })?;
    kubectl.patch("widget/before", json!({"spec": {"mode": "Other"}})).refused(&["RecordMismatch"]).map(drop)
}

fn leader(kubectl: &Kubectl) -> Result<Value> {
    Ok(kubectl.in_namespace("lockstep-system").get("lease/lockstep")?["spec"]["holderIdentity"].take())
}

fn wait_for_a_record(kubectl: &Kubectl, name: &str) -> Result<()> {
    kubectl.create(widget(name, json!({"spec": {"mode": "Old"}}))).ok()?;
    kubectl.wait_for(&format!("widget/{name}"), "/status/mode", "New")
}

/// What the released binary stored, and today's must leave as it is.
fn stored(kubectl: &Kubectl) -> Result<Value> {
    let contract = kubectl.get("fieldcontract/widgets")?;
    let configuration = |phase| kubectl.get(&format!("{phase}webhookconfiguration/lockstep-widgets"));
    Ok(json!({
        "contract": [contract["metadata"]["uid"], contract["metadata"]["generation"], contract["spec"]],
        "configurations": [configuration("mutating")?["metadata"]["uid"], configuration("validating")?["metadata"]["uid"]],
        "secret": kubectl.in_namespace("lockstep-system").get("secret/lockstep-webhook-tls")?["data"],
        "widgets": [kubectl.get("widget/before")?, kubectl.get("widget/legacy")?],
    }))
}

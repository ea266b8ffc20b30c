//! The test library's own promises.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{ControlPlane, Kubectl, Process, Scratch, eventually, fixtures, widget};
use serde_json::json;

#[test]
fn the_control_plane_enforces_rbac_audits_and_keeps_its_data_over_a_restart() -> Result<()> {
    let mut plane = ControlPlane::builder().audit_log().start()?;
    let admin = plane.kubectl().new_namespace("kept")?;
    admin.install_crds(&fixtures::crd("widget"))?;
    admin.create(widget("w", json!({"spec": {"size": 1}}))).ok()?;
    admin.patch("widget/w", json!({"spec": {"size": 2}})).ok()?;
    admin.patch_status("widget/w", json!({"status": {"size": 3}})).ok()?;

    let alice = Kubectl::new(&plane.kubeconfig_for("alice", Some("guests"))?)?;
    alice.run("get widgets").refused(&[r#"User "alice" cannot list"#])?;
    eventually("alice's request to be audited", || {
        ensure!(plane.audit_events()?.iter().any(|event| event["user"]["groups"][0] == "guests"));
        Ok(())
    })?;

    plane.stop_api_server();
    admin.run("get widgets").refused(&["refused"])?;
    plane.start_api_server()?;
    admin.wait_for("widget/w", "/spec/size", 2)?;
    admin.wait_for("widget/w", "/status/size", 3)
}

/// The name and the parent of a process that is running.
fn running(id: u32) -> Option<(String, u32)> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let name = field("Name:").filter(|_| field("State:").is_some_and(|state| !state.starts_with('Z')))?;
    Some((name.to_owned(), field("PPid:")?.parse().ok()?))
}

#[test]
fn make_dev_serves_until_it_is_killed_and_even_then_leaves_nothing_behind() -> Result<()> {
    let (temporary, logs) = (Scratch::new()?, Scratch::new()?);
    let log = logs.path().join("dev.log");
    let mut command = Command::new(env!("CARGO_BIN_EXE_playground"));
    let mut dev = Process::spawn(command.arg("dev").env("TMPDIR", temporary.path()), &log)?;
    dev.wait_until("the instructions", || fs::read_to_string(&log)?.find("Ctrl-C").map(drop).context("not printed"))?;

    let instructions = fs::read_to_string(&log)?;
    let kubeconfig = instructions.split_whitespace().find_map(|word| word.strip_prefix("KUBECONFIG=")).unwrap();
    let kubectl = Kubectl::new(Path::new(kubeconfig))?;
    let commands: Vec<_> = instructions.lines().filter_map(|line| line.strip_prefix("  kubectl ")).collect();
    let (last, first) = commands.split_last().unwrap();
    first.iter().try_for_each(|line| kubectl.run(line).ok().map(drop))?;
    kubectl.run(last).refused(&["cannot shrink"])?;

    let ids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let children: Vec<u32> = ids.filter(|&id| running(id).is_some_and(|(_, parent)| parent == dev.id())).collect();
    let names = || children.iter().filter_map(|&id| Some(running(id)?.0)).collect::<Vec<_>>();
    assert!(["etcd", "kube-apiserver", "lockstep"].iter().all(|name| names().contains(&(*name).to_owned())));
    dev.kill();
    eventually("the cluster to go", || {
        ensure!(names().is_empty(), "still running: {:?}", names());
        ensure!(fs::read_dir(temporary.path())?.next().is_none(), "a temporary folder is left");
        Ok(())
    })
}

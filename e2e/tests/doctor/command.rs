//! kubectl's habits, bad arguments, paging, and Ctrl-C.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Answer, Kubectl, Process, Scratch, eventually, free_address, lockstep_binary, tool};
use serde_json::{Value, json};

use crate::hook::{Hook, Reply, name};
use crate::support::{DoctorOutput, PLANE, Ward, audited, command, doctor, text};

#[test]
fn it_chooses_objects_and_clusters_as_kubectl_does() -> Result<()> {
    let ward = Ward::new("Habit")?;
    ward.store(["a", "b"])?;
    ward.plane.kubectl().new_namespace("habit-too")?.create(ward.object("c", json!({}))).ok()?;
    ward.kubectl.patch("crd/habits.example.com", json!({"spec": {"names": {"shortNames": ["hb"]}}})).ok()?;
    eventually("the short name", || doctor(ward.plane.kubeconfig(), "hb")?.ok())?;
    let scratch = Scratch::new()?;
    let kubeconfig = scratch.write("config", fs::read(ward.plane.kubeconfig())?)?;
    let set_context = "config set-context other --cluster=lockstep --user=admin --namespace=habit-too";
    Kubectl::new(&kubeconfig)?.run(set_context).ok()?;

    for (arguments, objects) in [
        ("habits", 0),
        ("hb -n habit", 2),
        ("Habit -A", 3),
        ("habits.v1.example.com -A -l name=a", 1),
        ("habit/b -n habit", 1),
        ("habit a b -n habit", 2),
        ("habits.example.com --context other", 1),
    ] {
        assert_eq!(DoctorOutput::of(&kubeconfig, arguments)?.count("healthy"), objects, "{arguments}");
    }
    let missing = scratch.path().join("missing");
    assert_eq!(
        DoctorOutput::of(&missing, &format!("hb -A --kubeconfig {}", kubeconfig.display()))?.count("healthy"),
        3
    );
    let several = std::env::join_paths([&missing, &kubeconfig])?;
    assert_eq!(DoctorOutput::of(several.as_ref(), "hb -A")?.count("healthy"), 3);
    Ok(())
}

#[test]
fn it_runs_as_a_kubectl_plugin() -> Result<()> {
    let ward = Ward::new("Plugin")?;
    ward.store(["a"])?;
    Hook::start(|_| Reply::Deny(403, "no".into()))?.validates(&ward.kubectl, "plugin", ward.updates())?;
    let folder = Scratch::new()?;
    std::os::unix::fs::symlink(lockstep_binary()?, folder.path().join("kubectl-lockstep"))?;
    let mut kubectl = Command::new(tool("kubectl")?);
    kubectl.env("PATH", folder.path()).args(["lockstep", "doctor", "plugins", "-n", "plugin", "--kubeconfig"]);
    let answer = Answer::of(kubectl.arg(ward.plane.kubeconfig()), "");
    assert!(answer.stdout.starts_with("Frozen: refused by validating webhook plugin.example.com"), "{answer}");
    assert_eq!(answer.code, Some(1));
    Ok(())
}

#[test]
fn a_mistake_is_status_2_with_its_reason_and_never_a_clean_report() -> Result<()> {
    let good = PLANE.get()?.kubeconfig();
    let scratch = Scratch::new()?;
    let mut config: Value = serde_json::from_slice(&fs::read(good)?)?;
    config["clusters"][0]["cluster"]["server"] = format!("https://{}", free_address()?).into();
    let unreachable = scratch.write("unreachable", config.to_string())?;
    let broken = scratch.write("broken", "users: [{name: a, user: {token: hunter2}}\n")?;
    for (kubeconfig, arguments, reason) in [
        (good, "widgts", r#"no resource type "widgts""#),
        (good, "bindings", "bindings cannot be checked"),
        (good, "configmaps -n typo", r#"namespaces "typo" not found"#),
        (good, "configmap/typo", r#"configmaps "typo" not found"#),
        (good, "configmap typo", r#"configmaps "typo" not found"#),
        (good, "configmap/a -A", "names one object"),
        (good, "configmaps -l =(", "label selector is not valid"),
        (good, "--context typo", r#"no context "typo" (it has lockstep)"#),
        (good, "--concurrency 0", "--concurrency"),
        (&unreachable, "-A", "Connection refused"),
        (&broken, "-A", "failed to parse kubeconfig"),
        (&scratch.path().join("missing"), "-A", "no file in KUBECONFIG"),
    ] {
        let answer = doctor(kubeconfig, arguments)?.refused(&[reason])?;
        assert_eq!((answer.code, answer.stdout.as_str()), (Some(2), ""), "{answer}");
        assert!(!answer.stderr.contains("hunter2"), "{answer}");
    }
    Ok(())
}

#[test]
fn it_lists_in_pages_and_keeps_to_its_rate() -> Result<()> {
    let ward = Ward::new("Paged")?;
    ward.store((0..25).map(|index| format!("o{index}")))?;
    assert_eq!(ward.report("--chunk-size 10 --rate 8")?.count("healthy"), 25);
    let events = audited(ward.plane, 25, |event| event["objectRef"]["resource"] == "pageds")?;
    let (lists, updates): (Vec<_>, Vec<_>) = events.iter().partition(|event| event["verb"] == "list");
    assert_eq!((lists.len(), updates.len()), (3, 25));
    // At eight a second they take three seconds, so they cannot fall within fewer than three seconds of the clock.
    let times: BTreeSet<_> = updates.iter().map(|e| text(&e["requestReceivedTimestamp"]).split('.').next()).collect();
    assert!(times.len() >= 3, "{times:?}");
    Ok(())
}

#[test]
fn ctrl_c_prints_what_was_found_so_far() -> Result<()> {
    let ward = Ward::new("Interrupted")?;
    ward.store(["a", "b", "c", "d", "e"])?;
    let hanging = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&hanging);
    let hook = Hook::start(move |request| {
        if name(request) == "a" {
            return Reply::Deny(403, "no".into());
        }
        counter.fetch_add(1, Ordering::SeqCst);
        Reply::Hang
    })?;
    hook.validates(&ward.kubectl, "interrupted", ward.updates())?;

    let scratch = Scratch::new()?;
    let log = scratch.path().join("output");
    let line = format!("{} --concurrency 2 -o json", ward.arguments());
    let mut process = Process::spawn(&mut command(ward.plane.kubeconfig(), &line)?, &log)?;
    process.wait_until("both slots to hang", || {
        ensure!(hanging.load(Ordering::SeqCst) >= 2, "they do not yet");
        Ok(())
    })?;
    process.signal("INT")?;
    assert_eq!(process.wait()?.code(), Some(2));
    assert_eq!(hook.calls(), 3, "no more than two objects are in flight");

    let output = fs::read_to_string(log)?;
    let (json, _) = output.split_once("error: interrupted").context(output.clone())?;
    let report = DoctorOutput(serde_json::from_str(json)?);
    assert_eq!(report.brief(), ["Frozen Webhook interrupted.example.com: a"]);
    assert_eq!((&report.0["complete"], report.count("objects")), (&json!(false), 1));
    Ok(())
}

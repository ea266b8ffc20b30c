//! The form of the report, and what must never be in it.

use anyhow::Result;
use lockstep_e2e::Answer;
use serde_json::json;

use crate::hook::{Hook, Reply, name};
use crate::support::{DoctorOutput, Ward, command, doctor};

#[test]
fn the_json_report_keeps_its_form() -> Result<()> {
    let ward = Ward::new("Promise")?;
    ward.store(["bad", "good"])?;
    let hook =
        Hook::start(|request| if name(request) == "bad" { Reply::Deny(403, "no".into()) } else { Reply::Allow })?;
    hook.validates(&ward.kubectl, "promise", ward.updates())?;
    let mut report = ward.report("")?.0;
    assert_eq!(report["findings"][0]["advice"].take()[1], "kubectl get validatingwebhookconfiguration/promise -o yaml");
    let expected = json!({
        "complete": true,
        "namespace": "promise",
        "summary": {
            "objects": 2, "healthy": 1, "stuckTerminating": 0, "stuckOrphan": 0, "frozen": 1, "webhookUnreachable": 0,
            "mutatedOnUpdate": 0, "unknown": 0, "deleted": 0,
        },
        "findings": [{
            "type": "Frozen", "cause": "Webhook",
            "culprit": {"kind": "ValidatingWebhook", "name": "promise.example.com", "configuration": "promise", "binding": null},
            "mutators": [], "paths": [], "mixed": false, "advice": null, "inferred": 0, "unlisted": [],
            "message": "admission webhook \"promise.example.com\" denied the request: no",
            "objects": [{"apiVersion": "example.com/v1", "kind": "Promise", "namespace": "promise", "name": "bad"}],
        }],
        "resources": [
            {"resource": "promises.example.com", "apiVersion": "example.com/v1", "kind": "Promise", "objects": 2, "healthy": 1},
        ],
        "skipped": [],
        "notes": [],
    });
    assert_eq!(report, expected);
    Ok(())
}

#[test]
fn the_table_lists_the_first_objects_and_wide_lists_all() -> Result<()> {
    let ward = Ward::new("Crowd")?;
    ward.store((10..33).map(|index| format!("o{index}")))?;
    Hook::start(|_| Reply::Deny(403, "no".into()))?.validates(&ward.kubectl, "crowd", ward.updates())?;
    let table = |flags| doctor(ward.plane.kubeconfig(), &format!("{} {flags}", ward.arguments())).map(|a| a.stdout);
    let (short, wide) = (table("")?, table("-o wide")?);
    assert!(short.contains("o29\n  and 3 more") && !short.contains("o30"), "{short}");
    assert!(wide.contains("o32\n\nChecked 23 objects of 1 kind in namespace crowd: 0 healthy, 23 Frozen."), "{wide}");
    Ok(())
}

#[test]
fn a_secret_is_checked_when_named_and_no_form_of_its_values_is_printed() -> Result<()> {
    let ward = Ward::new("Vault")?;
    for name in ["quoted", "rewritten"] {
        ward.kubectl.run(&format!("create secret generic {name} --from-literal=password=hunter2")).ok()?;
    }
    let hook = Hook::start(|request| match name(request) {
        "quoted" => Reply::Deny(403, format!("hunt... is weak: hunter2 {}", request["object"]["data"])),
        _ => Reply::Patch(json!([{"op": "add", "path": "/data/password", "value": "aHVudGVyMw=="}])),
    })?;
    hook.mutates(&ward.kubectl, "vault", ward.updates_of("secrets"))?;

    let report = DoctorOutput::of(ward.plane.kubeconfig(), "secrets -n vault")?;
    let expected =
        ["Frozen Webhook vault.example.com: quoted", "MutatedOnUpdate Mutation vault.example.com: rewritten"];
    assert_eq!(report.brief(), expected);
    assert_eq!(report.findings()[1]["paths"], json!(["data.password"]));
    for output in [report.0.to_string(), doctor(ward.plane.kubeconfig(), "secrets -n vault")?.to_string()] {
        assert!(output.contains("withheld") && !output.contains("hunt") && !output.contains("aHVudGVy"), "{output}");
    }
    Ok(())
}

#[test]
fn text_from_the_cluster_cannot_steer_the_terminal() -> Result<()> {
    const HOSTILE: &str = "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}1m\r\u{202e}!";
    let ward = Ward::new("Hostile")?;
    ward.store(["message", "path"])?;
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": HOSTILE}});
    ward.kubectl.create(role).ok()?;
    let hook = Hook::start(|request| match name(request) {
        "path" => Reply::Patch(json!([{"op": "add", "path": "/spec", "value": {HOSTILE: 1}}])),
        _ => Reply::Deny(403, HOSTILE.into()),
    })?;
    hook.mutates(&ward.kubectl, "hostile", ward.updates_of("*.*"))?;

    for format in ["text", "json"] {
        let mut command = command(ward.plane.kubeconfig(), &format!("hostiles,roles -n hostile -o {format}"))?;
        // With colour on, nothing is stripped on the way out.
        let output = Answer::of(command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"), "").stdout;
        let own_colours = ["\u{1b}[0m", "\u{1b}[1m", "\u{1b}[31m", "\u{1b}[33m", "\n"];
        let rest = own_colours.iter().fold(output.clone(), |text, colour| text.replace(colour, ""));
        assert!(!rest.contains(|c: char| c.is_control() || c == '\u{202e}'), "{output:?}");
        assert!(rest.matches("]0;title").count() >= 3, "the message, the path and the name are shown: {output:?}");
    }
    assert!(ward.report("")?.message(0).ends_with(HOSTILE));
    Ok(())
}

//! Webhooks that are dead or hang.

use anyhow::Result;
use lockstep_e2e::fixtures::merged;
use serde_json::json;

use crate::hook::{Hook, Reply, name};
use crate::support::{DoctorOutput, Ward, items, list, text};

#[test]
fn a_dead_webhook_is_one_finding_across_kinds_and_none_if_it_fails_open() -> Result<()> {
    let ward = Ward::new("Orphan")?;
    ward.store(["a", "b"])?;
    ward.store_terminating("c")?;
    ward.kubectl.run("create configmap settings").ok()?;
    let fail_open = merged(ward.updates(), json!({"failurePolicy": "Ignore"}));
    Hook::dead()?.validates(&ward.kubectl, "optional", fail_open)?;
    assert_eq!(ward.report("")?.count("healthy"), 3);

    Hook::dead()?.validates(&ward.kubectl, "orphan", ward.updates_of("*.*"))?;
    let report = ward.report("configmaps")?;
    assert_eq!(report.brief(), ["WebhookUnreachable Webhook orphan.example.com: settings a b c"]);
    assert!(report.message(0).contains("connection refused"), "{}", report.0);
    assert_eq!(report.findings()[0]["inferred"], 0);
    Ok(())
}

#[test]
fn a_hanging_webhook_is_not_waited_for_again_nor_blamed_for_what_it_leaves_out() -> Result<()> {
    let ward = Ward::new("Hung")?;
    ward.store((0..60).map(|index| format!("behind-{index}")).chain(["by-label".into(), "by-condition".into()]))?;
    ward.kubectl.run("label namespace/hung guarded=yes").ok()?;
    let elsewhere = ward.plane.kubectl().new_namespace("hung-too")?;
    elsewhere.create(ward.object("by-namespace", json!({}))).ok()?;
    let settings = json!({
        "timeoutSeconds": 3,
        "namespaceSelector": {"matchLabels": {"guarded": "yes"}},
        "objectSelector": {"matchExpressions": [{"key": "name", "operator": "NotIn", "values": ["by-label"]}]},
        "matchConditions": [
            {"name": "object", "expression": "!object.metadata.name.endsWith('condition')"},
            {"name": "user", "expression": "!('system:nodes' in request.userInfo.groups)"},
        ],
    });
    let hook = Hook::start(|_| Reply::Hang)?;
    hook.validates(&ward.kubectl, "hung", merged(ward.updates(), settings))?;

    let report = DoctorOutput::of(ward.plane.kubeconfig(), "hungs -A")?;
    let [finding] = report.findings() else { panic!("expected one finding: {}", report.0) };
    assert_eq!((text(&finding["type"]), text(&finding["culprit"]["name"])), ("WebhookUnreachable", "hung.example.com"));
    assert!(items(&finding["objects"]).iter().all(|object| text(&object["name"]).starts_with("behind-")));
    assert_eq!((report.count("webhookUnreachable"), report.count("healthy")), (60, 3));
    // The first eight, and the two that take the place of the first two to fail.
    assert!(hook.calls() <= 10, "{} calls", hook.calls());
    assert!(finding["inferred"].as_u64() >= Some(50), "{finding}");
    Ok(())
}

#[test]
fn an_object_that_only_may_be_behind_a_hanging_webhook_is_unknown() -> Result<()> {
    let ward = Ward::new("Unsure")?;
    ward.store((0..8).map(|index| format!("a{index}")).chain(["z-maybe".into()]))?;
    ward.kubectl.create(list((0..3).map(|index| ward.object(&format!("b{index}"), json!({}))))).ok()?;
    // Only the API server knows the user, so only it can evaluate this.
    let expression = "request.userInfo.username != object.metadata.name";
    let settings = json!({"timeoutSeconds": 4, "matchConditions": [{"name": "n", "expression": expression}]});
    Hook::start(|_| Reply::Hang)?.validates(&ward.kubectl, "unsure", merged(ward.updates(), settings))?;

    let brief = ward.report("")?.brief();
    assert_eq!(brief.len(), 2, "{brief:?}");
    assert!(brief[0].starts_with("WebhookUnreachable Webhook unsure.example.com: a0 a1"), "{brief:?}");
    assert!(brief[1].starts_with("Unknown Timeout unsure.example.com:") && brief[1].ends_with("z-maybe"), "{brief:?}");
    Ok(())
}

#[test]
fn a_webhook_that_hangs_on_one_object_is_not_blamed_for_the_others() -> Result<()> {
    let ward = Ward::new("Poisoned")?;
    ward.store(["a", "b", "c", "d"])?;
    let hook = Hook::start(|request| if name(request) == "a" { Reply::Hang } else { Reply::Allow })?;
    hook.validates(&ward.kubectl, "poisoned", merged(ward.updates(), json!({"timeoutSeconds": 5})))?;
    assert_eq!(ward.report("--concurrency 1")?.brief(), ["WebhookUnreachable Webhook poisoned.example.com: a"]);
    Ok(())
}

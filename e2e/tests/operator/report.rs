//! The report in a contract's status, and what it costs.

use anyhow::{Result, ensure};
use lockstep_e2e::fixtures::{self, merged};
use lockstep_e2e::{Metrics, eventually, free_address};
use serde_json::json;

use crate::support::{Subject, TOO_BIG, recorded, shared, small};

#[test]
fn the_report_follows_the_objects_and_lists_the_first_twenty_violations() -> Result<()> {
    let subject = Subject::new("Census")?;
    // More than one page of a list.
    subject.create_many(60, &json!({"size": 99}))?;
    subject.create("sound", json!({"size": 1}))?;
    subject.guard(small())?;

    let status = subject.status()?;
    assert_eq!((&status["objects"], &status["violating"]), (&json!(61), &json!(60)));
    assert_eq!(status["violations"].as_array().unwrap().len(), 20);
    let first = json!({"kind": "Census", "object": "census/o-000", "field": "size", "reason": "Invalid"});
    assert_eq!(status["violations"][0], first);

    subject.kubectl.patch(&subject.at("o-000"), json!({"spec": {"size": 2}})).ok()?;
    subject.kubectl.run(&format!("delete {}", subject.at("o-001"))).ok()?;
    let status = subject.wait_for_counts(60, 58)?;
    assert_eq!(status["violations"][0]["object"], "census/o-002");
    assert_eq!(status["violations"][19]["object"], "census/o-021");
    eventually("the gauge to follow", || {
        let violating = shared()?.1.metrics()?.count("lockstep_violating_objects", &[("contract", "census")]);
        ensure!(violating == 58, "it is {violating}");
        Ok(())
    })
}

#[test]
fn the_report_selects_what_the_webhooks_select() -> Result<()> {
    let subject = Subject::new("Selected")?;
    let kubectl = &subject.kubectl;
    let labelled =
        |name| merged(subject.object(name, json!({"size": 99})), json!({"metadata": {"labels": {"tier": "a"}}}));
    let selectors = json!({
        "namespaceSelector": {"matchLabels": {"guarded": "selected"}},
        "objectSelector": {"matchExpressions": [{"key": "tier", "operator": "Exists"}]},
    });
    subject.guard(merged(small(), selectors))?;
    kubectl.create(labelled("a")).ok()?;
    subject.create("unlabelled", json!({"size": 99}))?;

    kubectl.run("label namespace selected guarded=selected").ok()?;
    assert_eq!(subject.wait_for_counts(1, 1)?["violations"][0]["object"], "selected/a");
    eventually("the API server to see the label", || {
        kubectl.with_flag("--dry-run=server").create(labelled("b")).refused(&[TOO_BIG])
    })?;
    subject.create("unlabelled-too", json!({"size": 99}))?;

    kubectl.run("label namespace selected guarded-").ok()?;
    subject.wait_for_counts(0, 0).map(drop)
}

#[test]
fn built_in_and_cluster_scoped_kinds_are_reported_too() -> Result<()> {
    let subject = Subject::new("Builtin")?;
    let kubectl = &subject.kubectl;
    kubectl.run("create configmap settings").ok()?;
    kubectl.run("create priorityclass builtin --value=1").ok()?;
    kubectl.run("label configmap/settings priorityclass/builtin namespace/builtin suite=builtin").ok()?;
    subject.guard(json!({
        "targets": [
            {"apiVersion": "v1", "kind": "ConfigMap"},
            {"apiVersion": "v1", "kind": "Namespace"},
            {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"},
        ],
        "objectSelector": {"matchLabels": {"suite": "builtin"}},
        // A list of a built-in kind leaves `kind` out of its items.
        "fields": [{"name": "team", "path": "metadata.labels.team", "required": true, "when": "object.kind != 'Namespace'"}],
    }))?;
    let expected = json!([
        {"kind": "ConfigMap", "object": "builtin/settings", "field": "team", "reason": "Required"},
        {"kind": "PriorityClass", "object": "builtin", "field": "team", "reason": "Required"},
    ]);
    let status = subject.wait_for_counts(3, 2)?;
    assert_eq!(
        (&status["violations"], &status["targetKinds"]),
        (&expected, &json!("ConfigMap,Namespace,PriorityClass"))
    );
    Ok(())
}

#[test]
fn an_object_too_deep_to_read_is_reported_and_hides_no_other() -> Result<()> {
    let subject = Subject::new("Deep")?;
    let nested = |name, depth, labels| {
        let object = merged(subject.object(name, json!({"size": "HERE"})), json!({"metadata": {"labels": labels}}));
        object.to_string().replace(r#""HERE""#, &format!("{}1{}", "[".repeat(depth), "]".repeat(depth)))
    };
    subject.kubectl.create(nested("listed", 130, json!({}))).ok()?;
    subject.kubectl.create(nested("unselected", 130, json!({"skip": "yes"}))).ok()?;
    subject.create("plain", json!({"size": 1}))?;
    let selector = json!({"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]});
    subject.guard(merged(small(), json!({"enforcement": "Audit", "objectSelector": selector})))?;
    assert_eq!(subject.wait_for_counts(2, 1)?["violations"][0]["reason"], "EvaluationError");

    subject.kubectl.create(nested("watched", 1000, json!({}))).ok()?;
    subject.kubectl.patch(&subject.at("plain"), json!({"spec": {"size": 99}})).ok()?;
    subject.wait_for_counts(3, 3)?;
    subject.kubectl.patch(&subject.at("listed"), json!({"spec": {"size": 1}})).ok()?;
    subject.kubectl.run(&format!("delete {}", subject.at("watched"))).ok()?;
    subject.wait_for_counts(2, 1).map(drop)
}

#[test]
fn no_value_of_an_object_reaches_status_events_logs_or_metrics() -> Result<()> {
    let subject = Subject::new("Private")?;
    let spec = json!({"tokens": {"hunter2-key": "hunter2-value"}});
    subject.create("stored", spec.clone())?;
    let rule = json!({"rule": "self == ''", "message": "{actual} is not allowed"});
    subject.guard(json!({"fields": [{"name": "token", "path": "spec.tokens[*]", "validations": [rule]}]}))?;
    subject.kubectl.create(subject.object("new", spec)).refused(&["hunter2-key", "hunter2-value"])?;

    let (_, operator) = shared()?;
    let events = subject.kubectl.get("events --all-namespaces")?;
    let status = subject.wait_for_counts(1, 1)?;
    for text in [status.to_string(), events.to_string(), operator.replicas[0].log()?, operator.metrics()?.text] {
        assert!(text.contains("private") && !text.contains("hunter2"), "{text}");
    }
    Ok(())
}

#[test]
fn contracts_share_one_watch_and_a_changed_object_costs_each_one_evaluation() -> Result<()> {
    let (plane, operator) = shared()?;
    let subject = Subject::new("Thrift")?;
    subject.create_many(5, &json!({"size": 1}))?;
    let names = ["thrift", "thrift-2", "thrift-3"];
    for name in names {
        subject.kubectl.apply_contract(&fixtures::contract(
            name,
            "Thrift",
            merged(small(), json!({"enforcement": "Audit"})),
        ))?;
    }
    let evaluations = || {
        let metrics = operator.metrics()?;
        anyhow::Ok(names.map(|name| metrics.count("lockstep_evaluations_total", &[("contract", name)])))
    };

    // Each open watch is sent each change. The label that names the kind differs between Kubernetes releases.
    let events_sent = || {
        let metrics = Metrics { text: plane.kubectl().run("get --raw=/metrics").ok()?.stdout };
        let labels = [("kind", "Thrift"), ("resource", "thrifts")];
        anyhow::Ok(labels.iter().map(|label| metrics.count("apiserver_watch_events_total", &[*label])).sum::<u64>())
    };

    let (before, sent_before) = (evaluations()?, events_sent()?);
    subject.kubectl.patch(&subject.at("o-003"), json!({"spec": {"size": 99}})).ok()?;
    subject.wait_for_counts(5, 1)?;
    assert_eq!(evaluations()?, before.map(|count| count + 1));
    assert_eq!(events_sent()?, sent_before + 1);
    Ok(())
}

#[test]
fn editing_one_contract_evaluates_no_other_again_and_loses_nothing_of_theirs() -> Result<()> {
    let (_, operator) = shared()?;
    let subject = Subject::new("Sibling")?;
    let kubectl = &subject.kubectl;
    subject.create_many(5, &json!({"size": 99, "mode": "Old"}))?;
    // Its records wait for the namespace to get the label.
    let later = json!({"namespaceSelector": {"matchLabels": {"recorded": "sibling"}}});
    kubectl.apply_contract(&fixtures::contract("sibling-recorded", "Sibling", merged(recorded(), later)))?;
    subject.guard(merged(small(), json!({"enforcement": "Audit"})))?;
    let edit = |rule: &str| {
        let fields = json!([{"name": "size", "path": "spec.size", "validations": [{"rule": rule}]}]);
        let spec = json!({"enforcement": "Audit", "fields": fields});
        kubectl.apply_contract(&fixtures::contract("sibling-edited", "Sibling", spec))
    };
    edit("self < 10")?;
    let before = subject.wait_for_counts(5, 5)?;

    edit("self < 100")?;
    kubectl.wait_for("fieldcontract/sibling-edited", "/status/violating", 0)?;
    let metrics = operator.metrics()?;
    let evaluations = |name| metrics.count("lockstep_evaluations_total", &[("contract", name)]);
    assert_eq!(["sibling-recorded", "sibling", "sibling-edited"].map(evaluations), [5, 5, 10]);
    assert_eq!(subject.status()?["violations"], before["violations"]);

    kubectl.run("label namespace sibling recorded=sibling").ok()?;
    kubectl.wait_for(&subject.at("o-004"), "/status/mode", "New")
}

#[test]
fn a_kind_that_has_no_watch_says_so() -> Result<()> {
    let kubectl = shared()?.0.kubectl();
    let spec = json!({"enforcement": "Audit", "targets": [{"apiVersion": "v1", "kind": "ComponentStatus"}]});
    kubectl.apply(fixtures::contract("unwatchable", "", merged(small(), spec))).ok()?;
    let ready = kubectl.wait_for_reason("unwatchable", "TargetUnavailable")?;
    let message = ready["message"].as_str().unwrap();
    assert!(message.contains("ComponentStatus") && message.contains("no list and watch"), "{message}");
    Ok(())
}

#[test]
fn a_kind_that_cannot_be_listed_is_reported_until_it_can() -> Result<()> {
    let subject = Subject::with_crd(&shared()?.0, "Garble", |spec| {
        let stored = spec["versions"][0].take();
        spec["versions"] = json!([stored, merged(stored.clone(), json!({"name": "v2", "storage": false}))]);
    })?;
    subject.create("a", json!({"size": 99}))?;
    let (kubectl, crd) = (&subject.kubectl, "crd/garbles.example.com");
    let absent =
        json!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": format!("https://{}", free_address()?)}});
    kubectl.patch(crd, json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": absent}}})).ok()?;
    eventually("conversion to fail", || kubectl.run("get garbles.v2.example.com").refused(&["conversion webhook"]))?;

    let targets = json!({"targets": [{"apiVersion": "example.com/v2", "kind": "Garble"}]});
    kubectl.apply(subject.contract(merged(small(), targets))).ok()?;
    assert!(subject.wait_for_condition("Ready", "TargetUnavailable")?.contains("example.com/v2 Garble"));

    kubectl.patch(crd, json!({"spec": {"conversion": {"strategy": "None", "webhook": null}}})).ok()?;
    kubectl.wait_ready("garble")?;
    subject.wait_for_counts(1, 1).map(drop)
}

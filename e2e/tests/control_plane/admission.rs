//! The ways in which a write reaches the webhooks.

use anyhow::Result;
use lockstep_e2e::fixtures;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Kind, SIZE_IS_FROZEN, frozen_size, size};

#[test]
fn an_unrelated_update_makes_no_webhook_call() -> Result<()> {
    let restored = json!({"name": "size", "path": "spec.size", "updatePolicy": "SetOnce", "onRemoval": "Restore"});
    let (cluster, quiet) = Cluster::guarding("Quiet", json!({"fields": [restored]}))?;
    quiet.create("q", size(1)).ok()?;
    let before = cluster.calls("quiet", "UPDATE")?;

    quiet.patch("q", json!({"metadata": {"labels": {"a": "b"}, "finalizers": ["example.com/hold"]}})).ok()?;
    quiet.patch("q", json!({"spec": {"colour": "red"}})).ok()?;
    cluster.kubectl.patch_status("quiet/q", json!({"status": {"phase": "Running"}})).ok()?;
    assert_eq!(cluster.calls("quiet", "UPDATE")?, before);

    quiet.patch("q", size(2)).refused(SIZE_IS_FROZEN)?;
    assert!(cluster.calls("quiet", "UPDATE")? > before, "a related update must move the counter");
    Ok(())
}

#[test]
fn kubectl_replace_gets_a_dropped_field_back_only_under_restore() -> Result<()> {
    let spec = |on_removal| {
        json!({"fields": [{
            "name": "zone", "path": "spec.placement.zone", "value": "a",
            "updatePolicy": "Immutable", "onRemoval": on_removal,
        }]})
    };
    let (cluster, replaced) = Cluster::guarding("Replaced", spec("Check"))?;
    replaced.create("r", json!({"spec": {"placement": {"zone": "b"}}})).ok()?;
    let replace = |rest| cluster.kubectl.replace(replaced.object("r", rest));
    replace(size(2)).refused(&["spec.placement.zone", "cannot be removed"])?;

    replaced.guard(spec("Restore"))?;
    replace(size(2)).ok()?;
    assert_eq!(
        replaced.spec("r")?,
        json!({"size": 2, "placement": {"zone": "b"}}),
        "the stored value, not the default"
    );
    replace(json!({"spec": {"placement": {"zone": "c"}}})).refused(&[r#"from "b" to "c""#])?;
    Ok(())
}

#[test]
fn an_object_with_a_generated_name_is_defaulted_and_judged_under_that_name() -> Result<()> {
    let named = json!({"rule": "object.metadata.name.startsWith('good-')", "message": "{name} is not a good name"});
    let spec = json!({"fields": [{"name": "size", "path": "spec.size", "value": 1, "validations": [named]}]});
    let (cluster, generated) = Cluster::guarding("Generated", spec)?;
    let create = |prefix| {
        let manifest = generated.object("", json!({"metadata": {"name": null, "generateName": prefix}}));
        cluster.kubectl.run_with_input("create -o json -f -", manifest)
    };

    assert_eq!(create("good-").json()?["spec"], json!({"size": 1}));
    create("bad-").refused(&["spec.size: bad-", "is not a good name (Invalid: contract generated"])?;
    Ok(())
}

#[test]
fn server_side_apply_gets_the_default_keeps_it_and_is_judged() -> Result<()> {
    let (cluster, applied) = Cluster::guarding("Applied", frozen_size(json!({})))?;
    let apply = |spec: Value| {
        let manifest = applied.object("a", json!({"spec": spec}));
        cluster.kubectl.run_with_input("apply --server-side --force-conflicts -f -", manifest)
    };

    apply(json!({"colour": "red"})).ok()?;
    apply(json!({"colour": "blue"})).ok_without_warning()?;
    assert_eq!(applied.spec("a")?, json!({"colour": "blue", "size": 1}));
    apply(json!({"size": 2})).refused(SIZE_IS_FROZEN)?;

    // An applier that has owned a field removes it by leaving it out.
    apply(json!({"colour": "blue", "size": 1})).ok()?;
    apply(json!({"colour": "blue"})).refused(&["spec.size", "cannot be removed"])?;
    Ok(())
}

#[test]
fn a_dry_run_is_defaulted_and_judged_like_a_write() -> Result<()> {
    let (cluster, rehearsed) = Cluster::guarding("Rehearsed", frozen_size(json!({})))?;
    let answer =
        cluster.kubectl.run_with_input("create --dry-run=server -o json -f -", rehearsed.object("r", json!({})));
    assert_eq!(answer.json()?["spec"], json!({"size": 1}));
    rehearsed.create("r", json!({})).ok()?;
    rehearsed.with_flag("--dry-run=server").patch("r", size(2)).refused(SIZE_IS_FROZEN)?;
    Ok(())
}

#[test]
fn kubectl_shows_every_violation_of_a_refusal() -> Result<()> {
    let spec = json!({"fields": [
        {"name": "owner", "path": "spec.owner", "required": true},
        {"name": "port", "path": "spec.ports[name=*].port", "validations": [{"rule": "self > 0", "message": "{actual} is too low"}]},
    ]});
    let (_cluster, faulty) = Cluster::guarding("Faulty", spec)?;
    faulty.create("f", json!({"spec": {"ports": [{"name": "a", "port": -1}, {"name": "b", "port": -2}]}})).refused(
        &[
            "(Required: contract faulty, field owner)",
            "-1 is too low (Invalid: contract faulty, field port)",
            "-2 is too low (Invalid: contract faulty, field port)",
        ],
    )?;
    Ok(())
}

#[test]
fn a_stored_violation_is_tolerated_with_a_warning_but_not_traded_for_another() -> Result<()> {
    let cluster = Cluster::shared()?;
    let legacy = Kind::install(&cluster.kubectl, "Legacy")?;
    legacy.create("old", size(99)).ok()?;
    legacy.guard(json!({"fields": [
        {"name": "size", "path": "spec.size", "validations": [{"rule": "self < 10", "message": "is too big"}]},
        {"name": "colour", "path": "spec.colour", "updatePolicy": "SetOnce"},
    ]}))?;

    legacy.patch("old", json!({"spec": {"colour": "red"}})).warned(&["spec.size", "is too big"])?;
    let tolerated = cluster.operator.metrics()?.count("lockstep_tolerated_total", &[("contract", "legacy")]);
    assert!(tolerated > 0);
    legacy.patch("old", size(98)).refused(&["is too big (Invalid: contract legacy, field size)"])?;
    legacy.patch("old", size(9)).ok_without_warning()?;
    Ok(())
}

#[test]
fn a_built_in_kind_is_defaulted_and_judged() -> Result<()> {
    let cluster = Cluster::shared()?;
    let kubectl = cluster.kubectl.new_namespace("built-in")?;
    kubectl.apply_contract(&fixtures::contract(
        "built-in",
        "",
        json!({
            "targets": [{"apiVersion": "apps/v1", "kind": "Deployment"}, {"apiVersion": "v1", "kind": "ConfigMap"}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "built-in"}},
            "fields": [
                {"name": "team", "path": r#"metadata.labels["example.com/team"]"#, "value": "none", "updatePolicy": "Immutable"},
                {"name": "image", "path": "spec.template.spec.containers[name=*].image",
                 "validations": [{"rule": "!self.endsWith(':latest')", "message": "must be pinned"}]},
            ],
        }),
    ))?;

    kubectl.run("create configmap settings").ok()?;
    kubectl.run("create deployment web --image=web:1").ok()?;
    for object in ["configmap/settings", "deployment/web"] {
        assert_eq!(kubectl.get(object)?["metadata"]["labels"]["example.com/team"], "none");
        kubectl
            .run(&format!("label --overwrite {object} example.com/team=red"))
            .refused(&["(Immutable: contract built-in"])?;
    }
    kubectl.run("set image deployment/web web=web:latest").refused(&["must be pinned (Invalid: contract built-in"])?;
    kubectl.run("set image deployment/web web=web:2").ok()?;
    Ok(())
}

#[test]
fn a_default_that_a_built_in_kind_drops_or_respells_needs_a_normal_form() -> Result<()> {
    let cluster = Cluster::shared()?;
    let kubectl = cluster.kubectl.new_namespace("respelled")?;
    let guard = |wait: Value, cpu: Value| {
        let derived = |name, path, value, form| {
            fixtures::merged(json!({"name": name, "path": path, "value": value, "updatePolicy": "Derived"}), form)
        };
        let spec = json!({
            "targets": [{"apiVersion": "apps/v1", "kind": "Deployment"}],
            "objectSelector": {"matchLabels": {"app": "respelled"}},
            "fields": [
                derived("wait", "spec.minReadySeconds", json!(0), wait),
                derived("cpu", "spec.template.spec.containers[*].resources.limits.cpu", json!(0.5), cpu),
            ],
        });
        kubectl.apply_contract(&fixtures::contract("respelled", "Deployment", spec))
    };
    let create = || kubectl.run("create deployment respelled --image=none");

    guard(json!({}), json!({}))?;
    create().refused(&["must be 0, but is absent", r#"must be 0.5, but is "500m""#])?;
    guard(json!({"absentMeans": 0}), json!({"normalize": "Quantity"}))?;
    create().ok().map(drop)
}

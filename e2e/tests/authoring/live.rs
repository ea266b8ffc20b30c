//! What `admit --live` takes from the cluster, and what it says when it cannot.

use anyhow::Result;
use lockstep_e2e::{Answer, Kubectl, eventually, fixtures};
use serde_json::{Value, json};

use crate::{PLANE, admit, verdict};

/// A contract that freezes `data.mode` of a config map.
fn frozen(rest: Value) -> Value {
    let spec = json!({
        "targets": [{"apiVersion": "v1", "kind": "ConfigMap"}],
        "fields": [{"name": "mode", "path": "data.mode", "updatePolicy": "Immutable"}],
    });
    fixtures::contract("frozen", "", fixtures::merged(spec, rest))
}

/// In block style: older versions of kubectl take anything that starts with a brace for JSON.
fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{{data}}}\n")
}

/// A new namespace that holds the config map `c`, applied with `mode: a`.
fn namespace_with_config_map(name: &str) -> Result<Kubectl> {
    let kubectl = PLANE.get()?.kubectl().new_namespace(name)?;
    kubectl.apply(config_map("c", "mode: a")).ok()?;
    Ok(kubectl)
}

fn live(contract: &Value, manifest: &str, flags: &str) -> Result<Answer> {
    admit(contract, manifest, &format!("--live {flags}"), PLANE.get()?.kubeconfig())
}

fn outcome(answer: &Answer) -> Result<String> {
    let verdict = verdict(answer)?;
    let reason = verdict["violations"][0]["reason"].as_str().or(verdict["skipped"].as_str()).unwrap_or("admitted");
    Ok(format!("{} {reason}", verdict["operation"].as_str().unwrap_or_default()))
}

#[test]
fn a_frozen_field_is_refused_if_the_apply_would_change_or_remove_it() -> Result<()> {
    let kubectl = namespace_with_config_map("frozen")?;
    let before = kubectl.get("configmap/c")?;
    let judged = |name, data| outcome(&live(&frozen(json!({})), &config_map(name, data), "-n frozen")?);
    assert_eq!(judged("c", "mode: a, other: x")?, "UPDATE admitted");
    assert_eq!(judged("c", "mode: b")?, "UPDATE Immutable");
    assert_eq!(judged("c", "other: x")?, "UPDATE Immutable");
    assert_eq!(judged("new", "mode: b")?, "CREATE admitted");
    assert_eq!(kubectl.get("configmap/c")?, before);
    Ok(())
}

#[test]
fn a_frozen_field_that_the_manifest_never_had_stays() -> Result<()> {
    let kubectl = PLANE.get()?.kubectl().new_namespace("defaulted")?;
    kubectl.apply(config_map("c", "other: x")).ok()?;
    kubectl.patch("configmap/c", json!({"data": {"mode": "a"}})).ok()?;
    let answer = live(&frozen(json!({})), &config_map("c", "other: z"), "-n defaulted")?.ok()?;
    assert_eq!(verdict(&answer)?["object"]["data"], json!({"mode": "a", "other": "z"}));
    Ok(())
}

#[test]
fn the_namespaces_labels_come_from_the_cluster() -> Result<()> {
    let kubectl = namespace_with_config_map("labelled")?;
    let contract = frozen(json!({"namespaceSelector": {"matchLabels": {"guarded": "true"}}}));
    let judged = || outcome(&live(&contract, &config_map("c", "mode: b"), "-n labelled")?);
    assert_eq!(judged()?, "UPDATE no contract's namespaceSelector matches");
    kubectl.run("label namespace labelled guarded=true").ok()?;
    assert_eq!(judged()?, "UPDATE Immutable");
    Ok(())
}

#[test]
fn the_right_to_get_is_enough_and_the_caller_can_be_exempt() -> Result<()> {
    let kubectl = namespace_with_config_map("reader")?;
    let kubeconfig = PLANE.get()?.kubeconfig_for("pipeline", None)?;
    let as_pipeline = |exempt: &str| {
        let contract = frozen(json!({"exempt": {"users": [exempt]}}));
        admit(&contract, &config_map("c", "mode: b"), "--live -n reader", &kubeconfig)
    };
    let denied = as_pipeline("other")?.refused(&["cannot read ConfigMap reader/c", "cannot get resource"])?;
    assert_eq!((denied.code, denied.stdout.as_str()), (Some(2), ""));

    kubectl.run("create role reader --verb=get --resource=configmaps").ok()?;
    kubectl.run("create rolebinding reader --role=reader --user=pipeline").ok()?;
    assert_eq!(eventually("the role to take effect", || outcome(&as_pipeline("other")?))?, "UPDATE Immutable");
    assert_eq!(outcome(&as_pipeline("pipeline")?)?, "UPDATE admitted");
    Ok(())
}

#[test]
fn a_kind_that_is_not_served_yet_is_a_create() -> Result<()> {
    let contract = frozen(json!({"targets": [{"apiVersion": "later.example.com/v1", "kind": "Later"}]}));
    let answer = live(&contract, "{apiVersion: later.example.com/v1, kind: Later, metadata: {name: l}}", "")?;
    assert_eq!(outcome(&answer)?, "CREATE admitted");
    assert!(answer.stderr.contains("does not serve later.example.com/v1 Later"), "{answer}");
    Ok(())
}

#[test]
fn a_namespace_cannot_change_the_url_that_is_read() -> Result<()> {
    live(&frozen(json!({})), &config_map("c", ""), "-n ../secrets")?
        .refused(&["may hold only lowercase letters"])
        .map(drop)
}

#[test]
fn with_the_api_server_played_a_new_container_gets_the_defaults_that_the_cluster_gives_it() -> Result<()> {
    let kubectl = PLANE.get()?.kubectl().new_namespace("played")?;
    kubectl.apply(fixtures::deployment("d", json!({}))).ok()?;
    let containers = json!([{"name": "main", "image": "app:1"}, {"name": "side", "image": "side"}]);
    let manifest = fixtures::deployment("d", json!({"spec": {"template": {"spec": {"containers": containers}}}}));
    let pull =
        json!({"name": "pull", "path": "spec.template.spec.containers[name=*].imagePullPolicy", "required": true});
    let contract = frozen(json!({"targets": [{"apiVersion": "apps/v1", "kind": "Deployment"}], "fields": [pull]}));

    let played = live(&contract, &manifest.to_string(), "-n played --api-server")?;
    assert_eq!(outcome(&played)?, "UPDATE admitted");
    kubectl.apply(manifest).ok()?;
    assert_eq!(verdict(&played)?["object"]["spec"], kubectl.get("deployment/d")?["spec"]);
    Ok(())
}

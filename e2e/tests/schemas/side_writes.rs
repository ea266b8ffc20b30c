//! Lint tells of a subresource exactly where the API server lets it change a path. This checks `kinds/side_writes.rs`.

use anyhow::{Context, Result, ensure};
use lockstep_core::lint::Check;
use lockstep_core::schema::Schema;
use lockstep_e2e::fixtures;
use serde_json::{Value, json};

use crate::carried::published;
use crate::support::{Server, advice, server};

fn is_told(object: &Value, path: &str, check: Check, crds: &[&Value]) -> Result<bool> {
    let entry = json!({"name": "a", "path": path, "updatePolicy": "Immutable"});
    Ok(advice(object, &entry, crds)?.iter().any(|finding| finding.check == check))
}

/// Whether the API server has this subresource for the kind.
fn serves(server: &Server, api_version: &str, kind: &str, subresource: &str) -> bool {
    let paths = &server.documents[api_version]["paths"];
    let is_kind = |verbs: &Value| verbs["get"]["x-kubernetes-group-version-kind"]["kind"] == kind;
    let mut own = paths.as_object().into_iter().flatten().filter(|(_, verbs)| is_kind(verbs));
    own.any(|(path, _)| paths.get(format!("{path}/{subresource}")).is_some())
}

#[test]
fn lint_knows_of_every_kind_whether_it_scales_and_which_metadata_its_status_can_change() -> Result<()> {
    let server = server()?;
    let kubectl = server.kubectl.new_namespace("status")?;
    let (valid, crd): (Value, _) =
        (serde_saphyr::from_str(include_str!("side_writes.yaml"))?, fixtures::free_form_crd("Gizmo"));
    kubectl.install_crd(&crd)?;
    let (mut objects, mut wrong) = (vec![fixtures::object("Gizmo", "a", json!({}))], Vec::new());
    for (index, name) in published(server)["kinds"].as_object().context("no kinds")?.keys().enumerate() {
        let (api_version, kind) = name.split_once(' ').context("no kind")?;
        let Some(schema) = Schema::built_in(api_version, kind) else { continue };
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": format!("a{index}")}});
        let known = (schema.has_status(), is_told(&object, "spec.replicas", Check::Scalable, &[])?);
        let actual = ["status", "scale"].map(|subresource| serves(server, api_version, kind, subresource));
        wrong.extend((known != actual.into()).then(|| format!("{name} has /status and /scale: {actual:?}")));
        if actual[0] {
            object["spec"] = valid.get(kind).with_context(|| format!("side_writes.yaml has no {kind}"))?.clone();
            objects.push(object);
        }
    }
    ensure!(objects.len() > 20, "only {} kinds have a status", objects.len());

    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    kubectl.create(&list).ok()?;
    let patch = json!({"metadata": {"labels": {"k": "v"}, "annotations": {"k": "v"}}});
    kubectl.run_with_input(&format!("patch -f - --subresource=status --type=merge -p '{patch}'"), &list).ok()?;
    let stored = kubectl.run_with_input("get -f - -o json", &list).json()?;
    for object in stored["items"].as_array().context("no list")? {
        for map in ["labels", "annotations"] {
            let has_changed = object["metadata"][map]["k"] == "v";
            if has_changed != is_told(object, &format!("metadata.{map}.k"), Check::StatusWritable, &[&crd])? {
                wrong.push(format!("/status of {} changes {map}: {has_changed}", object["kind"]));
            }
        }
    }
    ensure!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

#[test]
fn lint_knows_what_a_binding_changes() -> Result<()> {
    let kubectl = server()?.kubectl.new_namespace("binding")?;
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}});
    kubectl.create(fixtures::merged(fixtures::pod_template("a"), pod)).ok()?;
    let metadata = json!({"name": "a", "annotations": {"k": "v"}});
    kubectl
        .create(json!({"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": "v"}}))
        .ok()?;
    let stored = kubectl.get("pod/a")?;
    for path in ["spec.nodeName", "metadata.annotations.k", "spec.hostname"] {
        let has_changed = path.split('.').fold(&stored, |holder, key| &holder[key]) == "v";
        ensure!(has_changed == is_told(&stored, path, Check::StatusWritable, &[])?, "{path} changed: {has_changed}");
    }
    Ok(())
}

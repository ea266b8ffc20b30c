//! A deletion rule against the real garbage collector.

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{ControlPlane, Operator, eventually, fixtures};
use serde_json::{Value, json};

const COLLECTOR: &str = "system:serviceaccount:kube-system:generic-garbage-collector";

#[test]
fn a_blocked_collector_shows_on_the_contract_and_each_way_out_works() -> Result<()> {
    let plane = ControlPlane::builder().controller_manager().start()?;
    let operator = Operator::start(&plane)?;
    let kubectl = plane.kubectl().new_namespace("family")?;
    let rule = json!({"name": "kept", "when": "object.?data.?keep.orValue('') == 'yes'"});
    let spec = json!({"targets": [{"apiVersion": "v1", "kind": "ConfigMap"}], "deletion": [rule]});
    kubectl.apply_contract(&fixtures::contract("keeper", "", spec))?;
    let names = ["changed", "adopted", "exempted"];
    for name in names {
        let owner = kubectl.run(&format!("create configmap {name}-owner -o json")).json()?["metadata"].take();
        let reference = json!({
            "apiVersion": "v1", "kind": "ConfigMap", "name": owner["name"], "uid": owner["uid"], "blockOwnerDeletion": true,
        });
        let metadata = json!({"name": name, "ownerReferences": [reference]});
        let dependent = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"keep": "yes"}});
        kubectl.create(dependent).ok()?;
    }
    let refusals = || {
        let count = operator.metrics()?.value("lockstep_garbage_collector_refusals_total", &[("contract", "keeper")]);
        count.context("there is no series")
    };

    // Whoever else is refused reads the answer, and a dry run blocks nothing.
    kubectl.run("create configmap unowned --from-literal=keep=yes").ok()?;
    kubectl.run("delete configmap unowned").refused(&["Protected"])?;
    kubectl.run(&format!("delete configmap unowned --dry-run=server --as={COLLECTOR}")).refused(&["Protected"])?;
    assert!(refusals()? < 1.0);

    kubectl.run("delete configmap changed-owner exempted-owner").ok()?;
    kubectl.run("delete configmap adopted-owner --cascade=foreground --wait=false").ok()?;
    let events = eventually("an Event for each object, and the collector to try again", || {
        let events = plane.kubectl().get("events --field-selector=reason=GarbageCollectionBlocked")?["items"].take();
        let events: Vec<Value> = serde_json::from_value(events)?;
        ensure!(events.len() >= names.len() && refusals()? > 6.0, "the Events are {events:?}");
        Ok(events)
    })?;
    assert_eq!(events.len(), names.len(), "{events:?}");
    let described = kubectl.run("describe fieldcontract keeper").ok()?.stdout;
    for name in names {
        let blocked = format!("rule kept keeps the garbage collector from deleting ConfigMap family/{name}.");
        assert!(described.contains(&blocked) && described.contains(COLLECTOR), "{described}");
    }

    kubectl.patch("configmap/changed", json!({"data": {"keep": "no"}})).ok()?;
    kubectl.patch("configmap/adopted", json!({"metadata": {"ownerReferences": null}})).ok()?;
    kubectl.wait_until_gone("configmap/changed")?;
    kubectl.wait_until_gone("configmap/adopted-owner")?;
    kubectl.patch("fieldcontract/keeper", json!({"spec": {"exempt": {"users": [COLLECTOR]}}})).ok()?;
    kubectl.wait_ready("keeper")?;
    kubectl.wait_until_gone("configmap/exempted")?;
    kubectl.get("configmap/adopted").map(drop)
}

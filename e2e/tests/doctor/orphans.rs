//! A deletion rule that blocks the real garbage collector.

use anyhow::{Result, ensure};
use lockstep_e2e::{ControlPlane, Operator, eventually, fixtures};
use serde_json::{Value, json};

use crate::support::{DoctorOutput, audited, doctor, text};

#[test]
fn an_object_whose_owner_is_gone_and_whose_deletion_is_refused_is_found_and_the_way_out_works() -> Result<()> {
    let plane = ControlPlane::builder().controller_manager().audit_log().start()?;
    let _operator = Operator::start(&plane)?;
    let kubectl = plane.kubectl().new_namespace("shop")?;
    // Built-in kinds, which the collector watches from its start. The contract is registered for DELETE alone.
    let rule = json!({"name": "kept", "when": "object.metadata.?labels.?keep.hasValue()", "message": "it is kept"});
    let spec = json!({"targets": [{"apiVersion": "v1", "kind": "ConfigMap"}], "deletion": [rule]});
    kubectl.apply_contract(&fixtures::contract("kept", "", spec))?;
    let create = |name: &str, owners: &[&str]| {
        let reference = |owner: &&str| {
            let uid = kubectl.get(&format!("serviceaccount/{owner}"))?["metadata"]["uid"].take();
            Ok(
                json!({"apiVersion": "v1", "kind": "ServiceAccount", "name": owner, "uid": uid, "blockOwnerDeletion": true}),
            )
        };
        let owners = owners.iter().map(reference).collect::<Result<Value>>()?;
        let metadata = json!({"name": name, "labels": {"keep": "yes"}, "ownerReferences": owners});
        kubectl.create(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})).ok()
    };
    for owner in ["gone", "waiting", "replaced", "alive"] {
        kubectl.run(&format!("create serviceaccount {owner}")).ok()?;
        create(&format!("of-{owner}"), &[owner])?;
    }
    create("of-two", &["gone", "alive"])?;
    create("of-none", &[])?;
    let scan = || DoctorOutput::of(plane.kubeconfig(), "-n shop");
    assert_eq!(scan()?.brief(), [""; 0]);

    kubectl.run("delete serviceaccount gone replaced").ok()?;
    kubectl.run("create serviceaccount replaced").ok()?;
    kubectl.run("delete serviceaccount waiting --cascade=foreground --wait=false").ok()?;
    eventually("the collector to be refused", || {
        let is_refused =
            |event: &Value| event["objectRef"]["name"] == "of-gone" && event["responseStatus"]["code"] == 403;
        ensure!(plane.audit_events()?.iter().any(is_refused), "it has not tried");
        Ok(())
    })?;
    let found = scan()?;
    assert_eq!(found.brief(), ["StuckOrphan Webhook kept.leaving.lockstep.dev: of-gone of-replaced of-waiting"]);
    assert_eq!(found.count("stuckOrphan"), 3);
    let table = doctor(plane.kubeconfig(), "-n shop")?.stdout;
    assert!(["it is kept", "ownerReferences", "3 StuckOrphan"].iter().all(|part| table.contains(part)), "{table}");

    kubectl.patch("configmap/of-replaced", json!({"metadata": {"ownerReferences": null}})).ok()?;
    kubectl.run("label configmap of-gone of-waiting keep-").ok()?;
    assert_eq!(scan()?.brief(), [""; 0]);
    kubectl.wait_until_gone("configmap/of-gone")?;
    kubectl.wait_until_gone("serviceaccount/waiting")?;
    kubectl.get("configmap/of-replaced")?;

    let writes = audited(&plane, 0, |event| !["get", "list"].contains(&text(&event["verb"])))?;
    let is_a_dry_delete =
        |event: &Value| event["verb"] == "delete" && text(&event["requestURI"]).ends_with("?dryRun=All");
    assert!(writes.len() >= 6 && writes.iter().all(is_a_dry_delete), "{writes:#?}");
    Ok(())
}

//! Kinds, namespaces and objects that come and go.

use anyhow::Result;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Kind, SIZE_IS_FROZEN, frozen_size, size};

fn protected() -> Value {
    json!({"deletion": [{"name": "kept", "when": "object.spec.size > 0", "message": "{namespace}/{name} must stay"}]})
}

#[test]
fn a_namespace_that_holds_a_protected_object_can_be_deleted() -> Result<()> {
    let (cluster, _) = Cluster::guarding("Heirloom", protected())?;
    let heirloom = Kind::through(&cluster.kubectl.new_namespace("doomed")?, "Heirloom");
    heirloom.create("h", size(1)).ok()?;
    heirloom.delete("h").refused(&["(Forbidden)", "doomed/h must stay (Protected: contract heirloom, field kept)"])?;

    cluster.kubectl.run("delete namespace doomed --wait=false").ok()?;
    cluster.kubectl.wait_until_gone("namespace/doomed")?;
    cluster.kubectl.run("get heirlooms --all-namespaces -o name").printed("")?;
    Ok(())
}

#[test]
fn deleting_a_whole_collection_spares_the_protected_object() -> Result<()> {
    let (cluster, relic) = Cluster::guarding("Relic", protected())?;
    relic.create("r", size(1)).ok()?;
    let collection = "/apis/example.com/v1/namespaces/default/relics";
    cluster.kubectl.run(&format!("delete --raw {collection}")).refused(&["default/r must stay"])?;
    assert_eq!(relic.spec("r")?["size"], 1);
    Ok(())
}

#[test]
fn a_target_that_appears_after_its_contract_is_picked_up() -> Result<()> {
    let cluster = Cluster::shared()?;
    let kubectl = &cluster.kubectl;
    kubectl.apply(Kind::through(kubectl, "Latecomer").contract(frozen_size(json!({})))).ok()?;
    let condition = kubectl.wait_for_reason("latecomer", "TargetNotFound")?;
    assert_eq!(condition["status"], "False");
    assert!(condition["message"].to_string().contains("Latecomer"), "{condition}");

    let latecomer = Kind::install(kubectl, "Latecomer")?;
    kubectl.wait_ready("latecomer")?;
    latecomer.create("l", json!({})).ok()?;
    assert_eq!(latecomer.spec("l")?, json!({"size": 1}));
    latecomer.patch("l", size(2)).refused(SIZE_IS_FROZEN)?;
    Ok(())
}

#[test]
fn a_terminating_object_is_judged_unless_the_contract_skips_it() -> Result<()> {
    let (cluster, leaver) = Cluster::guarding("Leaver", frozen_size(json!({})))?;
    leaver.create("l", json!({"metadata": {"finalizers": ["example.com/hold"]}})).ok()?;
    leaver.delete("l").ok()?;
    leaver.patch("l", size(2)).refused(SIZE_IS_FROZEN)?;

    leaver.guard(frozen_size(json!({"whileTerminating": "Skip"})))?;
    leaver.patch("l", size(2)).ok()?;
    leaver.patch("l", json!({"metadata": {"finalizers": null}})).ok()?;
    cluster.kubectl.wait_until_gone("leaver/l")
}

//! Which writes a contract applies to, and how hard.

use anyhow::Result;
use lockstep_e2e::fixtures::merged;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Kind, SIZE_IS_FROZEN, frozen_size, size};

fn recorded_size(enforcement: &str) -> Value {
    json!({
        "enforcement": enforcement,
        "fields": [{
            "name": "size", "path": "spec.size", "value": 1,
            "updatePolicy": "Recorded", "record": {"path": "status.size"},
            "validations": [{"rule": "self < 10", "message": "is too big"}],
        }],
        "deletion": [{"name": "kept", "when": "true", "message": "must stay"}],
    })
}

#[test]
fn warn_turns_refusals_into_warnings_and_still_defaults_and_records() -> Result<()> {
    let (cluster, warned) = Cluster::guarding("Warned", recorded_size("Warn"))?;
    warned.create("good", json!({})).ok_without_warning()?;
    cluster.kubectl.wait_for("warned/good", "/status/size", 1)?;

    warned.patch("good", size(2)).warned(&["spec.size", "RecordMismatch"])?;
    warned.create("bad", size(99)).warned(&["is too big"])?;
    cluster.kubectl.wait_for("fieldcontract/warned", "/status/violating", 2)?;
    warned.delete("bad").warned(&["must stay"])?;
    assert_eq!(cluster.operator.metrics()?.count("lockstep_rejections_total", &[("contract", "warned")]), 0);
    Ok(())
}

#[test]
fn audit_only_reports_until_it_is_changed_to_deny() -> Result<()> {
    let (cluster, audited) = Cluster::guarding("Audited", recorded_size("Audit"))?;
    let kubectl = &cluster.kubectl;
    audited.create("empty", json!({})).ok_without_warning()?;
    audited.create("good", size(2)).ok_without_warning()?;
    audited.create("bad", size(99)).ok_without_warning()?;

    kubectl.wait_for("fieldcontract/audited", "/status/violating", 1)?;
    let status = &kubectl.get("fieldcontract/audited")?["status"];
    assert_eq!((&status["objects"], &status["violations"][0]["reason"]), (&json!(3), &json!("Invalid")));
    assert_eq!(audited.spec("empty")?, Value::Null);
    assert_eq!(kubectl.get("audited/good")?["status"], Value::Null);
    let configurations = "mutatingwebhookconfigurations,validatingwebhookconfigurations";
    kubectl.run(&format!("get {configurations} -l lockstep.dev/contract=audited -o name")).printed("")?;

    audited.guard(recorded_size("Deny"))?;
    audited.create("worse", size(99)).refused(&["is too big (Invalid: contract audited"])?;
    kubectl.wait_for("audited/good", "/status/size", 2)
}

#[test]
fn exempt_users_and_groups_are_neither_judged_nor_patched() -> Result<()> {
    let exempt = json!({"exempt": {"users": ["migrator"], "groups": ["on-call"]}});
    let (_cluster, excused) = Cluster::guarding("Excused", frozen_size(exempt))?;
    let as_user = |name: &str| excused.with_flag(&format!("--as={name}")).with_flag("--as-group=system:masters");

    for (name, user) in [("a", as_user("migrator")), ("b", as_user("alice").with_flag("--as-group=on-call"))] {
        user.create(name, json!({})).ok()?;
        assert_eq!(excused.spec(name)?, Value::Null);
        user.patch(name, size(2)).ok_without_warning()?;
    }
    // A user's name is not a group's.
    as_user("on-call").patch("a", size(3)).refused(SIZE_IS_FROZEN)?;
    Ok(())
}

#[test]
fn an_object_selector_picks_the_objects_that_are_defaulted_judged_and_counted() -> Result<()> {
    let selector = json!({"objectSelector": {"matchLabels": {"example.com/guarded": "yes"}}});
    let (cluster, picked) = Cluster::guarding("Picked", frozen_size(selector))?;
    let labelled = |value: Value| json!({"metadata": {"labels": {"example.com/guarded": value}}});
    picked.create("out", json!({})).ok()?;
    picked.create("in", labelled(json!("yes"))).ok()?;

    assert_eq!((picked.spec("in")?, picked.spec("out")?), (json!({"size": 1}), Value::Null));
    picked.patch("in", size(2)).refused(SIZE_IS_FROZEN)?;
    picked.patch("out", size(2)).ok()?;
    cluster.kubectl.wait_for("fieldcontract/picked", "/status/objects", 1)?;

    // Leaving the selection does not excuse a change made in the same update.
    picked.patch("in", merged(size(2), labelled(Value::Null))).refused(SIZE_IS_FROZEN)?;
    picked.patch("out", labelled(json!("yes"))).ok()?;
    cluster.kubectl.wait_for("fieldcontract/picked", "/status/objects", 2)
}

#[test]
fn a_namespace_selector_follows_the_labels_of_namespaces() -> Result<()> {
    let selector = json!({"matchExpressions": [{"key": "stage", "operator": "In", "values": ["live"]}]});
    let (cluster, _) = Cluster::guarding("Staged", frozen_size(json!({"namespaceSelector": selector})))?;
    let staged = Kind::through(&cluster.kubectl.new_namespace("staged")?, "Staged");
    staged.create("s", json!({})).ok()?;
    assert_eq!(staged.spec("s")?, Value::Null);
    staged.patch("s", size(1)).ok()?;

    cluster.kubectl.run("label namespace staged stage=live").ok()?;
    cluster.kubectl.wait_for("fieldcontract/staged", "/status/objects", 1)?;
    // The API server has a cache of namespaces too.
    let rehearsal = staged.with_flag("--dry-run=server");
    lockstep_e2e::eventually("the freeze to apply", || rehearsal.patch("s", size(2)).refused(SIZE_IS_FROZEN))?;
    Ok(())
}

#[test]
fn kube_system_and_the_operators_namespace_are_left_out() -> Result<()> {
    let (cluster, _) = Cluster::guarding("Spared", frozen_size(json!({})))?;
    for namespace in ["kube-system", "lockstep-system"] {
        let spared = Kind::through(&cluster.kubectl.in_namespace(namespace), "Spared");
        spared.create("s", json!({})).ok()?;
        assert_eq!(spared.spec("s")?, Value::Null);
        spared.patch("s", size(2)).ok()?;
    }
    Ok(())
}

#[test]
fn a_namespace_cannot_leave_a_namespace_selector_and_break_the_contract_in_one_update() -> Result<()> {
    let kubectl = &Cluster::shared()?.kubectl;
    let spec = json!({
        "targets": [{"apiVersion": "v1", "kind": "Namespace"}, {"apiVersion": "v1", "kind": "ConfigMap"}],
        "namespaceSelector": {"matchLabels": {"billed": "yes"}},
        "fields": [{"name": "payer", "path": "metadata.labels.payer", "updatePolicy": "Immutable"}],
    });
    kubectl.apply_contract(&lockstep_e2e::fixtures::contract("billed", "Namespace", spec))?;
    let inside = kubectl.new_namespace("billed")?;
    inside.run("create configmap c").ok()?;
    inside.run("label configmap c payer=ann").ok()?;
    kubectl.run("label namespace billed payer=ann").ok()?;
    kubectl.run("label namespace billed billed=yes").ok()?;

    let frozen = ["metadata.labels.payer", "is immutable"];
    kubectl.run("label --overwrite namespace billed payer=bob").refused(&frozen)?;
    kubectl.run("label --overwrite namespace billed payer=bob billed-").refused(&frozen)?;
    let relabel = "label --overwrite --dry-run=server configmap c payer=bob";
    lockstep_e2e::eventually("the freeze to apply inside", || inside.run(relabel).refused(&frozen))?;
    Ok(())
}

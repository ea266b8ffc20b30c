//! The real controllers of kube-controller-manager. There is no node, so their pods stay `Pending`.

use anyhow::{Result, ensure};
use lockstep_e2e::eventually;
use lockstep_e2e::fixtures::{self, merged};
use serde_json::{Value, json};

use crate::cluster::{CONFIG_MAP, Tenant};

const ESCALATION: &str = "spec.containers[name=*].securityContext.allowPrivilegeEscalation";

fn items(tenant: &Tenant, resource: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(tenant.stored(resource, "/items")?)?)
}

#[test]
fn a_default_in_the_template_of_replica_sets_leaves_a_deployment_with_one() -> Result<()> {
    for (name, enforcement) in [("replica-sets-denied", "Deny"), ("replica-sets-warned", "Warn")] {
        let tenant = Tenant::new(name)?;
        let fields = json!([
            {"name": "escalation", "path": format!("spec.template.{ESCALATION}"), "value": false, "required": true},
            {"name": "tier", "path": "spec.template.metadata.labels.tier", "value": "web", "updatePolicy": "Derived"},
            {"name": "team", "path": "metadata.labels.team", "value": "shop"},
        ]);
        tenant.guard(("apps/v1", "ReplicaSet"), json!({"enforcement": enforcement, "fields": fields}))?;
        tenant.kubectl.create(fixtures::deployment("web", json!({}))).ok()?;
        // The controller counts a pod as updated only once it has found the ReplicaSet that matches.
        tenant.kubectl.wait_for("deployment/web", "/status/updatedReplicas", 1)?;
        tenant.kubectl.run("scale deployment/web --replicas=2").ok()?;
        tenant.kubectl.wait_for("deployment/web", "/status/updatedReplicas", 2)?;
        let [only] = &items(&tenant, "replicasets")?[..] else { panic!("not one ReplicaSet") };
        assert_eq!(only["metadata"]["labels"]["team"], "shop");
        assert_eq!(tenant.stored("deployment/web", "/status/collisionCount")?, Value::Null);

        // Anybody can name an owner, so only the controller's identity counts.
        let owners = &only["metadata"]["ownerReferences"];
        let forged = json!({"kind": "ReplicaSet", "metadata": {"ownerReferences": owners}});
        let forged =
            tenant.kubectl.run_with_input("create --dry-run=server -o json -f -", fixtures::deployment("own", forged));
        assert_eq!(forged.json()?["spec"]["template"]["metadata"]["labels"]["tier"], "web");
    }
    Ok(())
}

#[test]
fn a_stateful_set_whose_claims_were_given_a_class_takes_a_new_image() -> Result<()> {
    let tenant = Tenant::new("stateful")?;
    let class = json!({"name": "class", "path": "spec.volumeClaimTemplates[*].spec.storageClassName", "value": "fast"});
    tenant.guard(("apps/v1", "StatefulSet"), json!({"fields": [class]}))?;

    for (side, kubectl) in tenant.appliers() {
        let claim = json!({
            "metadata": {"name": "data"},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
        });
        let spec = json!({"serviceName": side, "volumeClaimTemplates": [claim]});
        let mut manifest = fixtures::deployment(side, json!({"kind": "StatefulSet", "spec": spec}));
        kubectl.apply(&manifest).ok()?;
        tenant.kubectl.wait_for(&format!("pvc/data-{side}-0"), "/spec/storageClassName", "fast")?;

        manifest["spec"]["template"]["spec"]["containers"][0]["image"] = "app:2".into();
        kubectl.apply(&manifest).ok_without_warning()?;
        let object = format!("statefulset/{side}");
        tenant.kubectl.wait_for(&object, "/status/observedGeneration", 2)?;
        assert_eq!(tenant.stored(&object, "/spec/volumeClaimTemplates/0/spec/storageClassName")?, "fast");
    }
    Ok(())
}

#[test]
fn a_job_finishes_and_goes_though_its_pods_are_frozen_and_in_violation() -> Result<()> {
    let tenant = Tenant::new("jobs")?;
    let escalation =
        json!({"name": "escalation", "path": format!("spec.template.{ESCALATION}"), "value": false, "required": true});
    let frozen = json!({"name": "all", "path": "spec", "updatePolicy": "Immutable", "except": ["suspend"]});
    tenant.guard(("batch/v1", "Job"), json!({"fields": [escalation, frozen]}))?;
    let template = merged(fixtures::pod_template("report"), json!({"spec": {"restartPolicy": "Never"}}));
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "report"}, "spec": {"template": template}});
    for _ in 0..2 {
        tenant.kubectl.apply(&job).ok_without_warning()?;
    }
    tenant.kubectl.wait_for("job/report", "/status/active", 1)?;

    let fields = json!([
        {"name": "spec", "path": "spec", "updatePolicy": "Immutable"},
        {"name": "metadata", "path": "metadata", "updatePolicy": "Immutable"},
        {"name": "limits", "path": "spec.containers[name=*].resources.limits", "required": true},
    ]);
    tenant.guard(("v1", "Pod"), json!({"fields": fields}))?;
    let pod = format!("pod/{}", items(&tenant, "pods")?[0]["metadata"]["name"].as_str().unwrap());
    assert_eq!(tenant.stored(&pod, "/metadata/finalizers/0")?, "batch.kubernetes.io/job-tracking");
    tenant.kubectl.patch_status(&pod, json!({"status": {"phase": "Succeeded"}})).ok()?;
    // The controller counts a pod only once it has removed its finalizer.
    tenant.kubectl.wait_for("job/report", "/status/succeeded", 1)?;

    tenant.kubectl.run("delete job/report --cascade=orphan --wait=false").ok()?;
    tenant.kubectl.wait_until_gone("job/report")?;
    tenant.kubectl.wait_for(&pod, "/metadata/ownerReferences", Value::Null)
}

#[test]
fn a_protected_object_outlives_its_owner_until_the_garbage_collector_is_exempt() -> Result<()> {
    let tenant = Tenant::new("garbage")?;
    let protection =
        json!({"deletion": [{"name": "kept", "when": "object.metadata.name == 'child'", "message": "must stay"}]});
    tenant.guard(CONFIG_MAP, protection.clone())?;
    let uid = tenant.kubectl.run("create configmap owner -o json").json()?["metadata"]["uid"].take();
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid});
    let metadata = json!({"name": "child", "ownerReferences": [owner]});
    tenant.kubectl.create(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})).ok()?;

    tenant.kubectl.run("delete configmap owner").ok()?;
    eventually("the garbage collector to be refused", || {
        ensure!(tenant.count("lockstep_rejections_total", "configmap", "DELETE")? > 0, "it has not tried");
        Ok(())
    })?;
    tenant.kubectl.get("configmap/child")?;

    let collector = "system:serviceaccount:kube-system:generic-garbage-collector";
    tenant.guard(CONFIG_MAP, merged(protection, json!({"exempt": {"users": [collector]}})))?;
    // A change cuts the collector's back-off short.
    let _ = tenant.kubectl.patch(
        "configmap/child",
        json!({"metadata": {"ownerReferences": [merged(owner, json!({"controller": true}))]}}),
    );
    tenant.kubectl.wait_until_gone("configmap/child")
}

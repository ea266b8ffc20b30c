//! The objects that are written and judged.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use lockstep_e2e::fixtures::merged;
use lockstep_e2e::{ControlPlane, repository};
use serde_json::{Value, json};

pub const JOB_GROUP: &str = "kubeflow.org";
pub const OFFSET_CONTRACT: &str = "kueue-mpijob-offset";
pub const MODE_CONTRACT: &str = "kserve-deployment-mode";
pub const SERVICES: &str = "/apis/serving.kserve.io/v1beta1/namespaces/default/inferenceservices";
pub const MODE: &str = "serving.kserve.io/deploymentMode";

const OFFSET: &str = "kueue.x-k8s.io/pod-index-offset";
const POD_GROUP: &str = "kueue.x-k8s.io/podset-group-name";

pub fn read_yaml(path: &Path) -> Result<Value> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(serde_saphyr::from_str(&text)?)
}

/// A contract of the catalogue, as shipped.
pub fn contract(name: &str) -> Result<Value> {
    read_yaml(&repository(&format!("config/contracts/{name}/contract.yaml")))
}

/// A contract of the catalogue under `count` names: its own, and then numbered ones.
pub fn contract_copies(name: &str, count: usize) -> Result<Vec<Value>> {
    let shipped = contract(name)?;
    let copy = |index| merged(shipped.clone(), json!({"metadata": {"name": format!("{name}-{index}")}}));
    Ok((0..count).map(|index| if index == 0 { shipped.clone() } else { copy(index) }).collect())
}

/// Serves the kind MPIJob in an API group.
pub fn install_jobs(plane: &ControlPlane, group: &str) -> Result<()> {
    let crd = fs::read_to_string(repository("bench/fixtures/mpijob.yaml"))?;
    plane.kubectl().install_crd(crd.replace(JOB_GROUP, group))
}

pub fn job_path(group: &str) -> String {
    format!("/apis/{group}/v2beta1/namespaces/default/mpijobs/trainer")
}

pub fn environment(variables: usize) -> Value {
    (0..variables).map(|index| json!({"name": format!("SETTING_{index}"), "value": format!("value-{index}")})).collect()
}

fn replica(role: &str, replicas: usize) -> Value {
    json!({"replicas": replicas, "template": {
        "metadata": {"labels": {"app.kubernetes.io/name": "trainer", "app.kubernetes.io/component": role}},
        "spec": {
            "containers": [{
                "name": role, "image": "example.com/trainer:2.0", "command": ["mpirun", "python", "train.py"],
                "env": environment(18),
                "resources": {"requests": {"cpu": "32", "memory": "256Gi"}, "limits": {"nvidia.com/gpu": "8"}},
                "volumeMounts": [{"name": "data", "mountPath": "/data"}],
            }],
            "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
        },
    }})
}

/// A job that needs an offset and has none. Stored by `kubectl apply`, it takes about 10 KB.
pub fn job(group: &str) -> Value {
    json!({
        "apiVersion": format!("{group}/v2beta1"), "kind": "MPIJob",
        "metadata": {"name": "trainer", "namespace": "default", "labels": {"kueue.x-k8s.io/queue-name": "research"}},
        "spec": {
            "runLauncherAsWorker": true, "slotsPerWorker": 8,
            "mpiReplicaSpecs": {"Launcher": replica("launcher", 1), "Worker": replica("worker", 3)},
        },
    })
}

fn annotate(replica: &str, annotations: &Value) -> Value {
    json!({"spec": {"mpiReplicaSpecs": {replica: {"template": {"metadata": {"annotations": annotations}}}}}})
}

/// A merge patch that sets, or with `None` removes, a replica's offset.
pub fn set_offset(replica: &str, offset: Option<&str>) -> Value {
    annotate(replica, &json!({OFFSET: offset}))
}

/// Merge patches for a good job that between them take every branch of the offset rule.
pub fn edits() -> Vec<Value> {
    let mut edits = Vec::new();
    for launcher_works in [true, false] {
        for launcher in [json!({}), json!({POD_GROUP: "g"}), json!({POD_GROUP: "g", OFFSET: "0"}), json!({OFFSET: "x"})]
        {
            for offset in [None, Some("1"), Some("5"), Some("-1"), Some("2147483648")] {
                let mut edit = set_offset("Worker", offset);
                edit["spec"]["runLauncherAsWorker"] = launcher_works.into();
                edits.push(merged(edit, annotate("Launcher", &launcher)));
            }
        }
    }
    edits
}

/// An InferenceService of about 10 KB, with a deployment mode to record.
pub fn service(index: usize) -> Value {
    json!({
        "apiVersion": "serving.kserve.io/v1beta1", "kind": "InferenceService",
        "metadata": {"name": format!("service-{index}"), "annotations": {MODE: "Knative"}},
        "spec": {"predictor": {"model": {"storageUri": format!("s3://models/{index}"), "env": environment(230)}}},
    })
}

pub fn service_path(index: usize) -> String {
    format!("{SERVICES}/service-{index}")
}

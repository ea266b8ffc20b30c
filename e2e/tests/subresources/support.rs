//! The shared cluster, and a namespace with a contract of its own for each test.

use anyhow::{Result, ensure};
use lockstep_e2e::{Answer, ControlPlane, Kubectl, Operator, Shared, fixtures};
use serde_json::{Value, json};

static CLUSTER: Shared<(ControlPlane, Operator)> = Shared::new(|| {
    let plane = ControlPlane::start()?;
    let operator = Operator::start(&plane)?;
    Ok((plane, operator))
});

pub struct Scene {
    pub kubectl: Kubectl,
    name: &'static str,
}

impl Scene {
    pub fn new(name: &'static str) -> Result<Self> {
        Self::on(&CLUSTER.get()?.0, name)
    }

    pub fn on(plane: &ControlPlane, name: &'static str) -> Result<Self> {
        Ok(Self { kubectl: plane.kubectl().new_namespace(name)?, name })
    }

    /// A contract for this namespace alone.
    pub fn contract(&self, kind: &str, spec: Value) -> Value {
        let api_version = match kind {
            "Pod" => "v1",
            "Deployment" => "apps/v1",
            _ => "example.com/v1",
        };
        let scope = json!({
            "targets": [{"apiVersion": api_version, "kind": kind}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}},
        });
        fixtures::contract(self.name, kind, fixtures::merged(scope, spec))
    }

    pub fn guard(&self, kind: &str, spec: Value) -> Result<()> {
        self.kubectl.apply_contract(&self.contract(kind, spec))
    }

    /// The write must pass with no call to this scene's contract, on the shared cluster.
    pub fn passes_uncalled(&self, write: impl FnOnce() -> Answer) -> Result<()> {
        let calls = || {
            let metrics = CLUSTER.get()?.1.metrics()?;
            anyhow::Ok(metrics.count("lockstep_admission_requests_total", &[("contract", self.name)]))
        };
        let before = calls()?;
        let answer = write().ok()?;
        ensure!(calls()? == before, "the operator was called for {answer}");
        Ok(())
    }
}

/// An entry with one validation.
pub fn rule(path: &str, rule: &str, message: &str) -> Value {
    json!({"name": "checked", "path": path, "validations": [{"rule": rule, "message": message}]})
}

pub fn frozen(path: &str) -> Value {
    json!({"name": "frozen", "path": path, "updatePolicy": "Immutable"})
}

pub fn pod(name: &str) -> Value {
    let container = json!({"name": "app", "image": "app", "resources": {"limits": {"cpu": "1"}}});
    let metadata = json!({"name": name, "labels": {"team": "a"}, "annotations": {"owner": "a"}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}})
}

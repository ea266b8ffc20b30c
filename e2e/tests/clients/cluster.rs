//! The cluster that these tests share. Each test has a namespace to itself, and contracts that select only that one.

use anyhow::Result;
use lockstep_e2e::fixtures::{self, merged};
use lockstep_e2e::{ControlPlane, Kubectl, Operator, Shared};
use serde_json::{Value, json};

pub static CLUSTER: Shared<(Operator, ControlPlane)> = Shared::new(|| {
    let plane = ControlPlane::builder().workload_controllers().start()?;
    plane.kubectl().install_crds(&fixtures::crd("widget"))?;
    Ok((Operator::start(&plane)?, plane))
});

/// An API version and a kind.
pub type Target = (&'static str, &'static str);

pub const WIDGET: Target = ("example.com/v1", "Widget");
pub const DEPLOYMENT: Target = ("apps/v1", "Deployment");
pub const CONFIG_MAP: Target = ("v1", "ConfigMap");

/// One test's namespace. The operator's log is shown if the test fails.
pub struct Tenant {
    pub name: &'static str,
    pub kubectl: Kubectl,
    pub operator: &'static Operator,
}

impl Tenant {
    pub fn new(name: &'static str) -> Result<Self> {
        let (operator, plane) = CLUSTER.get()?;
        Ok(Self { name, kubectl: plane.kubectl().new_namespace(name)?, operator })
    }

    /// Puts the contract `TENANT-KIND` in force, or changes it.
    pub fn guard(&self, target: Target, spec: Value) -> Result<()> {
        self.guard_as(&target.1.to_lowercase(), target, spec)
    }

    /// Puts the contract `TENANT-SUFFIX` in force.
    pub fn guard_as(&self, suffix: &str, (api_version, kind): Target, spec: Value) -> Result<()> {
        let scope = json!({
            "targets": [{"apiVersion": api_version, "kind": kind}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}},
        });
        self.kubectl.apply_contract(&fixtures::contract(&format!("{}-{suffix}", self.name), kind, merged(scope, spec)))
    }

    /// The sum of a counter's series for the contract `TENANT-SUFFIX`.
    pub fn count(&self, metric: &str, suffix: &str, operation: &str) -> Result<u64> {
        let labels = [("contract", &*format!("{}-{suffix}", self.name)), ("operation", operation)];
        Ok(self.operator.metrics()?.count(metric, &labels))
    }

    /// The value at a JSON pointer of a stored object; `null` if there is none.
    pub fn stored(&self, object: &str, pointer: &str) -> Result<Value> {
        Ok(self.kubectl.get(object)?.pointer(pointer).cloned().unwrap_or_default())
    }

    /// kubectl for each way of applying a manifest, with a name for it.
    pub fn appliers(&self) -> [(&'static str, Kubectl); 2] {
        [("client-side", self.kubectl.clone()), ("server-side", self.kubectl.with_flag("--server-side"))]
    }
}

impl Drop for Tenant {
    fn drop(&mut self) {
        eprint!("{}", self.operator.log_tails());
    }
}

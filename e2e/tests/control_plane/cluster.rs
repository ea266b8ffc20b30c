//! The cluster that most tests share. Each test has a kind or a namespace to itself.

use anyhow::Result;
use lockstep_e2e::{Answer, ControlPlane, Kubectl, Operator, Shared, fixtures, repository};
use serde_json::{Value, json};

static CLUSTER: Shared<(Operator, ControlPlane)> = Shared::new(|| {
    let plane = ControlPlane::builder().controller_manager().start()?;
    plane.kubectl().install_crds(&repository("e2e/fixtures/crds"))?;
    Ok((Operator::start(&plane)?, plane))
});

/// One test's use of the shared cluster. The operator's log is shown if the test fails.
pub struct Cluster {
    pub kubectl: Kubectl,
    pub operator: &'static Operator,
}

impl Cluster {
    pub fn shared() -> Result<Self> {
        let (operator, plane) = CLUSTER.get()?;
        Ok(Self { kubectl: plane.kubectl(), operator })
    }

    /// The shared cluster, with a new kind under a contract of the same name in lower case.
    pub fn guarding(kind: &'static str, spec: Value) -> Result<(Self, Kind)> {
        let cluster = Self::shared()?;
        let kind = Kind::install(&cluster.kubectl, kind)?;
        kind.guard(spec)?;
        Ok((cluster, kind))
    }

    /// How often the API server has called a contract's webhooks for `operation`.
    pub fn calls(&self, contract: &str, operation: &str) -> Result<u64> {
        let labels = [("contract", contract), ("operation", operation)];
        Ok(self.operator.metrics()?.count("lockstep_admission_requests_total", &labels))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        eprint!("{}", self.operator.log_tails());
    }
}

/// A free-form kind in `example.com/v1`, whose objects are named without it.
pub struct Kind {
    kubectl: Kubectl,
    name: &'static str,
}

impl Kind {
    pub fn install(kubectl: &Kubectl, name: &'static str) -> Result<Self> {
        kubectl.install_crd(fixtures::free_form_crd(name))?;
        Ok(Self::through(kubectl, name))
    }

    /// A kind that is installed already, as `kubectl` sees it.
    pub fn through(kubectl: &Kubectl, name: &'static str) -> Self {
        Self { kubectl: kubectl.clone(), name }
    }

    pub fn with_flag(&self, flag: &str) -> Self {
        Self::through(&self.kubectl.with_flag(flag), self.name)
    }

    pub fn contract(&self, spec: Value) -> Value {
        fixtures::contract(&self.name.to_lowercase(), self.name, spec)
    }

    pub fn guard(&self, spec: Value) -> Result<()> {
        self.kubectl.apply_contract(&self.contract(spec))
    }

    pub fn object(&self, name: &str, rest: Value) -> Value {
        fixtures::object(self.name, name, rest)
    }

    pub fn create(&self, name: &str, rest: Value) -> Answer {
        self.kubectl.create(self.object(name, rest))
    }

    pub fn patch(&self, name: &str, patch: Value) -> Answer {
        self.kubectl.patch(&self.reference(name), patch)
    }

    pub fn delete(&self, name: &str) -> Answer {
        self.kubectl.run(&format!("delete {} --wait=false", self.reference(name)))
    }

    pub fn spec(&self, name: &str) -> Result<Value> {
        Ok(self.kubectl.get(&self.reference(name))?["spec"].take())
    }

    fn reference(&self, name: &str) -> String {
        format!("{}s.example.com/{name}", self.name.to_lowercase())
    }
}

/// A contract's spec that defaults `spec.size` to 1 and freezes it, with `rest` merged over it.
pub fn frozen_size(rest: Value) -> Value {
    let size = json!({"name": "size", "path": "spec.size", "value": 1, "updatePolicy": "Immutable"});
    fixtures::merged(json!({"fields": [size]}), rest)
}

pub fn size(size: u32) -> Value {
    json!({"spec": {"size": size}})
}

/// What the refusal of [`frozen_size`] says.
pub const SIZE_IS_FROZEN: &[&str] = &["spec.size", "is immutable", "(Immutable: contract "];

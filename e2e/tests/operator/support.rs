//! The shared cluster, and the contracts and checks that several modules use.

use anyhow::{Context, Result, ensure};
use lockstep_e2e::fixtures;
use lockstep_e2e::{ControlPlane, Kubectl, Operator, Shared, eventually};
use serde_json::{Value, json};

pub const HOME: &str = "lockstep-system";

static CLUSTER: Shared<(ControlPlane, Operator)> = Shared::new(|| {
    let plane = ControlPlane::builder().audit_log().start()?;
    let operator = Operator::start(&plane)?;
    Ok((plane, operator))
});

pub fn shared() -> Result<&'static (ControlPlane, Operator)> {
    CLUSTER.get()
}

/// A kind, with a namespace and a contract name of the same word, that one test has to itself.
pub struct Subject {
    pub kubectl: Kubectl,
    pub kind: &'static str,
    pub name: String,
}

impl Subject {
    /// On the shared cluster.
    pub fn new(kind: &'static str) -> Result<Self> {
        Self::on(&shared()?.0, kind)
    }

    pub fn on(plane: &ControlPlane, kind: &'static str) -> Result<Self> {
        Self::with_crd(plane, kind, |_| ())
    }

    /// `edit` gets the `spec` of the free-form CRD.
    pub fn with_crd(plane: &ControlPlane, kind: &'static str, edit: impl FnOnce(&mut Value)) -> Result<Self> {
        let name = kind.to_lowercase();
        let kubectl = plane.kubectl().new_namespace(&name)?;
        let mut crd = fixtures::free_form_crd(kind);
        edit(&mut crd["spec"]);
        kubectl.install_crd(crd)?;
        Ok(Self { kubectl, kind, name })
    }

    pub fn contract(&self, spec: Value) -> Value {
        fixtures::contract(&self.name, self.kind, spec)
    }

    /// Applies the contract and waits until it is in force.
    pub fn guard(&self, spec: Value) -> Result<()> {
        self.kubectl.apply_contract(&self.contract(spec))
    }

    pub fn object(&self, name: &str, spec: Value) -> Value {
        fixtures::object(self.kind, name, Value::from_iter([("spec", spec)]))
    }

    pub fn create(&self, name: &str, spec: Value) -> Result<()> {
        self.kubectl.create(self.object(name, spec)).ok().map(drop)
    }

    /// Creates `o-000`, `o-001` and so on.
    pub fn create_many(&self, count: usize, spec: &Value) -> Result<()> {
        let items: Vec<_> = (0..count).map(|index| self.object(&format!("o-{index:03}"), spec.clone())).collect();
        self.kubectl.create(json!({"apiVersion": "v1", "kind": "List", "items": items})).ok().map(drop)
    }

    /// An object as kubectl names it.
    pub fn at(&self, name: &str) -> String {
        format!("{}/{name}", self.name)
    }

    pub fn status(&self) -> Result<Value> {
        Ok(self.kubectl.get(&format!("fieldcontract/{}", self.name))?["status"].take())
    }

    /// Under [`small`], a good write passes and a bad one is refused for the right reason.
    pub fn expect_guarded(&self) -> Result<()> {
        let dry_run = self.kubectl.with_flag("--dry-run=server");
        dry_run.create(self.object("good", json!({"size": 1}))).ok()?;
        dry_run.create(self.object("bad", json!({"size": 99}))).refused(&[TOO_BIG]).map(drop)
    }

    pub fn wait_for_counts(&self, objects: u64, violating: u64) -> Result<Value> {
        eventually(&format!("{objects} objects, {violating} of them violating"), || {
            let status = self.status()?;
            ensure!(status["objects"] == objects && status["violating"] == violating, "the status is {status}");
            Ok(status)
        })
    }

    /// Waits until a condition has this reason, and returns its message.
    pub fn wait_for_condition(&self, type_: &str, reason: &str) -> Result<String> {
        eventually(&format!("{type_} to have the reason {reason}"), || {
            let status = self.status()?;
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            let found = conditions.find(|condition| condition["type"] == type_ && condition["reason"] == reason);
            let message = found.and_then(|condition| condition["message"].as_str());
            Ok(message.with_context(|| format!("the status is {status}"))?.to_owned())
        })
    }

    /// The contract's `mutating` or `validating` configuration, or null.
    pub fn configuration(&self, phase: &str) -> Result<Value> {
        let mut list =
            self.kubectl.get(&format!("{phase}webhookconfigurations -l lockstep.dev/contract={}", self.name))?;
        Ok(list.pointer_mut("/items/0").map(Value::take).unwrap_or_default())
    }
}

pub const TOO_BIG: &str = "the size is too big";

/// `spec.size` is under 10.
pub fn small() -> Value {
    json!({"fields": [{"name": "size", "path": "spec.size", "validations": [{"rule": "self < 10", "message": TOO_BIG}]}]})
}

/// `spec.mode` is recorded in `status.mode`, and `Old` is an alias of `New`.
pub fn recorded() -> Value {
    json!({"fields": [{
        "name": "mode", "path": "spec.mode", "aliases": {"Old": "New"}, "validations": [{"rule": "self != 'Bad'"}],
        "updatePolicy": "Recorded", "record": {"path": "status.mode"},
    }]})
}

/// [`small`] and [`recorded`] in one.
pub fn small_and_recorded() -> Value {
    json!({"fields": [small()["fields"][0], recorded()["fields"][0]]})
}

pub fn leader(kubectl: &Kubectl) -> Result<Value> {
    Ok(kubectl.in_namespace(HOME).get("lease/lockstep")?["spec"]["holderIdentity"].take())
}

/// Lets time pass by the operator's own measure, to show that something does not happen.
pub fn wait_for_renewals(operator: &Operator, renewals: u64) -> Result<()> {
    let count =
        || Ok::<_, anyhow::Error>(operator.metrics()?.count("lockstep_reconciles_total", &[("reconciler", "lease")]));
    let goal = count()? + renewals;
    eventually("the Lease to be renewed", || (count()? >= goal).then_some(()).context("not yet"))
}

/// The operator's requests, from the audit log.
pub fn requests(plane: &ControlPlane, wanted: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
    let by_operator = |event: &Value| event["userAgent"].as_str().is_some_and(|agent| agent.starts_with("lockstep/"));
    Ok(plane.audit_events()?.into_iter().filter(|event| by_operator(event) && wanted(event)).collect())
}

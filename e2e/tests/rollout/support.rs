//! The shared cluster, and what several modules ask of a contract.

use anyhow::{Context, Result};
use lockstep_e2e::{ControlPlane, Kubectl, Metrics, Operator, Shared, fixtures};
use serde_json::{Value, json};

pub const TOO_BIG: &str = "the size is too big";

static CLUSTER: Shared<(ControlPlane, Operator)> = Shared::new(|| {
    let plane = ControlPlane::start()?;
    let operator = Operator::start(&plane)?;
    Ok((plane, operator))
});

/// Installs a kind on the shared cluster, and works in a namespace of its name.
pub fn own_kind(kind: &str) -> Result<Kubectl> {
    install(&CLUSTER.get()?.0, &fixtures::free_form_crd(kind))
}

/// The same, with this merged into the `spec` of the CRD.
pub fn own_kind_with(kind: &str, spec: &Value) -> Result<Kubectl> {
    install(&CLUSTER.get()?.0, &fixtures::merged(fixtures::free_form_crd(kind), json!({"spec": spec})))
}

pub fn shared_metrics() -> Result<Metrics> {
    CLUSTER.get()?.1.metrics()
}

pub fn install(plane: &ControlPlane, crd: &Value) -> Result<Kubectl> {
    let kind = crd["spec"]["names"]["kind"].as_str().context("the CRD has no kind")?;
    let kubectl = plane.kubectl().new_namespace(&kind.to_lowercase())?;
    kubectl.install_crd(crd)?;
    Ok(kubectl)
}

/// `spec.size` is under 10, with `rest` merged in.
pub fn small(rest: Value) -> Value {
    let size = json!({"name": "size", "path": "spec.size", "validations": [{"rule": "self < 10", "message": TOO_BIG}]});
    fixtures::merged(json!({"fields": [size]}), rest)
}

/// [`small`], with a default that is required, so that it has both webhooks and needs both.
pub fn small_by_default(rest: Value) -> Value {
    let mut spec = small(rest);
    (spec["fields"][0]["value"], spec["fields"][0]["required"]) = (1.into(), true.into());
    spec
}

pub fn big(kind: &str) -> Value {
    fixtures::object(kind, "big", json!({"spec": {"size": 99}}))
}

/// One of a contract's conditions as it is now, or null.
pub fn condition(kubectl: &Kubectl, contract: &str, type_: &str) -> Result<Value> {
    let stored = kubectl.get(&format!("fieldcontract/{contract}"))?;
    let mut conditions = stored["status"]["conditions"].as_array().into_iter().flatten();
    Ok(conditions.find(|condition| condition["type"] == type_).cloned().unwrap_or_default())
}

pub fn message(condition: &Value) -> &str {
    condition["message"].as_str().unwrap_or_default()
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items.into_iter().collect::<Value>()})
}

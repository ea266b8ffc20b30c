//! Keeps one replica from the Lease. A killed leader that is back within seconds, under the same name, would simply go
//! on leading, and no failover would be tested.

use anyhow::Result;
use lockstep_e2e::{Kubectl, eventually};
use serde_json::{Value, json};

const NAME: &str = "lockstep-e2e-fence";

/// Dropping it lets the replica in again.
pub struct Fence(Kubectl);

impl Fence {
    /// `system` works in the operator's namespace.
    pub fn new(system: &Kubectl) -> Self {
        Self(system.clone())
    }

    /// Returns once the API server refuses to store a Lease that `identity` holds.
    pub fn keep_out(&self, identity: &str) -> Result<()> {
        let rule = json!({
            "apiGroups": ["coordination.k8s.io"], "apiVersions": ["v1"], "operations": ["UPDATE"],
            "resources": ["leases"], "resourceNames": ["lockstep"],
        });
        let expression = format!("!has(object.spec.holderIdentity) || object.spec.holderIdentity != '{identity}'");
        let validations = json!([{"expression": expression, "message": "is fenced off"}]);
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
        self.0.create(object("ValidatingAdmissionPolicy", &policy)).ok()?;
        let binding = json!({"policyName": NAME, "validationActions": ["Deny"]});
        self.0.create(object("ValidatingAdmissionPolicyBinding", &binding)).ok()?;

        let (dry_run, claim) = (self.0.with_flag("--dry-run=server"), json!({"spec": {"holderIdentity": identity}}));
        eventually("the fence to be in force", || dry_run.patch("lease/lockstep", &claim).refused(&["is fenced off"]))?;
        Ok(())
    }
}

fn object(kind: &str, spec: &Value) -> Value {
    json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": NAME}, "spec": spec})
}

impl Drop for Fence {
    fn drop(&mut self) {
        let kinds = "validatingadmissionpolicybindings,validatingadmissionpolicies";
        if let Err(error) = self.0.run(&format!("delete {kinds} {NAME} --ignore-not-found")).ok() {
            eprintln!("the fence is left behind: {error}");
        }
    }
}

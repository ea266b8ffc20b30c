//! An operator that hangs, or that comes back to less than it left.

use anyhow::Result;
use lockstep_e2e::fixtures::{contract, free_form_crd, object};
use lockstep_e2e::{ControlPlane, Operator};
use serde_json::json;

use crate::guarded::NO_ANSWER;
use crate::support::{TOO_BIG, big, install, list, message, small, small_by_default};

#[test]
fn in_an_outage_only_a_deny_contract_that_fails_closed_refuses() -> Result<()> {
    let plane = ControlPlane::start()?;
    let mut operator = Operator::start(&plane)?;
    let kubectl = install(&plane, &free_form_crd("Lenient"))?;
    kubectl.install_crd(free_form_crd("Strict"))?;
    let warning = (0..4)
        .map(|index| contract(&format!("warn-{index}"), "Lenient", small_by_default(json!({"enforcement": "Warn"}))));
    let ignoring = contract("ignore", "Lenient", small(json!({"failurePolicy": "Ignore", "timeoutSeconds": 1})));
    let strict = contract("strict", "Strict", small(json!({"timeoutSeconds": 1})));
    kubectl.apply(list(warning.chain([ignoring, strict]))).ok()?;
    for name in ["warn-0", "warn-1", "warn-2", "warn-3", "ignore", "strict"] {
        kubectl.wait_ready(name)?;
    }

    operator.replicas[0].process()?.signal("STOP")?;
    kubectl.create(big("Lenient")).ok()?;
    kubectl.create(object("Strict", "little", json!({}))).refused(&[NO_ANSWER, "timeout=1s"])?;

    // The first release kept no generation. After a typo there is then nothing to judge by, and nothing is let in.
    operator.kill();
    let both = "mutatingwebhookconfiguration,validatingwebhookconfiguration";
    kubectl.run(&format!("annotate {both} lockstep-strict lockstep.dev/generations-")).ok()?;
    kubectl.apply(contract("strict", "Strict", small(json!({"enforcment": "Warn"})))).ok()?;
    operator.replicas[0].restart()?;
    assert!(message(&kubectl.wait_for_reason("strict", "InvalidContract")?).contains("as in an outage"));
    kubectl.create(big("Strict")).refused(&[NO_ANSWER])?;
    kubectl.apply_contract(&contract("strict", "Strict", small(json!({}))))?;
    kubectl.create(big("Strict")).refused(&[TOO_BIG]).map(drop)
}

//! An operator whose audits have more work than it can do.

use anyhow::{Result, ensure};
use lockstep_e2e::{ControlPlane, Operator, eventually};
use serde_json::json;

use crate::support::{Subject, small, wait_for_renewals};

const OBJECTS: usize = 200;
/// They take longer together than a leader may go without one.
const RENEWALS: u64 = 5;

#[test]
fn an_expensive_audit_holds_up_neither_the_lease_nor_another_contract() -> Result<()> {
    let plane = ControlPlane::start()?;
    let operator = Operator::start(&plane)?;
    let (heavy, light) = (Subject::on(&plane, "Heavy")?, Subject::on(&plane, "Light")?);
    heavy.create_many(OBJECTS, &json!({"items": (0..200).collect::<Vec<_>>()}))?;
    light.create("big", json!({"size": 99}))?;

    // Each object takes all the steps that a pass may have.
    let cubic = json!({"rule": "self.all(a, self.all(b, self.all(c, a + b + c >= 0)))"});
    let fields = json!([{"name": "cubic", "path": "spec.items", "validations": vec![cubic; 5]}]);
    heavy.kubectl.apply(heavy.contract(json!({"enforcement": "Audit", "fields": fields}))).ok()?;
    let evaluated = || anyhow::Ok(operator.metrics()?.count("lockstep_evaluations_total", &[("contract", "heavy")]));
    eventually("the audit to begin", || {
        ensure!(evaluated()? > 0, "it has not");
        Ok(())
    })?;

    wait_for_renewals(&operator, RENEWALS)?;
    light.guard(small())?;
    light.expect_guarded()?;
    light.wait_for_counts(1, 1)?;

    assert!(evaluated()? < OBJECTS as u64, "the others waited for the whole audit");
    let log = operator.replicas[0].log()?;
    assert!(!log.contains("no longer leading"), "{log}");
    Ok(())
}

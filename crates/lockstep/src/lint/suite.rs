//! A stuck object, as a suite for `lockstep test`. It passes as long as the object is stuck.

use lockstep_core::lint::StuckObject;
use lockstep_core::{API_VERSION, KIND, Violation};
use serde::Serialize;
use serde_json::{Value, json};

use crate::test::merge_patch;

/// Structs, not maps, so that the keys come out in the order in which one reads them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Suite {
    api_version: &'static str,
    kind: &'static str,
    contract: Value,
    base: Value,
    cases: Vec<Case>,
}

#[derive(Serialize)]
struct Case {
    name: String,
    stored: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    update: Option<Value>,
    expect: Value,
}

pub fn showing(stuck: &StuckObject) -> Suite {
    let case = |name, update: Option<Value>, violation: &Violation| {
        let mut expect = json!({"field": violation.field, "reason": violation.reason});
        if update.is_some() {
            expect["allowed"] = false.into();
        }
        Case { name, stored: json!({}), update, expect }
    };
    let broken = case(format!("the stored object breaks {}", stuck.violation.field), None, &stuck.violation);
    let refused = stuck.refused.iter().map(|(update, why)| {
        case(
            format!("{} refuses the repair as {}", why.field, why.reason),
            Some(merge_patch(&stuck.stored, update).into()),
            why,
        )
    });
    Suite {
        api_version: API_VERSION,
        kind: "FieldContractTest",
        contract: json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": stuck.finding.contract}, "spec": stuck.spec}),
        base: stuck.stored.clone(),
        cases: [broken].into_iter().chain(refused).collect(),
    }
}

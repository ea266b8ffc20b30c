//! Contracts that cost much to compile or to evaluate.

use anyhow::Result;
use serde_json::{Value, json};

use crate::stage::Stage;

pub fn an_expression_cannot_take_all_memory(stage: &Stage) -> Result<()> {
    let rule = "size(lists.range(10000).map(a, lists.range(10000).map(b, lists.range(self)))) > 0";
    stage.create("stored", r#"{"n":10000}"#).ok()?;
    stage.guard("ranges", [json!({"name": "n", "path": "spec.n", "validations": [{"rule": rule}]})])?;
    stage.create("ranges", r#"{"n":10000}"#).refused(&["EvaluationError"])?;
    stage.laws_hold("stored")
}

pub fn a_thousand_patterns_work(stage: &Stage) -> Result<()> {
    let validation = |n: usize| json!({"rule": format!(r"!self.matches('^\\pL{{12}}-{n}$')")});
    let field = |n: usize| {
        let validations: Value = (32 * n..32 * (n + 1)).map(validation).collect();
        json!({"name": format!("f{n}"), "path": format!("spec.f{n}"), "validations": validations})
    };
    stage.guard("patterns", (0..32).map(field).collect::<Value>())?;
    stage.create("short", r#"{"f31":"abcdefghijk-1023"}"#).ok()?;
    stage.create("matching", r#"{"f31":"abcdefghijkl-1023"}"#).refused(&["spec.f31"]).map(drop)
}

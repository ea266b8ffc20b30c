//! The language of expressions. The files in `expressions/` have one to a line, and `e2e/tests/cel` puts the same lines
//! to a real API server.

mod bounds;

use lockstep_core::{Reason, Request};
use serde_json::{Value, json};

use crate::{check_all, compile, widget};

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"))
}

fn check(rule: &str, expected: &[Reason]) -> Result<(), String> {
    let entry = json!({"name": "it", "path": "spec", "validations": [{"rule": rule}]});
    let contract = compile(json!({"fields": [entry]})).map_err(|faults| format!("{rule}\n    {faults}"))?;
    let spec: Value = serde_json::from_str(include_str!("expressions/spec.json")).unwrap();
    let violations = contract.validate(&Request::create(&widget(&spec))).violations;
    if violations.iter().map(|violation| violation.reason).eq(expected.iter().copied()) {
        return Ok(());
    }
    Err(format!("{rule}\n    {}", violations.first().map_or("true".to_owned(), ToString::to_string)))
}

#[test]
fn each_line_that_should_be_true_is_and_its_negation_is_false() {
    let rules = [
        include_str!("expressions/true.cel"),
        include_str!("expressions/libraries.cel"),
        include_str!("expressions/extensions.cel"),
        include_str!("expressions/differences.cel"),
    ];
    check_all(rules.into_iter().flat_map(lines), |rule| {
        check(rule, &[]).and_then(|()| check(&format!("!({rule}\n)"), &[Reason::Invalid]))
    });
}

#[test]
fn each_line_that_should_fail_is_an_evaluation_error() {
    check_all(lines(include_str!("expressions/errors.cel")), |rule| check(rule, &[Reason::EvaluationError]));
}

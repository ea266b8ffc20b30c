//! CEL as Kubernetes writes it. The files in `expressions/` have one expression to a line.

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
fn what_is_true_in_kubernetes_is_true_here_and_its_negation_false() {
    let rules = [include_str!("expressions/true.cel"), include_str!("expressions/extensions.cel")];
    check_all(rules.into_iter().flat_map(lines), |rule| {
        check(rule, &[]).and_then(|()| check(&format!("!({rule})"), &[Reason::Invalid]))
    });
}

#[test]
fn what_fails_to_evaluate_in_kubernetes_fails_here() {
    check_all(lines(include_str!("expressions/errors.cel")), |rule| check(rule, &[Reason::EvaluationError]));
}

#[test]
fn an_expression_that_runs_too_long_is_an_error_that_nothing_swallows() {
    let digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let endless = (0..9).fold("true".to_owned(), |body, depth| format!("{digits}.all(v{depth}, {body})"));
    check(&format!("{endless} || true"), &[Reason::EvaluationError]).unwrap();
}

//! Compiles `spec.variables`.

use std::sync::Arc;

use super::faults::{FaultList, NOT_AN_IDENTIFIER};
use crate::base::limits::MAX_VARIABLES;
use crate::base::text::is_identifier;
use crate::expression::{Names, Variable};
use crate::spec;

/// Each name, with its definition if that compiles. A variable sees only those before it, so there is no cycle.
pub(super) fn compile<'a>(
    declared: &'a [spec::Variable],
    names: &Names<'_>,
    faults: &mut FaultList,
) -> Vec<(&'a str, Option<Arc<Variable>>)> {
    let mut variables: Vec<(&str, _)> = Vec::new();
    for (index, variable) in faults.limited("spec.variables", declared, MAX_VARIABLES).iter().enumerate() {
        let (name, at) = (variable.name.as_str(), |key: &str| format!("spec.variables[{index}].{key}"));
        if !is_identifier(name) {
            faults.add(at("name"), NOT_AN_IDENTIFIER);
        } else if variables.iter().any(|(earlier, _)| *earlier == name) {
            faults.add(at("name"), format!("another variable is named `{name}`"));
        }
        let names = Names { variables: &variables, ..*names };
        let expression = faults.expression(&at("expression"), Some(&variable.expression), &names);
        let compiled = expression.and_then(|it| faults.keep(at("expression"), it.into_variable(index, name)));
        variables.push((name, compiled.map(Arc::new)));
    }
    variables
}

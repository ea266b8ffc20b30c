//! A value that its schema does not allow.

use std::fmt;

use lockstep_json::location::Location;
use serde::Serialize;
use serde_json::Value;

use super::node::Schema;
use crate::base::text::show;

pub(super) const REQUIRED: &str = "is required";

/// A part of an object that the API server would refuse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Where it is, such as `spec.ports[0].port`; empty for the whole.
    pub path: String,
    /// What is wrong. It may quote the value.
    pub message: String,
}

impl Mismatch {
    pub(super) fn at(location: &Location, message: String) -> Self {
        Self { path: location.to_string(), message }
    }

    pub(crate) fn is_absence(&self) -> bool {
        self.message == REQUIRED
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() { f.write_str(&self.message) } else { write!(f, "{}: {}", self.path, self.message) }
    }
}

/// A value's JSON Schema type.
pub(crate) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// What is wrong with the value's own type, whatever is inside it.
pub(super) fn wrong_type(schema: Schema<'_>, value: &Value) -> Option<String> {
    let wanted = schema.type_name().filter(|_| !schema.takes(type_of(value)))?;
    Some(format!("{} is of type {}, and the schema wants {wanted}", show(Some(value)), type_of(value)))
}

//! A CRD's own `x-kubernetes-validations`. Only a rule that is plainly false refuses.

use std::collections::HashMap;

use serde_json::Value;

use super::go_defaults::compile;
use super::node::Schema;
use crate::expression::{Expression, Locals, Root};

/// Strings that the API server gives to CEL as other types.
const TYPED_FORMATS: [&str; 4] = ["byte", "date", "date-time", "duration"];

/// The rules that were met so far, by their text; `None` for one that does not compile here.
#[derive(Default)]
pub(super) struct CrdRules<'a>(HashMap<&'a str, Option<Expression>>);

impl<'a> CrdRules<'a> {
    /// The messages of the schema's rules that the value breaks.
    pub fn broken(&mut self, schema: Schema<'a>, old: Option<&Value>, new: &Value) -> Vec<String> {
        let rules = schema.keyword("x-kubernetes-validations").as_array().into_iter().flatten();
        let mut is_false = |source: &'a str| {
            let expression = self.0.entry(source).or_insert_with(|| compile(source, true)).as_ref()?;
            let is_transition = expression.reads(&Root::OldValue);
            let old = if is_transition { Some(as_cel_sees(schema, old?, true)?) } else { None };
            let new = as_cel_sees(schema, new, is_transition)?;
            let locals = Locals { value: Some(&new), old_value: old.as_ref(), ..Locals::default() };
            expression.on(&Value::Null).test(locals, &<_>::default()).ok().map(|holds| !holds)
        };
        let message = |rule: &'a Value| {
            let source = rule["rule"].as_str().filter(|_| rule["optionalOldSelf"] != true)?;
            let written = || rule["message"].as_str().map_or_else(|| format!("failed rule: {source}"), str::to_owned);
            is_false(source)?.then(written)
        };
        rules.filter_map(message).collect()
    }
}

/// The value with the schema's types, unless JSON cannot hold one of them. Sets and keyed lists are equal in any
/// order, so they are sorted for a comparison.
fn as_cel_sees(schema: Schema<'_>, value: &Value, is_compared: bool) -> Option<Value> {
    match value {
        Value::String(_) if TYPED_FORMATS.iter().any(|format| schema.keyword("format") == format) => None,
        Value::Number(number) if schema.keyword("type") == "number" => number.as_f64().map(Value::from),
        Value::Object(map) => {
            map.iter().map(|(key, inner)| Some((key, as_cel_sees(schema.property(key), inner, is_compared)?))).collect()
        }
        Value::Array(items) => {
            let items = items.iter().map(|item| as_cel_sees(schema.items(), item, is_compared));
            let mut items = items.collect::<Option<Vec<_>>>()?;
            if is_compared && schema.is_keyed_list() {
                items.sort_by_cached_key(Value::to_string);
            }
            Some(items.into())
        }
        _ => Some(value.clone()),
    }
}

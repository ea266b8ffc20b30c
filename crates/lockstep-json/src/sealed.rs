//! Stand-ins for the parts of a value that are nested too deeply to build.

use serde_json::Value;

const MARK: &str = "nested too deeply: ";

/// What was kept of a value of any depth.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Projected<'a> {
    /// The kept parts.
    pub value: Value,
    /// About how many bytes of memory they take.
    pub memory: usize,
    /// The text of each map or list at the limit on depth. In `value` it is a stand-in, which equals only the stand-in
    /// for the same text.
    pub sealed: Vec<&'a str>,
}

/// A list, which nothing else at that depth can be: so no document can forge a stand-in.
pub(crate) fn seal(text: &str) -> Value {
    Value::Array(vec![Value::String([MARK, text].concat())])
}

/// Whether a value may hold a copy of a stand-in, and so must not be written anywhere.
pub fn holds_sealed(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_sealed),
        Value::Object(map) => map.values().any(holds_sealed),
        Value::String(text) => text.starts_with(MARK),
        _ => false,
    }
}

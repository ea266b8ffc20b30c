//! A contract's words, as CEL.

use serde_json::{Number, Value};

use crate::base::text::is_identifier;

pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

pub(super) fn list<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", texts.into_iter().map(|text| quote(text.as_ref())).collect::<Vec<_>>().join(","))
}

/// The optional selection of a key, to follow a map.
pub(super) fn selection(key: &str) -> String {
    // Older API servers do not take these after a dot, and `__` starts an escape.
    const RESERVED: &str = "as break const continue else for function if import let loop namespace package return var \
                            void while";
    if is_identifier(key) && !key.contains("__") && !RESERVED.split(' ').any(|word| word == key) {
        format!(".?{key}")
    } else {
        format!("[?{}]", quote(key))
    }
}

/// Whether `name` is also a boolean, or an integer that CEL compares exactly with a double.
fn is_plain_literal(name: &str) -> bool {
    name.parse::<bool>().is_ok() || name.parse::<i32>().is_ok_and(|number| number.to_string() == name)
}

/// Whether [`is_named`] is exact for this name.
pub(super) fn can_test_for(name: &str) -> bool {
    is_plain_literal(name) || name.parse::<Number>().is_err()
}

/// Whether a list's `item` is one that `[key=name]` asks for.
pub(super) fn is_named(item: &str, key: &str, name: &str) -> String {
    let key = quote(key);
    let mut equals = format!("{item}[{key}] == {}", quote(name));
    if is_plain_literal(name) {
        equals = format!("({equals} || {item}[{key}] == {name})");
    }
    format!("type({item}) == map && {key} in {item} && {equals}")
}

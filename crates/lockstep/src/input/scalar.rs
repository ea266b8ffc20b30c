//! Types a YAML scalar as kubectl does. Its dialect is YAML 1.1 with Go's number syntax, which no Rust library matches.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Number, Value};

/// The value of an unquoted scalar.
pub(super) fn plain(text: &str) -> Result<Value, String> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Value::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Value::Bool(false),
        _ if is_not_finite(text) => return Err(format!("`{text}` is not a number that JSON can hold")),
        _ => number(text).map_or_else(|| Value::from(text), Value::Number),
    })
}

/// The value of a scalar with a standard tag, such as `str` for `!!str`.
pub(super) fn tagged(tag: &str, text: &str) -> Result<Value, String> {
    let value = match tag {
        "str" | "timestamp" | "merge" => Some(Value::from(text)),
        "binary" => BASE64_STANDARD
            .decode(text.split_whitespace().collect::<String>())
            .ok()
            .map(|bytes| String::from_utf8_lossy(&bytes).into()),
        "null" => plain(text).ok().filter(Value::is_null),
        "bool" => plain(text).ok().filter(Value::is_boolean),
        "int" => integer(text).map(Value::Number),
        "float" => number(text).map(Value::Number),
        _ => None,
    };
    value.ok_or_else(|| format!("this is not a valid `!!{tag}`"))
}

/// Whether a whole number was too long for 64 bits and lost digits.
pub(super) fn was_rounded(text: &str, value: &Value) -> bool {
    value.is_f64()
        && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && value.as_f64().is_some_and(|float| float.to_string() != text)
}

fn is_not_finite(text: &str) -> bool {
    matches!(text, ".nan" | ".NaN" | ".NAN") || matches!(split_sign(text).1, ".inf" | ".Inf" | ".INF")
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn number(text: &str) -> Option<Number> {
    if text.starts_with("._")
        || !text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '.'))
    {
        return None;
    }
    let text = text.replace('_', "");
    integer(&text).or_else(|| float(&text))
}

fn integer(text: &str) -> Option<Number> {
    let (negative, digits) = split_sign(text);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Number::from_i128(if negative { -magnitude } else { magnitude })
}

fn float(text: &str) -> Option<Number> {
    let float: f64 = text.parse().ok()?;
    // kubectl sends `1.0` as `1`, and the API server then takes it for an integer.
    float.to_string().parse::<i64>().map(Number::from).ok().or_else(|| Number::from_f64(float))
}

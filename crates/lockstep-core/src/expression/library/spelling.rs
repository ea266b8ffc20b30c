//! Values as text, spelled as Go does.

use chrono::SecondsFormat;

use crate::expression::value::{Timestamp, Val};

/// What `string()` gives, for the types that it takes other than text.
pub(super) fn spell(value: &Val<'_>) -> Option<String> {
    Some(match value {
        Val::Bool(flag) => flag.to_string(),
        Val::Int(int) => int.to_string(),
        Val::Uint(uint) => uint.to_string(),
        Val::Double(double) => spell_double(*double),
        Val::Duration(nanoseconds) => {
            let seconds = |count| Val::Int(count).as_double();
            format!("{}s", seconds(nanoseconds / 1_000_000_000)? + seconds(nanoseconds % 1_000_000_000)? / 1e9)
        }
        Val::Timestamp(time) => spell_timestamp(time),
        Val::Ip(address) => address.to_string(),
        Val::Cidr(network) => network.to_string(),
        _ => return None,
    })
}

/// Go's `%g`: the shortest digits, with an exponent from a million up and below 0.0001.
fn spell_double(double: f64) -> String {
    if double.is_infinite() {
        return if double > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    match split_exponent(&format!("{double:e}")) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => double.to_string(),
    }
}

/// The two halves of what Rust's `{:e}` wrote.
pub(super) fn split_exponent(scientific: &str) -> Option<(&str, i32)> {
    let (digits, exponent) = scientific.split_once('e')?;
    Some((digits, exponent.parse().ok()?))
}

/// RFC 3339 in the time's own offset, without zeros at the end of the fraction.
fn spell_timestamp(time: &Timestamp) -> String {
    let full = time.to_rfc3339_opts(SecondsFormat::Nanos, true);
    let (clock, offset) = full.split_at(full.rfind(['Z', '+', '-']).unwrap_or(full.len()));
    format!("{}{offset}", clock.trim_end_matches('0').trim_end_matches('.'))
}

/// Text between double quotes. `escape` may respell what has no escape of one letter.
pub(super) fn quote(text: &str, escape: impl Fn(char) -> Option<String>) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match ("\x07\x08\x0c\n\r\t\x0b\\\"".find(character), escape(character)) {
            (Some(at), _) => quoted.extend(["\\", &"abfnrtv\\\""[at..=at]]),
            (None, Some(escaped)) => quoted.push_str(&escaped),
            (None, None) => quoted.push(character),
        }
    }
    quoted + "\""
}

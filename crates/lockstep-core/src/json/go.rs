//! What Go's JSON encoding does to a value: which it leaves out or fills in, and how it spells the rest.

use chrono::{DateTime, SecondsFormat};
use serde_json::Value;

use super::duration;
use super::quantity::{normalize_quantity, split_digits};
use crate::kinds::STRING_MAPS;

/// Whether this is how Go writes the zero value of some type.
pub(crate) fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => matches!(text.as_str(), "" | "0" | "0s" | "0001-01-01T00:00:00Z"),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.iter().all(|(key, value)| is_zero_at(key, value)),
    }
}

/// As [`is_zero`], for the value of this key: a label with an empty value is still a label.
pub(crate) fn is_zero_at(key: &str, value: &Value) -> bool {
    match value {
        Value::Object(map) if STRING_MAPS.contains(&key) => map.is_empty(),
        _ => is_zero(value),
    }
}

/// Whether `new` is what Go writes after reading `old` as a quantity, a duration or a time.
pub(crate) fn respells(old: &Value, new: &Value) -> bool {
    let Some(text) = new.as_str().filter(|_| old != new) else { return false };
    let as_time = |old| DateTime::parse_from_rfc3339(old).ok().map(|time| time.to_utc());
    respells_quantity(old, new, text)
        || old.as_str().and_then(duration::parse).is_some_and(|nanoseconds| duration_text(nanoseconds) == text)
        || old.as_str().and_then(as_time).is_some_and(|time| {
            [SecondsFormat::Secs, SecondsFormat::Micros].iter().any(|to| time.to_rfc3339_opts(*to, true) == text)
        })
}

/// Go keeps the family of the suffix, and takes the largest one that leaves a whole number.
fn respells_quantity(old: &Value, new: &Value, text: &str) -> bool {
    if normalize_quantity(old).is_none_or(|amount| Some(amount) != normalize_quantity(new)) {
        return false;
    }
    let (digits, suffix) = split_digits(text.strip_prefix('-').unwrap_or(text));
    let Some(number) = digits.parse::<u128>().ok().filter(|_| !digits.starts_with('0')) else { return text == "0" };
    let old = old.as_str().unwrap_or_default();
    if old.ends_with('i') {
        let is_binary = matches!(suffix, "" | "Ki" | "Mi" | "Gi" | "Ti" | "Pi" | "Ei");
        return if is_binary { number % 1024 != 0 } else { matches!(suffix, "m" | "u" | "n") && number % 1000 != 0 };
    }
    let fits = if old.trim_end_matches('E').contains(['e', 'E']) {
        let power = suffix.strip_prefix('e').and_then(|power| power.parse::<i32>().ok());
        suffix.is_empty() || power.is_some_and(|power| power % 3 == 0 && power != 0)
    } else {
        matches!(suffix, "n" | "u" | "m" | "" | "k" | "M" | "G" | "T" | "P" | "E")
    };
    fits && number % 1000 != 0
}

/// As Go's `Duration.String`: `1h0m0s`, `1.5s`, `200ms`.
fn duration_text(nanoseconds: i64) -> String {
    const MINUTE: u64 = 60_000_000_000;
    let in_units = |amount: u64, digits: u32, unit: &str| {
        let (size, width) = (10_u64.pow(digits), digits as usize);
        let fraction = format!(".{:0width$}", amount % size);
        format!("{}{}{unit}", amount / size, fraction.trim_end_matches('0').trim_end_matches('.'))
    };
    let size = nanoseconds.unsigned_abs();
    let (minutes, seconds) = (size / MINUTE, in_units(size % MINUTE, 9, "s"));
    let text = match size {
        1..1_000 => in_units(size, 0, "ns"),
        1_000..1_000_000 => in_units(size, 3, "\u{b5}s"),
        1_000_000..1_000_000_000 => in_units(size, 6, "ms"),
        _ if minutes == 0 => seconds,
        _ if minutes < 60 => format!("{minutes}m{seconds}"),
        _ => format!("{}h{}m{seconds}", minutes / 60, minutes % 60),
    };
    if nanoseconds < 0 { format!("-{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn go_respells_to_its_one_canonical_form() {
        let pairs = json!([
            [1, "1"],
            [0.5, "500m"],
            ["0.5", "500m"],
            [1000, "1k"],
            ["1000m", "1"],
            ["1.5G", "1500M"],
            [0, "0"],
            ["0Mi", "0"],
            ["1024Mi", "1Gi"],
            ["1.5Gi", "1536Mi"],
            ["1.5Ki", "1536"],
            ["0.1Ki", "102400m"],
            ["1e4", "10e3"],
            ["-0.25", "-250m"],
            ["1h", "1h0m0s"],
            ["90s", "1m30s"],
            ["1500ms", "1.5s"],
            ["0.2s", "200ms"],
            ["1500ns", "1.5µs"],
            ["0", "0s"],
            ["-61m", "-1h1m0s"],
            ["2026-01-01T02:00:00+02:00", "2026-01-01T00:00:00Z"],
            ["2026-01-01T00:00:00.5Z", "2026-01-01T00:00:00Z"],
            ["2026-01-01T00:00:00Z", "2026-01-01T00:00:00.000000Z"],
        ]);
        for pair in pairs.as_array().unwrap() {
            assert!(respells(&pair[0], &pair[1]), "{pair}");
        }
    }

    #[test]
    fn another_spelling_of_the_same_amount_is_a_persons() {
        let pairs = json!([
            ["500m", "0.5"],
            ["1", 1],
            ["1.10", "1.1"],
            ["1", "1000m"],
            ["1Gi", "1024Mi"],
            ["1Gi", "1073741824"],
            ["1k", "1e3"],
            [1024, "1Ki"],
            ["1", "01"],
            ["1h0m0s", "1h"],
            ["1h", "60m"],
            [0.5, "501m"],
            ["1", "1"],
            ["2026-01-01T00:00:00Z", "2026-01-01T02:00:00+02:00"],
            ["a", "b"],
        ]);
        for pair in pairs.as_array().unwrap() {
            assert!(!respells(&pair[0], &pair[1]), "{pair}");
        }
    }

    #[test]
    fn an_item_or_a_label_is_never_zero() {
        assert!(is_zero(&json!({"a": {"b": [], "c": "0s", "d": null}, "labels": {}, "e": 0.0})));
        for value in [json!([""]), json!({"labels": {"a": ""}}), json!({"a": {"b": true}}), json!("0m")] {
            assert!(!is_zero(&value), "{value}");
        }
    }
}

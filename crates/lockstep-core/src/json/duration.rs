//! Durations as Go and Kubernetes write them: `1h30m`, `1.5s`, `-200ms`.

use crate::json::quantity::split_digits;

const SECOND: u64 = 1_000_000_000;

/// The duration in nanoseconds. As in Go, anything finer is dropped, and the whole must fit in 64 bits.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (whole, after) = split_digits(rest);
        let (fraction, after) = after.strip_prefix('.').map_or(("", after), split_digits);
        let (unit, after) = after.split_at(after.find(|c: char| c == '.' || c.is_ascii_digit()).unwrap_or(after.len()));
        let unit = i128::from(nanoseconds_in(unit)?);
        let whole: u64 = if whole.is_empty() && !fraction.is_empty() { 0 } else { whole.parse().ok()? };
        let part = fraction.bytes().rev().fold(0, |below, digit| (below + unit * i128::from(digit - b'0')) / 10);
        total = total.checked_add(i128::from(whole) * unit + part)?;
        if after.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
        rest = after;
    }
}

fn nanoseconds_in(unit: &str) -> Option<u64> {
    Some(match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3600 * SECOND,
        _ => return None,
    })
}

/// The duration in seconds, such as `90s` or `0.25s`.
pub(crate) fn format(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let size = nanoseconds.unsigned_abs();
    let fraction = format!(".{:09}", size % SECOND);
    format!("{sign}{}{}s", size / SECOND, fraction.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_normalize_to_seconds() {
        for (text, seconds) in [
            ("1m30s", "90s"),
            ("1.5m", "90s"),
            (".25s", "0.25s"),
            ("+1h", "3600s"),
            ("-200ms", "-0.2s"),
            ("0", "0s"),
            ("-0s", "0s"),
            ("1µs1ns", "0.000001001s"),
            ("2562047h47m16.854775807s", "9223372036.854775807s"),
        ] {
            assert_eq!(format(parse(text).unwrap()), seconds, "{text}");
            assert_eq!(parse(seconds), parse(text));
        }
    }

    #[test]
    fn other_text_is_no_duration() {
        for text in ["", "90", "s", ".s", "1d", "1s ", "1s1", "1m-1s", "1.2.3s", "1e3s", "2562048h"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}

//! The scalars that Go reads, and how it writes them back.

use chrono::{DateTime, NaiveDate, SecondsFormat};
use serde_json::Value;

use super::node::Schema;
use crate::base::text::show;
use crate::json::quantity::{normalize_quantity, split_digits};

/// The digits after the point that any quantity keeps, and those that one in a list of resources does.
pub(super) const NANO: usize = 9;
pub(super) const MILLI: usize = 3;

/// What is wrong with a scalar of the right JSON type.
pub(super) fn wrong_format(schema: Schema<'_>, value: &Value) -> Option<String> {
    let format = schema.body["format"].as_str().unwrap_or_default();
    let whole = || value.as_i64().or_else(|| value.to_string().strip_suffix(".0")?.parse().ok());
    let wanted = match (format, value) {
        _ if schema.is_quantity() => quantity(value, NANO).is_none().then_some("a quantity"),
        ("int32" | "int-or-string", Value::Number(_)) => {
            whole().is_none_or(|whole| i32::try_from(whole).is_err()).then_some("a 32-bit integer")
        }
        ("int64", Value::Number(_)) => whole().is_none().then_some("a 64-bit integer"),
        ("date-time", Value::String(text)) => time(schema, text).is_none().then_some("an RFC 3339 time"),
        ("date", Value::String(text)) => text.parse::<NaiveDate>().is_err().then_some("a date"),
        ("byte", Value::String(text)) => (!is_base64(text)).then_some("base64"),
        _ => None,
    };
    wanted.map(|wanted| format!("{} is not {wanted}", show(Some(value))))
}

/// Go's spelling of a scalar that it can read, where that may differ.
pub(super) fn respelled(schema: Schema<'_>, value: &Value) -> Option<String> {
    if schema.is_quantity() {
        return quantity(value, NANO);
    }
    time(schema, value.as_str().filter(|_| schema.body["format"] == "date-time")?)
}

fn is_base64(text: &str) -> bool {
    let text = text.replace(['\r', '\n'], "");
    let digits = text.trim_end_matches('=');
    text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

fn time(schema: Schema<'_>, text: &str) -> Option<String> {
    let has_micros = schema.name.ends_with(".MicroTime");
    let fraction = text.split_once('.').map_or(0, |(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
    // The library also takes a space for the `T`, and small letters.
    let is_strict = !text.contains([' ', 't', 'z']) && (!has_micros || fraction == 6);
    let time = DateTime::parse_from_rfc3339(text).ok().filter(|_| is_strict || !schema.is_go)?;
    Some(time.to_utc().to_rfc3339_opts(if has_micros { SecondsFormat::Micros } else { SecondsFormat::Secs }, true))
}

/// A quantity in Go's canonical form, rounded away from zero to this many digits after the point.
pub(super) fn quantity(value: &Value, precision: usize) -> Option<String> {
    let written = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let plain = normalize_quantity(&written.as_str().into())?;
    let (sign, unsigned) = plain.strip_prefix('-').map_or(("", &*plain), |unsigned| ("-", unsigned));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let (kept, lost) = fraction.split_at(fraction.len().min(precision));
    if lost.is_empty() && looks_canonical(&written) {
        return Some(written);
    }
    // Beyond 10^29 no unit is left to choose.
    let Ok(units) = format!("{whole}{kept:0<precision$}").parse::<u128>() else { return Some(written) };
    let mut mantissa = units.saturating_add((!lost.is_empty()).into());
    if mantissa == 0 {
        return Some("0".to_owned());
    }
    let one = 10_u128.pow(u32::try_from(precision).ok()?);
    if written.ends_with('i') && mantissa.is_multiple_of(one) && mantissa / one >= 1024 {
        let bytes = (mantissa / one).min(i64::MAX.unsigned_abs().into());
        let power = (bytes.trailing_zeros() / 10).min(6);
        let unit = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"][power as usize];
        return Some(format!("{sign}{}{unit}", bytes >> (10 * power)));
    }
    let units = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    let mut unit = (NANO - precision) / 3;
    while mantissa.is_multiple_of(1000) && unit + 1 < units.len() {
        (mantissa, unit) = (mantissa / 1000, unit + 1);
    }
    let has_exponent = written.contains(['e', 'E']) && written.ends_with(|last: char| last.is_ascii_digit());
    Some(match 3 * unit.cast_signed() - NANO.cast_signed() {
        exponent if has_exponent && exponent != 0 => format!("{sign}{mantissa}e{exponent}"),
        _ => format!("{sign}{mantissa}{}", units[unit]),
    })
}

/// Whether Go keeps a decimal quantity as it was written: its digits count a whole unit, as those of `1.2e4` do.
fn looks_canonical(written: &str) -> bool {
    let (whole, rest) = split_digits(written.trim_start_matches(['+', '-']).trim_start_matches('0'));
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let exponent = suffix.get(1..).and_then(|exponent| exponent.parse::<isize>().ok()).unwrap_or_default();
    let digits = format!("{whole}{fraction}");
    (exponent - fraction.len().cast_signed()) % 3 == 0
        && !(whole.is_empty() || digits.ends_with("000") || digits.len() > 18 || suffix.ends_with('i'))
}

//! Kubernetes' named formats, such as `format.dns1123Label().validate(name)`.

use chrono::NaiveDate;

use crate::expression::call::{Answer, Invocation};
use crate::expression::signature::Declaration;
use crate::expression::value::{List, Url, Val};
use crate::json::quantity::split_digits;

pub(super) const FUNCTIONS: &[Declaration] = &[
    (
        "format.dns1123Label|format.dns1123Subdomain|format.dns1035Label|format.qualifiedName() -> Format;
         format.dns1123LabelPrefix|format.dns1123SubdomainPrefix|format.dns1035LabelPrefix() -> Format;
         format.labelValue|format.uri|format.uuid|format.byte|format.date|format.datetime() -> Format",
        |call| Ok(Val::Format(call.name.trim_start_matches("format."))),
    ),
    ("format.named(string) -> optional<Format>", |call| {
        let name: &str = call.text(0)?;
        Val::optional(FORMATS.iter().find(|it| it.0 == name).map(|it| Val::Format(it.0)), call.meter)
    }),
    ("Format.validate(string) -> optional<list<string>>", validate),
];

/// What is wrong with a text.
type Flaws = Vec<&'static str>;
type Inspection = fn(&str) -> Flaws;

const FORMATS: [(&str, Inspection); 13] = [
    ("dns1123Label", dns1123_label),
    ("dns1123Subdomain", dns1123_subdomain),
    ("dns1035Label", dns1035_label),
    ("dns1123LabelPrefix", |text| dns1123_label(&completed(text))),
    ("dns1123SubdomainPrefix", |text| dns1123_subdomain(&completed(text))),
    ("dns1035LabelPrefix", |text| dns1035_label(&completed(text))),
    ("qualifiedName", qualified_name),
    ("labelValue", |text| unmet([(text.len() <= 63, OVER_63), (text.is_empty() || is_name(text), NO_NAME)])),
    ("uri", |text| unmet([(Url::is_valid(text), "must be an absolute URL or path")])),
    ("uuid", |text| unmet([(is_uuid(text), "must be a UUID")])),
    ("byte", |text| unmet([(is_base64(text), "must be base64")])),
    ("date", |text| unmet([(is_date(text), "must be a date, such as 2030-12-31")])),
    ("datetime", |text| unmet([(is_datetime(text), "must be a time, such as 2030-12-31T23:59:00Z")])),
];

const OVER_63: &str = "must have at most 63 characters";
const NO_NAME: &str = "must be letters and digits, with '-', '_' or '.' only between them";

fn validate<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let [Val::Format(name), Val::String(text)] = call.arguments else { return Err(call.no_overload()) };
    call.meter.read(text.len() / 4)?;
    let flaws: Flaws = FORMATS.iter().filter(|it| it.0 == *name).flat_map(|it| it.1(text)).collect();
    let list = (!flaws.is_empty()).then(|| List::build(flaws.into_iter().map(Val::borrowed).map(Ok), call.meter));
    Val::optional(list.transpose()?, call.meter)
}

fn unmet<const N: usize>(demands: [(bool, &'static str); N]) -> Flaws {
    demands.into_iter().filter(|(is_met, _)| !is_met).map(|(_, flaw)| flaw).collect()
}

/// A prefix may end in a dash. Kubernetes puts one letter in place of that and the byte before it.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-').filter(|rest| !rest.is_empty()) {
        Some(rest) => String::from_utf8_lossy(&rest.as_bytes()[..rest.len() - 1]).into_owned() + "a",
        None => prefix.to_owned(),
    }
}

/// Whether it starts and ends with a `plain` character, and has only those and `joiners` between.
fn is_word(text: &str, plain: fn(char) -> bool, joiners: &str) -> bool {
    text.starts_with(plain) && text.ends_with(plain) && text.chars().all(|c| plain(c) || joiners.contains(c))
}

fn is_label(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

fn is_name(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

fn dns1123_label(text: &str) -> Flaws {
    let shape = "must be lower-case letters and digits, with '-' only between them";
    unmet([(text.len() <= 63, OVER_63), (is_label(text), shape)])
}

fn dns1035_label(text: &str) -> Flaws {
    let shape = "must be lower-case letters and digits, with a letter first and '-' only between them";
    unmet([(text.len() <= 63, OVER_63), (is_label(text) && !text.starts_with(|c: char| c.is_ascii_digit()), shape)])
}

fn dns1123_subdomain(text: &str) -> Flaws {
    let shape = "must be a domain name of lower-case letters and digits, with '-' or '.' only between them";
    unmet([(text.len() <= 253, "must have at most 253 characters"), (text.split('.').all(is_label), shape)])
}

fn qualified_name(text: &str) -> Flaws {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    if name.contains('/') {
        return vec!["must have at most one '/'"];
    }
    let of_name =
        unmet([(!name.is_empty(), "must have a name"), (name.len() <= 63, OVER_63), (is_name(name), NO_NAME)]);
    [prefix.map(dns1123_subdomain).unwrap_or_default(), of_name].concat()
}

/// Each dash may be left out.
fn is_uuid(text: &str) -> bool {
    let rest = [8, 4, 4, 4, 12].into_iter().try_fold(text, |rest, length| {
        let rest = if length == 8 { rest } else { rest.strip_prefix('-').unwrap_or(rest) };
        rest.split_at_checked(length).filter(|(group, _)| group.bytes().all(|it| it.is_ascii_hexdigit())).map(|it| it.1)
    });
    rest == Some("")
}

fn is_base64(text: &str) -> bool {
    let digits = text.strip_suffix("==").or_else(|| text.strip_suffix('=')).unwrap_or(text);
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    !text.is_empty() && text.len().is_multiple_of(4) && digits.bytes().all(is_digit)
}

/// Whether it is the shape with a digit for each `0`.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn is_date(text: &str) -> bool {
    has_shape(text, "0000-00-00") && text.parse::<NaiveDate>().is_ok()
}

/// Kubernetes ignores case, takes any character before the fraction, and does not look at the size of the offset.
fn is_datetime(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let (Some(date), Some((clock, rest))) = (parts.next(), parts.next().and_then(|it| it.split_at_checked(8))) else {
        return false;
    };
    let is_clock =
        has_shape(clock, "00:00:00") && clock.split(':').zip(["23", "59", "59"]).all(|(it, most)| it <= most);
    let is_zone = |zone: &str| zone.eq_ignore_ascii_case("z") || has_shape(zone, "+00:00") || has_shape(zone, "-00:00");
    let (fraction, zone) = split_digits(rest.strip_prefix(|c| c != '\n').unwrap_or_default());
    is_date(date) && is_clock && (is_zone(rest) || (!fraction.is_empty() && is_zone(zone)))
}

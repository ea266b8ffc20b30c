//! Semantic versions.

use std::cmp::Ordering;

use semver::Version;

use crate::expression::call::Invocation;
use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::Val;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("isSemver(string) -> bool; isSemver(string, bool) -> bool", |call| Ok(Val::Bool(parse(call).is_ok()))),
    ("semver(string) -> semver; semver(string, bool) -> semver", |call| {
        Val::share(parse(call)?, call.text(0)?.len(), call.meter).map(Val::Semver)
    }),
    ("semver.major|minor|patch() -> int", |call| {
        let [Val::Semver(version)] = call.arguments else { return Err(call.no_overload()) };
        let part = match call.name {
            "major" => version.major,
            "minor" => version.minor,
            _ => version.patch,
        };
        Ok(Val::Int(part.cast_signed()))
    }),
    ("semver.isLessThan(semver) -> bool", |call| Ok(Val::Bool(compare(call)?.is_lt()))),
    ("semver.isGreaterThan(semver) -> bool", |call| Ok(Val::Bool(compare(call)?.is_gt()))),
    ("semver.compareTo(semver) -> int", |call| Ok(Val::Int(compare(call)? as i64))),
];

fn compare(call: &Invocation<'_, '_>) -> Fallible<Ordering> {
    let [Val::Semver(left), Val::Semver(right)] = call.arguments else { return Err(call.no_overload()) };
    Ok(left.cmp_precedence(right))
}

fn parse(call: &Invocation<'_, '_>) -> Fallible<Version> {
    let text = call.text(0)?;
    let version = match call.arguments {
        [_, Val::Bool(true)] => Version::parse(&normalize(text)),
        _ => Version::parse(text),
    };
    version.map_err(|_| call.unparsed(text))
}

/// Drops a `v` and zeros in front of numbers, and adds the numbers that are missing.
fn normalize(text: &str) -> String {
    let parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').chain(["0", "0"]).take(3);
    let without_zeros = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.to_owned(),
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    parts.map(without_zeros).collect::<Vec<_>>().join(".")
}

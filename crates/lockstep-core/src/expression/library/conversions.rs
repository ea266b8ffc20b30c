//! From one type to another.

use super::spelling::spell;
use crate::expression::call::{Answer, Invocation};
use crate::expression::signature::Declaration;
use crate::expression::value::Val;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("dyn(dyn) -> dyn; bool(bool) -> bool; bytes(bytes) -> bytes; string(string) -> string", |call| {
        Ok(call.arguments[0].clone())
    }),
    ("type(dyn) -> type", |call| Ok(Val::Type(call.arguments[0].tag()))),
    ("bool(string) -> bool", |call| match &**call.text(0)? {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(Val::Bool(true)),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(Val::Bool(false)),
        other => Err(call.unparsed(other)),
    }),
    ("bytes(string) -> bytes", |call| Val::bytes(&[call.text(0)?.as_bytes()], call.meter)),
    ("string(int|uint|double|bool|bytes|duration|timestamp|IP|CIDR) -> string", |call| match &call.arguments[0] {
        Val::Bytes(bytes) => call.string(str::from_utf8(bytes).map_err(|_| call.error("invalid UTF-8"))?.to_owned()),
        other => call.string(spell(other).ok_or_else(|| call.no_overload())?),
    }),
    ("int(int|uint|double|string|timestamp|duration) -> int", to_int),
    ("uint(int|uint|double|string) -> uint", to_uint),
    ("double(int|uint|double|string) -> double", |call| match call.arguments[0].as_double() {
        Some(double) => Ok(Val::Double(double)),
        None => call.text(0).and_then(|text| parse_double(text).map(Val::Double).ok_or_else(|| call.unparsed(text))),
    }),
];

fn to_int<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let whole = match &call.arguments[0] {
        Val::String(text) => return text.parse().map(Val::Int).map_err(|_| call.unparsed(text)),
        Val::Timestamp(time) => return Ok(Val::Int(time.timestamp())),
        Val::Duration(nanoseconds) => return Ok(Val::Int(*nanoseconds)),
        // The least integer is refused too, as a double that may have been rounded to it.
        Val::Double(double) => Val::Double(double.trunc()).as_whole().filter(|whole| *whole > i64::MIN.into()),
        number => number.as_whole(),
    };
    whole.and_then(|whole| whole.try_into().ok()).map(Val::Int).ok_or_else(|| call.error("the number is out of range"))
}

fn to_uint<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let whole = match &call.arguments[0] {
        Val::String(text) => {
            return text
                .parse()
                .ok()
                .filter(|_| !text.starts_with('+'))
                .map(Val::Uint)
                .ok_or_else(|| call.unparsed(text));
        }
        Val::Double(double) => Val::Double(double.trunc()).as_whole().filter(|_| *double >= 0.0),
        number => number.as_whole(),
    };
    whole.and_then(|whole| whole.try_into().ok()).map(Val::Uint).ok_or_else(|| call.error("the number is out of range"))
}

/// As in Go, an underscore may stand between digits, and a number that is too large is an error.
fn parse_double(text: &str) -> Option<f64> {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_grouped =
        text.match_indices('_').all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit));
    let double: f64 = text.replace('_', "").parse().ok().filter(|_| is_grouped)?;
    (double.is_finite() || !text.contains(is_digit)).then_some(double)
}

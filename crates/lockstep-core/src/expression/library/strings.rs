//! Strings, whose positions count characters, and regular expressions.

use super::spelling::quote;
use crate::expression::call::{Answer, Invocation};
use crate::expression::meter::Fallible;
use crate::expression::pattern::Pattern;
use crate::expression::signature::Declaration;
use crate::expression::value::{List, Text, Val};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("string.contains(string) -> bool", |call| Ok(Val::Bool(call.text(0)?.contains(&**call.text(1)?)))),
    ("string.startsWith(string) -> bool", |call| Ok(Val::Bool(call.text(0)?.starts_with(&**call.text(1)?)))),
    ("string.endsWith(string) -> bool", |call| Ok(Val::Bool(call.text(0)?.ends_with(&**call.text(1)?)))),
    ("string.lowerAscii() -> string", |call| respell(call, 1, str::to_ascii_lowercase)),
    ("string.upperAscii() -> string", |call| respell(call, 1, str::to_ascii_uppercase)),
    ("string.reverse() -> string", |call| respell(call, 1, |text| text.chars().rev().collect())),
    ("strings.quote(string) -> string", |call| respell(call, 2, |text| quote(text, |_| None))),
    ("string.trim() -> string", |call| part(call, call.text(0)?.trim())),
    ("string.charAt(int) -> string", |call| {
        let rest = &call.text(0)?[offset(call, 1)?..];
        part(call, &rest[..rest.chars().next().map_or(0, char::len_utf8)])
    }),
    ("string.substring(int) -> string", |call| part(call, &call.text(0)?[offset(call, 1)?..])),
    ("string.substring(int, int) -> string", |call| {
        let found = call.text(0)?.get(offset(call, 1)?..offset(call, 2)?);
        part(call, found.ok_or_else(|| call.error("the start is after the end"))?)
    }),
    ("string.indexOf|lastIndexOf(string) -> int; string.indexOf|lastIndexOf(string, int) -> int", index_of),
    ("string.replace(string, string) -> string; string.replace(string, string, int) -> string", replace),
    ("string.split(string) -> list<string>; string.split(string, int) -> list<string>", split),
    ("list<string>.join() -> string; list<string>.join(string) -> string", join),
    ("string.matches(string) -> bool; matches(string, string) -> bool", |call| {
        with_pattern(call, |pattern, text| Ok(Val::Bool(pattern.is_match(text))))
    }),
    ("string.find(string) -> string", |call| {
        with_pattern(call, |pattern, text| {
            part(call, pattern.with_matches(text, |all| all.next()).unwrap_or(&text[..0]))
        })
    }),
    ("string.findAll(string) -> list<string>; string.findAll(string, int) -> list<string>", |call| {
        with_pattern(call, |pattern, text| pattern.with_matches(text, |all| parts(call, all.take(call.limit(2)))))
    }),
];

/// A new string that is up to `growth` times as long as the target.
fn respell<'a>(call: &Invocation<'_, 'a>, growth: usize, make: fn(&str) -> String) -> Answer<'a> {
    let text = call.text(0)?;
    Text::build(growth * text.len(), call.meter, || make(text)).map(Val::String)
}

/// A slice of the target.
fn part<'a>(call: &Invocation<'_, 'a>, slice: &str) -> Answer<'a> {
    Ok(Val::String(call.text(0)?.part(slice)))
}

fn parts<'a, 's>(call: &Invocation<'_, 'a>, slices: impl Iterator<Item = &'s str>) -> Answer<'a> {
    List::build(slices.map(|slice| call.meter.read(3).and_then(|()| part(call, slice))), call.meter)
}

/// Where each character starts, and where the last one ends.
fn boundaries(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices().map(|(at, _)| at).chain([text.len()])
}

/// The argument at this position, which counts characters of the target, in bytes.
fn offset(call: &Invocation<'_, '_>, position: usize) -> Fallible<usize> {
    let (text, index) = (call.text(0)?, call.int(position)?);
    let found = usize::try_from(index).ok().and_then(|index| boundaries(text).nth(index));
    found.ok_or_else(|| call.error(format_args!("index out of range: {index}")))
}

fn index_of<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let (text, wanted): (&str, &str) = (call.text(0)?, call.text(1)?);
    let start = match call.optional_int(2).map(|index| (index, offset(call, 2))) {
        None => None,
        Some((index, _)) if wanted.is_empty() => return Ok(Val::Int(index)),
        Some((..0, outside)) => Some(outside?),
        Some((_, start)) => Some(start.unwrap_or(text.len())),
    };
    let found = match start {
        Some(start) if start == text.len() => None,
        _ if call.name == "indexOf" => text[start.unwrap_or(0)..].find(wanted).map(|at| start.unwrap_or(0) + at),
        _ => text[..text.floor_char_boundary(start.unwrap_or(text.len()) + wanted.len())].rfind(wanted),
    };
    Ok(found.map_or(Val::Int(-1), |at| Val::count(text[..at].chars().count())))
}

fn replace<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let (text, from, to): (&str, &str, &str) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let count = text.matches(from).take(call.limit(3)).count();
    call.meter.read(count / 8)?;
    let length = (text.len() - count * from.len()).saturating_add(count.saturating_mul(to.len()));
    call.meter.scan(length.saturating_sub(text.len()))?;
    Text::build(length, call.meter, || text.replacen(from, to, count)).map(Val::String)
}

fn split<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let (text, separator, limit): (&str, &str, _) = (call.text(0)?, call.text(1)?, call.limit(2));
    if !separator.is_empty() {
        return parts(call, text.splitn(limit, separator));
    }
    let characters = text.char_indices().take(limit).enumerate();
    parts(
        call,
        characters.map(|(n, (at, it))| if n + 1 == limit { &text[at..] } else { &text[at..at + it.len_utf8()] }),
    )
}

fn join<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let (list, separator) = (call.list(0)?, if call.arguments.len() > 1 { &**call.text(1)? } else { "" });
    call.meter.read(list.len())?;
    let length = list.iter().map(|item| Ok(item.as_text()?.len() + separator.len())).sum::<Fallible<usize>>()?;
    let make = || {
        let mut joined = String::with_capacity(length);
        for (at, item) in list.iter().enumerate() {
            joined.extend([if at == 0 { "" } else { separator }, item.as_text().map_or("", |text| text)]);
        }
        joined
    };
    call.meter.scan(length)?;
    Text::build(length, call.meter, make).map(Val::String)
}

fn with_pattern<'a>(call: &Invocation<'_, 'a>, search: impl FnOnce(&Pattern, &str) -> Answer<'a>) -> Answer<'a> {
    if let Some(pattern) = call.pattern {
        return search(pattern, call.text(0)?);
    }
    let pattern = call.memo.patterns.compile(call.text(1)?, call.meter).map_err(|error| call.error(error))?;
    search(&pattern, call.text(0)?)
}

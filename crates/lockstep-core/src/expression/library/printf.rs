//! `'%s'.format([x])`, in the early version of CEL's extension that Kubernetes keeps, with the locale `en_US`.

use super::spelling::{quote, spell, split_exponent};
use crate::expression::call::{Answer, Invocation};
use crate::expression::meter::{Fallible, Meter};
use crate::expression::signature::Declaration;
use crate::expression::value::Val;

pub(super) const FUNCTIONS: &[Declaration] = &[("string.format(list<dyn>) -> string", format)];

const DEFAULT_PRECISION: usize = 6;
const MAX_PRECISION: usize = 100;

fn format<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let (held, mut printer) = (call.meter.held(), Printer { text: String::new(), meter: call.meter });
    printer.template(call.text(0)?, call.list(1)?.iter()).map_err(|error| call.error(error))?;
    call.meter.release_to(held);
    call.string(printer.text)
}

struct Printer<'m> {
    text: String,
    meter: &'m Meter,
}

impl Printer<'_> {
    fn write(&mut self, text: &str) -> Fallible<()> {
        self.meter.hold(text.len())?;
        self.meter.scan(text.len()).map(|()| self.text.push_str(text))
    }

    fn template<'a>(&mut self, mut rest: &str, mut arguments: impl Iterator<Item = Val<'a>>) -> Fallible<()> {
        while let Some((before, clause)) = rest.split_once('%') {
            self.write(before)?;
            self.meter.read(1)?;
            if let Some(after) = clause.strip_prefix('%') {
                rest = after;
                self.write("%")?;
                continue;
            }
            let (precision, clause) = precision(clause)?;
            let verb = clause.chars().next().ok_or("the text ends inside a clause")?;
            rest = &clause[verb.len_utf8()..];
            self.clause(verb, precision, &arguments.next().ok_or("there are more clauses than arguments")?)?;
        }
        self.write(rest)
    }

    fn clause(&mut self, verb: char, precision: usize, value: &Val<'_>) -> Fallible<()> {
        let text = match (verb, value) {
            ('s', Val::List(_) | Val::Map(_)) => return self.literal(value),
            ('s', Val::String(text)) => return self.write(text),
            ('s', Val::Bytes(bytes)) => return self.write(str::from_utf8(bytes).map_err(|_| "invalid UTF-8")?),
            ('s', _) => scalar(value),
            ('f', _) => as_double(value).map(|double| fixed(double, precision)),
            ('e', _) => as_double(value).map(|double| scientific(double, precision)),
            ('b', Val::Bool(flag)) => Some(u8::from(*flag).to_string()),
            ('x' | 'X', Val::String(text)) => return self.hex(verb, text.as_bytes()),
            ('x' | 'X', Val::Bytes(bytes)) => return self.hex(verb, bytes),
            ('d' | 'b' | 'o' | 'x' | 'X', Val::Int(_) | Val::Uint(_)) => value.as_whole().map(|it| integer(verb, it)),
            _ => None,
        };
        self.write(&text.ok_or_else(|| format!("`%{verb}` does not take {}", value.tag().short_name()))?)
    }

    fn hex(&mut self, verb: char, bytes: &[u8]) -> Fallible<()> {
        let digits = if verb == 'x' { "0123456789abcdef" } else { "0123456789ABCDEF" };
        let mut halves = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(usize::from);
        halves.try_for_each(|half| self.write(&digits[half..=half]))
    }

    /// A value inside a list or a map, which is written as a literal of CEL.
    fn literal(&mut self, value: &Val<'_>) -> Fallible<()> {
        self.meter.read(1)?;
        let unfit = || format!("`%s` does not take {}", value.tag().short_name());
        let text = match value {
            Val::List(list) => {
                self.write("[")?;
                for (at, item) in list.iter().enumerate() {
                    self.write(if at == 0 { "" } else { ", " })?;
                    self.literal(&item)?;
                }
                "]".to_owned()
            }
            Val::Map(map) => {
                self.write("{")?;
                for (at, (key, value)) in map.iter().enumerate() {
                    self.write(if at == 0 { "" } else { ", " })?;
                    self.literal(&key)?;
                    self.write(":")?;
                    self.literal(&value)?;
                }
                "}".to_owned()
            }
            Val::String(text) => self.quoted(text)?,
            Val::Bytes(bytes) => format!("b{}", self.quoted(str::from_utf8(bytes).map_err(|_| "invalid UTF-8")?)?),
            Val::Double(double) if double.is_finite() => format!("{double:.DEFAULT_PRECISION$}"),
            Val::Double(_) => format!("\"{}\"", spell(value).ok_or_else(unfit)?),
            Val::Duration(_) | Val::Timestamp(_) => {
                format!("{}(\"{}\")", value.tag().short_name(), spell(value).ok_or_else(unfit)?)
            }
            _ => scalar(value).ok_or_else(unfit)?,
        };
        self.write(&text)
    }

    /// Go's `%q`.
    fn quoted(&self, text: &str) -> Fallible<String> {
        // An escape is at most four times as long as its character.
        let held = self.meter.held();
        self.meter.hold(text.len() * 4).map(|()| self.meter.release_to(held))?;
        Ok(quote(text, |character| match u32::from(character) {
            code if character.is_ascii_control() => Some(format!("\\x{code:02x}")),
            _ if character.is_ascii() || is_printable(character) => None,
            code @ ..=0xffff => Some(format!("\\u{code:04x}")),
            code => Some(format!("\\U{code:08x}")),
        }))
    }
}

/// Rust escapes the same characters as Go, except at the start of a string.
fn is_printable(character: char) -> bool {
    format!(" {character}").escape_debug().count() == 2
}

/// The number after a dot, and what follows it.
fn precision(clause: &str) -> Fallible<(usize, &str)> {
    let Some(rest) = clause.strip_prefix('.') else { return Ok((DEFAULT_PRECISION, clause)) };
    let (digits, rest) = crate::json::quantity::split_digits(rest);
    let precision = digits.parse().ok().filter(|precision| *precision <= MAX_PRECISION);
    Ok((precision.ok_or_else(|| format!("a precision is a number up to {MAX_PRECISION}"))?, rest))
}

fn scalar(value: &Val<'_>) -> Option<String> {
    match value {
        Val::Null => Some("null".to_owned()),
        Val::Type(tag) => Some(tag.cel_name().to_owned()),
        Val::Ip(_) | Val::Cidr(_) => None,
        _ => spell(value),
    }
}

/// An integer is taken too, since without a schema a whole `number` is one.
fn as_double(value: &Val<'_>) -> Option<f64> {
    match value {
        Val::String(text) if matches!(&**text, "NaN" | "Infinity" | "-Infinity") => text.parse().ok(),
        _ => value.as_double(),
    }
}

fn integer(verb: char, whole: i128) -> String {
    let (sign, size) = (if whole < 0 { "-" } else { "" }, whole.unsigned_abs());
    match verb {
        'b' => format!("{sign}{size:b}"),
        'o' => format!("{sign}{size:o}"),
        'x' => format!("{sign}{size:x}"),
        'X' => format!("{sign}{size:X}"),
        _ => whole.to_string(),
    }
}

/// With commas between the thousands.
fn fixed(double: f64, precision: usize) -> String {
    if !double.is_finite() {
        return double.to_string().replace("inf", "∞");
    }
    let mut text = format!("{:.precision$}", double.abs());
    for at in (1..text.find('.').unwrap_or(text.len())).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    if double < 0.0 { format!("-{text}") } else { text }
}

/// As in `1.500000×10⁰³`. Kubernetes takes the precision for a width.
fn scientific(double: f64, width: usize) -> String {
    let raised = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10).unwrap_or(10) as usize).unwrap_or('⁻');
    let text = match split_exponent(&format!("{:.DEFAULT_PRECISION$e}", double + 0.0)) {
        Some((digits, exponent)) => {
            let exponent = format!("{}{:02}", if exponent < 0 { "-" } else { "" }, exponent.abs());
            format!("{digits}×10{}", exponent.chars().map(raised).collect::<String>())
        }
        None => fixed(double, 0),
    };
    format!("{text:>width$}")
}

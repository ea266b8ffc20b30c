//! Quantities. They are exact, as under `normalize: Quantity`.

use std::rc::Rc;

use crate::base::limits::MAX_QUANTITY_DIGITS;
use crate::expression::call::{Answer, Invocation};
use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::{Val, unexpected};
use crate::json::quantity::Quantity;

// Numbers are taken wherever strings are, since a quantity in an object may be either.
pub(super) const FUNCTIONS: &[Declaration] = &[
    ("quantity(string|int|double|quantity) -> quantity", |call| quantity(call, 0).map(Val::Quantity)),
    ("isQuantity(dyn) -> bool", |call| Ok(Val::Bool(quantity(call, 0).is_ok()))),
    ("sign(quantity) -> int; quantity.sign() -> int", |call| Ok(Val::Int(quantity(call, 0)?.sign()))),
    ("quantity.isInteger() -> bool", |call| Ok(Val::Bool(quantity(call, 0)?.as_integer().is_some()))),
    ("quantity.asInteger() -> int", |call| {
        quantity(call, 0)?.as_integer().map(Val::Int).ok_or_else(|| call.error("the quantity is not a 64-bit integer"))
    }),
    ("quantity.asApproximateFloat() -> double", |call| Ok(Val::Double(quantity(call, 0)?.as_float()))),
    ("quantity.add|sub(quantity|int|double|string) -> quantity", add),
    ("quantity.isLessThan(quantity|int|double|string) -> bool", |call| {
        Ok(Val::Bool(quantity(call, 0)? < quantity(call, 1)?))
    }),
    ("quantity.isGreaterThan(quantity|int|double|string) -> bool", |call| {
        Ok(Val::Bool(quantity(call, 0)? > quantity(call, 1)?))
    }),
    ("quantity.compareTo(quantity|int|double|string) -> int", |call| {
        Ok(Val::Int(quantity(call, 0)?.cmp(&quantity(call, 1)?) as i64))
    }),
];

fn quantity(call: &Invocation<'_, '_>, position: usize) -> Fallible<Rc<Quantity>> {
    let text: &str = match &call.arguments[position] {
        Val::Quantity(quantity) => return Ok(Rc::clone(quantity)),
        Val::String(text) => text,
        Val::Int(int) => &int.to_string(),
        Val::Double(double) => &double.to_string(),
        other => return Err(unexpected(other, "string")),
    };
    Val::share(parse(text).ok_or_else(|| call.unparsed(text))?, text.len() + 32, call.meter)
}

/// Kubernetes reads a sign, a point or a suffix that has no digits as zero.
fn parse(text: &str) -> Option<Quantity> {
    Quantity::parse(text).or_else(|| {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let suffix = unsigned.strip_prefix('.').unwrap_or(unsigned);
        let has_no_digits = !text.is_empty() && !suffix.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        (has_no_digits && suffix.len() < MAX_QUANTITY_DIGITS).then(|| Quantity::parse(&format!("0{suffix}")))?
    })
}

fn add<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let (left, right) = (quantity(call, 0)?, quantity(call, 1)?);
    let sum = if call.name == "add" { left.plus(&right) } else { left.plus(&right.negated()) };
    Val::share(sum, 2 * MAX_QUANTITY_DIGITS, call.meter).map(Val::Quantity)
}

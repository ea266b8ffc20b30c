//! The `math` extension.

use std::cmp::Ordering;

use super::lists::extreme;
use crate::expression::call::{Answer, Invocation};
use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::{Val, unexpected};

pub(super) const FUNCTIONS: &[Declaration] = &[
    // Several arguments arrive as one list.
    ("math.greatest|math.least(list<dyn>|int|uint|double) -> dyn", |call| {
        let Val::List(list) = &call.arguments[0] else { return Ok(call.arguments[0].clone()) };
        if let Some(other) = list.iter().find(|item| item.as_double().is_none()) {
            call.meter.read(list.len())?;
            return Err(call.error(unexpected(&other, "a number")));
        }
        extreme(call, if call.name == "math.least" { Ordering::Less } else { Ordering::Greater })
    }),
    ("math.ceil(double) -> double", |call| Ok(Val::Double(double(call)?.ceil()))),
    ("math.floor(double) -> double", |call| Ok(Val::Double(double(call)?.floor()))),
    ("math.round(double) -> double", |call| Ok(Val::Double(double(call)?.round()))),
    ("math.trunc(double) -> double", |call| Ok(Val::Double(double(call)?.trunc()))),
    ("math.sqrt(int|uint|double) -> double", |call| Ok(Val::Double(double(call)?.sqrt()))),
    ("math.isInf(double) -> bool", |call| Ok(Val::Bool(double(call)?.is_infinite()))),
    ("math.isNaN(double) -> bool", |call| Ok(Val::Bool(double(call)?.is_nan()))),
    ("math.isFinite(double) -> bool", |call| Ok(Val::Bool(double(call)?.is_finite()))),
    ("math.abs(int) -> int; math.abs(uint) -> uint; math.abs(double) -> double", |call| match &call.arguments[0] {
        Val::Int(int) => int.checked_abs().map(Val::Int).ok_or_else(|| call.error("the result overflows")),
        Val::Double(double) => Ok(Val::Double(double.abs())),
        unsigned => Ok(unsigned.clone()),
    }),
    ("math.sign(int) -> int; math.sign(uint) -> uint; math.sign(double) -> double", |call| {
        Ok(match call.arguments[0] {
            Val::Int(int) => Val::Int(int.signum()),
            Val::Uint(uint) => Val::Uint(uint.min(1)),
            _ => Val::Double(double(call).map(|double| if double == 0.0 { 0.0 } else { double.signum() })?),
        })
    }),
    (
        "math.bitAnd|math.bitOr|math.bitXor|math.bitShiftLeft|math.bitShiftRight(int, int) -> int;
         math.bitAnd|math.bitOr|math.bitXor(uint, uint) -> uint; math.bitShiftLeft|math.bitShiftRight(uint, int) -> uint;
         math.bitNot(int) -> int; math.bitNot(uint) -> uint",
        bitwise,
    ),
];

fn double(call: &Invocation<'_, '_>) -> Fallible<f64> {
    call.arguments[0].as_double().ok_or_else(|| call.no_overload())
}

fn bitwise<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let bits = |position| match call.arguments.get(position) {
        Some(Val::Int(int)) => int.cast_unsigned(),
        Some(Val::Uint(uint)) => *uint,
        _ => 0,
    };
    let offset = || match call.int(1)? {
        ..0 => Err(call.error("the offset is negative")),
        offset => Ok(u32::try_from(offset).unwrap_or(u32::MAX)),
    };
    let result = match call.name {
        "math.bitAnd" => bits(0) & bits(1),
        "math.bitOr" => bits(0) | bits(1),
        "math.bitXor" => bits(0) ^ bits(1),
        "math.bitShiftLeft" => bits(0).unbounded_shl(offset()?),
        "math.bitShiftRight" => bits(0).unbounded_shr(offset()?),
        _ => !bits(0),
    };
    Ok(if matches!(call.arguments[0], Val::Int(_)) { Val::Int(result.cast_signed()) } else { Val::Uint(result) })
}

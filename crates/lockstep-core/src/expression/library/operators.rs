//! Arithmetic, comparison and `in`.

use std::cmp::Ordering;

use chrono::TimeDelta;

use super::times::{in_range, to_duration, to_timestamp};
use crate::expression::call::{Answer, Invocation};
use crate::expression::signature::Declaration;
use crate::expression::value::{List, Text, Val, equal, order};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("_==_(T, T) -> bool", |call| equal(&call.arguments[0], &call.arguments[1], call.meter).map(Val::Bool)),
    ("_!=_(T, T) -> bool", |call| Ok(Val::Bool(!equal(&call.arguments[0], &call.arguments[1], call.meter)?))),
    ("!_(bool) -> bool", |call| Ok(Val::Bool(matches!(call.arguments, [Val::Bool(false)])))),
    ("@in(T, list<T>) -> bool; @in(K, map<K,T>) -> bool", contains),
    (
        "_<_|_<=_|_>_|_>=_(int|double|uint, int|double|uint) -> bool; _<_|_<=_|_>_|_>=_(string, string) -> bool;
         _<_|_<=_|_>_|_>=_(duration, duration) -> bool; _<_|_<=_|_>_|_>=_(timestamp, timestamp) -> bool;
         _<_|_<=_|_>_|_>=_(quantity, quantity) -> bool; _<_|_<=_|_>_|_>=_(bool, bool) -> bool;
         _<_|_<=_|_>_|_>=_(bytes, bytes) -> bool",
        |call| Ok(verdict(call, order(&call.arguments[0], &call.arguments[1])?)),
    ),
    // A CRD's rule sees a string with a `format` as a duration or a time. Here the other side says which it is.
    ("_<_|_<=_|_>_|_>=_(string, duration) -> bool; _<_|_<=_|_>_|_>=_(duration, string) -> bool", |call| {
        Ok(verdict(call, to_duration(call, 0)?.cmp(&to_duration(call, 1)?)))
    }),
    ("_<_|_<=_|_>_|_>=_(string, timestamp) -> bool; _<_|_<=_|_>_|_>=_(timestamp, string) -> bool", |call| {
        Ok(verdict(call, to_timestamp(call, 0)?.cmp(&to_timestamp(call, 1)?)))
    }),
    (
        "_+_|_-_|_*_|_/_|_%_(int, int) -> int; _+_|_-_|_*_|_/_|_%_(uint, uint) -> uint;
         _+_|_-_|_*_|_/_(double, double) -> double; _+_|_-_(duration, duration) -> duration",
        |call| calculate(call.name, &call.arguments[0], &call.arguments[1]).unwrap_or_else(|| Err(call.no_overload())),
    ),
    ("_+_(string, string) -> string", |call| {
        let parts: [&str; 2] = [call.text(0)?, call.text(1)?];
        Text::build(parts[0].len() + parts[1].len(), call.meter, || parts.concat()).map(Val::String)
    }),
    ("_+_(bytes, bytes) -> bytes", |call| match call.arguments {
        [Val::Bytes(left), Val::Bytes(right)] => Val::bytes(&[left, right], call.meter),
        _ => Err(call.no_overload()),
    }),
    ("_+_(list<T>, list<T>) -> list<T>", |call| {
        List::build(call.list(0)?.iter().chain(call.list(1)?.iter()).map(Ok), call.meter)
    }),
    (
        "_+_|_-_(timestamp, duration) -> timestamp; _+_(duration, timestamp) -> timestamp;
         _-_(timestamp, timestamp) -> duration",
        shift,
    ),
    ("-_(int) -> int; -_(double) -> double; -_(duration) -> duration", |call| match call.arguments {
        [Val::Int(int)] => int.checked_neg().map(Val::Int).ok_or_else(overflow),
        [Val::Duration(nanoseconds)] => nanoseconds.checked_neg().map(Val::Duration).ok_or_else(overflow),
        [Val::Double(double)] => Ok(Val::Double(-double)),
        _ => Err(call.no_overload()),
    }),
];

fn overflow() -> String {
    "the result overflows".to_owned()
}

fn contains<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    Ok(Val::Bool(match call.arguments {
        [key, Val::Map(map)] => call.meter.scan(key.text_length()).map(|()| map.get(key).is_some())?,
        _ => call.memo.indexes.position(call.list(1)?, &call.arguments[0], call.meter)?.is_some(),
    }))
}

fn verdict<'a>(call: &Invocation<'_, 'a>, ordering: Ordering) -> Val<'a> {
    Val::Bool(match call.name {
        "_<_" => ordering.is_lt(),
        "_<=_" => ordering.is_le(),
        "_>_" => ordering.is_gt(),
        _ => ordering.is_ge(),
    })
}

/// Arithmetic on two numbers or durations; `None` if they are not of one such type.
pub(super) fn calculate<'a>(operator: &str, left: &Val<'_>, right: &Val<'_>) -> Option<Answer<'a>> {
    let whole = |left: i128, right: i128| match operator {
        "_+_" => Ok(left + right),
        "_-_" => Ok(left - right),
        "_*_" => left.checked_mul(right).ok_or_else(overflow),
        _ if right == 0 => Err("division by zero".to_owned()),
        // The remainder overflows where the quotient does.
        _ if (left, right) == (i64::MIN.into(), -1) => Err(overflow()),
        "_/_" => Ok(left / right),
        _ => Ok(left % right),
    };
    let signed = |left: i64, right: i64| i64::try_from(whole(left.into(), right.into())?).map_err(|_| overflow());
    let unsigned = |left: u64, right: u64| u64::try_from(whole(left.into(), right.into())?).map_err(|_| overflow());
    Some(match (left, right) {
        (Val::Int(left), Val::Int(right)) => signed(*left, *right).map(Val::Int),
        (Val::Uint(left), Val::Uint(right)) => unsigned(*left, *right).map(Val::Uint),
        (Val::Duration(left), Val::Duration(right)) => signed(*left, *right).map(Val::Duration),
        (Val::Double(left), Val::Double(right)) => Ok(Val::Double(match operator {
            "_+_" => left + right,
            "_-_" => left - right,
            "_*_" => left * right,
            _ => left / right,
        })),
        _ => return None,
    })
}

fn shift<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let answer = match call.arguments {
        [Val::Timestamp(later), Val::Timestamp(earlier)] => (*later - *earlier).num_nanoseconds().map(Val::Duration),
        [Val::Timestamp(time), Val::Duration(span)] | [Val::Duration(span), Val::Timestamp(time)] => {
            let span = TimeDelta::nanoseconds(*span);
            time.checked_add_signed(if call.name == "_+_" { span } else { -span }).filter(in_range).map(Val::Timestamp)
        }
        _ => return Err(call.no_overload()),
    };
    answer.ok_or_else(overflow)
}

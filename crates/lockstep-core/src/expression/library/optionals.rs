//! Values that may be absent. `or`, `orValue`, `optMap` and `optFlatMap` are terms of their own.

use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::{List, Val, unexpected};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("optional.none() -> optional<T>", |_| Ok(Val::Optional(None))),
    ("optional.of(T) -> optional<T>", |call| Val::optional(Some(call.arguments[0].clone()), call.meter)),
    ("optional.ofNonZeroValue(T) -> optional<T>", |call| {
        Val::optional(Some(call.arguments[0].clone()).filter(|value| !is_zero(value)), call.meter)
    }),
    ("optional<T>.hasValue() -> bool", |call| Ok(Val::Bool(content(&call.arguments[0])?.is_some()))),
    ("optional<T>.value() -> T", |call| {
        content(&call.arguments[0])?.ok_or_else(|| call.error("the optional is empty"))
    }),
    ("optional.unwrap(list<optional<T>>) -> list<T>; list<optional<T>>.unwrapOpt() -> list<T>", |call| {
        call.meter.read(call.list(0)?.len())?;
        List::build(call.list(0)?.iter().filter_map(|item| content(&item).transpose()), call.meter)
    }),
];

fn content<'a>(value: &Val<'a>) -> Fallible<Option<Val<'a>>> {
    if let Val::Optional(content) = value {
        Ok(content.as_deref().cloned())
    } else {
        Err(unexpected(value, "an optional"))
    }
}

fn is_zero(value: &Val<'_>) -> bool {
    match value {
        Val::Null | Val::Bool(false) | Val::Duration(0) => true,
        Val::String(_) | Val::Bytes(_) => value.text_length() == 0,
        Val::List(list) => list.len() == 0,
        Val::Map(map) => map.len() == 0,
        // The first moment of the year 1.
        Val::Timestamp(time) => (time.timestamp(), time.timestamp_subsec_nanos()) == (-62_135_596_800, 0),
        number => number.as_whole() == Some(0),
    }
}

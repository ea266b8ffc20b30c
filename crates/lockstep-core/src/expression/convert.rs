//! Between JSON and CEL values.

use std::collections::HashMap;

use cel::ExecutionError;
use cel::common::types::{
    CelBool, CelDouble, CelDuration, CelInt, CelList, CelMap, CelMapKey, CelNull, CelOptional, CelString, CelTimestamp,
    CelUInt,
};
use cel::common::value::{CowVal, Val};
use serde_json::{Number, Value};

use super::budget::charge_for;
use crate::base::text::shorten;
use crate::json::duration;
use crate::json::quantity::Quantity;

/// The CEL form of a JSON value, with its strings made by `text`: borrowed or copied.
pub(super) fn to_cel<'j, 'v>(value: &'j Value, text: fn(&'j str) -> CelString<'v>) -> Box<dyn Val + 'v> {
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(flag) => Box::new(CelBool::from(*flag)),
        // Left to itself the library makes a uint of 1, and then `+ 1` fails.
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(int), _) => Box::new(CelInt::from(int)),
            (_, Some(uint)) => Box::new(CelUInt::from(uint)),
            _ => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(string) => Box::new(text(string)),
        Value::Array(items) => Box::new(CelList::from(items.iter().map(|item| to_cel(item, text)).collect::<Vec<_>>())),
        Value::Object(map) => {
            let entries = map.iter().map(|(key, value)| (CelMapKey::String(text(key)), to_cel(value, text)));
            Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
        }
    }
}

/// The outermost call of every expression. The library can hand back only its own types, so a result leaves it as a
/// boolean or as JSON text, which [`import`] reads.
pub(super) const EXPORT: &str = "@export";

pub(super) fn export<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let result = args.swap_remove(0);
    if result.downcast_ref::<CelBool>().is_some() {
        return Ok(result);
    }
    charge_for(result.as_ref(), 1)?;
    let json = to_json(result.as_ref()).map_err(|message| ExecutionError::function_error("the result", message))?;
    Ok(CowVal::owned(CelString::from(json.to_string())))
}

pub(super) fn import(exported: cel::Value) -> Result<Value, String> {
    match exported {
        cel::Value::String(json) => serde_json::from_str(&json).map_err(|error| format!("the result: {error}")),
        flag => Ok(Value::Bool(flag == cel::Value::Bool(true))),
    }
}

/// The JSON form of a result. An empty optional is `null`.
fn to_json(value: &dyn Val) -> Result<Value, String> {
    let unfit = || format!("a value of type {} cannot be stored in an object", value.get_type().name());
    Ok(if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().into()
    } else if let Some(flag) = value.downcast_ref::<CelBool>() {
        (*flag.inner()).into()
    } else if let Some(int) = value.downcast_ref::<CelInt>() {
        (*int.inner()).into()
    } else if let Some(uint) = value.downcast_ref::<CelUInt>() {
        (*uint.inner()).into()
    } else if let Some(double) = value.downcast_ref::<CelDouble>() {
        Number::from_f64(*double.inner()).ok_or("the number is not finite")?.into()
    } else if value.downcast_ref::<CelNull>().is_some() {
        Value::Null
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.option().map_or(Ok(Value::Null), to_json)?
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| to_json(item.as_ref())).collect::<Result<_, _>>()?
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        let entries = map.inner().iter().map(|(key, value)| match key {
            CelMapKey::String(key) => Ok((key.inner().to_owned(), to_json(value.as_ref())?)),
            _ => Err("a map in an object can only have strings as keys".to_owned()),
        });
        Value::Object(entries.collect::<Result<_, _>>()?)
    } else if let Some(quantity) = value.downcast_ref::<Quantity>() {
        quantity.to_string().into()
    } else if let Some(span) = value.downcast_ref::<CelDuration>() {
        duration::format(span.inner().num_nanoseconds().ok_or_else(unfit)?).into()
    } else {
        let time = value.downcast_ref::<CelTimestamp>().ok_or_else(unfit)?;
        time.inner().to_utc().to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true).into()
    })
}

/// An error in words. The library's own text prints whole values in Rust's debug form.
pub(super) fn describe(error: &ExecutionError) -> String {
    let kind = |value: &cel::Value| value.type_of().to_string();
    shorten(&match error {
        ExecutionError::NoSuchKey(key) => format!("no such key: {key}"),
        ExecutionError::UnexpectedType { got, want } => format!("expected {want}, got {got}"),
        ExecutionError::FunctionError { function, message } => format!("{}: {message}", function.replace('@', "")),
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            format!("cannot {operator} {} and {}", kind(left), kind(right))
        }
        ExecutionError::ValuesNotComparable(left, right) => {
            format!("cannot compare {} and {}", kind(left), kind(right))
        }
        ExecutionError::UnsupportedIndex(index, holder) => {
            format!("cannot index {} with {}", kind(holder), kind(index))
        }
        ExecutionError::UnsupportedKeyType(key) => format!("a map cannot have a key of type {}", kind(key)),
        ExecutionError::UnsupportedTargetType { target } => format!("no such overload for {}", kind(target)),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero".to_owned(),
        ExecutionError::Overflow(operator, ..) => format!("overflow in {operator}"),
        ExecutionError::IndexOutOfBounds(_) => "index out of bounds".to_owned(),
        ExecutionError::DuplicateKey(_) => "a map has a repeated key".to_owned(),
        other => other.to_string().replace('@', ""),
    })
}

//! The result of an expression as JSON, and JSON as a value that outlives it.

use serde_json::{Number, Value};

use super::text::Text;
use super::val::{List, Map, Val};
use crate::base::limits::MAX_JSON_DEPTH;
use crate::expression::meter::{Fallible, Meter};
use crate::json::duration;

/// A map in JSON allocates room for eleven entries at a time.
const MAP_NODE_BYTES: usize = 640;
/// Bytes of a result that cost one step.
const COPIED_BYTES_PER_STEP: usize = 32;

/// An empty optional is `null`.
pub(crate) fn to_json(value: &Val<'_>, meter: &Meter) -> Fallible<Value> {
    // One copy of a part of the object is as large as the object allows.
    let is_borrowed = |value: &Val<'_>| value.footprint() == Some(0);
    let is_a_part = if let Val::Optional(Some(content)) = value { is_borrowed(content) } else { is_borrowed(value) };
    Export { meter, is_a_part }.value(value, 0)
}

pub(crate) fn copy_json<'a>(value: &Value, meter: &Meter) -> Fallible<Val<'a>> {
    let text = |text: &str| Text::build(text.len(), meter, || text.to_owned()).map(Val::String);
    match value {
        Value::Null => Ok(Val::Null),
        Value::Bool(flag) => Ok(Val::Bool(*flag)),
        Value::Number(number) => Ok(Val::number(number)),
        Value::String(own) => text(own),
        Value::Array(items) => List::build(items.iter().map(|item| copy_json(item, meter)), meter),
        Value::Object(map) => Map::build(map.iter().map(|(key, it)| Ok((text(key)?, copy_json(it, meter)?))), meter),
    }
}

struct Export<'m> {
    meter: &'m Meter,
    is_a_part: bool,
}

impl Export<'_> {
    fn hold(&self, bytes: usize) -> Fallible<()> {
        if self.is_a_part { Ok(()) } else { self.meter.hold(bytes) }
    }

    fn text(&self, text: &str) -> Fallible<String> {
        self.meter.step(text.len() / COPIED_BYTES_PER_STEP)?;
        self.hold(text.len().next_multiple_of(32)).map(|()| text.to_owned())
    }

    fn value(&self, value: &Val<'_>, depth: usize) -> Fallible<Value> {
        if depth > MAX_JSON_DEPTH && !self.is_a_part {
            return Err(format!("the result is nested more than {MAX_JSON_DEPTH} levels deep"));
        }
        self.meter.step(1)?;
        Ok(match value {
            Val::Null | Val::Optional(None) => Value::Null,
            Val::Bool(flag) => (*flag).into(),
            Val::Int(int) => (*int).into(),
            Val::Uint(uint) => (*uint).into(),
            Val::Double(double) => Number::from_f64(*double).ok_or("the result is not a finite number")?.into(),
            Val::String(text) => self.text(text)?.into(),
            Val::Optional(Some(content)) => self.value(content, depth + 1)?,
            Val::List(list) => {
                self.hold(list.len() * size_of::<Value>())?;
                let mut items = Vec::with_capacity(list.len());
                list.iter().try_for_each(|item| self.value(&item, depth + 1).map(|item| items.push(item)))?;
                items.into()
            }
            Val::Map(map) => {
                self.hold(map.len().div_ceil(8) * MAP_NODE_BYTES)?;
                let entries = map.iter().map(|(key, value)| match key {
                    Val::String(key) => Ok((self.text(&key)?, self.value(&value, depth + 1)?)),
                    _ => Err("a map in an object can only have strings as keys".to_owned()),
                });
                Value::Object(entries.collect::<Fallible<_>>()?)
            }
            Val::Quantity(quantity) => self.text(&quantity.to_string())?.into(),
            Val::Duration(nanoseconds) => self.text(&duration::format(*nanoseconds))?.into(),
            Val::Timestamp(time) => {
                self.text(&time.to_utc().to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true))?.into()
            }
            Val::Ip(address) => self.text(&address.to_string())?.into(),
            Val::Cidr(network) => self.text(&network.to_string())?.into(),
            Val::Semver(version) => self.text(&version.to_string())?.into(),
            Val::Bytes(_) | Val::Type(_) | Val::Url(_) | Val::Format(_) | Val::Selector(_) => {
                return Err(format!("a value of type {} cannot be stored in an object", value.tag().short_name()));
            }
        })
    }
}

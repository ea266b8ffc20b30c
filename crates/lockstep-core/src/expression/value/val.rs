//! A value, and the two kinds that hold others.

use std::cell::OnceCell;
use std::net::IpAddr;
use std::rc::Rc;

use ipnet::IpNet;
use serde_json::Value;

use super::tag::TypeTag;
use super::text::{OVERHEAD_BYTES, Text};
use super::url::Url;
use crate::expression::meter::{Fallible, Meter};
use crate::json::quantity::Quantity;
use crate::spec::LabelSelector;

pub(crate) type Timestamp = chrono::DateTime<chrono::FixedOffset>;

#[derive(Clone, Debug)]
pub(crate) enum Val<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text<'a>),
    Bytes(Rc<Vec<u8>>),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Rc<Val<'a>>>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    Type(TypeTag),
    Quantity(Rc<Quantity>),
    Url(Rc<Url>),
    Ip(IpAddr),
    Cidr(IpNet),
    Semver(Rc<semver::Version>),
    /// By its name.
    Format(&'static str),
    Selector(Rc<LabelSelector>),
}

impl<'a> From<&'a Value> for Val<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => Self::number(number),
            Value::String(text) => Self::borrowed(text),
            Value::Array(items) => Self::List(List::Json(items)),
            Value::Object(map) => Self::Map(Map::Json(map)),
        }
    }
}

impl<'a> Val<'a> {
    pub fn borrowed(text: &'a str) -> Self {
        Self::String(Text::Borrowed(text))
    }

    pub fn number(number: &serde_json::Number) -> Self {
        (number.as_i64().map(Self::Int))
            .or_else(|| number.as_u64().map(Self::Uint))
            .unwrap_or_else(|| Self::Double(number.as_f64().unwrap_or(f64::NAN)))
    }

    pub fn count(count: usize) -> Self {
        Self::Int(i64::try_from(count).unwrap_or(i64::MAX))
    }

    /// Moves something to the heap, where it and what it owns take `bytes`.
    pub fn share<T>(content: T, bytes: usize, meter: &Meter) -> Fallible<Rc<T>> {
        meter.hold(size_of::<T>() + bytes + OVERHEAD_BYTES).map(|()| Rc::new(content))
    }

    pub fn optional(content: Option<Self>, meter: &Meter) -> Fallible<Self> {
        content.map(|content| Self::share(content, 0, meter)).transpose().map(Self::Optional)
    }

    pub fn bytes(parts: &[&[u8]], meter: &Meter) -> Fallible<Self> {
        let length = parts.iter().map(|part| part.len()).sum();
        meter.hold(length + OVERHEAD_BYTES)?;
        meter.scan(length).map(|()| Self::Bytes(Rc::new(parts.concat())))
    }

    pub fn tag(&self) -> TypeTag {
        match self {
            Self::Null => TypeTag::Null,
            Self::Bool(_) => TypeTag::Bool,
            Self::Int(_) => TypeTag::Int,
            Self::Uint(_) => TypeTag::Uint,
            Self::Double(_) => TypeTag::Double,
            Self::String(_) => TypeTag::String,
            Self::Bytes(_) => TypeTag::Bytes,
            Self::List(_) => TypeTag::List,
            Self::Map(_) => TypeTag::Map,
            Self::Optional(_) => TypeTag::Optional,
            Self::Duration(_) => TypeTag::Duration,
            Self::Timestamp(_) => TypeTag::Timestamp,
            Self::Type(_) => TypeTag::Type,
            Self::Quantity(_) => TypeTag::Quantity,
            Self::Url(_) => TypeTag::Url,
            Self::Ip(_) => TypeTag::Ip,
            Self::Cidr(_) => TypeTag::Cidr,
            Self::Semver(_) => TypeTag::Semver,
            Self::Format(_) => TypeTag::Format,
            Self::Selector(_) => TypeTag::Selector,
        }
    }

    pub fn as_text(&self) -> Fallible<&Text<'a>> {
        if let Self::String(text) = self { Ok(text) } else { Err(unexpected(self, "string")) }
    }

    #[expect(clippy::cast_precision_loss, reason = "CEL rounds an integer that meets a double")]
    pub fn as_double(&self) -> Option<f64> {
        match self {
            Self::Int(int) => Some(*int as f64),
            Self::Uint(uint) => Some(*uint as f64),
            Self::Double(double) => Some(*double),
            _ => None,
        }
    }

    /// A number of any type that is whole.
    #[expect(clippy::cast_possible_truncation, reason = "the double is whole, and the cast saturates")]
    pub fn as_whole(&self) -> Option<i128> {
        match self {
            Self::Int(int) => Some((*int).into()),
            Self::Uint(uint) => Some((*uint).into()),
            Self::Double(double) => (double.fract() == 0.0).then_some(*double as i128),
            _ => None,
        }
    }

    /// The bytes of text that are directly in it.
    pub fn text_length(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Url(url) => url.length(),
            Self::Semver(version) => version.pre.len(),
            Self::Selector(selector) => selector.words().map(str::len).sum(),
            _ => 0,
        }
    }

    /// The memory that it keeps in use; `None` if that is not known at a glance.
    pub fn footprint(&self) -> Option<usize> {
        match self {
            Self::String(text) => Some(text.footprint()),
            Self::Bytes(bytes) => Some(bytes.len() + OVERHEAD_BYTES),
            Self::List(List::Built(_))
            | Self::Map(Map::Built(_))
            | Self::Optional(Some(_))
            | Self::Quantity(_)
            | Self::Url(_)
            | Self::Semver(_)
            | Self::Selector(_) => None,
            _ => Some(0),
        }
    }
}

pub(crate) fn unexpected(value: &Val<'_>, wanted: &str) -> String {
    format!("expected {wanted}, got {}", value.tag().short_name())
}

/// The hash and the position of each item of a list, in order.
pub(crate) type Index = Rc<[(u64, usize)]>;

#[derive(Clone, Debug)]
pub(crate) enum List<'a> {
    Json(&'a [Value]),
    Built(Rc<(Vec<Val<'a>>, OnceCell<Index>)>),
}

impl<'a> List<'a> {
    /// Takes items for as long as there are steps and memory for them.
    pub fn build(items: impl Iterator<Item = Fallible<Val<'a>>>, meter: &Meter) -> Fallible<Val<'a>> {
        let mut list = Vec::new();
        for item in items {
            meter.read(1)?;
            meter.hold(size_of::<Val<'_>>())?;
            list.push(item?);
        }
        list.shrink_to_fit();
        meter.hold(OVERHEAD_BYTES).map(|()| Val::List(Self::Built(Rc::new((list, OnceCell::new())))))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Json(items) => items.len(),
            Self::Built(built) => built.0.len(),
        }
    }

    /// The item at an index that is in range.
    pub fn at(&self, index: usize) -> Val<'a> {
        match self {
            Self::Json(items) => Val::from(&items[index]),
            Self::Built(built) => built.0[index].clone(),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Val<'a>> + ExactSizeIterator {
        (0..self.len()).map(|index| self.at(index))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Map<'a> {
    Json(&'a serde_json::Map<String, Value>),
    /// In the order of the keys.
    Built(Rc<Vec<(Val<'a>, Val<'a>)>>),
}

/// What a key is sorted and found by. Equal numbers are one key, whatever their types.
fn rank<'k>(key: &'k Val<'_>) -> Option<(u8, i128, &'k str)> {
    match key {
        Val::Bool(flag) => Some((0, (*flag).into(), "")),
        Val::String(text) => Some((2, 0, text)),
        number => Some((1, number.as_whole()?, "")),
    }
}

impl<'a> Map<'a> {
    /// Takes entries for as long as there are steps and memory for them. Of two with one key, the later stays.
    pub fn build(entries: impl Iterator<Item = Fallible<(Val<'a>, Val<'a>)>>, meter: &Meter) -> Fallible<Val<'a>> {
        let mut map = Vec::new();
        for entry in entries {
            let (key, value) = entry?;
            if !matches!(key, Val::Bool(_) | Val::Int(_) | Val::Uint(_) | Val::String(_)) {
                return Err(format!("a map cannot have a key of type {}", key.tag().short_name()));
            }
            meter.read(2)?;
            meter.scan(key.text_length())?;
            meter.hold(2 * size_of::<Val<'_>>())?;
            map.push((key, value));
        }
        map.reverse();
        map.sort_by(|a, b| rank(&a.0).cmp(&rank(&b.0)));
        map.dedup_by(|a, b| rank(&a.0) == rank(&b.0));
        map.shrink_to_fit();
        meter.hold(OVERHEAD_BYTES).map(|()| Val::Map(Self::Built(Rc::new(map))))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Json(map) => map.len(),
            Self::Built(entries) => entries.len(),
        }
    }

    pub fn get(&self, key: &Val<'_>) -> Option<Val<'a>> {
        match (self, key) {
            (Self::Json(map), Val::String(key)) => map.get(&**key).map(Val::from),
            (Self::Json(_), _) => None,
            (Self::Built(entries), _) => {
                let index = entries.binary_search_by(|entry| rank(&entry.0).cmp(&rank(key))).ok()?;
                Some(entries[index].1.clone())
            }
        }
    }

    /// In the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (Val<'a>, Val<'a>)> {
        let (json, built) = match self {
            Self::Json(map) => (Some(*map), &[][..]),
            Self::Built(entries) => (None, &entries[..]),
        };
        let json = json.into_iter().flatten().map(|(key, value)| (Val::borrowed(key), Val::from(value)));
        json.chain(built.iter().cloned())
    }
}

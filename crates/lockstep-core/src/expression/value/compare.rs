//! Equality, order and hashes. Each pays for what it looks at, since shared values can be far larger than their memory.

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::val::Val;
use crate::expression::meter::{Fallible, Meter};

pub(crate) fn equal(left: &Val<'_>, right: &Val<'_>, meter: &Meter) -> Fallible<bool> {
    meter.scan(left.text_length().min(right.text_length()))?;
    Ok(match (left, right) {
        (Val::String(left), Val::String(right)) => **left == **right,
        (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => true,
        (Val::Optional(Some(left)), Val::Optional(Some(right))) => {
            meter.read(1).and_then(|()| equal(left, right, meter))?
        }
        (Val::List(left), Val::List(right)) if left.len() == right.len() => {
            for (left, right) in left.iter().zip(right.iter()) {
                meter.read(1)?;
                if !equal(&left, &right, meter)? {
                    return Ok(false);
                }
            }
            true
        }
        (Val::Map(left), Val::Map(right)) if left.len() == right.len() => {
            for (key, left) in left.iter() {
                meter.read(2)?;
                meter.scan(key.text_length())?;
                if !right.get(&key).map_or(Ok(false), |right| equal(&left, &right, meter))? {
                    return Ok(false);
                }
            }
            true
        }
        (Val::Type(left), Val::Type(right)) => left == right,
        (Val::Url(left), Val::Url(right)) => left == right,
        (Val::Ip(left), Val::Ip(right)) => left == right,
        (Val::Cidr(left), Val::Cidr(right)) => left == right,
        (Val::Semver(left), Val::Semver(right)) => left.cmp_precedence(right).is_eq(),
        (Val::Format(left), Val::Format(right)) => left == right,
        (Val::Selector(left), Val::Selector(right)) => left == right,
        _ => try_order(left, right) == Some(Ordering::Equal),
    })
}

fn try_order(left: &Val<'_>, right: &Val<'_>) -> Option<Ordering> {
    Some(match (left, right) {
        (Val::Int(left), Val::Int(right)) | (Val::Duration(left), Val::Duration(right)) => left.cmp(right),
        (Val::Int(_) | Val::Uint(_), Val::Int(_) | Val::Uint(_)) => left.as_whole().cmp(&right.as_whole()),
        (Val::Bool(left), Val::Bool(right)) => left.cmp(right),
        (Val::String(left), Val::String(right)) => str::cmp(left, right),
        (Val::Bytes(left), Val::Bytes(right)) => left.cmp(right),
        (Val::Timestamp(left), Val::Timestamp(right)) => left.cmp(right),
        (Val::Quantity(left), Val::Quantity(right)) => left.cmp(right),
        _ => left.as_double()?.partial_cmp(&right.as_double()?)?,
    })
}

/// The caller pays for the text.
pub(crate) fn order(left: &Val<'_>, right: &Val<'_>) -> Fallible<Ordering> {
    try_order(left, right).ok_or_else(|| match left.as_double().and(right.as_double()) {
        Some(_) => "NaN has no order".to_owned(),
        None => format!("cannot compare {} and {}", left.tag().short_name(), right.tag().short_name()),
    })
}

/// The same for values that are [`equal`], and from one process to the next, so that steps are too.
pub(super) fn hash(value: &Val<'_>, meter: &Meter) -> Fallible<u64> {
    meter.read(1)?;
    meter.scan(value.text_length())?;
    let mut hasher = DefaultHasher::new();
    match value {
        Val::Null | Val::Optional(None) => {}
        Val::Bool(flag) => flag.hash(&mut hasher),
        // Adding zero makes -0.0 into 0.0.
        Val::Int(_) | Val::Uint(_) | Val::Double(_) => value.as_double().map(|n| (n + 0.0).to_bits()).hash(&mut hasher),
        Val::String(text) => text.hash(&mut hasher),
        Val::Bytes(bytes) => bytes.hash(&mut hasher),
        Val::List(list) => list.iter().try_for_each(|item| hash(&item, meter).map(|item| hasher.write_u64(item)))?,
        Val::Map(map) => {
            let add = |sum: u64, (key, value)| -> Fallible<u64> {
                Ok(sum.wrapping_add((hash(&key, meter)? | 1).wrapping_mul(hash(&value, meter)?)))
            };
            hasher.write_u64(map.iter().try_fold(0, add)?);
        }
        Val::Optional(Some(content)) => hasher.write_u64(hash(content, meter)?),
        Val::Duration(nanoseconds) => nanoseconds.hash(&mut hasher),
        Val::Timestamp(time) => time.hash(&mut hasher),
        Val::Type(tag) => tag.hash(&mut hasher),
        Val::Quantity(quantity) => quantity.to_string().hash(&mut hasher),
        Val::Url(url) => url.hash(&mut hasher),
        Val::Ip(address) => address.hash(&mut hasher),
        Val::Cidr(network) => network.hash(&mut hasher),
        Val::Semver(version) => (version.major, version.minor, version.patch, &version.pre).hash(&mut hasher),
        Val::Format(name) => name.hash(&mut hasher),
        Val::Selector(selector) => selector.words().for_each(|word| word.hash(&mut hasher)),
    }
    Ok(hasher.finish())
}

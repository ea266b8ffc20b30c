//! Lists, and lists as sets.

use std::cmp::Ordering;

use super::operators::calculate;
use crate::expression::call::{Answer, Invocation};
use crate::expression::meter::{Fallible, Meter};
use crate::expression::signature::Declaration;
use crate::expression::value::{List, Val, order, unexpected};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("size(list<T>|map<K,T>|string|bytes) -> int; list<T>|map<K,T>|string|bytes.size() -> int", |call| {
        Ok(Val::count(match &call.arguments[0] {
            Val::List(list) => list.len(),
            Val::Map(map) => map.len(),
            Val::String(text) => text.chars().count(),
            bytes => bytes.text_length(),
        }))
    }),
    ("list<T>.first() -> optional<T>", |call| Val::optional(call.list(0)?.iter().next(), call.meter)),
    ("list<T>.last() -> optional<T>", |call| Val::optional(call.list(0)?.iter().next_back(), call.meter)),
    ("list<T>.sum() -> T", sum),
    ("list<T>.min() -> T", |call| extreme(call, Ordering::Less)),
    ("list<T>.max() -> T", |call| extreme(call, Ordering::Greater)),
    ("list<T>.isSorted() -> bool", is_sorted),
    ("list<T>.indexOf(T) -> int", |call| {
        Ok(call.memo.indexes.position(call.list(0)?, &call.arguments[1], call.meter)?.map_or(Val::Int(-1), Val::count))
    }),
    ("list<T>.lastIndexOf(T) -> int", |call| {
        let list = call.list(0)?;
        Ok(list.first_equal((0..list.len()).rev(), &call.arguments[1], call.meter)?.map_or(Val::Int(-1), Val::count))
    }),
    ("sets.contains(list<T>, list<T>) -> bool", |call| Ok(Val::Bool(!has_any(call, 1, 0, false)?))),
    ("sets.equivalent(list<T>, list<T>) -> bool", |call| {
        Ok(Val::Bool(!has_any(call, 1, 0, false)? && !has_any(call, 0, 1, false)?))
    }),
    ("sets.intersects(list<T>, list<T>) -> bool", |call| {
        let shorter = usize::from(call.list(1)?.len() < call.list(0)?.len());
        has_any(call, shorter, 1 - shorter, true).map(Val::Bool)
    }),
    ("list<T>.distinct() -> list<T>", distinct),
    ("list<T>.reverse() -> list<T>", |call| List::build(call.list(0)?.iter().rev().map(Ok), call.meter)),
    ("list<T>.sort() -> list<T>", |call| {
        sort_by_keys(call.list(0)?.iter().map(|item| Ok((item.clone(), item))), call.meter)
    }),
    ("list<T>.slice(int, int) -> list<T>", slice),
    ("list<dyn>.flatten() -> list<dyn>; list<dyn>.flatten(int) -> list<dyn>", flatten),
    ("lists.range(int) -> list<int>", |call| {
        let count = usize::try_from(call.int(0)?).map_err(|_| call.error("the size is negative"))?;
        // With the reads of building it, a step for each item.
        call.meter.read(count.saturating_mul(3))?;
        List::build((0..count).map(|item| Ok(Val::count(item))), call.meter)
    }),
];

fn sum<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let list = call.list(0)?;
    call.meter.read(list.len())?;
    let zero = match list.iter().next() {
        Some(Val::Uint(_)) => Val::Uint(0),
        Some(Val::Double(_)) => Val::Double(0.0),
        Some(Val::Duration(_)) => Val::Duration(0),
        _ => Val::Int(0),
    };
    list.iter().try_fold(zero, |total, item| {
        calculate("_+_", &total, &item).unwrap_or_else(|| Err(call.error(unexpected(&item, total.tag().short_name()))))
    })
}

/// The order of two items, paid for.
fn compare(left: &Val<'_>, right: &Val<'_>, meter: &Meter) -> Fallible<Ordering> {
    meter.read(1)?;
    meter.scan(left.text_length().min(right.text_length()))?;
    order(left, right)
}

/// The first of the least items, or of the greatest.
pub(super) fn extreme<'a>(call: &Invocation<'_, 'a>, better: Ordering) -> Answer<'a> {
    let mut items = call.list(0)?.iter();
    let first = items.next().ok_or_else(|| call.error("the list is empty"))?;
    items.try_fold(first, |best, item| Ok(if compare(&item, &best, call.meter)? == better { item } else { best }))
}

fn is_sorted<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let list = call.list(0)?;
    for (item, next) in list.iter().zip(list.iter().skip(1)) {
        if compare(&item, &next, call.meter)?.is_gt() {
            return Ok(Val::Bool(false));
        }
    }
    Ok(Val::Bool(true))
}

/// Whether any item of one argument is in the other, or else whether any is missing from it.
fn has_any(call: &Invocation<'_, '_>, items: usize, within: usize, is_found: bool) -> Fallible<bool> {
    for item in call.list(items)?.iter() {
        if call.memo.indexes.position(call.list(within)?, &item, call.meter)?.is_some() == is_found {
            return Ok(true);
        }
    }
    Ok(false)
}

fn distinct<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let list = call.list(0)?;
    let unless_repeated = |(at, item)| {
        let first = call.memo.indexes.position(list, &item, call.meter);
        first.map(|first| first.is_none_or(|first| first == at).then_some(item)).transpose()
    };
    List::build(list.iter().enumerate().filter_map(unless_repeated), call.meter)
}

/// The items in the order of their keys. Each pair is an item and its key.
pub(crate) fn sort_by_keys<'a>(pairs: impl Iterator<Item = Fallible<(Val<'a>, Val<'a>)>>, meter: &Meter) -> Answer<'a> {
    let mut all: Vec<(Val<'a>, Val<'a>)> = Vec::new();
    for pair in pairs {
        let (item, key) = pair?;
        // Within one type the order is total, which sorting needs.
        if let Some((_, first)) = all.first().filter(|(_, first)| first.tag() != key.tag()) {
            return Err(format!("cannot sort: {}", unexpected(&key, first.tag().short_name())));
        }
        compare(&key, &key, meter)?;
        meter.hold(size_of::<(Val<'_>, Val<'_>)>())?;
        all.push((item, key));
    }
    all.sort_by(|a, b| order(&a.1, &b.1).unwrap_or(Ordering::Equal));
    List::build(all.into_iter().map(|(item, _)| Ok(item)), meter)
}

fn slice<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let (list, start, end) = (call.list(0)?, call.int(1)?, call.int(2)?);
    match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), Ok(end)) if start <= end && end <= list.len() => {
            List::build((start..end).map(|at| Ok(list.at(at))), call.meter)
        }
        _ => Err(call.error(format_args!("{start} to {end} is out of range for {} items", list.len()))),
    }
}

fn flatten<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let depth = usize::try_from(call.optional_int(1).unwrap_or(1)).map_err(|_| call.error("the depth is negative"))?;
    // The lists that are open, each with the position of its next item.
    let mut open = vec![(call.list(0)?.clone(), 0)];
    let items = std::iter::from_fn(|| {
        loop {
            let (list, at) = open.pop()?;
            if at == list.len() {
                continue;
            }
            let item = list.at(at);
            open.push((list, at + 1));
            match item {
                Val::List(inner) if open.len() <= depth => match call.meter.read(1) {
                    Ok(()) => open.push((inner, 0)),
                    Err(error) => return Some(Err(error)),
                },
                item => return Some(Ok(item)),
            }
        }
    });
    List::build(items, call.meter)
}

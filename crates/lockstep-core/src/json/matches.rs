//! The locations that a path matches in a normalized object.

use std::collections::HashMap;

use lockstep_json::location::{Key, Location, Segment};
use serde_json::Value;

use crate::json::path::{Path, Step};

/// What a wildcard's match has in common with its counterpart in another version of the object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity<'a> {
    MapKey(&'a str),
    Position(usize),
    /// An item's key, and how many items before it have the same one.
    Keyed(ItemName<'a>, usize),
    Only,
}

/// The values of an item's keys. The first is apart, so that the usual single key needs no allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ItemName<'a>(Option<&'a Value>, Box<[Option<&'a Value>]>);

impl<'a> ItemName<'a> {
    pub fn of(keys: &[Key], item: &'a Value) -> Self {
        let mut values = keys.iter().map(|key| item.get(&**key));
        Self(values.next().flatten(), values.collect())
    }
}

pub(crate) struct Item<'a> {
    pub identity: Identity<'a>,
    pub segment: Segment,
    pub value: &'a Value,
}

#[derive(Clone, Debug)]
pub(crate) struct Match<'a> {
    pub location: Location,
    /// One for each wildcard in the path.
    pub identity: Vec<Identity<'a>>,
    pub value: Option<&'a Value>,
}

/// What a wildcard matches in a value. A `null` is no item, and a value of another type has none.
pub(crate) fn items<'a>(wildcard: &Step, holder: Option<&'a Value>) -> Vec<Item<'a>> {
    let mut all = Vec::new();
    each_item(wildcard, holder, &mut |item| all.push(item));
    all
}

fn each_item<'a>(wildcard: &Step, holder: Option<&'a Value>, visit: &mut dyn FnMut(Item<'a>)) {
    let list = holder.and_then(Value::as_array).into_iter().flatten().enumerate().filter(|(_, item)| !item.is_null());
    let item = |identity, index, value| Item { identity, segment: Segment::Index(index), value };
    match (wildcard, holder) {
        (Step::Each, Some(Value::Object(map))) => {
            let entry = |(key, value): (&'a String, _)| Item {
                identity: Identity::MapKey(key),
                segment: Segment::Key(key.as_str().into()),
                value,
            };
            map.iter().map(entry).for_each(visit);
        }
        (Step::Each, _) => list.map(|(index, value)| item(Identity::Position(index), index, value)).for_each(visit),
        (Step::EachBy(keys), _) => {
            let mut seen = HashMap::new();
            let keyed = |(index, value): (_, &'a Value)| {
                let name = ItemName::of(keys, value);
                let earlier = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
                item(Identity::Keyed(name, *earlier), index, value)
            };
            list.map(keyed).for_each(visit);
        }
        (Step::One { .. }, _) => {
            let named = list.filter(|(_, value)| wildcard.picks(value));
            named.take(1).map(|(index, value)| item(Identity::Only, index, value)).for_each(visit);
        }
        (Step::Key(_), _) => {}
    }
}

/// A path without wildcards always has one match, whose value may be absent.
pub(crate) fn matches<'a>(path: &Path, root: &'a Value) -> Vec<Match<'a>> {
    let mut all = Vec::new();
    each_match(path, root, &mut |found| all.push(found.clone()));
    all
}

/// Visits the [`matches`] without keeping them.
pub(crate) fn each_match<'a>(path: &Path, root: &'a Value, visit: &mut dyn FnMut(&Match<'a>)) {
    let location = Location(Vec::with_capacity(path.0.len()));
    descend(&path.0, &mut Match { location, identity: Vec::new(), value: Some(root) }, visit);
}

fn descend<'a>(steps: &[Step], at: &mut Match<'a>, visit: &mut dyn FnMut(&Match<'a>)) {
    let holder = at.value;
    match steps {
        [] => visit(at),
        [Step::Key(key), rest @ ..] => {
            let segment = Segment::Key(key.clone());
            at.value = holder.and_then(|holder| segment.get(holder));
            at.location.0.push(segment);
            descend(rest, at, visit);
            at.location.0.pop();
        }
        [wildcard, rest @ ..] => each_item(wildcard, holder, &mut |item| {
            at.value = Some(item.value);
            at.location.0.push(item.segment);
            at.identity.push(item.identity);
            descend(rest, at, visit);
            at.location.0.pop();
            at.identity.pop();
        }),
    }
}

//! The locations that a path matches in a normalized object.

use std::collections::HashMap;

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

use crate::json::path::{Path, Step};

/// What a wildcard's match has in common with its counterpart in another version of the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity<'a> {
    MapKey(&'a str),
    Position(usize),
    /// An item's key, and how many items before it have the same one.
    Keyed(Option<&'a Value>, usize),
    Only,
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

/// Whether an item's key has the value that `[key=name]` asks for. Numbers and booleans go by their text.
pub(crate) fn is_named(key: Option<&Value>, name: &str) -> bool {
    match key {
        Some(Value::String(text)) => text == name,
        Some(Value::Number(number)) => number.to_string() == name,
        Some(Value::Bool(flag)) => name.parse() == Ok(*flag),
        _ => false,
    }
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
        (Step::EachBy(key), _) => {
            let mut seen = HashMap::new();
            let keyed = |(index, value): (_, &'a Value)| {
                let name = value.get(&**key);
                let earlier = seen.entry(name).and_modify(|count| *count += 1).or_insert(0);
                item(Identity::Keyed(name, *earlier), index, value)
            };
            list.map(keyed).for_each(visit);
        }
        (Step::One { key, value: name }, _) => {
            let named = list.filter(|(_, value)| is_named(value.get(&**key), name));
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

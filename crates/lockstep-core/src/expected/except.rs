//! The one comparison of a policy: equality of normalized values, with the entry's `except` paths left out.

use std::borrow::Cow;

use lockstep_json::location::Segment;
use serde_json::Value;

use crate::json::clean::order;
use crate::json::matches::{items, matches};
use crate::json::path::Step;
use crate::rules::Entry;

pub(super) fn agree(entry: &Entry, a: Option<&Value>, b: Option<&Value>) -> bool {
    a == b || (!entry.except.is_empty() && compared_part(entry, a) == compared_part(entry, b))
}

pub(super) fn compared_part<'a>(entry: &Entry, value: Option<&'a Value>) -> Option<Cow<'a, Value>> {
    let mut value = Cow::Borrowed(value?);
    for path in &entry.except {
        if leave_out(&path.0, value.to_mut()) {
            return None;
        }
    }
    // A set may have been sorted by something that is now left out.
    for set in entry.sets_within.iter().filter(|_| !entry.except.is_empty()) {
        let locations: Vec<_> = matches(set, &value).into_iter().map(|found| found.location).collect();
        for location in locations {
            if let Some(Value::Array(items)) = location.get_mut(value.to_mut()) {
                items.sort_by(order);
            }
        }
    }
    Some(value)
}

/// Removes what the steps lead to, and says whether `value` now counts as absent.
pub(super) fn leave_out(steps: &[Step], value: &mut Value) -> bool {
    let [step, rest @ ..] = steps else { return true };
    let segments: Vec<_> = match step {
        Step::Key(key) => vec![Segment::Key(key.clone())],
        wildcard => items(wildcard, Some(value)).into_iter().map(|item| item.segment).collect(),
    };
    for segment in segments.iter().rev() {
        match (&mut *value, segment) {
            (Value::Object(map), Segment::Key(key)) => {
                let is_left_out = map.get_mut(&**key).is_some_and(|inner| leave_out(rest, inner));
                if is_left_out {
                    map.remove(&**key);
                }
            }
            (Value::Array(list), Segment::Index(index)) if rest.is_empty() => drop(list.remove(*index)),
            // An emptied item stays: the number of items is not left out.
            (Value::Array(list), Segment::Index(index)) => drop(leave_out(rest, &mut list[*index])),
            _ => {}
        }
    }
    match value {
        Value::Object(map) => map.is_empty(),
        Value::Array(list) => list.is_empty() && rest.is_empty() && step.is_wildcard(),
        _ => false,
    }
}

//! Faults that take two entries.

use serde_json::Value;

use super::entry::Declared;
use super::faults::FaultList;
use crate::json::path::Step;
use crate::rules::{Entry, Source};

pub(super) fn check(declared: &[Declared], faults: &mut FaultList) {
    for (index, later) in declared.iter().enumerate() {
        let mut refuse = |key: &str, conflicts: fn(&Declared, &Declared) -> bool, message: &str| {
            if let Some(earlier) = declared[..index].iter().find(|earlier| conflicts(earlier, later)) {
                faults
                    .add(format!("{}.{key}", later.place), message.replace("{}", &format!("`{}`", earlier.entry.name)));
            }
        };
        refuse(
            "path",
            normalize_differently,
            "this entry and {} normalize the same path differently; give `aliases`, `absentMeans` and `normalize` in one of them",
        );
        refuse(
            "path",
            |a, b| writes_into_derived(&a.entry, &b.entry) || writes_into_derived(&b.entry, &a.entry),
            "a `Derived` path can have only one writer, and both this entry and {} write it",
        );
        refuse("record.path", share_a_record, "{} keeps the record of another field here");
    }
}

fn normalize_differently(a: &Declared, b: &Declared) -> bool {
    if a.form.is_empty() || b.form.is_empty() || !a.entry.path.meets(&b.entry.path) {
        return false;
    }
    if a.entry.path == b.entry.path { a.form != b.form } else { !a.form.fits_with(&b.form) }
}

fn writes_into_derived(derived: &Entry, other: &Entry) -> bool {
    if !derived.is_derived() || !derived.path.overlaps(&other.path) {
        return false;
    }
    match (&other.source, derived.path.0.get(other.path.0.len()..)) {
        _ if other.is_derived() || other.rewrite.is_some() => true,
        // A default for a map above the path is no rival if it plainly leaves the path out.
        (Some(Source::Literal(value)), Some(below)) => may_hold(value, below),
        (source, _) => source.is_some(),
    }
}

fn may_hold(value: &Value, steps: &[Step]) -> bool {
    match (steps, value) {
        ([], _) => true,
        ([Step::Key(key), rest @ ..], _) => value.get(&**key).is_some_and(|inner| may_hold(inner, rest)),
        ([_, rest @ ..], Value::Array(items)) => items.iter().any(|item| may_hold(item, rest)),
        ([_, rest @ ..], Value::Object(map)) => map.values().any(|item| may_hold(item, rest)),
        _ => false,
    }
}

fn share_a_record(a: &Declared, b: &Declared) -> bool {
    let (Some(first), Some(second)) = (&a.entry.record, &b.entry.record) else { return false };
    first.path.overlaps(&second.path) && (first.path != second.path || a.entry.path != b.entry.path)
}

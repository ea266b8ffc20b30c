//! The locations that correspond in a stored object and its update.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

use super::except::{agree, leave_out};
use super::view::View;
use crate::json::matches::{each_match, items};
use crate::json::pairing::{IndexPair, by_fingerprint};
use crate::json::path::{Path, Step};
use crate::rules::{Entry, Rules};
use crate::spec::UpdatePolicy;

#[derive(Clone)]
pub(super) struct Side<'a> {
    pub location: Location,
    pub value: Option<&'a Value>,
}

#[derive(Clone)]
pub(super) struct Pair<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    /// It is, or lies in, a list item or a map entry that the update adds.
    pub is_added: bool,
}

/// Pairs the items of two lists in a way of its own; `None` leaves it to their positions or keys.
pub(super) type Aligner<'f> = dyn Fn(&Step, &Pair<'_>, &[Value], &[Value]) -> Option<Vec<IndexPair>> + 'f;

/// Which pairs a walk visits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visit {
    /// Those whose values differ. An item that only one side has counts only if the wildcard ends the path.
    Changes,
    /// Those that are unchanged too, and what lies in an added item.
    All,
}

pub(super) fn each_pair<'a>(
    path: &Path,
    [old, new]: [&'a Value; 2],
    (visit, aligner): (Visit, &Aligner<'_>),
    found: &mut dyn FnMut(Pair<'a>),
) {
    let side = |root| Side { location: Location::default(), value: Some(root) };
    Walk { visit, aligner, found }.down(&path.0, Pair { old: side(old), new: side(new), is_added: false });
}

struct Walk<'a, 'f> {
    visit: Visit,
    aligner: &'f Aligner<'f>,
    found: &'f mut dyn FnMut(Pair<'a>),
}

impl<'a> Walk<'a, '_> {
    fn down(&mut self, mut steps: &[Step], mut at: Pair<'a>) {
        while let [Step::Key(key), rest @ ..] = steps {
            for side in [&mut at.old, &mut at.new] {
                let segment = Segment::Key(key.clone());
                side.value = side.value.and_then(|holder| segment.get(holder));
                side.location.0.push(segment);
            }
            steps = rest;
        }
        if self.visit == Visit::Changes && at.old.value == at.new.value {
            return;
        }
        let [wildcard, rest @ ..] = steps else { return (self.found)(at) };
        if let (Some(Value::Array(old)), Some(Value::Array(new))) = (at.old.value, at.new.value) {
            if let Some(aligned) = (self.aligner)(wildcard, &at, old, new) {
                for (from, to) in aligned {
                    self.enter(rest, &at, from.map(Segment::Index), to.map(Segment::Index));
                }
                return;
            }
            if *wildcard == Step::Each {
                for index in 0..old.len().max(new.len()) {
                    self.enter(rest, &at, Some(Segment::Index(index)), Some(Segment::Index(index)));
                }
                return;
            }
        }
        for (from, to) in by_identity(wildcard, at.old.value, at.new.value) {
            self.enter(rest, &at, from, to);
        }
    }

    fn enter(&mut self, rest: &[Step], at: &Pair<'a>, from: Option<Segment>, to: Option<Segment>) {
        let item = |side: &Side<'a>, segment: Option<Segment>| {
            segment.and_then(|segment| Some((segment.get(side.value?)?, segment)))
        };
        let (old, new) = (item(&at.old, from), item(&at.new, to));
        let is_wanted = match (self.visit, &old, &new) {
            (Visit::All, _, Some(_)) => true,
            (Visit::Changes, Some(old), Some(new)) => old.0 != new.0,
            (_, old, new) => rest.is_empty() && (old.is_some() || new.is_some()),
        };
        if is_wanted {
            let is_added = at.is_added || old.is_none();
            let (old, new) = (old.as_ref(), new.as_ref());
            self.down(rest, Pair { old: at.old.enter(old, new), new: at.new.enter(new, old), is_added });
        }
    }
}

impl<'a> Side<'a> {
    /// Steps to an item. If this side lacks it, its place is borrowed from the other side, for messages.
    fn enter(&self, item: Option<&(&'a Value, Segment)>, other: Option<&(&'a Value, Segment)>) -> Self {
        let segment = item.or(other).map(|(_, segment)| segment.clone());
        Self {
            location: Location(self.location.0.iter().cloned().chain(segment).collect()),
            value: item.map(|(value, _)| *value),
        }
    }
}

pub(super) fn by_identity(
    wildcard: &Step,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Vec<(Option<Segment>, Option<Segment>)> {
    let (mut positions, mut pairs) = (HashMap::new(), Vec::new());
    for item in items(wildcard, old) {
        positions.insert(item.identity, pairs.len());
        pairs.push((Some(item.segment), None));
    }
    for item in items(wildcard, new) {
        match positions.get(&item.identity) {
            Some(position) => pairs[*position].1 = Some(item.segment),
            None => pairs.push((None, Some(item.segment))),
        }
    }
    pairs
}

/// Whether an update leaves each of an entry's values, and what derives them, where it was. Then the API server may
/// make no call, so the defaulter does nothing, even if the items around those values have changed places.
pub(super) fn is_left_in_place(entry: &Entry, views: [&View<'_>; 2]) -> bool {
    let is_alike = |old: Option<&Value>, new: Option<&Value>| match (old, new) {
        (Some(Value::Object(_)), Some(Value::Object(_))) | (Some(Value::Array(_)), Some(Value::Array(_)))
            if entry.policy == UpdatePolicy::Mutable =>
        {
            true
        }
        _ => agree(entry, old, new),
    };
    let normal = views.map(View::normal);
    let mut inputs = entry.deciding_reads.iter().filter(|_| entry.is_derived());
    match_alike(&entry.path, views.map(|view| view.written), |old, new| old.is_some() == new.is_some())
        && match_alike(&entry.path, normal, is_alike)
        && inputs.all(|reading| match_alike(&reading.path, normal, |old, new| reading.sees_alike(old, new)))
}

/// Whether a path has the same matches in two objects, with values that are alike.
pub(super) fn match_alike(
    path: &Path,
    objects: [&Value; 2],
    is_alike: impl Fn(Option<&Value>, Option<&Value>) -> bool,
) -> bool {
    let [old, new] = objects.map(|object| {
        let mut found = Vec::new();
        each_match(path, object, &mut |at| found.push((at.identity.clone(), at.value)));
        found
    });
    old.len() == new.len() && old.iter().zip(&new).all(|(old, new)| old.0 == new.0 && is_alike(old.1, new.1))
}

/// For the defaulter a position is no identity: it pairs the items of a `[*]` list by what it does not write in them.
pub(super) fn by_content(rules: &Rules) -> Box<Aligner<'_>> {
    Box::new(|wildcard, lists, old, new| {
        let fingerprint = |item: &Value| {
            let mut hasher = DefaultHasher::new();
            without_written_parts(rules, &lists.new.location.0, item).hash(&mut hasher);
            hasher.finish()
        };
        (*wildcard == Step::Each && old != new).then(|| by_fingerprint(old, new, fingerprint))
    })
}

/// An item of the list at a location, without what the defaulter can write in it on UPDATE.
pub(super) fn without_written_parts(rules: &Rules, list: &[Segment], item: &Value) -> Value {
    let mut item = item.clone();
    for entry in rules.entries.iter().filter(|entry| entry.is_written_on_update()) {
        let item_depth = entry.added_item.as_ref().map(|item| item.list.0.len()).filter(|depth| *depth > list.len());
        if let Some([_, below @ ..]) = entry.path.0.get(list.len()..item_depth.map_or(entry.path.0.len(), |it| it + 1))
            && entry.path.0.iter().zip(list).all(|(step, segment)| step.admits(segment))
        {
            leave_out(below, &mut item);
        }
    }
    item
}

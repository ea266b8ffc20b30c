//! Change violations: `Immutable`, `SetOnce`, and validations that mention `oldSelf`.

use std::collections::HashMap;

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

use super::except::{agree, compared_part};
use super::finding::{Breach, Finding};
use super::question::{Questions, outlook};
use super::repair::Repairs;
use super::state::Checks;
use super::view::View;
use crate::base::answers::Reason;
use crate::expression::Budget;
use crate::json::matches::{Identity, Item, Match, items};
use crate::json::path::{Path, Step};
use crate::rules::{Entry, Timing};
use crate::spec::UpdatePolicy;

/// One side of a [`Change`].
#[derive(Clone)]
pub(super) struct Side<'a> {
    pub location: Location,
    pub value: Option<&'a Value>,
}

/// Two locations that correspond, and whose normalized values differ.
#[derive(Clone)]
pub(super) struct Change<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
}

/// Works out the repairs on first use: that takes a whole pass over the old object.
pub(super) type LazyRepairs<'a> = dyn Fn() -> &'a Repairs + 'a;

pub(super) fn violations<'a>(old: &'a View<'_>, new: &'a View<'_>, repairs: &LazyRepairs<'_>) -> Vec<Finding<'a>> {
    let (rules, budget) = (new.rules, Budget::default());
    let mut findings = Vec::new();
    for (index, entry) in rules.entries.iter().enumerate().filter(|(_, entry)| entry.judges_changes()) {
        let changes = changes(&entry.path, &old.normal, &new.normal, Some(repairs));
        if changes.is_empty() {
            continue;
        }
        let outlook = outlook(rules, entry, &old.normal);
        let questions = Questions::new(entry, &outlook, &budget);
        let checks = Checks::new(index, entry, &new.normal, |timing| timing == Timing::Change);
        for Change { old: before, new: now } in changes {
            if questions.applies(&before.location) == Ok(false) {
                continue;
            }
            let spot = repairs().between(&before.location, &now.location);
            let is_one_sided_item = entry.path.ends_in_wildcard() && (before.value.is_none() || now.value.is_none());
            let mended =
                if is_one_sided_item { before.value.cloned() } else { spot.with_parts_mended(before.value, now.value) };
            if !is_one_sided_item && (spot.is_repair(now.value) || mended.as_ref() == now.value) {
                continue;
            }
            let site = Match { location: now.location, identity: Vec::new(), value: now.value };
            let first = findings.len();
            if is_frozen_against(entry, before.value, mended.as_ref(), now.value) {
                let detail = first_difference(entry, mended.as_ref(), now.value).map(|below| below.to_string());
                findings.push(Finding { detail, ..Finding::new(index, Breach::Policy, Reason::Immutable, &site) });
            } else if let (Some(check), None) = (guard_against_removal(entry), now.value) {
                findings.push(Finding::new(index, Breach::Removal(check), Reason::Immutable, &site));
            }
            if before.value.is_some() && now.value.is_some() {
                findings.extend(checks.run(&site, before.value, &budget));
            }
            let stored = before.value.map(|normal| old.as_written(&before.location).unwrap_or(normal));
            findings[first..].iter_mut().for_each(|finding| finding.expected = stored.cloned());
        }
    }
    findings
}

fn is_frozen_against(entry: &Entry, old: Option<&Value>, mended: Option<&Value>, new: Option<&Value>) -> bool {
    let binds = match entry.policy {
        UpdatePolicy::Immutable => true,
        UpdatePolicy::SetOnce => compared_part(entry, old).is_some(),
        _ => false,
    };
    binds && !agree(entry, mended, new)
}

/// An `oldSelf` rule that refuses. If the field could be removed, two steps would get round it.
fn guard_against_removal(entry: &Entry) -> Option<usize> {
    entry.checks.iter().position(|check| check.timing == Timing::Change && !check.only_warns)
}

/// Where inside a map or list the first change is.
fn first_difference(entry: &Entry, old: Option<&Value>, new: Option<&Value>) -> Option<Location> {
    let (old, new) = (compared_part(entry, old)?, compared_part(entry, new)?);
    let (mut old, mut new) = (&*old, &*new);
    let mut below = Vec::new();
    loop {
        let mut segments = items(&Step::Each, Some(old)).into_iter().chain(items(&Step::Each, Some(new)));
        let is_comparable = (old.is_object() && new.is_object()) || (old.is_array() && new.is_array());
        let differing = segments.find(|item| is_comparable && item.segment.get(old) != item.segment.get(new));
        let Some(Item { segment, .. }) = differing else { return (!below.is_empty()).then_some(Location(below)) };
        (old, new) = (segment.get(old).unwrap_or(&Value::Null), segment.get(new).unwrap_or(&Value::Null));
        below.push(segment);
    }
}

/// The changes at a path. With `repairs`, a repaired item of a `[*]` list is paired with its successor, wherever that is.
pub(super) fn changes<'a>(
    path: &Path,
    old: &'a Value,
    new: &'a Value,
    repairs: Option<&LazyRepairs<'_>>,
) -> Vec<Change<'a>> {
    let side = |root| Side { location: Location::default(), value: Some(root) };
    let mut found = Vec::new();
    collect(&path.0, Change { old: side(old), new: side(new) }, repairs, &mut found);
    found
}

fn collect<'a>(mut steps: &[Step], mut at: Change<'a>, repairs: Option<&LazyRepairs<'_>>, found: &mut Vec<Change<'a>>) {
    while let [Step::Key(key), rest @ ..] = steps {
        for side in [&mut at.old, &mut at.new] {
            let segment = Segment::Key(key.clone());
            side.value = side.value.and_then(|holder| segment.get(holder));
            side.location.0.push(segment);
        }
        steps = rest;
    }
    if at.old.value == at.new.value {
        return;
    }
    let [wildcard, rest @ ..] = steps else { return found.push(at) };
    let mut old_items = items(wildcard, at.old.value);
    if let (Step::Each, Some(Value::Array(old)), Some(Value::Array(new)), Some(repairs)) =
        (wildcard, at.old.value, at.new.value, repairs)
    {
        let aligned = repairs().between(&at.old.location, &at.new.location).align(old, new);
        let positions: HashMap<_, _> =
            aligned.iter().enumerate().map(|(to, (from, _))| (Identity::Position(*from), to)).collect();
        for item in &mut old_items {
            item.identity = positions.get(&item.identity).map_or(item.identity, |to| Identity::Position(*to));
        }
    }
    for (old, new) in paired(old_items, items(wildcard, at.new.value)) {
        // An item that only one side has is a change only if the wildcard ends the path.
        if rest.is_empty() || (old.is_some() && new.is_some()) {
            let (old, new) = (old.as_ref(), new.as_ref());
            collect(rest, Change { old: at.old.enter(old, new), new: at.new.enter(new, old) }, repairs, found);
        }
    }
}

fn paired<'a>(old: Vec<Item<'a>>, new: Vec<Item<'a>>) -> Vec<(Option<Item<'a>>, Option<Item<'a>>)> {
    let positions: HashMap<_, _> = old.iter().enumerate().map(|(position, item)| (item.identity, position)).collect();
    let mut pairs: Vec<_> = old.into_iter().map(|item| (Some(item), None)).collect();
    for item in new {
        match positions.get(&item.identity) {
            Some(position) => pairs[*position].1 = Some(item),
            None => pairs.push((None, Some(item))),
        }
    }
    pairs
}

impl<'a> Side<'a> {
    /// Steps to an item. If this side lacks it, its place is borrowed from the other side, for messages.
    fn enter(&self, item: Option<&Item<'a>>, other: Option<&Item<'a>>) -> Self {
        let segment = item.or(other).map(|item| item.segment.clone());
        Self {
            location: Location(self.location.0.iter().cloned().chain(segment).collect()),
            value: item.map(|item| item.value),
        }
    }
}

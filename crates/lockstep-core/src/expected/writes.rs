//! What the defaulter should write: defaults on CREATE, and dropped values on UPDATE.

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

use super::change::{Change, changes};
use super::question::{Questions, holds, outlook};
use super::view::View;
use crate::expression::Budget;
use crate::json::matches::matches;
use crate::json::patch::Write;
use crate::rules::Rules;

/// What one entry wants done to one draft.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Proposal {
    pub writes: Vec<Write>,
    /// Where a default fails to evaluate, and why.
    pub failures: Vec<(Location, String)>,
    /// Where a `Derived` field holds a value and should hold nothing.
    pub surplus: Vec<Location>,
}

/// An object that is being created.
pub(crate) struct Draft<'a>(View<'a>);

impl<'a> Draft<'a> {
    pub fn new(rules: &'a Rules, object: &'a Value) -> Self {
        Self(View::of(rules, object, None))
    }

    pub fn proposal(&self, index: usize, budget: &Budget) -> Proposal {
        let view = &self.0;
        let entry = &view.rules.entries[index];
        let outlook = outlook(view.rules, entry, &view.normal);
        let questions = Questions::new(entry, &outlook, budget);
        let mut proposal = Proposal::default();
        for site in matches(&entry.path, &view.normal) {
            let mut locations = view.written_locations(&site.location);
            let is_absent = |location: &Location| location.get(view.written).is_none();
            locations
                .retain(|location| location.is_writable(view.written) && (entry.is_derived() || is_absent(location)));
            if locations.is_empty() || questions.applies(&site.location) != Ok(true) {
                continue;
            }
            let value = match questions.value(&site.location) {
                Ok(value) => value,
                // The validator asks about a `Derived` value itself.
                Err(_) if entry.is_derived() => continue,
                Err(error) => {
                    proposal.failures.extend(locations.into_iter().map(|location| (location, error.clone())));
                    continue;
                }
            };
            let has_drifted = entry.is_derived() && !holds(view.rules, entry, &view.normal, &site, value.as_ref());
            locations.retain(|location| has_drifted || is_absent(location));
            match value {
                Some(value) => {
                    let write = |location| Write { entry: index, location, value: value.clone() };
                    proposal.writes.extend(locations.into_iter().map(write));
                }
                None if has_drifted => proposal.surplus.extend(locations),
                None => {}
            }
        }
        proposal
    }
}

/// The stored values that an update drops and `onRemoval: Restore` could put back, as they were written.
pub(crate) fn dropped_values(rules: &Rules, old: &Value, new: &Value) -> Vec<Write> {
    let (before, now) = (View::stored(rules, old), View::of(rules, new, old.get("status")));
    let budget = Budget::default();
    let mut writes: Vec<Write> = Vec::new();
    for (index, entry) in rules.entries.iter().enumerate().filter(|(_, entry)| entry.restores) {
        let outlooks = [&before, &now].map(|view| outlook(rules, entry, &view.normal));
        let [was, is] = outlooks.each_ref().map(|outlook| Questions::new(entry, outlook, &budget));
        for Change { old: from, new: to } in changes(&entry.path, &before.normal, &now.normal, None) {
            let location = now.written_location(&to.location);
            if let Some(value) = before.as_written(&from.location)
                && matches!(location.0.last(), Some(Segment::Key(_)))
                && location.get(new).is_none()
                && location.is_writable(new)
                && was.applies(&from.location) == Ok(true)
                && is.applies(&to.location) == Ok(true)
            {
                writes.push(Write { entry: index, location, value: value.clone() });
            }
        }
    }
    writes
}

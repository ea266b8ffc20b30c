//! The two things that decide a field: whether the entry applies there, and what its value is.

use std::borrow::Cow;
use std::cell::OnceCell;

use lockstep_json::location::Location;
use serde_json::Value;

use super::except;
use super::locals::locals_at;
use crate::expression::{Budget, Evaluator, Locals, Root, Scene};
use crate::json::matches::{Match, each_match};
use crate::rules::{Entry, Rules, Source};

/// The normalized object as an entry's `when` and value see it. A `Derived` entry's own path looks unwritten, so that
/// the answer is the same before the defaulter has run, after it, and after somebody has tampered.
pub(super) fn seen_by<'a>(rules: &Rules, entry: &Entry, normal: &'a Value) -> Cow<'a, Value> {
    if !entry.is_derived() || !entry.deciding_reads.iter().any(|reading| reading.sees(&entry.path)) {
        return Cow::Borrowed(normal);
    }
    let mut hidden = normal.clone();
    each_match(&entry.path, normal, &mut |Match { location, .. }| match rules
        .forms
        .at(normal, &location.0)
        .normalized(None)
    {
        Some(absent_means) => location.put(&mut hidden, absent_means),
        None => location.clear(&mut hidden),
    });
    Cow::Owned(hidden)
}

/// Decides for one entry, at any of its locations in an object as it is [`seen_by`] that entry.
pub(super) struct Decider<'a> {
    entry: &'a Entry,
    seen: &'a Value,
    budget: &'a Budget,
    when: Option<Evaluator<'a>>,
    value: Option<Evaluator<'a>>,
    /// The answer to a `when` that is the same at every location.
    applies_everywhere: OnceCell<Result<bool, String>>,
}

impl<'a> Decider<'a> {
    pub fn new(entry: &'a Entry, scene: &'a Scene<'_>, seen: &'a Value, budget: &'a Budget) -> Self {
        let when = entry.when.as_ref().map(|when| when.seeing(scene, seen));
        let value = entry.value_expression().map(|value| value.seeing(scene, seen));
        Self { entry, seen, budget, when, value, applies_everywhere: OnceCell::new() }
    }

    fn locals(&self, location: &Location) -> Locals<'a> {
        locals_at(self.entry, self.seen, location)
    }

    pub fn applies(&self, location: &Location) -> Result<bool, String> {
        self.applies_with(|| self.locals(location))
    }

    pub fn applies_with(&self, locals: impl FnOnce() -> Locals<'a>) -> Result<bool, String> {
        let Some(when) = &self.when else { return Ok(true) };
        if self.entry.when.as_ref().is_some_and(|when| when.reads(&Root::Parent) || when.reads(&Root::Key)) {
            return when.test(locals(), self.budget);
        }
        self.applies_everywhere.get_or_init(|| when.test(Locals::default(), self.budget)).clone()
    }

    /// The value as the contract spells it; `None` for "nothing".
    pub fn value(&self, location: &Location) -> Result<Option<Cow<'a, Value>>, String> {
        let value = match (&self.entry.source, &self.value) {
            (_, Some(computed)) => computed.compute(self.locals(location), self.budget)?.map(Cow::Owned),
            (Some(Source::Literal(literal)), _) => Some(Cow::Borrowed(literal)),
            _ => None,
        };
        match (value, self.entry.added_item.as_ref().filter(|item| item.below.0.is_empty())) {
            (Some(value), Some(_)) if !value.is_object() => Err("it is the whole item, so it must be a map".to_owned()),
            (Some(value), Some(item)) => Ok(Some(Cow::Owned(item.holding(value.into_owned())))),
            (value, _) => Ok(value),
        }
    }
}

/// Whether a match holds the entry's value, however it is spelled. The defaulter overwrites and the validator refuses
/// exactly where this is false.
pub(super) fn holds(rules: &Rules, entry: &Entry, normal: &Value, at: &Match<'_>, value: Option<&Value>) -> bool {
    let wanted = rules.forms.at(normal, &at.location.0).normalized(value);
    except::agree(entry, at.value, wanted.as_ref())
}

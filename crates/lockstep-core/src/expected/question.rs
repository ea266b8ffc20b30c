//! The two questions that decide a field: does the entry apply here, and what is its value?

use std::borrow::Cow;
use std::cell::OnceCell;

use lockstep_json::location::Location;
use serde_json::Value;

use super::except;
use crate::expression::{Budget, Evaluator, Locals, Root};
use crate::json::matches::{Match, matches};
use crate::rules::{Entry, Rules, Source};

/// The normalized object as an entry's `when` and value see it. A `Derived` entry's own path looks unwritten, so that
/// the answer is the same before the defaulter has run, after it, and after somebody has tampered.
pub(super) fn outlook<'a>(rules: &Rules, entry: &Entry, normal: &'a Value) -> Cow<'a, Value> {
    if !entry.is_derived() || !entry.deciding_reads.iter().any(|reading| reading.sees(&entry.path)) {
        return Cow::Borrowed(normal);
    }
    let mut hidden = normal.clone();
    for Match { location, .. } in matches(&entry.path, normal) {
        match rules.forms.at(normal, &location.0).normalized(None) {
            Some(absent_means) => location.put(&mut hidden, absent_means),
            None => location.clear(&mut hidden),
        }
    }
    Cow::Owned(hidden)
}

/// Asks one entry about any of its locations in one [`outlook`].
pub(super) struct Questions<'a> {
    entry: &'a Entry,
    outlook: &'a Value,
    budget: &'a Budget,
    when: Option<Evaluator<'a>>,
    value: Option<Evaluator<'a>>,
    /// The answer to a `when` that is the same at every location.
    applies_everywhere: OnceCell<Result<bool, String>>,
}

impl<'a> Questions<'a> {
    pub fn new(entry: &'a Entry, outlook: &'a Value, budget: &'a Budget) -> Self {
        let when = entry.when.as_ref().map(|when| when.on(outlook));
        let value = entry.value_expression().map(|value| value.on(outlook));
        Self { entry, outlook, budget, when, value, applies_everywhere: OnceCell::new() }
    }

    fn locals(&self, location: &Location) -> Locals<'a> {
        Locals { parent: location.parent(self.outlook), ..Locals::default() }
    }

    pub fn applies(&self, location: &Location) -> Result<bool, String> {
        let Some(when) = &self.when else { return Ok(true) };
        if self.entry.when.as_ref().is_some_and(|when| when.reads(&Root::Parent)) {
            return when.test(self.locals(location), self.budget);
        }
        self.applies_everywhere.get_or_init(|| when.test(Locals::default(), self.budget)).clone()
    }

    /// The value as the contract spells it; `None` for "nothing".
    pub fn value(&self, location: &Location) -> Result<Option<Value>, String> {
        match (&self.entry.source, &self.value) {
            (_, Some(computed)) => computed.compute(self.locals(location), self.budget),
            (Some(Source::Literal(literal)), _) => Ok(Some(literal.clone())),
            _ => Ok(None),
        }
    }
}

/// Whether a site holds the entry's value, however it is spelled. The defaulter overwrites and the validator refuses
/// exactly where this is false.
pub(super) fn holds(rules: &Rules, entry: &Entry, normal: &Value, site: &Match<'_>, value: Option<&Value>) -> bool {
    let wanted = rules.forms.at(normal, &site.location.0).normalized(value);
    except::agree(entry, site.value, wanted.as_ref())
}

//! State violations: those that belong to one object. Mismatches with a record are in [`record`](super::record).

use lockstep_json::location::Location;
use serde_json::Value;

use super::added_item::each_gap;
use super::decider::{Decider, holds, seen_by};
use super::evaluation::Evaluation;
use super::flaw::{Detail, Flaw, Flaws};
use super::locals::locals_at;
use crate::base::answers::{Clause, Reason};
use crate::base::text::{Quote, show};
use crate::expression::{Budget, Evaluator, Locals, Scene};
use crate::json::go;
use crate::json::matches::{Match, each_match};
use crate::kinds;
use crate::rules::form::parses;
use crate::rules::{Check, Entry, Rules, Source, Timing};

/// Which rules a pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Create,
    /// Those outside `status` that outlive a CREATE.
    Stored,
    /// Those of the entries in `status`.
    Status,
}

impl Scope {
    pub fn entries(self, rules: &Rules) -> impl Iterator<Item = (usize, &Entry)> {
        rules.entries.iter().enumerate().filter(move |(_, entry)| {
            entry.is_in_status() == (self == Self::Status) && (self == Self::Create || entry.outlives_create())
        })
    }
}

/// Adds the state violations of a normalized object, in one pass.
pub(super) fn find<'a>(evaluation: &Evaluation<'a>, normal: &'a Value, scope: Scope, flaws: &mut Flaws<'a>) {
    let budget = evaluation.pass();
    let judge = Judge::new(evaluation, normal, scope, &budget);
    for (index, _) in scope.entries(evaluation.rules) {
        judge.entry(index, &mut |flaw| flaws.push(flaw));
    }
}

/// One pass over one normalized object.
pub(super) struct Judge<'a: 'b, 'b> {
    rules: &'a Rules,
    pub normal: &'a Value,
    pub scope: Scope,
    budget: &'b Budget,
    scene: Scene<'b>,
}

impl<'a: 'b, 'b> Judge<'a, 'b> {
    pub fn new(evaluation: &'b Evaluation<'a>, normal: &'a Value, scope: Scope, budget: &'b Budget) -> Self {
        Self { rules: evaluation.rules, normal, scope, budget, scene: evaluation.scene(normal) }
    }

    pub fn entry(&self, index: usize, found: &mut dyn FnMut(Flaw<'a>)) {
        let entry = &self.rules.entries[index];
        let seen = seen_by(self.rules, entry, self.normal);
        let decider = Decider::new(entry, &self.scene, &seen, self.budget);
        let runs = |check: &Check| {
            if self.scope == Scope::Create { check.runs_on_create() } else { check.timing == Timing::Always }
        };
        let checks = Checks::new(index, entry, self.normal, &self.scene, runs);
        let failed_when = |at: &Match<'a>, error| Flaw {
            only_warns: entry.only_warns(),
            ..Flaw::failure(index, Clause::When, at, error)
        };
        each_match(&entry.path, self.normal, &mut |at| match decider.applies(&at.location) {
            Ok(true) => self.value(&checks, &decider, at, found),
            Ok(false) => {}
            Err(error) => found(failed_when(at, error)),
        });
        each_gap(entry, self.normal, &mut |list, field| match decider.applies(field) {
            Ok(true) => self.missing_item(index, &decider, list, field, found),
            Ok(false) => {}
            Err(error) => found(failed_when(list, error)),
        });
    }

    /// It is the list that is bad, so that adding the item repairs it.
    fn missing_item(
        &self,
        index: usize,
        decider: &Decider<'_>,
        list: &Match<'a>,
        field: &Location,
        found: &mut dyn FnMut(Flaw<'a>),
    ) {
        let entry = &self.rules.entries[index];
        let lack = |clause, reason| Flaw { detail: Detail::MissingItem, ..Flaw::new(index, clause, reason, list) };
        match entry.is_derived().then(|| decider.value(field)) {
            Some(Ok(Some(value))) => {
                found(Flaw { expected: Some(Quote::of(&value)), ..lack(Clause::Policy, Reason::Drifted) });
            }
            Some(Err(error)) => found(Flaw::failure(index, Clause::Value, list, error)),
            Some(Ok(None)) | None => {}
        }
        if entry.required {
            found(lack(Clause::Required, Reason::Required));
        }
    }

    fn value(&self, checks: &Checks<'a, '_>, decider: &Decider<'_>, at: &Match<'a>, found: &mut dyn FnMut(Flaw<'a>)) {
        let Checks { index, entry, .. } = *checks;
        let mut derived = None;
        if entry.is_derived() {
            match decider.value(&at.location) {
                Ok(value) => {
                    if !holds(self.rules, entry, self.normal, at, value.as_deref()) {
                        let (expected, detail) = (value.as_deref().map(Quote::of), self.hint(at, value.as_deref()));
                        found(Flaw { expected, detail, ..Flaw::new(index, Clause::Policy, Reason::Drifted, at) });
                    }
                    derived = value;
                }
                Err(error) => found(Flaw::failure(index, Clause::Value, at, error)),
            }
        }
        let literal = if let Some(Source::Literal(literal)) = &entry.source { Some(literal) } else { None };
        let expected = || derived.as_deref().or_else(|| entry.recorded(self.normal)).or(literal);
        let mut found = |flaw| found(Flaw { expected: expected().map(Quote::of), ..flaw });
        let Some(value) = at.value else {
            if entry.required {
                let detail = self.hint(at, expected());
                found(Flaw { detail, ..Flaw::new(index, Clause::Required, Reason::Required, at) });
            }
            return;
        };
        let is_malformed = entry.normalize.is_some_and(|form| !parses(form, value));
        if is_malformed {
            found(Flaw::new(index, Clause::Normalize, Reason::Invalid, at));
        }
        // That a rule cannot evaluate a value which does not parse is no news.
        let is_news = |flaw: &Flaw<'_>| !is_malformed || flaw.reason != Reason::EvaluationError;
        checks.run(at, None, self.budget).filter(is_news).for_each(found);
    }

    /// The cure for a default that the API server's own Go types undo before the validator sees it.
    fn hint(&self, at: &Match<'_>, written: Option<&Value>) -> Detail {
        match (written.filter(|_| self.scope == Scope::Create && kinds::is_built_in_object(self.normal)), at.value) {
            (Some(written), None) if go::is_zero(written) => Detail::Hint(format!(
                "the API server drops this value from a built-in kind, so the entry needs `absentMeans: {}`",
                show(Some(written))
            )),
            (Some(written), Some(seen)) if go::respells(written, seen) => Detail::Hint(
                "the API server respells this value in a built-in kind, so the entry needs `normalize`".to_owned(),
            ),
            _ => Detail::None,
        }
    }
}

/// Some of an entry's validations, ready to run at its matches in one object.
pub(super) struct Checks<'a: 's, 's> {
    index: usize,
    entry: &'a Entry,
    normal: &'a Value,
    evaluators: Vec<(usize, &'a Check, Evaluator<'s>)>,
}

impl<'a: 's, 's> Checks<'a, 's> {
    pub fn new(
        index: usize,
        entry: &'a Entry,
        normal: &'a Value,
        scene: &'s Scene<'_>,
        runs: impl Fn(&Check) -> bool,
    ) -> Self {
        let chosen = entry.checks.iter().enumerate().filter(|(_, check)| runs(check));
        let evaluators = chosen.map(|(position, check)| (position, check, check.rule.within(scene))).collect();
        Self { index, entry, normal, evaluators }
    }

    pub fn run(&self, at: &Match<'a>, old_value: Option<&'a Value>, budget: &Budget) -> impl Iterator<Item = Flaw<'a>> {
        self.evaluators.iter().filter_map(move |(position, check, evaluator)| {
            let locals = Locals { value: at.value, old_value, ..locals_at(self.entry, self.normal, &at.location) };
            let clause = Clause::Check(*position);
            let flaw = match evaluator.test(locals, budget) {
                Ok(true) => return None,
                Ok(false) => Flaw::new(self.index, clause, check.reason, at),
                Err(error) => Flaw::failure(self.index, clause, at, error),
            };
            Some(Flaw { only_warns: check.only_warns, ..flaw })
        })
    }
}

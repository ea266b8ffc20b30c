//! State violations: those that belong to one object. Mismatches with a record are in [`record`](super::record).

use serde_json::Value;

use super::finding::{Breach, Finding};
use super::question::{Questions, holds, outlook};
use super::record::recorded;
use crate::base::answers::Reason;
use crate::expression::{Budget, Evaluator, Locals};
use crate::json::matches::{Match, matches};
use crate::rules::form::parses;
use crate::rules::{Check, Entry, Rules, Source, Timing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    Create,
    Stored,
}

pub(super) fn violations<'a>(rules: &'a Rules, normal: &'a Value, moment: Moment) -> Vec<Finding<'a>> {
    let mut pass = Pass { rules, normal, moment, findings: Vec::new() };
    let budget = Budget::default();
    for (index, entry) in rules.entries.iter().enumerate() {
        if moment == Moment::Create || entry.outlives_create() {
            pass.judge_entry(index, entry, &budget);
        }
    }
    pass.findings
}

struct Pass<'a> {
    rules: &'a Rules,
    normal: &'a Value,
    moment: Moment,
    findings: Vec<Finding<'a>>,
}

impl<'a> Pass<'a> {
    fn judge_entry(&mut self, index: usize, entry: &'a Entry, budget: &Budget) {
        let outlook = outlook(self.rules, entry, self.normal);
        let questions = Questions::new(entry, &outlook, budget);
        let moment = self.moment;
        let runs = |timing| timing == Timing::Always || (timing == Timing::Create && moment == Moment::Create);
        let checks = Checks::new(index, entry, self.normal, runs);
        for site in matches(&entry.path, self.normal) {
            match questions.applies(&site.location) {
                Ok(true) => self.judge_site(&checks, &questions, &site, budget),
                Ok(false) => {}
                Err(error) => {
                    let failure = Finding::failure(index, Breach::When, &site, error);
                    self.findings.push(Finding { only_warns: entry.only_warns(), ..failure });
                }
            }
        }
    }

    fn judge_site(&mut self, checks: &Checks<'a>, questions: &Questions<'_>, site: &Match<'a>, budget: &Budget) {
        let Checks { index, entry, .. } = *checks;
        let mut derived = None;
        if entry.is_derived() {
            match questions.value(&site.location) {
                Ok(value) if holds(self.rules, entry, self.normal, site, value.as_ref()) => derived = value,
                Ok(value) => {
                    derived.clone_from(&value);
                    self.findings.push(Finding {
                        expected: value,
                        ..Finding::new(index, Breach::Policy, Reason::Drifted, site)
                    });
                }
                Err(error) => self.findings.push(Finding::failure(index, Breach::Value, site, error)),
            }
        }
        let literal = if let Some(Source::Literal(literal)) = &entry.source { Some(literal) } else { None };
        let normal = self.normal;
        let with_expected = |finding| {
            let expected = derived.as_ref().or_else(|| recorded(entry, normal)).or(literal);
            Finding { expected: expected.cloned(), ..finding }
        };
        let Some(value) = site.value else {
            let missing = entry.required.then(|| Finding::new(index, Breach::Required, Reason::Required, site));
            return self.findings.extend(missing.map(with_expected));
        };
        let is_malformed = entry.normalize.is_some_and(|form| !parses(form, value));
        if is_malformed {
            self.findings.push(Finding::new(index, Breach::Normalize, Reason::Invalid, site));
        }
        // That a rule cannot evaluate a value which does not parse is no news.
        let failed = checks.run(site, None, budget).filter(|finding| !is_malformed || finding.detail.is_none());
        self.findings.extend(failed.map(with_expected));
    }
}

/// Some of an entry's validations, ready to run at its sites in one object.
pub(super) struct Checks<'a> {
    index: usize,
    entry: &'a Entry,
    normal: &'a Value,
    evaluators: Vec<(usize, &'a Check, Evaluator<'a>)>,
}

impl<'a> Checks<'a> {
    pub fn new(index: usize, entry: &'a Entry, normal: &'a Value, runs: impl Fn(Timing) -> bool) -> Self {
        let chosen = entry.checks.iter().enumerate().filter(|(_, check)| runs(check.timing));
        let evaluators = chosen.map(|(position, check)| (position, check, check.rule.on(normal))).collect();
        Self { index, entry, normal, evaluators }
    }

    pub fn run(
        &self,
        site: &Match<'a>,
        old_value: Option<&'a Value>,
        budget: &Budget,
    ) -> impl Iterator<Item = Finding<'a>> {
        let locals = Locals { parent: site.location.parent(self.normal), value: site.value, old_value };
        self.evaluators.iter().filter_map(move |(position, check, evaluator)| {
            let breach = Breach::Check(*position);
            let finding = match evaluator.test(locals, budget) {
                Ok(true) => return None,
                Ok(false) => Finding::new(self.index, breach, check.reason, site),
                Err(error) => Finding::failure(self.index, breach, site, error),
            };
            Some(Finding { only_warns: check.only_warns, ..finding })
        })
    }
}

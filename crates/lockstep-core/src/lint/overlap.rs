//! Two contracts that fight over a path. The laws hold for each alone, and say nothing about a pair.

use serde_json::Value;

use super::defaults;
use super::finding::{Check, Finding, without_repeats};
use super::meaning::{calls_functions, conjuncts, meaning, negated};
use super::subject::Subject;
use super::trial::{Trial, states};
use crate::contract::Contract;
use crate::expression::Expression;
use crate::json::clean::clean;
use crate::rules::form::Form;
use crate::rules::{Entry, Timing};
use crate::spec::{Enforcement, FieldSpec, LabelSelector, UpdatePolicy};

/// Where `contract` fights with `other`. The findings are placed in `contract`.
pub fn check_overlap(contract: &Contract, other: &Contract) -> Vec<Finding> {
    if contract.name() == other.name() || !can_meet(contract, other) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for own in Subject::all(contract) {
        for theirs in Subject::all(other).filter(|theirs| !theirs.ignores(Check::Conflict)) {
            let Some((key, problem)) = quarrel(own, theirs) else { continue };
            let message = format!("entry `{}` of contract {} {problem}", theirs.entry.name, other.name());
            let fix = "put both entries in one contract, or keep the contracts apart with selectors";
            findings.extend(own.finding(Check::Conflict, key, message, fix));
        }
        findings.extend(defaults::invalid(own, other));
    }
    without_repeats(findings)
}

/// Whether one object can be under both.
fn can_meet(a: &Contract, b: &Contract) -> bool {
    let (a, b) = (a.spec(), b.spec());
    let share_a_kind = a.targets.iter().any(|x| b.targets.iter().any(|y| (x.group(), &x.kind) == (y.group(), &y.kind)));
    let are_apart = |x: &Option<LabelSelector>, y: &Option<LabelSelector>| {
        x.as_ref().zip(y.as_ref()).is_some_and(|(x, y)| x.excludes(y))
    };
    share_a_kind
        && ![a.enforcement, b.enforcement].contains(&Enforcement::Audit)
        && !are_apart(&a.namespace_selector, &b.namespace_selector)
        && !are_apart(&a.object_selector, &b.object_selector)
}

/// The key of `own` that is at odds with `theirs`, and how.
fn quarrel(own: Subject<'_>, theirs: Subject<'_>) -> Option<(&'static str, String)> {
    let (a, b) = (own.entry, theirs.entry);
    if let Some((mine, other)) = a.record.as_ref().zip(b.record.as_ref())
        && mine.path.overlaps(&other.path)
        && a.path != b.path
    {
        return Some(("record.path", format!("keeps the record of another field in {}", other.path)));
    }
    let (own_spec, their_spec) = (own.spec(), theirs.spec());
    let leaves_out =
        |outer: &Entry, inner: &Entry| outer.except.iter().any(|except| outer.path.join(&except.0).covers(&inner.path));
    if !a.path.overlaps(&b.path) || leaves_out(a, b) || leaves_out(b, a) {
        return None;
    }
    let writes = |entry: &Entry| entry.source.is_some() || entry.is_derived();
    let is_rivalry = a.path.meets(&b.path) || a.is_derived() || b.is_derived();
    // A derived value that follows its inputs cannot also stay as it is.
    let moves = |entry: &Entry| entry.is_derived() && entry.deciding_expressions().any(|e| !e.mentions().is_empty());
    let holds = |entry: &Entry| entry.is_frozen() || entry.policy == UpdatePolicy::Recorded;
    let forms = [own_spec, their_spec].map(|spec| Form::of(spec).0);
    let compares = |subject: Subject<'_>| subject.entry.policy != UpdatePolicy::Mutable;

    let problem = if writes(a) && writes(b) && is_rivalry && !write_alike(own, theirs) {
        Some(("path", format!("writes another value to {}", b.path)))
    } else if rewrites_against(own, theirs) || rewrites_against(theirs, own) {
        Some(("path", format!("also writes {}, and one of the two rewrites what the other wrote", b.path)))
    } else if a.is_derived() && holds(b) && (moves(a) || a.path.meets(&b.path)) {
        Some((
            "path",
            format!("holds {} still, and this entry derives it, so an object can be stuck between them", b.path),
        ))
    } else if b.is_derived() && holds(a) && (moves(b) || a.path.meets(&b.path)) {
        Some((
            "path",
            format!("derives {}, and this entry holds it still, so an object can be stuck between them", b.path),
        ))
    } else if blocks_repair(theirs, own) {
        Some(("path", format!("holds {} still, so a stored value that this entry refuses cannot be repaired", b.path)))
    } else if blocks_repair(own, theirs) {
        Some(("path", format!("has rules for {}, and this entry would refuse a stored value's repair", b.path)))
    } else if a.path.meets(&b.path)
        && forms[0] != forms[1]
        && (forms.iter().all(|form| !form.is_empty()) || (compares(own) && compares(theirs)))
    {
        Some(("path", format!("normalizes {} differently, so the two disagree on what a change is", b.path)))
    } else {
        None
    };
    problem.filter(|_| !never_both(own, theirs))
}

/// Whether a rewrite could undo a derived value, or another rewrite of the same field.
fn rewrites_against(own: Subject<'_>, theirs: Subject<'_>) -> bool {
    let rewrite =
        |subject: Subject<'_>| subject.entry.rewrite.as_ref().map(|it| meaning(it.tree(), &subject.entry.path));
    let differs =
        || own.entry.path.meets(&theirs.entry.path) && rewrite(theirs).is_some_and(|it| Some(it) != rewrite(own));
    own.entry.rewrite.is_some() && (theirs.entry.is_derived() || differs())
}

/// A freeze gives way only for values that its own contract finds bad.
fn blocks_repair(freeze: Subject<'_>, judge: Subject<'_>) -> bool {
    if !freeze.entry.is_frozen() || freeze.entry.unless.is_some() || !freeze.entry.path.covers(&judge.entry.path) {
        return false;
    }
    let twins: Vec<_> = Subject::all(freeze.contract).filter(|twin| twin.entry.path.meets(&judge.entry.path)).collect();
    let alone_requires = judge.entry.required && !twins.iter().any(|twin| twin.entry.required);
    (alone_requires && freeze.entry.policy == UpdatePolicy::Immutable) || refuses_more(judge, &twins)
}

fn state_rules(subject: Subject<'_>) -> Vec<&Expression> {
    let checks = subject.entry.checks.iter().filter(|check| check.timing == Timing::Always && !check.only_warns);
    checks.map(|check| &check.rule).collect()
}

/// Whether the judge's validations refuse a value that those of the others let pass.
fn refuses_more(judge: Subject<'_>, others: &[Subject<'_>]) -> bool {
    let terms = |subject: Subject<'_>| -> Vec<_> {
        state_rules(subject).iter().flat_map(|rule| conjuncts(rule.tree(), &subject.entry.path)).collect()
    };
    let known: Vec<_> = others.iter().copied().flat_map(terms).collect();
    if terms(judge).iter().all(|term| known.contains(term)) {
        return false;
    }
    let trial = |subject: &Subject<'_>| {
        let FieldSpec { validations, .. } = subject.spec().clone();
        Trial::of(*subject, FieldSpec { validations, ..subject.form() })
    };
    let (Some(own), Some(theirs)) = (trial(&judge), others.iter().map(trial).collect::<Option<Vec<_>>>()) else {
        return true;
    };
    let is_gap = |state: &Value| own.refuses(state) && !theirs.iter().any(|other| other.refuses(state));
    state_rules(judge).into_iter().any(calls_functions)
        || states(&[&[judge], others].concat(), state_rules).iter().any(is_gap)
}

/// Whether the two entries' conditions never hold together.
fn never_both(a: Subject<'_>, b: Subject<'_>) -> bool {
    let (Some(x), Some(y)) = (&a.entry.when, &b.entry.when) else { return false };
    let theirs = conjuncts(y.tree(), &b.entry.path);
    if conjuncts(x.tree(), &a.entry.path).iter().any(|term| theirs.contains(&negated(term))) {
        return true;
    }
    let (Some(first), Some(second)) = (Trial::of_when(a), Trial::of_when(b)) else { return false };
    let states = states(&[a, b], |subject| subject.entry.when.iter().collect());
    let answers: Vec<_> = states.iter().map(|state| (first.applies(state), second.applies(state))).collect();
    // If one of them never held, the values that were tried prove nothing.
    answers.contains(&(true, false)) && answers.contains(&(false, true)) && !answers.contains(&(true, true))
}

fn write_alike(a: Subject<'_>, b: Subject<'_>) -> bool {
    let value = |subject: Subject<'_>| match subject.constant() {
        Some(constant) => Some(clean(&constant).to_string()),
        None => subject.entry.value_expression().map(|value| meaning(value.tree(), &subject.entry.path)),
    };
    if !a.entry.path.meets(&b.entry.path) || value(a) == value(b) {
        return a.entry.path.meets(&b.entry.path);
    }
    let is_telling = |subject: &Subject<'_>| !subject.entry.value_expression().is_some_and(calls_functions);
    let trial = |subject| Some(subject).filter(is_telling).and_then(Trial::of_default);
    let (Some(first), Some(second)) = (trial(a), trial(b)) else { return false };
    let states = states(&[a, b], |subject| subject.entry.deciding_expressions().collect());
    let mut both = states.iter().filter_map(|state| first.writes(state).zip(second.writes(state))).peekable();
    both.peek().is_some() && both.all(|(own, theirs)| own == theirs)
}

//! Two contracts that fight over a path. The laws hold for each alone, and say nothing about a pair.

use super::defaults;
use super::finding::{Check, Finding, without_repeats};
use super::subject::Subject;
use crate::contract::Contract;
use crate::expression::Possibility;
use crate::rules::form::Form;
use crate::rules::{Entry, Timing};
use crate::spec::{Enforcement, LabelSelector, UpdatePolicy};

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
    let never_both = own_spec
        .when
        .as_ref()
        .zip(their_spec.when.as_ref())
        .is_some_and(|(x, y)| excludes(x.trim(), y.trim()) || excludes(y.trim(), x.trim()));
    let leaves_out =
        |outer: &Entry, inner: &Entry| outer.except.iter().any(|except| outer.path.join(&except.0).covers(&inner.path));
    if !a.path.overlaps(&b.path) || never_both || leaves_out(a, b) || leaves_out(b, a) {
        return None;
    }
    let value = |subject: Subject<'_>| {
        let spec = subject.spec();
        let varies = subject.entry.value_expression().is_some_and(|value| !value.mentions().is_empty());
        let source = spec.value_expression.clone().filter(|_| varies);
        let params =
            source.as_ref().filter(|text| text.contains("params")).map(|_| subject.contract.spec().params.clone());
        let constant = match &subject.possibilities()[..] {
            [Possibility::Literal(value)] if !varies => Some(value.clone()),
            _ => None,
        };
        (subject.entry.path.0.len(), constant, source, params)
    };
    let writes = |entry: &Entry| entry.source.is_some() || entry.is_derived();
    let is_rivalry = a.path.meets(&b.path) || a.is_derived() || b.is_derived();
    // A derived value that follows its inputs cannot also stay as it is.
    let moves = |entry: &Entry| entry.is_derived() && entry.deciding_expressions().any(|e| !e.mentions().is_empty());
    let holds = |entry: &Entry| entry.is_frozen() || entry.policy == UpdatePolicy::Recorded;
    let forms = [own_spec, their_spec].map(|spec| Form::of(spec).0);
    let compares = |subject: Subject<'_>| subject.entry.policy != UpdatePolicy::Mutable;

    if writes(a) && writes(b) && is_rivalry && value(own) != value(theirs) {
        Some(("path", format!("writes another value to {}", b.path)))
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
    }
}

/// A freeze gives way only for values that its own contract finds bad.
fn blocks_repair(freeze: Subject<'_>, judge: Subject<'_>) -> bool {
    let twins = Subject::all(freeze.contract).filter(|twin| twin.entry.path.meets(&judge.entry.path));
    let known: Vec<_> = twins.clone().flat_map(|twin| &twin.entry.checks).map(|check| check.rule.source()).collect();
    let has_own_rule = (judge.entry.checks.iter())
        .any(|check| check.timing == Timing::Always && !check.only_warns && !known.contains(&check.rule.source()));
    let alone_requires = judge.entry.required && !twins.clone().any(|twin| twin.entry.required);
    let keeps_absence = freeze.entry.policy == UpdatePolicy::Immutable;
    freeze.entry.is_frozen()
        && freeze.entry.path.covers(&judge.entry.path)
        && (has_own_rule || (alone_requires && keeps_absence))
}

/// Whether two conditions plainly never hold together: `a` and `!a`, `a == 1` and `a != 1`, or `a == 1` and `a == 2`.
fn excludes(x: &str, y: &str) -> bool {
    let is_one_term = |text: &str| !text.contains(['|', '&', ':', '=', '<', '>']);
    let sides = |text: &str, operator: &str| {
        let (left, right) =
            text.split_once(operator).filter(|(left, right)| is_one_term(left) && is_one_term(right))?;
        let literal: serde_json::Value = serde_json::from_str(&right.replace('\'', "\"")).ok()?;
        Some((left.trim().to_owned(), literal))
    };
    let by_comparison = sides(x, "==").is_some_and(|own| {
        sides(y, "==").is_some_and(|other| own.0 == other.0 && own.1 != other.1) || sides(y, "!=") == Some(own)
    });
    y == format!("!({x})") || (is_one_term(x) && y == format!("!{x}")) || by_comparison
}

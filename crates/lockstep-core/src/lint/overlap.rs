//! Two contracts that fight over a path. The laws hold for each alone, and say nothing about a pair.

use super::subject::Subject;
use super::{Check, Finding, defaults, without_repeats};
use crate::Contract;
use crate::expected::Form;
use crate::rules::Entry;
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
    let are_opposite = |x: &str, y: &str| [format!("!{x}"), format!("!({x})")].contains(&y.trim().to_owned());
    let never_both = own_spec
        .when
        .as_ref()
        .zip(their_spec.when.as_ref())
        .is_some_and(|(x, y)| are_opposite(x.trim(), y) || are_opposite(y.trim(), x));
    let leaves_out =
        |outer: &Entry, inner: &Entry| outer.except.iter().any(|except| outer.path.join(&except.0).covers(&inner.path));
    if !a.path.overlaps(&b.path) || never_both || leaves_out(a, b) || leaves_out(b, a) {
        return None;
    }
    let value = |subject: Subject<'_>| {
        let spec = subject.spec();
        let params = spec
            .value_expression
            .as_ref()
            .filter(|source| source.contains("params"))
            .map(|_| subject.contract.spec().params.clone());
        (spec.path.clone(), spec.value.clone(), spec.value_expression.clone(), params)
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
    } else if a.path.meets(&b.path)
        && forms[0] != forms[1]
        && (forms.iter().all(|form| !form.is_empty()) || (compares(own) && compares(theirs)))
    {
        Some(("path", format!("normalizes {} differently, so the two disagree on what a change is", b.path)))
    } else {
        None
    }
}

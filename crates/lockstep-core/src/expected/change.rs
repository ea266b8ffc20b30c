//! Change violations: `Immutable`, `SetOnce`, and validations that mention `oldSelf` or are `updateOnly`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use lockstep_json::location::{Location, Segment, lookup};
use serde_json::Value;

use super::added_item::{ListPair, each_list_pair};
use super::decider::{Decider, seen_by};
use super::difference::first_difference;
use super::evaluation::Evaluation;
use super::except::{agree, compared_part};
use super::flaw::{Detail, Flaw, Flaws};
use super::locals::locals_at;
use super::pairs::{Pair, Visit, each_pair};
use super::repair::{Repairs, has_duplicate_keys};
use super::state::{Checks, Scope};
use super::view::View;
use crate::base::answers::{Clause, Reason};
use crate::base::text::Quote;
use crate::expression::{Budget, Evaluator, Locals, Root};
use crate::json::matches::Match;
use crate::json::pairing::by_fingerprint;
use crate::json::path::Step;
use crate::rules::{Check, Entry, Timing};
use crate::spec::UpdatePolicy;

/// Works out the repairs on first use: that takes a whole pass over the old object.
pub(super) type LazyRepairs<'a> = dyn Fn() -> &'a Repairs + 'a;

pub(super) fn find<'a>(
    evaluation: &Evaluation<'a>,
    [old, new]: [&'a View<'a>; 2],
    scope: Scope,
    repairs: &LazyRepairs<'_>,
    flaws: &mut Flaws<'a>,
) {
    let (rules, budget) = (evaluation.rules, evaluation.pass());
    let aligner = |wildcard: &Step, lists: &Pair<'_>, old: &[Value], new: &[Value]| match wildcard {
        Step::Each => repairs().between(&lists.old.location, &lists.new.location).pair_items(old, new),
        Step::EachBy(key) if has_duplicate_keys(key, old) => repairs().pair_keyed_items(key, lists, old, new),
        _ => None,
    };
    let scenes = [old, new].map(|view| evaluation.scene(view.normal()));
    for (index, entry) in scope.entries(rules).filter(|(_, entry)| entry.judges_changes()) {
        let objects = [old.normal(), new.normal()];
        let seen = objects.map(|normal| seen_by(rules, entry, normal));
        let checks = |runs: fn(&Check) -> bool| Checks::new(index, entry, new.normal(), &scenes[1], runs);
        let judge = ChangeJudge {
            index,
            entry,
            views: [old, new],
            budget: &budget,
            deciders: [0, 1].map(|side| Decider::new(entry, &scenes[side], &seen[side], &budget)),
            of_changes: checks(|check| check.timing == Timing::Change),
            of_additions: checks(|check| check.transitions.judges_addition),
            unless: entry.unless.as_ref().map(|unless| unless.within(&scenes[1])),
        };
        // Rules that look at neither the stored value nor the position do not mind an item that has only moved.
        let minds_position =
            entry.is_frozen() || entry.reads_key || entry.checks.iter().any(|check| check.rule.reads(&Root::OldValue));
        let aligner = |wildcard: &Step, lists: &Pair<'_>, old: &[Value], new: &[Value]| {
            let fingerprint = |item: &Value| BuildHasherDefault::<DefaultHasher>::default().hash_one(item);
            let by_value =
                || (!minds_position && *wildcard == Step::Each).then(|| by_fingerprint(old, new, fingerprint));
            aligner(wildcard, lists, old, new).or_else(by_value)
        };
        each_pair(&entry.path, objects, (Visit::Changes, &aligner), &mut |change| {
            let is_one_sided = change.old.value.is_none() || change.new.value.is_none();
            let is_one_sided_item = entry.path.ends_in_wildcard() && is_one_sided;
            if !(is_one_sided_item && entry.added_item.is_some()) {
                judge.report(&change, judge.in_place(&change, is_one_sided_item, repairs), flaws);
            }
        });
        if let Some(item) = &entry.added_item {
            each_list_pair(item, objects, &aligner, &mut |ListPair { lists, fields, .. }| {
                let is_repair =
                    || repairs().between(&lists.old.location, &lists.new.location).is_repair(lists.new.value);
                if !lists.is_added && fields.old.value != fields.new.value && !is_repair() {
                    judge.report(&fields, judge.in_place(&fields, false, repairs), flaws);
                }
            });
        }
        if entry.checks.iter().any(|check| check.transitions.judges_addition) {
            each_pair(&entry.path, objects, (Visit::All, &aligner), &mut |pair| {
                if pair.is_added && pair.new.value.is_some() {
                    judge.report(&pair, judge.in_added_item(&pair, repairs), flaws);
                }
            });
        }
    }
}

/// One entry's rules about changes.
struct ChangeJudge<'a, 's> {
    index: usize,
    entry: &'a Entry,
    views: [&'a View<'a>; 2],
    budget: &'s Budget,
    deciders: [Decider<'s>; 2],
    of_changes: Checks<'a, 's>,
    of_additions: Checks<'a, 's>,
    unless: Option<Evaluator<'s>>,
}

impl<'a: 's, 's> ChangeJudge<'a, 's> {
    /// What expressions see on one side. An item that this side lacks has the other side's `key`.
    fn locals(&self, change: &Pair<'_>, side: usize) -> Locals<'a> {
        let sides = [&change.old, &change.new];
        let at = |side: usize| locals_at(self.entry, self.views[side].normal(), &sides[side].location);
        let borrows_key = self.entry.reads_key && sides[side].value.is_none();
        if borrows_key { Locals { key: at(1 - side).key, ..at(side) } } else { at(side) }
    }

    fn in_place(&self, change: &Pair<'a>, is_one_sided_item: bool, repairs: &LazyRepairs<'_>) -> Vec<Flaw<'a>> {
        let (Self { index, entry, .. }, Pair { old: before, new: now, .. }) = (self, change);
        if self.deciders[0].applies_with(|| self.locals(change, 0)) == Ok(false) {
            return Vec::new();
        }
        let spot = repairs().between(&before.location, &now.location);
        let mended =
            (!is_one_sided_item && spot.has_bad_parts()).then(|| spot.with_parts_mended(before.value, now.value));
        let mended = mended.as_ref().map_or(before.value, Option::as_ref);
        if !is_one_sided_item && (spot.is_repair(now.value) || mended == now.value) {
            return Vec::new();
        }
        let (at, mut found) = (matched(change), Vec::new());
        if is_frozen_against(entry, before.value, mended, now.value) {
            let difference = first_difference(entry, self.views, change, mended);
            let detail = difference.map_or(Detail::None, |difference| Detail::Difference(difference.into()));
            found.push(Flaw { detail, ..Flaw::new(*index, Clause::Policy, Reason::Immutable, &at) });
        } else if let (Some(check), None) = (guard_against_removal(entry), now.value) {
            found.push(Flaw::new(*index, Clause::Removal(check), Reason::Immutable, &at));
        }
        if now.value.is_some() && !change.is_added {
            let checks = if before.value.is_some() { &self.of_changes } else { &self.of_additions };
            found.extend(checks.run(&at, before.value, self.budget));
        }
        found
    }

    /// The stored object has no such item, so `when` is asked of the new one.
    fn in_added_item(&self, pair: &Pair<'a>, repairs: &LazyRepairs<'_>) -> Vec<Flaw<'a>> {
        let applies = self.deciders[1].applies(&pair.new.location) != Ok(false);
        let at = matched(pair);
        let mut found: Vec<_> =
            applies.then(|| self.of_additions.run(&at, None, self.budget)).into_iter().flatten().collect();
        // An item whose bad key is mended looks like a new one, in the same place.
        let is_renamed =
            || self.views.map(|view| sibling_count(view, &pair.new.location)).windows(2).all(|it| it[0] == it[1]);
        found.retain(|_| {
            !(repairs().between(&pair.old.location, &pair.new.location).is_repair(at.value) && is_renamed())
        });
        found
    }

    /// Adds the flaws of one change, unless `unless` holds. If that fails to evaluate, they stand.
    fn report(&self, change: &Pair<'a>, mut found: Vec<Flaw<'a>>, flaws: &mut Flaws<'a>) {
        if found.is_empty() {
            return;
        }
        let locals = Locals { value: change.new.value, old_value: change.old.value, ..self.locals(change, 1) };
        match self.unless.as_ref().map(|unless| unless.test(locals.clone(), self.budget)) {
            Some(Ok(true)) => return,
            Some(Err(error)) => {
                let only_warns = found.iter().all(|flaw| flaw.only_warns);
                found.push(Flaw { only_warns, ..Flaw::failure(self.index, Clause::Unless, &matched(change), error) });
            }
            Some(Ok(false)) | None => {}
        }
        let old = self.views[0];
        let stored =
            |normal| old.quote(&old.written_location(&change.old.location)).unwrap_or_else(|| Quote::of(normal));
        for flaw in found {
            let locals = self.entry.message_expressions().next().map(|_| Box::new(locals.clone()));
            flaws.push(Flaw { expected: change.old.value.map(stored), locals, ..flaw });
        }
    }
}

fn matched<'a>(change: &Pair<'a>) -> Match<'a> {
    Match { location: change.new.location.clone(), identity: Vec::new(), value: change.new.value }
}

/// The length of the innermost list that a location lies in.
fn sibling_count(view: &View<'_>, location: &Location) -> Option<usize> {
    let depth = location.0.iter().rposition(|segment| matches!(segment, Segment::Index(_)))?;
    lookup(view.normal(), &location.0[..depth])?.as_array().map(Vec::len)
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
    entry.checks.iter().position(|check| check.transitions.forbids_removal && !check.only_warns)
}

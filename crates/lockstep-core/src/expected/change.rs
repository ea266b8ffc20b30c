//! Change violations: `Immutable`, `SetOnce`, and validations that mention `oldSelf`.

use serde_json::Value;

use super::decider::{Decider, seen_by};
use super::difference::first_difference;
use super::evaluation::Evaluation;
use super::except::{agree, compared_part};
use super::flaw::{Detail, Flaw, Flaws};
use super::pairs::{Pair, Visit, each_pair};
use super::repair::{Repairs, has_duplicate_keys};
use super::state::{Checks, Scope};
use super::view::View;
use crate::base::answers::{Clause, Reason};
use crate::base::text::Quote;
use crate::json::matches::Match;
use crate::json::path::Step;
use crate::rules::{Entry, Timing};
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
    for (index, entry) in scope.entries(rules).filter(|(_, entry)| entry.judges_changes()) {
        let seen = seen_by(rules, entry, old.normal());
        let decider = Decider::new(entry, &seen, &budget);
        let checks = Checks::new(index, entry, new.normal(), |timing| timing == Timing::Change);
        each_pair(&entry.path, [old.normal(), new.normal()], (Visit::Changes, &aligner), &mut |change| {
            let Pair { old: before, new: now, .. } = &change;
            if decider.applies(&before.location) == Ok(false) {
                return;
            }
            let spot = repairs().between(&before.location, &now.location);
            let is_one_sided_item = entry.path.ends_in_wildcard() && (before.value.is_none() || now.value.is_none());
            let mended =
                (!is_one_sided_item && spot.has_bad_parts()).then(|| spot.with_parts_mended(before.value, now.value));
            let mended = mended.as_ref().map_or(before.value, Option::as_ref);
            if !is_one_sided_item && (spot.is_repair(now.value) || mended == now.value) {
                return;
            }
            let at = Match { location: now.location.clone(), identity: Vec::new(), value: now.value };
            let stored =
                |normal| old.quote(&old.written_location(&before.location)).unwrap_or_else(|| Quote::of(normal));
            let mut found = |flaw| flaws.push(Flaw { expected: before.value.map(stored), ..flaw });
            if is_frozen_against(entry, before.value, mended, now.value) {
                let difference = first_difference(entry, [old, new], &change, mended);
                let detail = difference.map_or(Detail::None, |difference| Detail::Difference(difference.into()));
                found(Flaw { detail, ..Flaw::new(index, Clause::Policy, Reason::Immutable, &at) });
            } else if let (Some(check), None) = (guard_against_removal(entry), now.value) {
                found(Flaw::new(index, Clause::Removal(check), Reason::Immutable, &at));
            }
            if before.value.is_some() && now.value.is_some() {
                checks.run(&at, before.value, &budget).for_each(found);
            }
        });
    }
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

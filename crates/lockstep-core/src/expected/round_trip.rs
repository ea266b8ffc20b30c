//! A Go client adds, drops and respells values that nobody meant to change. The validator stays strict, since
//! `selector: {}` is not absence; the defaulter puts the stored spelling back where that spares a refusal.

use std::collections::{BTreeSet, HashSet};

use lockstep_json::Projection;
use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value};

use super::judgement::Judgement;
use super::objection::{Grounds, Objection};
use super::update::Stored;
use crate::base::answers::Clause;
use crate::base::limits::MAX_DEFAULTS;
use crate::base::text::{escape_controls, show};
use crate::json::matches::matches;
use crate::json::metadata::{Holds, holds_between};
use crate::json::patch::{self, Write};
use crate::json::round_trip::{Artefact, Artefacts, Effect, artefacts};
use crate::kinds;
use crate::rules::Rules;

/// What in an update may be the work of a round trip.
pub(super) struct RoundTrip<'a> {
    found: Artefacts<'a>,
    holds: Holds,
}

impl<'a> RoundTrip<'a> {
    pub fn between(old: &'a Value, new: &Value, reads: &Projection) -> Self {
        // Both objects of a built-in kind have been through Go already.
        let mut found = if kinds::is_built_in_object(new) { Artefacts::default() } else { artefacts(old, new, reads) };
        let holds = holds_between(old, new);
        if holds == Holds::Released && found.list.len() >= MAX_DEFAULTS && is_all_round_trip(old, new, reads) {
            found = whole_parts(old, new, reads);
        }
        Self { found, holds }
    }

    /// Whether the update removes a finalizer or an owner, and the rest is a round trip.
    pub fn is_only_an_exit(&self) -> bool {
        self.holds == Holds::Released && !self.found.list.is_empty() && !self.found.has_other_changes
    }

    /// The object with as little undone as gets it admitted, and the writes that do so. `None` if it needs none, or if
    /// undoing would not help or is not in order.
    pub fn undo(&self, stored: &Stored<'_>, object: &Value) -> Option<(Value, Vec<Write>)> {
        // A person may well mean a zero, but hardly in the update that adds or removes a finalizer.
        let may_go = |artefact: &&Artefact<'_>| self.holds != Holds::Unchanged || artefact.effect != Effect::Doubtful;
        let all: Vec<_> = self.found.list.iter().filter(may_go).collect();
        if all.is_empty() {
            return None;
        }
        let mut refusals = stored.objections(object);
        refusals.retain(|objection| !objection.tolerated);
        if refusals.is_empty() {
            return None;
        }
        let grounds = Grounds::of(stored.view.rules, &refusals);
        let needed: Vec<_> = all.iter().copied().filter(|artefact| grounds.include(&artefact.location)).collect();
        let attempt = |chosen: &[&Artefact<'_>]| {
            let undone = (!chosen.is_empty() && stored.evaluation.affords(object)).then(|| undone(object, chosen))?;
            self.is_cured(stored, &refusals, chosen, &stored.objections(&undone.0)).then_some(undone)
        };
        // What a policy leaves out is free to change, so somebody may have meant it.
        let excepted = excepted_places(stored.view.rules, &refusals, object);
        let is_excepted = |at: &Location| (0..=at.0.len()).any(|length| excepted.contains(&at.0[..length]));
        let fewest: Vec<_> = needed.iter().copied().filter(|artefact| !is_excepted(&artefact.location)).collect();
        let sparing = (fewest.len() < needed.len()).then(|| attempt(&fewest)).flatten();
        sparing.or_else(|| attempt(&needed)).or_else(|| {
            // With all of an exit's round trip undone nothing has changed, which is always admitted.
            if self.is_only_an_exit() { Some(undone(object, &all)) } else { attempt(&all) }
        })
    }

    /// Whether nothing refuses any more, and each refusal was for a change, a removal or a tolerance that would end.
    /// A new value that breaks a rule is its sender's to hear of, unless that would keep an object from going.
    fn is_cured(
        &self,
        stored: &Stored<'_>,
        refusals: &[Objection],
        undone: &[&Artefact<'_>],
        left: &[Objection],
    ) -> bool {
        let rules = stored.view.rules;
        let tolerated: HashSet<_> = left.iter().map(|left| (left.entry, left.clause, &left.location)).collect();
        let of_new_values = refusals.iter().filter(|refusal| {
            !refusal.is_for_a_change(rules) && !tolerated.contains(&(refusal.entry, refusal.clause, &refusal.location))
        });
        let of_new_values = Grounds::of(rules, of_new_values);
        let hides_one =
            |artefact: &&Artefact<'_>| artefact.effect != Effect::Dropped && of_new_values.include(&artefact.location);
        left.iter().all(|objection| objection.tolerated)
            && (self.holds == Holds::Released || !undone.iter().any(hides_one))
    }
}

/// The places that the refusing entries' `except` paths lead to.
fn excepted_places(rules: &Rules, refusals: &[Objection], object: &Value) -> HashSet<Vec<Segment>> {
    let entries: BTreeSet<_> = refusals.iter().map(|refusal| refusal.entry).collect();
    let entries = entries.into_iter().map(|index| &rules.entries[index]);
    let paths = entries.flat_map(|entry| entry.except.iter().map(|path| entry.path.join(&path.0)));
    paths.flat_map(|path| matches(&path, object)).map(|found| found.location.0).collect()
}

/// Whether two objects differ by nothing else, however many searches it takes to list the differences.
fn is_all_round_trip(old: &Value, new: &Value, reads: &Projection) -> bool {
    let mut rest = new.clone();
    loop {
        let found = artefacts(old, &rest, reads);
        if found.list.len() < MAX_DEFAULTS {
            return !found.has_other_changes;
        }
        let next = undone(&rest, &Vec::from_iter(&found.list)).0;
        if next == rest {
            return false;
        }
        rest = next;
    }
}

/// A round trip with too many differences to undo singly, as one for each part such as `spec`.
fn whole_parts<'a>(old: &'a Value, new: &Value, reads: &Projection) -> Artefacts<'a> {
    let keys: BTreeSet<_> = [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    let is_changed = |key: &&String| {
        !matches!(key.as_str(), "metadata" | "status") && reads.of_key(key).is_some() && old[key] != new[key]
    };
    let part = |key: &String| Artefact {
        location: Location(vec![Segment::Key(key.as_str().into())]),
        stored: old.get(key),
        effect: Effect::Doubtful,
    };
    Artefacts { list: keys.into_iter().filter(is_changed).map(part).collect(), has_other_changes: false }
}

fn undone(object: &Value, artefacts: &[&Artefact<'_>]) -> (Value, Vec<Write>) {
    let write = |artefact: &&Artefact<'_>| Write {
        entry: 0,
        location: artefact.location.clone(),
        value: artefact.stored.cloned().unwrap_or_default(),
    };
    let writes: Vec<_> = artefacts.iter().map(write).collect();
    (patch::written(object, &writes), writes)
}

/// The judgements of a refused update without the round trip around it. If there is nothing else to refuse it for,
/// they stay, and say how the contract could allow for an added zero.
pub(super) fn name_the_real_change(
    stored: &Stored<'_>,
    new: &Value,
    reads: &Projection,
    mut judgements: Vec<Judgement>,
) -> Vec<Judgement> {
    if !judgements.iter().any(Judgement::refuses) || kinds::is_built_in_object(new) {
        return judgements;
    }
    let found = artefacts(stored.view.written, new, reads).list;
    if found.is_empty() || !stored.evaluation.affords(new) {
        return judgements;
    }
    let plain = stored.judge(&undone(new, &Vec::from_iter(&found)).0);
    let refusing = |all: &[Judgement]| -> HashSet<_> {
        all.iter().filter(|one| one.refuses()).map(|one| (one.index, one.violation.clause)).collect()
    };
    let real = refusing(&plain);
    if !real.is_empty() {
        return if real.is_subset(&refusing(&judgements)) { plain } else { judgements };
    }
    let added: Vec<_> =
        found.iter().filter(|found| found.effect == Effect::Doubtful && found.stored.is_none()).collect();
    let is_for_a_change = |one: &Judgement| {
        matches!(one.violation.clause, Clause::Policy)
            || plain.iter().any(|other| (other.index, &other.location) == (one.index, &one.location))
    };
    for judgement in judgements.iter_mut().filter(|judgement| judgement.refuses() && is_for_a_change(judgement)) {
        let at = &judgement.location;
        if let Some(zero) = added.iter().find(|zero| zero.location.is_within(at) || at.is_within(&zero.location)) {
            let value = zero.location.get(new);
            let key = if value.is_some_and(|value| value == "") {
                "`emptyIsAbsent: true`".to_owned()
            } else {
                format!("`absentMeans: {}`", show(value))
            };
            let hint = format!("; if a client adds this by itself, the contract needs {key} at {}", zero.location);
            judgement.violation.message += &escape_controls(&hint);
        }
    }
    judgements
}

//! The ratchet: a state violation that the stored object already has does not refuse an update.

use std::collections::{BTreeSet, HashMap};

use lockstep_json::location::Segment;
use serde_json::Value;

use super::except::agree;
use super::finding::{Breach, Finding};
use super::repair::{MAX_CANDIDATES, Repairs};
use crate::json::matches::Identity;
use crate::rules::Rules;

/// Entry, rule and paired location. Positions in `[*]` lists are left out, so equal violations there are counted.
type Kind<'a> = (usize, Breach, Vec<Identity<'a>>);

fn kind<'a>(finding: &Finding<'a>) -> Kind<'a> {
    let anywhere =
        |identity: &Identity<'a>| if let Identity::Position(_) = identity { Identity::Only } else { *identity };
    (finding.entry, finding.breach, finding.site.identity.iter().map(anywhere).collect())
}

/// False if the stored object need not be judged to know that it cannot excuse this finding: a single value that is new.
pub(super) fn is_possible<'a>(new: &Finding<'_>, stored: impl Fn() -> &'a Value) -> bool {
    let is_single = new.site.value.is_some_and(|value| !value.is_object() && !value.is_array());
    let is_in_a_list = new.site.location.0.iter().any(|segment| matches!(segment, Segment::Index(_)));
    !new.only_warns && (!is_single || is_in_a_list || new.site.location.get(stored()) == new.site.value)
}

/// For each finding in `now`, whether one in `before` excuses it. Each of those excuses at most one.
pub(super) fn tolerated<'a>(
    rules: &Rules,
    before: &[Finding<'a>],
    now: &[Finding<'a>],
    repairs: &Repairs,
) -> Vec<bool> {
    let mut unused: HashMap<(Kind<'_>, Option<&Value>), Vec<usize>> = HashMap::new();
    for (index, old) in before.iter().enumerate().filter(|(_, old)| !old.only_warns) {
        unused.entry((kind(old), old.site.value)).or_default().push(index);
    }
    let has_twin = |new: &Finding<'a>| unused.get_mut(&(kind(new), new.site.value)).and_then(Vec::pop).is_some();
    let mut tolerated: Vec<_> = now.iter().map(has_twin).collect();

    // What is left may still be the same value but for its repaired, or excepted, parts.
    let mut left: HashMap<Kind<'_>, BTreeSet<usize>> = HashMap::new();
    for ((kind, _), indices) in unused {
        left.entry(kind).or_default().extend(indices);
    }
    for (new, tolerated) in now.iter().zip(&mut tolerated).filter(|(_, tolerated)| !**tolerated) {
        let Some(candidates) = left.get_mut(&kind(new)) else { continue };
        let mut tried = candidates.iter().copied().take(MAX_CANDIDATES);
        if let Some(index) = tried.find(|index| is_same_value(rules, &before[*index], new, repairs)) {
            *tolerated = candidates.remove(&index);
        }
    }
    tolerated
}

fn is_same_value(rules: &Rules, old: &Finding<'_>, new: &Finding<'_>, repairs: &Repairs) -> bool {
    let spot = repairs.between(&old.site.location, &new.site.location);
    let mended = spot.has_bad_parts().then(|| spot.with_parts_mended(old.site.value, new.site.value));
    let before = mended.as_ref().map_or(old.site.value, Option::as_ref);
    match new.breach {
        Breach::Policy => agree(&rules.entries[new.entry], before, new.site.value),
        _ => before == new.site.value,
    }
}

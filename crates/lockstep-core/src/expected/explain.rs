//! How each entry sees each of its locations, for people.

use std::collections::HashMap;

use serde_json::Value;

use super::decider::{Decider, seen_by};
use super::evaluation::Evaluation;
use super::messages::failure;
use super::record::Records;
use super::view::View;
use crate::base::answers::Explanation;
use crate::expression::Budget;
use crate::json::matches::{Match, matches};
use crate::rules::Rules;
use crate::spec::UpdatePolicy;

pub(crate) fn explain(rules: &Rules, old: Option<&Value>, new: &Value) -> Vec<Explanation> {
    let evaluation = Evaluation::new(rules);
    let new = View::of(rules, new, old.and_then(|old| old.get("status")));
    let old = old.map(|old| View::stored(rules, old));
    let (records, budget) = (old.as_ref().map(|old| Records::new(&evaluation, old)), evaluation.pass());
    let of_entry = |index| {
        let record = records.as_ref().and_then(|records| records.binding(index, new.normal()));
        explain_entry(index, old.as_ref(), &new, record, &budget)
    };
    (0..rules.entries.len()).flat_map(of_entry).collect()
}

fn explain_entry(
    index: usize,
    old: Option<&View<'_>>,
    new: &View<'_>,
    record: Option<&Value>,
    budget: &Budget,
) -> Vec<Explanation> {
    let (rules, entry) = (new.rules, &new.rules.entries[index]);
    let blank = |path: String| Explanation {
        contract: rules.name.clone(),
        field: entry.name.clone(),
        path,
        applied: false,
        skipped: Some("the path matches nothing".to_owned()),
        written: None,
        normalized: None,
        expected: None,
        stored: None,
    };
    let seen = seen_by(rules, entry, new.normal());
    let decider = Decider::new(entry, &seen, budget);
    let freeze = old.filter(|_| entry.is_frozen()).map(|old| Decider::new(entry, old.normal(), budget));
    let old_matches = old.into_iter().flat_map(|old| matches(&entry.path, old.normal()));
    let old_matches: HashMap<_, _> = old_matches.map(|at| (at.identity.clone(), at)).collect();

    let explain_match = |at: Match<'_>| {
        let before = old_matches.get(&at.identity);
        let applies = decider.applies(&at.location);
        let expected = match entry.policy {
            UpdatePolicy::Derived if applies == Ok(true) => {
                decider.value(&at.location).ok().map(|value| value.unwrap_or_default().into_owned())
            }
            UpdatePolicy::Recorded => record.cloned(),
            _ => (freeze.as_ref().zip(before))
                .filter(|(freeze, before)| freeze.applies(&before.location) != Ok(false))
                .filter(|(_, before)| entry.policy == UpdatePolicy::Immutable || before.value.is_some())
                .map(|(_, before)| before.value.cloned().unwrap_or_default()),
        };
        // A freeze or a record can bind because of the stored object alone.
        let skipped = match applies {
            Ok(applies) => (!applies && expected.is_none()).then(|| "`when` is false".to_owned()),
            Err(error) => Some(failure("`when`", &error)),
        };
        Explanation {
            applied: skipped.is_none(),
            skipped,
            written: new.as_written(&at.location).cloned(),
            normalized: at.value.cloned(),
            expected,
            stored: old.zip(before).and_then(|(old, before)| old.as_written(&before.location)).cloned(),
            ..blank(new.written_location(&at.location).to_string())
        }
    };
    let found: Vec<_> = matches(&entry.path, new.normal()).into_iter().map(explain_match).collect();
    if found.is_empty() { vec![blank(entry.path.to_string())] } else { found }
}

//! How each entry sees each of its locations, for people.

use std::collections::HashMap;

use serde_json::Value;

use super::question::{Questions, outlook};
use super::record;
use super::view::View;
use super::wording::failure;
use crate::base::answers::Explanation;
use crate::expression::Budget;
use crate::json::matches::{Match, matches};
use crate::rules::{Entry, Rules};
use crate::spec::UpdatePolicy;

pub(crate) fn explain(rules: &Rules, old: Option<&Value>, new: &Value) -> Vec<Explanation> {
    let new = View::of(rules, new, old.and_then(|old| old.get("status")));
    let old = old.map(|old| View::stored(rules, old));
    rules.entries.iter().flat_map(|entry| explain_entry(entry, old.as_ref(), &new)).collect()
}

fn explain_entry(entry: &Entry, old: Option<&View<'_>>, new: &View<'_>) -> Vec<Explanation> {
    let (rules, budget) = (new.rules, Budget::default());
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
    let outlook = outlook(rules, entry, &new.normal);
    let questions = Questions::new(entry, &outlook, &budget);
    let freeze = old.filter(|_| entry.is_frozen()).map(|old| Questions::new(entry, &old.normal, &budget));
    let old_sites = old.into_iter().flat_map(|old| matches(&entry.path, &old.normal));
    let old_sites: HashMap<_, _> = old_sites.map(|site| (site.identity.clone(), site)).collect();

    let explain_site = |site: Match<'_>| {
        let before = old_sites.get(&site.identity);
        let applies = questions.applies(&site.location);
        let expected = match entry.policy {
            UpdatePolicy::Derived if applies == Ok(true) => {
                questions.value(&site.location).ok().map(Option::unwrap_or_default)
            }
            UpdatePolicy::Recorded => {
                old.and_then(|old| record::binding(rules, entry, &new.normal, &|| &*old.normal)).cloned()
            }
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
            written: new.as_written(&site.location).cloned(),
            normalized: site.value.cloned(),
            expected,
            stored: old.zip(before).and_then(|(old, before)| old.as_written(&before.location)).cloned(),
            ..blank(new.written_location(&site.location).to_string())
        }
    };
    let found: Vec<_> = matches(&entry.path, &new.normal).into_iter().map(explain_site).collect();
    if found.is_empty() { vec![blank(entry.path.to_string())] } else { found }
}

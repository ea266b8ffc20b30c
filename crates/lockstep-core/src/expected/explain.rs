//! How each entry sees each of its locations, for people.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use lockstep_json::Projection;
use serde_json::Value;

use super::added_item::each_gap;
use super::decider::{Decider, seen_by};
use super::evaluation::Evaluation;
use super::locals::locals_at;
use super::messages::failure;
use super::record::Records;
use super::rewrite;
use super::view::View;
use crate::base::answers::Explanation;
use crate::base::request::Request;
use crate::base::text::show;
use crate::expression::{Budget, Expression, Scene, Variable};
use crate::json::matches::{Identity, Match, matches};
use crate::rules::{Entry, Rules};
use crate::spec::UpdatePolicy;

/// `reads` is what the verdict may depend on.
pub(crate) fn explain(rules: &Rules, reads: &Projection, request: &Request<'_>) -> Vec<Explanation> {
    let evaluation = Evaluation::of_request(rules, request, reads);
    let new = View::of(rules, request.object(), request.stored().and_then(|old| old.get("status")));
    let old = request.stored().map(|old| View::stored(rules, old));
    let (records, budget) = (old.as_ref().map(|old| Records::new(&evaluation, old)), evaluation.pass());
    let of_entry = |index| {
        let record = records.as_ref().and_then(|records| records.binding(index, new.normal()));
        explain_entry(&evaluation, index, (old.as_ref(), &new), record, &budget)
    };
    (0..rules.entries.len()).flat_map(of_entry).collect()
}

fn variables(entry: &Entry, scene: &Scene<'_>, budget: &Budget) -> BTreeMap<String, String> {
    let shown = |variable: &Arc<Variable>| {
        let value = scene.show(variable, budget);
        (variable.name.to_string(), value.map_or_else(|error| format!("<{error}>"), |value| show(Some(&value))))
    };
    entry.ruling_expressions().flat_map(Expression::variables).map(shown).collect()
}

fn explain_entry(
    evaluation: &Evaluation<'_>,
    index: usize,
    (old, new): (Option<&View<'_>>, &View<'_>),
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
        key: None,
        rewritten: None,
        unless: None,
        variables: BTreeMap::new(),
    };
    let seen = seen_by(rules, entry, new.normal());
    let scene = evaluation.scene(new.normal());
    let decider = Decider::new(entry, &scene, &seen, budget);
    let frozen = old.filter(|_| entry.is_frozen()).map(|old| (old.normal(), evaluation.scene(old.normal())));
    let freeze = frozen.as_ref().map(|(normal, scene)| Decider::new(entry, scene, normal, budget));
    let rewritten: HashMap<_, _> = rewrite::explain(evaluation, old, new, index).into_iter().collect();
    let old_matches = old.into_iter().flat_map(|old| matches(&entry.path, old.normal()));
    let old_matches: HashMap<_, _> = old_matches.map(|at| (at.identity.clone(), at)).collect();

    let explain_match = |at: Match<'_>| {
        let before = old_matches.get(&at.identity);
        let applies = decider.applies(&at.location);
        let locals = locals_at(entry, new.normal(), &at.location);
        let unless = entry.unless.as_ref().filter(|_| old.is_some());
        let unless = unless.map(|unless| unless.within(&scene).test(locals.clone(), budget) == Ok(true));
        let expected = match entry.policy {
            UpdatePolicy::Derived if applies == Ok(true) => {
                decider.value(&at.location).ok().map(|value| value.unwrap_or_default().into_owned())
            }
            UpdatePolicy::Recorded => record.cloned(),
            _ if unless == Some(true) => None,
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
            key: entry.reads_key.then_some(locals.key),
            rewritten: rewritten.get(&at.location).cloned(),
            unless,
            variables: variables(entry, &scene, budget),
            ..blank(new.written_location(&at.location).to_string())
        }
    };
    let mut places = matches(&entry.path, new.normal());
    each_gap(entry, new.normal(), &mut |list, field| {
        let identity = [&list.identity[..], &[Identity::Only]].concat();
        places.push(Match { location: field.clone(), identity, value: None });
    });
    let found: Vec<_> = places.into_iter().map(explain_match).collect();
    if found.is_empty() { vec![blank(entry.path.to_string())] } else { found }
}

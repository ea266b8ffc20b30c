//! What a contract reads. This one analysis serves the parser, the `matchConditions` and the reconciler's cache.

use lockstep_json::Projection;

use crate::json::metadata::stripped_key;
use crate::json::path::Path;
use crate::rules::reading::{Reading, of_expression};
use crate::rules::{Entry, Rules, Timing};
use crate::spec::{ContractSpec, LabelSelector};

fn of_entry(entry: &Entry, with_create: bool) -> impl Iterator<Item = Reading> {
    let value = entry.value_expression().filter(|_| with_create || entry.is_derived());
    let checks = entry.checks.iter().filter(move |check| with_create || check.timing != Timing::Create);
    let expressions = entry.when.iter().chain(value).chain(checks.map(|check| &check.rule));
    let paths = std::iter::once(&entry.path).chain(entry.record.as_ref().map(|record| &record.path));
    paths.cloned().map(Reading::whole).chain(expressions.flat_map(|expression| of_expression(expression, &entry.path)))
}

fn project(rules: &Rules, spec: &ContractSpec, readings: impl Iterator<Item = Reading>) -> Projection {
    let labels = spec.object_selector.iter().flat_map(LabelSelector::keys);
    let labels = labels.map(|key| Path::of_keys(["metadata", "labels", key]));
    let mut projection = Projection::default();
    for reading in readings.chain(labels.chain(rules.forms.paths().cloned()).map(Reading::whole)) {
        if stripped_key(&reading.path).is_none() {
            projection.add(&reading.projection());
        }
    }
    projection
}

/// What any answer depends on, its wording included.
pub(crate) fn always(rules: &Rules, spec: &ContractSpec) -> Projection {
    let root = Path::default();
    let deletion = rules.deletion.iter().flat_map(|rule| &rule.when).flat_map(|when| of_expression(when, &root));
    let mut projection =
        project(rules, spec, rules.entries.iter().flat_map(|entry| of_entry(entry, true)).chain(deletion));
    for key in ["apiVersion", "kind"] {
        projection.add(&Projection::whole().under(&[key]));
    }
    for key in ["name", "generateName", "namespace", "deletionTimestamp"] {
        projection.add(&Projection::whole().under(&["metadata", key]));
    }
    projection
}

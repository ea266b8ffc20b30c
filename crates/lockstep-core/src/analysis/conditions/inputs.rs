//! What the verdict on an UPDATE, and its patch, depend on.

use super::compared::Compared;
use super::text::can_test_for;
use crate::json::path::{Path, Step};
use crate::rules::reading::of_expression;
use crate::rules::{Entry, Rules, Timing};
use crate::spec::{ContractSpec, LabelSelector, UpdatePolicy};

/// Wildcards followed in one path. Each is a loop inside the last.
const MAX_WILDCARDS: usize = 4;

/// The inputs of those entries that `is_judged` picks.
pub(super) fn of_update(rules: &Rules, spec: &ContractSpec, is_judged: impl Fn(&Entry) -> bool) -> Compared {
    let mut inputs = Compared::Nothing;
    let mut add = |path: &Path, compared| inputs.add(&at(rules, path, compared));
    let acts_on_update = |entry: &&Entry| {
        is_judged(entry) && (entry.outlives_create() || entry.is_written_on_update() || entry.rewrite.is_some())
    };
    for entry in rules.entries.iter().filter(acts_on_update) {
        add(&entry.path, own_value(rules, entry));
        if let Some(record) = &entry.record {
            add(&record.path, Compared::Whole);
        }
        let value = entry.value_expression().filter(|_| entry.is_derived() || entry.defaults_on_update);
        let checks = entry.checks.iter().filter(|check| check.timing != Timing::Create).map(|check| &check.rule);
        // `rewrite`, `unless` and messages are asked only after a change that is compared already.
        for reading in entry.when.iter().chain(value).chain(checks).flat_map(|rule| of_expression(rule, &entry.path)) {
            add(&reading.path, if reading.is_whole { Compared::Whole } else { Compared::Shape });
        }
    }
    for path in rules.forms.paths() {
        add(path, Compared::Whole);
    }
    for key in spec.object_selector.iter().flat_map(LabelSelector::keys) {
        add(&Path::of_keys(["metadata", "labels", key]), Compared::Whole);
    }
    inputs
}

/// What an entry needs of the value at its path, beside what its expressions read.
fn own_value(rules: &Rules, entry: &Entry) -> Compared {
    // Any change makes `rewrite` or an `oldSelf` rule run, even one that it does not read.
    if entry.rewrite.is_some() || entry.checks.iter().any(|check| check.timing == Timing::Change) {
        return Compared::Whole;
    }
    // A rule that reads nothing forbids the field, and no forbidden value is traded for another.
    if entry.checks.iter().any(|check| check.timing == Timing::Always && check.reads.is_empty()) {
        return Compared::Whole;
    }
    // One bad scalar is never traded for another, whatever the rule reads of it.
    if entry.policy == UpdatePolicy::Mutable {
        return Compared::Scalar;
    }
    let mut compared = Compared::Whole;
    if !entry.except.iter().any(|path| moves_between_items(entry, path)) {
        let can_follow = |path: &&Path| {
            let path = entry.path.join(&path.0);
            followed_steps(rules, &path) == path.0
        };
        for path in entry.except.iter().filter(can_follow) {
            compared.leave_out(&path.0);
        }
    }
    // To a freeze alone, a map of excepted keys is the same as none.
    if !entry.is_frozen() || entry.required || entry.is_written_on_update() || !entry.checks.is_empty() {
        compared.add(&Compared::Shape);
    }
    compared
}

/// The path of the key that `[key=name]` looks at, if that is the step at `index`.
fn name_path(path: &Path, index: usize) -> Option<Path> {
    let (key, _) = path.0[index].names().next()?;
    Some(Path([&path.0[..index], &[Step::Each, Step::Key(key.clone())]].concat()))
}

/// Whether an `except` path picks its item by a key that is itself excepted, and so may change unseen.
fn moves_between_items(entry: &Entry, path: &Path) -> bool {
    let mut names = (0..path.0.len()).filter_map(|index| name_path(path, index));
    names.any(|name| entry.except.iter().any(|excepted| excepted.meets(&name)))
}

/// As much of a path as a condition can follow. `[key=name]` becomes `[key=*]` where only the engine can tell the name.
fn followed_steps(rules: &Rules, path: &Path) -> Vec<Step> {
    let mut wildcards = path.0.iter().enumerate().filter(|(_, step)| step.is_wildcard());
    let length = wildcards.nth(MAX_WILDCARDS).map_or(path.0.len(), |(index, _)| index);
    let is_normalized = |name: Path| rules.forms.paths().any(|form| form.overlaps(&name));
    let followed = |index| match &path.0[index] {
        Step::One { keys, values }
            if keys.len() > 1 || !can_test_for(&values[0]) || name_path(path, index).is_some_and(is_normalized) =>
        {
            Step::EachBy(keys.clone())
        }
        step => step.clone(),
    };
    (0..length).map(followed).collect()
}

fn at(rules: &Rules, path: &Path, compared: Compared) -> Compared {
    let steps = followed_steps(rules, path);
    if steps.len() == path.0.len() { compared } else { Compared::Whole }.under(&steps)
}

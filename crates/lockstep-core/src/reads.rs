//! What a contract reads. This one analysis serves the parser, the `matchConditions` and the reconciler's cache.

use crate::Projection;
use crate::expected::STRIPPED_METADATA;
use crate::expression::{Expression, Input, Question, Root};
use crate::path::{Path, Step};
use crate::rules::{Entry, Rules, Timing};
use crate::spec::{ContractSpec, LabelSelector};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reading {
    pub path: Path,
    /// Otherwise only its presence and type are read.
    pub is_whole: bool,
}

impl Reading {
    fn whole(path: Path) -> Self {
        Self { path, is_whole: true }
    }

    fn shape(path: Path) -> Self {
        Self { path, is_whole: false }
    }

    /// Whether the reading can tell what is at `path`, or anything about its parts.
    pub fn sees(&self, path: &Path) -> bool {
        path.covers(&self.path) || (self.is_whole && self.path.covers(path))
    }

    fn projection(&self) -> Projection {
        let end = if self.is_whole { Projection::whole() } else { Projection::shape() };
        self.path.0.iter().rev().fold(end, |mut inner, step| match step {
            Step::Key(key) => inner.under(&[key]),
            Step::Each => inner.under_each(),
            Step::EachBy(key) | Step::One { key, .. } => {
                inner.add(&Projection::whole().under(&[key]));
                inner.under_each()
            }
        })
    }
}

/// The stripped key of `metadata` that a path leads into, if any.
pub(crate) fn stripped_key(path: &Path) -> Option<&str> {
    match &path.0[..] {
        [Step::Key(root), Step::Key(key), ..] if &**root == "metadata" && STRIPPED_METADATA.contains(&&**key) => {
            Some(key)
        }
        _ => None,
    }
}

/// The paths that an input's root can stand for, in an entry at `own`.
pub(crate) fn roots(input: &Input, own: &Path) -> Vec<Path> {
    match &input.root {
        Root::Object => vec![Path::default()],
        Root::Field(path) => vec![path.clone()],
        Root::Value | Root::OldValue => vec![own.clone()],
        Root::Params | Root::Param(_) => Vec::new(),
        // `[*]` may range over a map, which is then the parent, or over a list, which is not.
        Root::Parent => {
            let last_key = own.0.iter().rposition(|step| !step.is_wildcard()).unwrap_or_default();
            let holders = (last_key..own.0.len()).filter(|length| matches!(own.0[*length], Step::Key(_) | Step::Each));
            holders.map(|length| Path(own.0[..length].to_vec())).collect()
        }
    }
}

pub(crate) fn of_input(input: &Input, own: &Path) -> Vec<Reading> {
    let steps = input.steps();
    let mut readings = Vec::new();
    for root in roots(input, own) {
        let end = root.join(&steps);
        // Whether the chain fails or is merely empty depends on its last step that is not optional.
        if (1..steps.len()).contains(&input.required_keys()) {
            readings.push(Reading::shape(root.join(&steps[..input.required_keys()])));
        }
        match &input.question {
            Question::Value => readings.push(Reading::whole(end)),
            Question::Presence => readings.push(Reading::shape(end)),
            Question::Holds(key) => {
                readings.push(Reading::shape(end.join(&[Step::Key(key.clone())])));
                readings.extend((!steps.is_empty() || input.root != Root::Parent).then(|| Reading::shape(end)));
            }
        }
    }
    readings
}

pub(crate) fn of_expression<'a>(expression: &'a Expression, own: &'a Path) -> impl Iterator<Item = Reading> + 'a {
    expression.mentions().iter().flat_map(move |mention| of_input(&mention.input, own))
}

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

/// What the verdict on an UPDATE, and its patch, depend on.
pub(crate) fn on_update(rules: &Rules, spec: &ContractSpec) -> Projection {
    let entries = rules.entries.iter().filter(|entry| entry.outlives_create() || entry.restores);
    project(rules, spec, entries.flat_map(|entry| of_entry(entry, false)))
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

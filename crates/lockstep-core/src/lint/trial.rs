//! Compares entries by what they do: runs each alone on the same made-up objects.

use serde_json::{Value, json};

use super::states::{Random, Space, skeleton};
use super::subject::Subject;
use crate::base::request::Request;
use crate::contract::Contract;
use crate::expression::Expression;
use crate::json::path::Path;
use crate::spec::FieldSpec;

/// With more combinations than this, as many are drawn at random.
const MAX_STATES: usize = 1024;

/// An object with one item for each of the subjects' wildcards.
pub(super) fn bare_object(subjects: &[Subject<'_>]) -> Value {
    let mut bare = json!({"metadata": {"name": "sample"}, "spec": {}});
    for subject in subjects.iter().filter(|subject| subject.entry.path.has_wildcard()) {
        skeleton(&subject.entry.path, &mut bare);
    }
    bare
}

/// Each combination of telling values for what these expressions of the subjects read.
pub(super) fn states<'a>(
    subjects: &[Subject<'a>],
    expressions: impl Fn(Subject<'a>) -> Vec<&'a Expression>,
) -> Vec<Value> {
    let read = |subject: Subject<'a>| -> Vec<Path> {
        let reaches = expressions(subject).into_iter().flat_map(|expression| subject.reaches(&expression.outline()));
        reaches
            .flat_map(|reach| [reach.as_key().map(|key| key.paths).unwrap_or_default(), reach.paths].concat())
            .collect()
    };
    let bare = bare_object(subjects);
    let space = Space::over(subjects, &bare, read, &[json!(true), json!(0)]);
    if space
        .0
        .iter()
        .try_fold(1_usize, |count, place| count.checked_mul(place.values.len()))
        .is_none_or(|count| count > MAX_STATES)
    {
        let mut random = Random::new(0);
        return (0..MAX_STATES).map(|_| space.any_state(&bare, &mut random)).collect();
    }
    space.0.iter().fold(vec![bare], |states, place| {
        states.iter().flat_map(|state| place.values.iter().map(|value| place.with(state, value.as_ref()))).collect()
    })
}

/// Some of one entry's keys, as a contract of their own.
pub(super) struct Trial {
    contract: Contract,
    name: String,
}

impl Trial {
    pub fn of(subject: Subject<'_>, keys: FieldSpec) -> Option<Self> {
        Some(Self { contract: subject.with_only(keys)?, name: subject.entry.name.clone() })
    }

    pub fn of_when(subject: Subject<'_>) -> Option<Self> {
        Self::of(subject, FieldSpec { when: subject.spec().when.clone(), required: true, ..subject.form() })
    }

    pub fn of_default(subject: Subject<'_>) -> Option<Self> {
        let FieldSpec { when, value, value_expression, add_item, .. } = subject.spec().clone();
        Self::of(subject, FieldSpec { when, value, value_expression, add_item, ..subject.form() })
    }

    pub fn applies(&self, state: &Value) -> bool {
        self.contract.explain(&Request::create(state)).iter().any(|seen| seen.field == self.name && seen.applied)
    }

    /// The patch, unless it is empty.
    pub fn writes(&self, state: &Value) -> Option<json_patch::Patch> {
        Some(self.contract.mutate(&Request::create(state)).patch).filter(|patch| !patch.is_empty())
    }

    pub fn refuses(&self, state: &Value) -> bool {
        self.contract.audit(state).violations.iter().any(|violation| violation.field == self.name)
    }
}

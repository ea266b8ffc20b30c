//! The defaulter on UPDATE: it computes nothing, and only puts back what `onRemoval: Restore` asks for.

use std::collections::HashSet;

use serde_json::Value;

use crate::expected::{Judgement, Write, dropped_values, judge_update};
use crate::rules::Rules;
use crate::{Mutation, Reason, patch};

/// How many values are tried singly, when they cannot all be restored together. Each try judges the whole update.
const MAX_TRIES: usize = 64;

pub(crate) fn restore(rules: &Rules, old: &Value, new: &Value) -> Mutation {
    let mut dropped = dropped_values(rules, old, new);
    if dropped.is_empty() {
        return Mutation::default();
    }
    let violations = |object: &Value| {
        let judgements = judge_update(rules, old, object, true);
        judgements.into_iter().filter(|judgement| !judgement.only_warns).collect::<Vec<_>>()
    };
    let key = |judgement: &Judgement| (judgement.index, judgement.breach, judgement.location.clone());
    let as_sent: HashSet<_> = violations(new).iter().map(key).collect();
    // Drops the values that would be bad, and says whether the others go in without a new violation.
    let try_out = |writes: &mut Vec<Write>| {
        let found = violations(&patch::written(new, &*writes));
        let bad = found.iter().filter(|judgement| judgement.violation.reason != Reason::EvaluationError);
        let bad: HashSet<_> = bad.map(|judgement| &judgement.location).collect();
        let count = writes.len();
        writes.retain(|write| !bad.contains(&write.location));
        writes.len() == count && found.iter().all(|judgement| as_sent.contains(&key(judgement)))
    };

    let mut restored = dropped.clone();
    if !(try_out(&mut restored) || try_out(&mut restored)) {
        restored.clear();
        dropped.truncate(MAX_TRIES);
        for write in dropped {
            let mut with_it = [&restored[..], &[write]].concat();
            if try_out(&mut with_it) {
                restored = with_it;
            }
        }
    }
    Mutation { patch: patch::between(new, &patch::written(new, &restored), &restored), warnings: Vec::new() }
}

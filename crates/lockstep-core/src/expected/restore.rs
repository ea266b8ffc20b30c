//! The defaulter on UPDATE: it computes nothing, and only puts back what `onRemoval: Restore` asks for.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use crate::base::answers::{Mutation, Reason};
use crate::expected::{Judgement, dropped_values, judge_update};
use crate::json::patch::{self, Write};
use crate::rules::Rules;

/// How many values are tried singly, when they cannot all be restored together. Each try judges the whole update.
const MAX_TRIES: usize = 64;

/// How often restoring is repeated: a value that comes back can make another entry's `when` hold.
const MAX_PASSES: usize = 8;

pub(crate) fn restore(rules: &Rules, old: &Value, sent: &Value) -> Mutation {
    if !rules.entries.iter().any(|entry| entry.restores) {
        return Mutation::default();
    }
    let mut object = Cow::Borrowed(sent);
    let mut writes = Vec::new();
    for _ in 0..MAX_PASSES {
        let restored = restorable(rules, old, &object);
        if restored.is_empty() {
            break;
        }
        object = Cow::Owned(patch::written(&object, &restored));
        writes.extend(restored);
    }
    Mutation { patch: patch::between(sent, &object, &writes), warnings: Vec::new() }
}

/// The dropped values that are not bad, and that add no violation.
fn restorable(rules: &Rules, old: &Value, new: &Value) -> Vec<Write> {
    let mut dropped = dropped_values(rules, old, new);
    if dropped.is_empty() {
        return dropped;
    }
    let violations = |object: &Value| {
        judge_update(rules, old, object).into_iter().filter(|judgement| !judgement.only_warns).collect::<Vec<_>>()
    };
    let key = |judgement: &Judgement| (judgement.index, judgement.breach, judgement.location.clone());
    let as_sent = violations(new);
    // If the update is refused as it stands, it is no repair, and what the stored object had may as well come back.
    let is_refused = as_sent.iter().any(|judgement| !judgement.violation.tolerated);
    let as_sent: HashSet<_> = as_sent.iter().map(key).collect();
    let is_harmless =
        |judgement: &Judgement| as_sent.contains(&key(judgement)) || (is_refused && judgement.violation.tolerated);
    // Drops the values that would be bad, and says whether the others go in without a new violation.
    let try_out = |writes: &mut Vec<Write>| {
        let found = violations(&patch::written(new, &*writes));
        let bad = found.iter().filter(|judgement| judgement.violation.reason != Reason::EvaluationError);
        let bad: HashSet<_> = bad.map(|judgement| &judgement.location).collect();
        let count = writes.len();
        writes.retain(|write| !bad.contains(&write.location));
        writes.len() == count && found.iter().all(is_harmless)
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
    restored
}

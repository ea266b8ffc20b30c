use lockstep_core::{Contract, Reason, Request, Violation, admit};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::check;
use crate::contracts::{Sketch, sketch};
use crate::objects::{Json, edit, get, keys_of, object, set, sizes, words};

fn passes_untouched(contract: &Contract, old: &Value, new: &Value) -> Result<(), TestCaseError> {
    let admission = admit([contract], &Request::update(old, new));
    prop_assert!(admission.allowed, "refused {new}: {:?}", admission.violations);
    prop_assert_eq!(admission.object.to_string(), new.to_string(), "the update was patched");
    Ok(())
}

/// Whether a path names a single word or size.
fn is_leaf(keys: &[&str]) -> bool {
    matches!(keys, [.., "mode" | "size" | "x.io/mode"] | ["spec", "tags" | "map", _])
}

/// Whether each item of `part` is in `whole` at least as often.
fn is_among<T: PartialEq>(part: &[T], whole: &[T]) -> bool {
    let count = |items: &[T], wanted: &T| items.iter().filter(|item| *item == wanted).count();
    part.iter().all(|item| count(part, item) <= count(whole, item))
}

#[test]
fn rest_an_update_that_only_respells_or_changes_what_is_not_read_passes_untouched() {
    check(&(sketch(), object()), 30, |(sketch, Json(old))| {
        let Some(contract) = sketch.contract() else { return Ok(false) };
        passes_untouched(&contract, &old, &old)?;
        let mut new = sketch.respelled(&old);
        new["unread"] = json!({"changed": true});
        new["status"] = json!({"mode": "sent by the client"});
        passes_untouched(&contract, &old, &new)?;
        Ok(!contract.audit(&old).violations.is_empty())
    });
}

#[test]
fn exit_finalizers_and_owners_can_always_be_removed() {
    check(&(sketch(), object(), any::<bool>()), 30, |(sketch, Json(mut old), is_terminating)| {
        let Some(contract) = sketch.contract() else { return Ok(false) };
        set(&mut old, &["metadata", "deletionTimestamp"], is_terminating.then_some("2026-01-01T00:00:00Z").into());
        for (key, rest) in [("finalizers", json!(["c/d"])), ("finalizers", Value::Null), ("ownerReferences", json!([]))]
        {
            let mut new = old.clone();
            set(&mut new, &["metadata", key], rest);
            new["metadata"]["managedFields"] = json!([{"manager": "the garbage collector"}]);
            passes_untouched(&contract, &old, &new)?;
        }
        Ok(!contract.audit(&old).violations.is_empty())
    });
}

#[test]
fn repair_a_bad_value_can_be_replaced_with_a_good_one() {
    check(&(sketch(), object()), 20, |(sketch, Json(old))| {
        let Some(contract) = sketch.contract().filter(|_| !sketch.merges_tags(&old)) else { return Ok(false) };
        let places = |violations: &[Violation]| -> Vec<_> {
            violations
                .iter()
                .map(|v| {
                    (v.field.clone(), v.path.clone(), v.reason, v.message.split("fails").last().map(str::to_owned))
                })
                .collect()
        };
        let before = contract.audit(&old).violations;
        let mut is_repaired = false;
        for bad in before.iter().filter(|v| v.reason != Reason::EvaluationError && is_leaf(&keys_of(&v.path))) {
            let keys = keys_of(&bad.path);
            let is_whole_item = matches!(keys[..], ["spec", "tags" | "map", _]);
            let candidates = if bad.path == "spec.size" { sizes() } else { words() };
            for good in candidates.into_iter().filter(|good| !(good.is_null() && is_whole_item)) {
                let mut new = old.clone();
                set(&mut new, &keys, good);
                let after = contract.audit(&new).violations;
                let admission = admit([&contract], &Request::update(&old, &new));
                // The stored record may bind through the old object's `when`, which an audit of the new one cannot know.
                let is_bound = admission.violations.iter().any(|v| v.reason == Reason::RecordMismatch && !v.tolerated);
                let breaks_nothing =
                    after.iter().all(|v| v.path != bad.path) && is_among(&places(&after), &places(&before));
                if breaks_nothing && !is_bound && !sketch.merges_tags(&new) {
                    prop_assert!(admission.allowed, "repairing {} as in {new}: {:?}", bad.path, admission.violations);
                    is_repaired = true;
                }
            }
        }
        Ok(is_repaired)
    });
}

#[test]
fn agreement_defaults_never_drift_and_defaulting_twice_equals_once() {
    check(&(sketch(), object()), 15, |(sketch, Json(sent))| {
        let Some(contract) = sketch.contract() else { return Ok(false) };
        let mut defaulted = sent.clone();
        json_patch::patch(&mut defaulted, &contract.mutate(&Request::create(&sent)).patch).unwrap();
        let again = contract.mutate(&Request::create(&defaulted)).patch;
        prop_assert!(again.is_empty(), "{defaulted} is defaulted again: {again}");
        for drifted in
            contract.validate(&Request::create(&defaulted)).violations.iter().filter(|v| v.reason == Reason::Drifted)
        {
            let keys = keys_of(&drifted.path);
            prop_assert_eq!(get(&defaulted, &keys), get(&sent, &keys), "the defaulter's own value drifts: {}", drifted);
        }
        Ok(defaulted != sent)
    });
}

/// Each state violation's entry, with the meaning of its value if that is a leaf.
fn debts(sketch: &Sketch, violations: &[Violation], object: &Value) -> Vec<(String, Option<Value>)> {
    let debt = |violation: &Violation| {
        let keys = keys_of(&violation.path);
        (violation.field.clone(), is_leaf(&keys).then(|| sketch.meaning(&keys, get(object, &keys))))
    };
    violations.iter().map(debt).collect()
}

#[test]
fn ratchet_no_admitted_update_adds_a_violation_or_trades_one_for_another() {
    check(&(sketch(), object(), vec(edit(), 1..8)), 30, |(sketch, Json(mut stored), edits)| {
        let Some(contract) = sketch.contract() else { return Ok(false) };
        let mut has_moved_in_debt = false;
        for edit in edits {
            let sent = edit.applied_to(&stored);
            let admission = admit([&contract], &Request::update(&stored, &sent));
            if !admission.allowed {
                continue;
            }
            let mut new = admission.object;
            let before = contract.audit(&stored).violations;
            let mut after = contract.audit(&new).violations;
            // A known limit: a record that is bad in the stored object binds nobody, even if it is good in the new one.
            let seen = contract.explain(&Request::update(&stored, &new));
            after.retain(|v| {
                v.reason != Reason::RecordMismatch
                    || seen.iter().any(|e| e.field == v.field && (e.expected.is_some() || !e.applied))
            });
            let (was, is) = (debts(&sketch, &before, &stored), debts(&sketch, &after, &new));
            prop_assert!(is_among(&is, &was), "from {stored} to {new}: {before:?} became {after:?}");
            has_moved_in_debt |= new != stored && !before.is_empty();

            for record in contract.audit(&new).records {
                new["status"]["mode"] = record.value;
            }
            prop_assert!(contract.audit(&new).records.is_empty(), "the record of {new} does not come to rest");
            stored = new;
        }
        Ok(has_moved_in_debt)
    });
}

#[test]
fn a_frozen_good_value_never_changes() {
    check(&(sketch(), object(), edit()), 1, |(sketch, Json(old), edit)| {
        let Some(contract) = sketch.contract() else { return Ok(false) };
        let admission = admit([&contract], &Request::update(&old, &edit.applied_to(&old)));
        let violations = contract.audit(&old).violations;
        let mut is_tried = false;
        for field in &contract.spec().fields {
            let keys = keys_of(&field.path);
            let is_frozen = field.update_policy == lockstep_core::spec::UpdatePolicy::Immutable && field.when.is_none();
            if is_frozen
                && is_leaf(&keys)
                && !field.path.contains(['*', '='])
                && violations.iter().all(|v| v.path != field.path)
            {
                let meaning = |object| sketch.meaning(&keys, get(object, &keys));
                let has_changed = meaning(&old) != meaning(&admission.object);
                prop_assert!(!(has_changed && admission.allowed), "{} changed in {}", field.path, admission.object);
                is_tried |= has_changed;
            }
        }
        Ok(is_tried)
    });
}

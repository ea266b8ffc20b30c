//! What must hold of look-ups, messages and variables beyond the laws themselves, and the mutants of the rarer keys.

use std::cell::Cell;

use lockstep_core::{Contract, Referents, Request, admit};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::clients::through_go;
use crate::contracts::Generated;
use crate::further_keys::{VARIABLES, cluster};
use crate::laws::{Answer, agreement, among_others, replay, rest};
use crate::match_conditions::Condition;
use crate::objects::{Json, edit, manifest, object, set};
use crate::search::{Tested, for_contracts, refute};

/// How many objects the write has fetched.
fn lookups(contract: &Contract, request: &Request<'_>) -> usize {
    let count = Cell::new(0);
    let fetch = |referent: &_| {
        count.update(|count| count + 1);
        cluster(referent)
    };
    Referents::resolve(fetch, |referents| admit([contract], &request.among(referents)));
    count.get()
}

fn exit_looks_nothing_up(as_sent: fn(&mut Value), generated: &Generated, (Json(old), tags): (Json, u32)) -> Tested {
    let mut new = old.clone();
    set(&mut new, &["metadata", "finalizers"], Value::Null);
    for mut new in [through_go(&new, tags), new] {
        as_sent(&mut new);
        prop_assert_eq!(lookups(&generated.contract, &Request::update(&old, &new)), 0, "an exit looks up: {}", new);
    }
    Ok(!generated.contract.looked_up_kinds().is_empty())
}

#[test]
fn an_update_that_only_removes_finalizers_looks_nothing_up_also_through_a_typed_client() {
    for_contracts((object(), any::<u32>()), 15, |generated, sample| exit_looks_nothing_up(|_| {}, generated, sample));
}

#[test]
fn a_round_trip_that_is_not_known_for_an_exit_does_look_up() {
    let keeps_finalizers = |new: &mut Value| new["metadata"]["finalizers"] = json!(["a/b", "c/d"]);
    refute((object(), any::<u32>()), "an exit looks up", |generated, sample| {
        exit_looks_nothing_up(keeps_finalizers, generated, sample)
    });
}

#[test]
fn an_object_whose_referents_cannot_be_read_can_be_edited_elsewhere_and_deleted() {
    for_contracts(object(), 15, |Generated { contract, .. }, Json(old)| {
        let mut new = old.clone();
        new["spec"]["elsewhere"] = true.into();
        let is_elsewhere = !contract.compares_on_update(&["spec", "elsewhere"]);
        for request in [Request::delete(&old), Request::update(&old, if is_elsewhere { &new } else { &old })] {
            let ask = |referents: &Referents| admit([contract], &request.among(referents));
            let admission = Referents::resolve(|_| Err("gone".to_owned()), ask);
            prop_assert!(admission.allowed && admission.object == *request.object(), "{admission:?}");
        }
        Ok(is_elsewhere && !contract.looked_up_kinds().is_empty())
    });
}

/// All of an answer but its words.
fn outcome(contract: &Contract, request: &Request<'_>) -> impl PartialEq + std::fmt::Debug + use<> {
    let admission = among_others(contract, request);
    let broken: Vec<_> = admission.violations.into_iter().map(|v| (v.field, v.path, v.reason, v.tolerated)).collect();
    (admission.allowed, admission.would_be_lost, admission.object, broken)
}

/// Checks that a contract with its entries rewritten answers as before.
fn is_the_same_contract(has_it: &'static str, percent: u32, rewrite: fn(&mut Value)) {
    for_contracts((object(), edit()), percent, |generated, (Json(old), edit)| {
        if !json!(generated.contract.spec().fields).to_string().contains(has_it) {
            return Ok(false);
        }
        let (other, new) = (generated.changed(|_, field| rewrite(field)), edit.applied_to(&old));
        prop_assert_eq!(generated.contract.change_condition(), other.change_condition());
        for request in [Request::create(&new), Request::update(&old, &new)] {
            prop_assert_eq!(outcome(&generated.contract, &request), outcome(&other, &request));
        }
        Ok(true)
    });
}

#[test]
fn a_message_expression_changes_no_verdict_patch_or_match_condition() {
    is_the_same_contract("messageExpression", 15, |field| {
        field["messageExpression"] = Value::Null;
        for rule in field["validations"].as_array_mut().into_iter().flatten() {
            rule["messageExpression"] = Value::Null;
        }
        field.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    });
}

#[test]
fn a_variable_means_and_reads_what_its_expression_would_in_its_place() {
    is_the_same_contract("variables.", 15, |field| {
        let inlined = VARIABLES.iter().rev().fold(field.to_string(), |text, (name, expression)| {
            text.replace(&format!("variables.{name}"), &format!("({expression})"))
        });
        *field = serde_json::from_str(&inlined).unwrap();
    });
}

#[test]
fn outage_fails_if_what_a_variable_reads_does_not_count() {
    refute(object(), "is not called", |generated, Json(old)| {
        let blind = generated.changed(|_, field| {
            let text = field.to_string().replace("variables.other", "'a'").replace("variables.isPlain", "true");
            *field = serde_json::from_str(&text).unwrap();
        });
        let mut new = old.clone();
        new["spec"]["other"] = if old["spec"]["other"] == "b" { "c" } else { "b" }.into();
        let admission = among_others(&generated.contract, &Request::update(&old, &new));
        let is_needed = !admission.allowed || admission.object != new;
        prop_assert!(!is_needed || Condition::new(&blind.change_condition()).matches(&old, &new), "is not called");
        Ok(true)
    });
}

/// The contract with only those entries that have this key, beside the normalizations.
fn only_with(generated: &Generated, keeps: &[&str]) -> Contract {
    generated.changed(|_, field| {
        let always = ["name", "path", "normalize", "aliases", "absentMeans", "emptyIsAbsent"];
        let has_it = !field[keeps[0]].is_null();
        field
            .as_object_mut()
            .unwrap()
            .retain(|key, _| always.contains(&key.as_str()) || (has_it && keeps.contains(&key.as_str())));
    })
}

#[test]
fn rest_fails_if_an_update_rewrites_or_adds_what_a_create_would() {
    let rewrites_all = |generated: &Generated, request: &Request<'_>| -> Answer {
        let object = among_others(&only_with(generated, &["rewrite"]), &Request::create(request.object())).object;
        Answer { allowed: true, object, violations: Vec::new() }
    };
    let adds_always = |generated: &Generated, request: &Request<'_>| -> Answer {
        let contract = only_with(generated, &["addItem", "value", "valueExpression"]);
        Answer { allowed: true, ..among_others(&contract, &Request::create(request.object())).into() }
    };
    refute(object(), "was patched", |generated, sample| rest(rewrites_all, generated, sample));
    refute(object(), "was patched", |generated, sample| rest(adds_always, generated, sample));
}

#[test]
fn rest_fails_if_a_rule_with_optional_old_self_runs_on_every_update_as_in_a_crd() {
    let as_in_a_crd = |generated: &Generated, request: &Request<'_>| -> Answer {
        let optional = generated.changed(|_, field| {
            let rules = field["validations"].as_array().into_iter().flatten();
            let rules: Value = rules.filter(|rule| rule["optionalOldSelf"] == true).cloned().collect();
            *field = json!({"name": field["name"], "path": field["path"], "validations": rules});
        });
        among_others(&optional, &Request::create(request.object())).into()
    };
    refute(object(), "refused", |generated, sample| rest(as_in_a_crd, generated, sample));
}

#[test]
fn agreement_fails_if_a_default_is_not_rewritten() {
    let rewrites_first_and_once = |generated: &Generated, sent: &Value| {
        let defaults = generated.changed(|_, field| drop(field.as_object_mut().unwrap().remove("rewrite")));
        let respelled = among_others(&only_with(generated, &["rewrite"]), &Request::create(sent)).object;
        among_others(&defaults, &Request::create(&respelled)).object
    };
    refute(manifest(), "the defaulter", |generated, sample| agreement(rewrites_first_and_once, generated, sample));
}

#[test]
fn replay_fails_if_an_added_item_is_not_restored_or_an_update_is_not_rewritten() {
    let forgets_items = |generated: &Generated, request: &Request<'_>| -> Answer {
        let contract = generated.changed(|_, field| drop(field.as_object_mut().unwrap().remove("addItem")));
        among_others(&contract, request).into()
    };
    let rewrites_on_create = |generated: &Generated, request: &Request<'_>| -> Answer {
        let contract = generated.changed(|_, field| drop(field.as_object_mut().unwrap().remove("rewrite")));
        among_others(&contract, request).into()
    };
    refute(manifest(), "applied again", |generated, sample| replay(forgets_items, generated, sample));
    refute(manifest(), "applied again", |generated, sample| replay(rewrites_on_create, generated, sample));
}

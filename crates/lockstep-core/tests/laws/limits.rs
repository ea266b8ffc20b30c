//! Past a limit the engine does less, and the laws still hold.

use lockstep_core::limits::{MAX_DEFAULTS, MAX_KEPT_VIOLATIONS, MAX_TWINS, MAX_VIOLATIONS};
use lockstep_core::{Admission, Contract, Reason, Request, admit};
use serde_json::{Value, json};

use crate::match_conditions::{contract, widget};

fn update(contract: &Contract, old: &Value, new: &Value) -> Admission {
    admit([contract], &Request::update(old, new))
}

fn positive() -> Contract {
    contract([json!({"path": "spec.items[*]", "validations": [{"rule": "self > 0"}]})]).unwrap()
}

/// A widget with this many different numbers, none of them positive.
fn negatives(count: usize) -> Value {
    widget(json!({"items": (0..).map(|n: i64| -n).take(count).collect::<Vec<_>>()}))
}

/// Laws 1 and 2 in one update, which removes a finalizer and changes what no rule reads.
#[track_caller]
fn rests_and_exits(contract: &Contract, stored: &Value) {
    let (mut old, mut new) = (stored.clone(), stored.clone());
    old["metadata"]["finalizers"] = json!(["a/b"]);
    new["unread"] = true.into();
    let admission = update(contract, &old, &new);
    assert!(admission.allowed, "{:?}", admission.violations.iter().find(|v| !v.tolerated));
    assert!(admission.object == new && !admission.violations.is_empty());
}

#[test]
fn an_object_with_more_violations_than_are_listed_kept_or_paired_rests_and_exits() {
    for limit in [MAX_VIOLATIONS, MAX_KEPT_VIOLATIONS, MAX_TWINS] {
        rests_and_exits(&positive(), &negatives(limit + 2));
    }
}

#[test]
fn an_object_on_which_the_steps_run_out_rests_and_exits() {
    let costly = json!({"path": "spec.items[*]", "validations": [{"rule": "!object.spec.text.contains(self)"}]});
    let contract = contract([costly, json!({"path": "spec", "updatePolicy": "Immutable"})]).unwrap();
    let stored = widget(json!({"items": vec!["b"; 2000], "text": "a".repeat(1 << 20)}));
    let violations = contract.audit(&stored).violations;
    assert!(violations[0].reason == Reason::EvaluationError && violations[0].message.contains("steps"));
    rests_and_exits(&contract, &stored);
}

#[test]
fn a_typed_client_exits_with_more_zeros_than_the_defaulter_writes() {
    let contract = contract([json!({"path": "spec", "updatePolicy": "Immutable"})]).unwrap();
    let count = MAX_DEFAULTS / 10 + 1;
    let zeros: Value = (0..10).map(|n| (format!("f{n}"), 0)).collect();
    let mut old = widget(json!({"items": vec![json!({}); count]}));
    old["metadata"]["finalizers"] = json!(["a/b"]);
    let admission = update(&contract, &old, &widget(json!({"items": vec![zeros; count]})));
    assert!(admission.allowed, "{:?}", admission.violations);
    assert!(admission.object["spec"] == old["spec"] && admission.object["metadata"]["finalizers"].is_null());
}

#[test]
fn a_shortened_list_of_violations_lets_no_new_one_in() {
    for count in [MAX_VIOLATIONS + 2, MAX_KEPT_VIOLATIONS + 2] {
        let (contract, old) = (positive(), negatives(count));
        let with_last = |last: &[i64]| {
            let mut new = old.clone();
            drop(new["spec"]["items"].as_array_mut().unwrap().splice(count - 1.., last.iter().map(|n| json!(n))));
            update(&contract, &old, &new)
        };
        let traded = with_last(&[-1_000_000]);
        let refused: Vec<_> = traded.violations.iter().filter(|v| !v.tolerated).map(|v| v.path.clone()).collect();
        assert_eq!((traded.allowed, refused), (false, vec![format!("spec.items[{}]", count - 1)]));
        assert!(traded.omitted > 0 && traded.violations.len() + traded.omitted == count);
        assert!(!with_last(&[1, 0]).allowed, "a second zero is a new violation");
        assert!(with_last(&[1]).allowed, "a repair");
    }
}

#[test]
fn one_mistake_in_400_items_is_one_line_with_a_count() {
    let (contract, object) = (positive(), negatives(400));
    let violations = contract.validate(&Request::create(&object)).violations;
    let lines: Vec<_> = lockstep_core::group_repeats(&violations).iter().map(ToString::to_string).collect();
    for lines in [lines, update(&contract, &object, &object).warnings] {
        assert!(matches!(&lines[..], [line] if line.ends_with(", and 399 more like it")), "{lines:?}");
    }
}

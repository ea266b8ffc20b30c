//! Two shortcuts rest on the analysis of what a contract reads. Each must agree with judging whole objects.

use lockstep_core::{Operation, Request, admit};
use proptest::prelude::*;

use crate::check;
use crate::contracts::sketch;
use crate::match_conditions::Condition;
use crate::objects::{Json, edit, object};

#[test]
fn projected_objects_get_the_same_answers_as_whole_ones() {
    check(&(sketch(), object(), edit()), 50, |(sketch, Json(old), edit)| {
        let Some(contract) = sketch.contract() else { return Ok(false) };
        let new = edit.applied_to(&old);
        let [cut_old, cut_new] =
            [&old, &new].map(|object| contract.reads().parse(object.to_string().as_bytes()).unwrap());
        for (whole, cut) in [
            (Request::create(&new), Request::create(&cut_new)),
            (Request::update(&old, &new), Request::update(&cut_old, &cut_new)),
        ] {
            prop_assert_eq!(contract.mutate(&whole), contract.mutate(&cut));
            prop_assert_eq!(contract.validate(&whole), contract.validate(&cut));
            prop_assert_eq!(contract.explain(&whole), contract.explain(&cut));
        }
        prop_assert_eq!(contract.audit(&old), contract.audit(&cut_old));
        Ok(cut_new != new)
    });
}

#[test]
fn a_request_that_the_webhooks_are_not_called_for_would_pass_untouched() {
    check(&(sketch(), object(), edit()), 10, |(sketch, Json(old), edit)| {
        let Some(contract) = sketch.contract() else { return Ok(false) };
        let new = edit.applied_to(&old);
        for request in [Request::create(&new), Request::update(&old, &new)] {
            let operation = request.operation();
            prop_assert!(
                contract.mutated_operations().contains(&operation) || contract.mutate(&request).patch.is_empty()
            );
            let verdict = contract.validate(&request);
            prop_assert!(
                contract.validated_operations().contains(&operation) || verdict == lockstep_core::Verdict::default()
            );
            for refusal in verdict.violations.iter().filter(|violation| !violation.tolerated) {
                let is_known = |(field, known, reason): &(&str, Operation, _)| {
                    (*field, *known, *reason) == (&refusal.field, operation, refusal.reason)
                };
                prop_assert!(contract.possible_rejections().iter().any(is_known), "unforeseen: {refusal}");
            }
        }
        if Condition::new(&contract.change_condition()).matches(&old, &new) {
            return Ok(false);
        }
        let admission = admit([&contract], &Request::update(&old, &new));
        prop_assert!(admission.allowed && admission.object == new, "{admission:?}");
        Ok(new != old)
    });
}

//! The search for objects that can never conform.

use lockstep_core::lint::{self, Check};

use crate::support::{assert_finds, contract, crd, widget};

#[test]
fn the_search_finds_the_smallest_object_that_is_stuck() {
    let ordered = "{name: order, path: spec, validations: [{rule: 'self.?min.orValue(0) <= self.?max.orValue(9)'}]}";
    let frozen = |name| format!("{{name: {name}, path: spec.{name}, updatePolicy: Immutable}}");
    let sample = widget("{min: 1, max: 5, tier: gold}");
    let search = |fields: String| lint::search(&contract(&fields), &sample, 7);

    let stuck = search(format!("{ordered}, {}, {}", frozen("min"), frozen("max"))).stuck.unwrap();
    let differing = ["min", "max"].into_iter().filter(|key| stuck.stored["spec"][key] != sample["spec"][key]);
    assert_eq!((differing.count(), stuck.violation.field.as_str()), (1, "order"), "{stuck:?}");
    assert_eq!(stuck.refused[0].1.reason, lockstep_core::Reason::Immutable);

    for free in [
        format!("{ordered}, {}", frozen("max")),
        "{name: a, path: spec.tier, required: true, updatePolicy: Immutable, validations: [{rule: self == 'gold'}]}"
            .into(),
        "{name: a, path: spec.sum, updatePolicy: Derived, valueExpression: 'object.spec.?min.orValue(0) * 7'},
         {name: all, path: spec, updatePolicy: Immutable}"
            .into(),
    ] {
        let search = search(free.clone());
        assert!(search.stuck.is_none() && !search.is_cut_short && search.states > 3, "{free}: {search:?}");
    }
}

#[test]
fn the_search_tries_a_record_of_each_value_that_the_field_can_have() {
    let fields = "{name: a, path: spec.tier, required: true, updatePolicy: Recorded, record: {path: status.tier}},
        {name: b, path: spec, validations: [{rule: \"self.?tier.orValue('') != 'tin'\"}]}";
    let stuck = lint::search(&contract(fields), &widget("{tier: gold}"), 0).stuck.unwrap();
    assert_eq!(stuck.stored["status"]["tier"], "tin");
}

#[test]
fn where_no_value_conforms_the_search_does_not_blame_a_freeze() {
    let fields = "{name: a, path: spec.size, required: true, validations: [{rule: self > 5 && self < 3}]}";
    let stuck = lint::search(&contract(fields), &widget("{tier: gold}"), 0).stuck.unwrap();
    assert_finds(&[stuck.finding], Check::StuckObject, "that the sample has it");
}

#[test]
fn a_value_that_the_search_cannot_guess_makes_a_note_and_no_finding() {
    let fields = "{name: a, path: spec.zone, required: true, validations: [{rule: self.matches('^eu-.$')}]}";
    let search = lint::search(&contract(fields), &widget("{tier: gold}"), 0);
    assert!(search.stuck.is_none() && search.doubt.is_some_and(|doubt| doubt.is_note));
}

#[test]
fn a_field_may_go_past_a_frozen_one() {
    let fields = "{name: min, path: spec.min, updatePolicy: Immutable, absentMeans: 0},
        {name: max, path: spec.max, required: true, validations: [{rule: self > fields.min}]}";
    let search = lint::search(&contract(fields), &widget("{min: 1, max: 5}"), 0);
    assert!(search.stuck.is_none() && search.doubt.is_none() && search.states > 3, "{search:?}");
}

#[test]
fn an_object_that_the_schema_rules_out_is_not_stuck() {
    let fields = "{name: a, path: spec, validations: [{rule: has(self.mode) && self.?size.orValue(1) > 0}]},
        {name: b, path: spec.mode, updatePolicy: Immutable}, {name: c, path: spec.size, updatePolicy: Immutable}";
    let (contract, sample) = (contract(fields), widget("{mode: fast, size: 2}"));
    assert!(lint::search(&contract, &sample, 0).stuck.is_some());
    assert!(lint::search_within(&contract, &sample, 0, &[&crd()]).stuck.is_none());
}

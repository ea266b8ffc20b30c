//! The largest, densest and deepest objects that an API server stores, against one operator whose peak memory is
//! checked after each step.

mod bodies;
mod contracts;
mod objects;
mod stage;

use anyhow::Result;
use lockstep_e2e::{ControlPlane, Operator};

use crate::stage::Stage;

/// One test, since the steps share the process that is measured and would otherwise starve each other of CPU.
#[test]
fn every_storable_object_gets_an_answer_in_bounded_memory() -> Result<()> {
    let plane = ControlPlane::start()?;
    let mut operator = Operator::start(&plane)?;
    let stage = Stage::new(&plane, &mut operator.replicas[0])?;
    stage.step("many violations in a stored object", objects::many_stored_violations_are_reported)?;
    stage.step("many violations in a create", objects::one_mistake_in_many_items_is_one_line)?;
    stage.step("many tolerated violations", objects::a_new_violation_cannot_hide_among_many)?;
    stage.step("many defaults", objects::too_many_defaults_are_refused)?;
    stage.step("deep values", objects::a_deep_value_can_be_repaired_but_not_changed)?;
    stage.step("Go's escapes", objects::a_review_twelve_times_its_object_is_judged)?;
    stage.step("slow bodies", bodies::a_large_review_is_served_beside_slow_ones)?;
    stage.step("a nested range", contracts::an_expression_cannot_take_all_memory)?;
    stage.step("many patterns", contracts::a_thousand_patterns_work)?;
    stage.step("two freezes", objects::two_freezes_of_a_dense_list_hold_under_many_updates)?;
    stage.step("64,000 items", objects::what_can_be_created_can_be_updated)?;
    stage.step("past the limit", objects::past_the_limit_the_laws_hold_and_a_refusal_names_it)
}

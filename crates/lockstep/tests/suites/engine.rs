//! The suites in `engine/`. Their verdicts are model-labelled from the rules, without reading the engine.

#[test]
fn the_engine_gives_the_verdicts_that_the_rules_call_for() {
    crate::run_path("crates/lockstep/tests/suites/engine", "").exits(0);
}

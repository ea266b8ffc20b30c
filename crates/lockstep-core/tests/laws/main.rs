//! Laws 1 to 5, and the fast paths, as seeded properties of generated contracts, objects and updates.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.
#![cfg(test)]

mod contracts;
mod fast_paths;
mod laws;
mod match_conditions;
mod objects;

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Checks a property, which returns whether the case put it to the test. Fails if fewer than `percent` of the cases did,
/// so that a change to the generators cannot leave it passing on nothing.
fn check<S: Strategy>(strategy: &S, percent: u32, property: impl Fn(S::Value) -> Result<bool, TestCaseError>) {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 20_000, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = 1500;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let (cases, telling) = (config.cases, Cell::new(0));
    let counted = |case| property(case).map(|is_telling| telling.set(telling.get() + u32::from(is_telling)));
    if let Err(failure) = TestRunner::new(config).run(strategy, counted) {
        panic!("{failure}");
    }
    assert!(telling.get() * 100 >= cases * percent, "only {} of {cases} cases tested the property", telling.get());
}

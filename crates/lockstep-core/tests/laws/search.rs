//! Runs a property over seeded cases.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestError, TestRunner};

use crate::contracts::{Generated, Sketch, sketch};

/// A property's answer: whether the case put it to the test, or how it failed.
pub type Tested = Result<bool, TestCaseError>;

const CASES: u32 = 400;
/// Compiling a contract costs more than judging with it, so each gets several samples.
const SAMPLES: std::ops::Range<usize> = 1..4;

fn config(max_shrink_iters: u32) -> Config {
    // Unoptimized, the default algorithm takes longer than the properties do.
    let rng_algorithm = RngAlgorithm::XorShift;
    let mut config = Config { failure_persistence: None, max_shrink_iters, rng_algorithm, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = CASES;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// Fails too if fewer than `percent` of the cases tested the property, so that a change to the generators cannot leave
/// it passing on nothing.
pub fn check<S: Strategy>(strategy: &S, percent: u32, property: impl Fn(S::Value) -> Tested) {
    let config = config(1000);
    let (cases, telling) = (config.cases, Cell::new(0));
    let counted = |case| property(case).map(|is_telling| telling.set(telling.get() + u32::from(is_telling)));
    if let Err(failure) = TestRunner::new(config).run(strategy, counted) {
        panic!("{failure}");
    }
    assert!(telling.get() * 100 >= cases * percent, "only {} of {cases} cases tested the property", telling.get());
}

fn each_sample<T>((sketch, samples): (Sketch, Vec<T>), property: impl Fn(&Generated, T) -> Tested) -> Tested {
    let Some(generated) = sketch.compiled() else { return Ok(false) };
    samples.into_iter().try_fold(false, |is_telling, sample| Ok(is_telling | property(&generated, sample)?))
}

/// Checks a property of every generated contract.
pub fn for_contracts<S: Strategy>(sample: S, percent: u32, property: impl Fn(&Generated, S::Value) -> Tested) {
    check(&(sketch(), vec(sample, SAMPLES)), percent, |case| each_sample(case, &property));
}

/// Fails unless the cases of [`for_contracts`] break the property, with a complaint that has these words.
pub fn refute<S: Strategy>(sample: S, complaint: &str, property: impl Fn(&Generated, S::Value) -> Tested) {
    let cases = (sketch(), vec(sample, SAMPLES));
    match TestRunner::new(config(0)).run(&cases, |case| each_sample(case, &property).map(drop)) {
        Err(TestError::Fail(why, _)) => assert!(why.message().contains(complaint), "another failure: {why}"),
        other => panic!("the mutant was not caught: {other:?}"),
    }
}

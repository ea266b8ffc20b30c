//! Fuzzes the evaluator with expressions from a grammar. `fuzz/run.sh` searches for longer, and from a new seed.

mod grammar;
mod samples;

use std::env;
use std::panic::catch_unwind;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use super::budget::Budget;
use super::compiled::Expression;
use super::input::Locals;
use super::resolve::{Constants, Names};
use grammar::Sentence;

const CASES: u64 = 1000;
/// Parsing takes most of the time, so each expression runs on this many more objects.
const OBJECTS: usize = 16;

fn compile(source: &str) -> Result<Expression, String> {
    let (params, constants) = (json!({}), Constants::default());
    let names = Names { has_parent: true, ..Names::new(&params, &[], &constants) };
    Expression::compile(source, &names).map_err(|errors| errors.into_iter().map(|error| error.message).collect())
}

/// The answer, which the indexes and patterns that a first run leaves behind must not change.
fn run(expression: &Expression, values: &[Value]) -> Result<Option<Value>, ()> {
    let object = Value::Object(values.iter().enumerate().map(|(n, value)| (format!("v{n}"), value.clone())).collect());
    let evaluator = expression.on(&object);
    let [first, second] = [(); 2].map(|()| evaluator.compute(Locals::default(), &Budget::default()));
    assert_eq!(first, second, "a second run differs on {object}");
    assert_ne!(first, Err(String::new()), "an error says nothing on {object}");
    first.map_err(drop)
}

/// Says whether the expression had a value.
fn check(sentence: &Sentence, rng: &mut Rng) -> bool {
    let source = sentence.reading_the_object();
    let expression = compile(&source).unwrap();
    let values: Vec<_> = sentence.holes.iter().map(|hole| samples::json(hole, rng)).collect();
    let answer = run(&expression, &values);

    // Literals take other ways through the resolver and the evaluator than the values of an object do.
    let spelled = sentence.with_literals(&values);
    match compile(&spelled) {
        Ok(literal) => assert_eq!(run(&literal, &[]), answer, "with literals: {spelled}"),
        Err(fault) => assert!(fault.contains("invalid pattern") || fault.contains("bytes long"), "{spelled}: {fault}"),
    }
    for _ in 0..OBJECTS {
        let _ = run(&expression, &sentence.holes.iter().map(|hole| samples::json(hole, rng)).collect::<Vec<_>>());
    }
    if let Ok(mangled) = compile(&samples::mangle(&source, rng)) {
        let _ = run(&mangled, &values);
    }
    answer.is_ok()
}

#[test]
fn generated_expressions_compile_never_panic_and_have_one_answer() {
    let setting = |name| env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let end = setting("FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let first = setting("FUZZ_SEED").unwrap_or(0);
    let (mut cases, mut with_value, mut failures) = (0, 0, Vec::new());
    while end.map_or(cases < CASES, |end| Instant::now() < end) {
        let mut rng = Rng::with_seed(first + cases);
        let sentence = Sentence::new(&mut rng);
        match catch_unwind(|| check(&sentence, &mut rng.clone())) {
            Ok(has_value) => with_value += u64::from(has_value),
            Err(_) => failures.push(format!("FUZZ_SEED={}: {}", first + cases, sentence.reading_the_object())),
        }
        cases += 1;
    }
    println!("{cases} expressions, each in 3 spellings and on {} objects; {with_value} had a value", OBJECTS + 1);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(with_value > cases / 4, "the grammar makes little but errors");
}

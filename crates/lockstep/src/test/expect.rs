//! Compares what a step expects with what it got.

use lockstep_core::{Repeated, Violation, group_repeats};
use serde::Serialize;

use super::format::{Expect, ExpectedViolation};
use super::store::Answer;

/// One expectation that was not met. Each side is a list of lines.
pub struct Mismatch {
    pub what: &'static str,
    pub expected: Vec<String>,
    pub actual: Vec<String>,
}

pub fn compare(expect: &Expect, answer: &Answer) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    let mut differ = |what, expected, actual| mismatches.push(Mismatch { what, expected, actual });
    let violations = || {
        let of_server = answer.server_errors.iter().map(|error| format!("{error} (API server)"));
        group_repeats(&answer.violations).into_iter().map(|line| describe(&line)).chain(of_server)
    };

    if let Some(allowed) = expect.allowed.filter(|&allowed| allowed != answer.allowed) {
        let actual = std::iter::once(answer.allowed.to_string()).chain(violations());
        differ("allowed", vec![allowed.to_string()], actual.collect());
    }
    if let Some(expected) = expect.would_be_lost.filter(|&expected| expected != answer.would_be_lost) {
        differ("wouldBeLost", vec![expected.to_string()], vec![answer.would_be_lost.to_string()]);
    }
    // A list of all the violations says that none is left out.
    let omitted = expect.omitted.or(expect.violations.as_ref().map(|_| 0));
    if let Some(expected) = omitted.filter(|&expected| expected != answer.omitted) {
        differ("omitted", vec![expected.to_string()], vec![answer.omitted.to_string()]);
    }
    let one = ExpectedViolation {
        reason: expect.reason,
        field: expect.field.clone(),
        path: expect.path.clone(),
        message: expect.message.clone(),
        tolerated: false,
    };
    let is_found = answer.violations.iter().any(|violation| fits(&one, violation))
        || ((one.reason, &one.field) == (None, &None)
            && answer.server_errors.iter().any(|error| says(&one, &error.path, &error.message)));
    if one != ExpectedViolation::default() && !is_found {
        differ("violation", vec![json(&one)], violations().collect());
    }
    if let Some(expected) = &expect.violations
        && !pair_up(expected, &answer.violations, fits)
    {
        differ("violations", expected.iter().map(json).collect(), violations().collect());
    }
    if let Some(expected) = &expect.warnings
        && !pair_up(expected, &answer.warnings, |part, warning| warning.contains(part))
    {
        differ("warnings", expected.iter().map(json).collect(), answer.warnings.clone());
    }
    for (what, expected, actual) in
        [("patch", &expect.patch, &answer.patch), ("record", &expect.record, &answer.record)]
    {
        if let Some(expected) = expected.as_ref().filter(|&expected| expected != actual) {
            differ(what, vec![json(expected)], vec![json(actual)]);
        }
    }
    mismatches
}

fn fits(expected: &ExpectedViolation, actual: &Violation) -> bool {
    expected.tolerated == actual.tolerated
        && expected.reason.is_none_or(|reason| reason == actual.reason)
        && expected.field.as_ref().is_none_or(|field| *field == actual.field)
        && says(expected, &actual.path, &actual.message)
}

fn says(expected: &ExpectedViolation, path: &str, message: &str) -> bool {
    expected.path.as_ref().is_none_or(|expected| expected == path)
        && expected.message.as_ref().is_none_or(|part| message.contains(part))
}

fn describe(line: &Repeated<'_>) -> String {
    if line.first.tolerated { format!("tolerated: {line}") } else { line.to_string() }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Whether the two lists can be paired one to one. Taking the first fit would let a loose expectation use up the only
/// item that a stricter one fits, so this is Kuhn's algorithm.
fn pair_up<E, A>(expected: &[E], actual: &[A], fits: impl Fn(&E, &A) -> bool) -> bool {
    fn place(wanted: usize, choices: &[Vec<usize>], owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        choices[wanted].iter().any(|&choice| {
            let is_free = !std::mem::replace(&mut tried[choice], true)
                && owners[choice].is_none_or(|owner| place(owner, choices, owners, tried));
            if is_free {
                owners[choice] = Some(wanted);
            }
            is_free
        })
    }

    let choices_for = |wanted| (0..actual.len()).filter(|&at| fits(wanted, &actual[at])).collect();
    let choices: Vec<Vec<_>> = expected.iter().map(choices_for).collect();
    let mut owners = vec![None; actual.len()];
    expected.len() == actual.len()
        && (0..expected.len()).all(|wanted| place(wanted, &choices, &mut owners, &mut vec![false; actual.len()]))
}

#[cfg(test)]
mod tests {
    use super::pair_up;

    fn pairs(expected: &[&str], actual: &[&str]) -> bool {
        pair_up(expected, actual, |part, text| text.contains(part))
    }

    #[test]
    fn a_loose_expectation_gives_way_to_a_strict_one() {
        assert!(pairs(&["too", "too big"], &["too big", "too small"]));
        assert!(pairs(&["a", "ab", "abc"], &["abc", "ab", "a"]));
    }

    #[test]
    fn one_item_does_not_meet_two_expectations() {
        assert!(!pairs(&["too", "big"], &["too big", "other"]));
    }

    #[test]
    fn an_item_left_over_on_either_side_is_a_mismatch() {
        assert!(!pairs(&["a"], &["a", "a"]));
        assert!(!pairs(&["a", "a"], &["a"]));
    }
}

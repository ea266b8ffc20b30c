//! What a run prints and writes: failures, untripped rules and JUnit.

use std::fs;

use roxmltree::{Document, Node};

use crate::support::Sandbox;
use crate::{check_all, run_cases, suite};

const PASSES: &str = "- {name: passes, create: {spec: {tier: tin}}, expect: {allowed: false}}";
const TRIPS_THE_REST: &str = "\
- {name: frozen, stored: {spec: {tier: gold}}, update: {spec: {tier: silver}}, expect: {allowed: false}}
- {name: kept, contract: {spec: {enforcement: Warn}}, params: {tier: gold}, stored: {spec: {tier: gold}},
   delete: true, expect: {allowed: true}}";

#[test]
fn a_failure_shows_its_step_and_expected_against_actual() {
    let run = run_cases(
        "\
- name: the default is gold
  steps:
  - create: {spec: {tier: tin}}
    expect: {allowed: false}
  - create: {}
    expect: {allowed: false, patch: {spec: {tier: gold}}, warnings: [careful]}
  - update: {}
    expect: {allowed: false}",
    );
    let expected = r#"FAIL tests.yaml:6: the default is gold
  step 2, on line 10
  allowed
    expected: false
    actual:   true
  warnings
    expected: "careful"
    actual:   none
  patch
    expected: {"spec":{"tier":"gold"}}
    actual:   {"spec":{"tier":"silver"}}

0 passed, 1 failed
"#;
    assert_eq!(run.exits(1).stdout, expected);
}

#[test]
fn every_kind_of_expectation_can_fail() {
    let refused = "create: {spec: {tier: tin}}, expect: {allowed: false";
    let tolerated = "stored: {spec: {tier: tin}}, update: {}, expect: {allowed: true";
    let both = "stored: {spec: {tier: gold}}, update: {spec: {tier: tin}}, expect: {allowed: false";
    let rows = [
        ("create: {spec: {tier: tin}}, expect: {", "allowed: true", "spec.tier: must be gold or silver"),
        (refused, ", reason: Forbidden", r#"expected: {"reason":"Forbidden"}"#),
        (refused, ", field: keep", r#"expected: {"field":"keep"}"#),
        (refused, ", path: spec", r#"expected: {"path":"spec"}"#),
        (refused, ", message: bronze", r#"expected: {"message":"bronze"}"#),
        (refused, ", violations: []", "expected: none"),
        (refused, ", violations: [{tolerated: true}]", r#"expected: {"tolerated":true}"#),
        (both, ", reason: Immutable, message: must be gold", "(Invalid: "),
        (both, ", violations: [{reason: Immutable}]", "(Invalid: "),
        (tolerated, ", reason: Invalid", "actual:   tolerated: spec.tier"),
        (tolerated, ", warnings: []", "must be gold or silver"),
        (tolerated, ", warnings: [gold, silver]", r#""silver""#),
        (tolerated, ", patch: {spec: {tier: tin}}", "actual:   {}"),
        (tolerated, ", record: {tier: tin}", "actual:   {}"),
        ("create: {}, expect: {allowed: true", ", patch: {}", r#"actual:   {"spec":{"tier":"silver"}}"#),
        ("stored: {spec: {tier: tin}}, expect: {", "violations: []", "must be gold or silver"),
    ];
    check_all(rows, |(start, wrong, shown)| {
        let run = run_cases(&format!("- {{name: a, {start}{wrong}}}}}"));
        let fails = run.status == Some(1) && run.stdout.contains(shown);
        if fails { Ok(()) } else { Err(format!("{wrong} should fail with {shown}: {run:?}")) }
    });
}

#[test]
fn passing_cases_are_listed_only_on_request() {
    let sandbox = Sandbox::new().with("tests.yaml", suite(&format!("{PASSES}\n{TRIPS_THE_REST}")));
    assert_eq!(sandbox.run("test tests.yaml").exits(0).stdout, "3 passed, 0 failed\n");
    sandbox.run("test -v tests.yaml").exits(0).prints("ok   tests.yaml:6: passes\nok   tests.yaml:7: frozen\n");
}

#[test]
fn rules_that_no_case_tripped_are_listed_and_fail_the_run_on_request() {
    let sandbox = Sandbox::new().with("tests.yaml", suite(PASSES));
    let listed = "No case tripped these rules:
  contract.yaml:16: contract widgets, field tier: Immutable
  contract.yaml:21: contract widgets, deletion rule keep

1 passed, 0 failed
";
    assert_eq!(sandbox.run("test tests.yaml").exits(0).stdout, listed);
    assert_eq!(sandbox.run("test tests.yaml --fail-untripped").exits(1).stdout, listed);
}

#[test]
fn every_kind_of_rule_can_be_untripped() {
    let entry =
        "{name: size, path: spec.size, required: true, normalize: Quantity, validations: [{rule: self != '0'}]}";
    run_cases(&format!("- {{name: a, contract: {{spec: {{fields: [{entry}]}}}}, create: {{spec: {{size: 1}}}}, expect: {{allowed: true}}}}"))
        .exits(0)
        .prints("tests.yaml:6: contract widgets, field size: required")
        .prints("field size: a value that does not parse")
        .prints("field size: self != '0'")
        .prints("contract.yaml:18: contract widgets, field tier: self in ['gold', 'silver']");
}

#[test]
fn suites_for_one_contract_trip_its_rules_together_whatever_their_params_and_enforcement() {
    let sandbox = Sandbox::new().with("a.yaml", suite(PASSES)).with("b.yaml", suite(TRIPS_THE_REST));
    sandbox.run("test --fail-untripped b.yaml").exits(1).prints("self in");
    sandbox.run("test --fail-untripped a.yaml b.yaml").exits(0);
}

fn named<'a>(report: &'a Document, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    report.descendants().filter(move |node| node.has_tag_name(tag))
}

fn counts(node: Node) -> [String; 3] {
    ["tests", "failures", "errors"].map(|name| node.attribute(name).unwrap().to_owned())
}

#[test]
fn the_junit_report_has_passes_failures_and_errors() {
    let fails = r#"- {name: "<a> & \"b\" \e[0m \uFFFF", create: {}, expect: {allowed: true, warnings: ["]]> <"]}}"#;
    let sandbox = Sandbox::new()
        .with("a.yaml", suite(&format!("{PASSES}\n{fails}\n- {{name: mistaken, create: {{}}}}")))
        .with("b.yaml", suite(""));
    let run = sandbox.run("test a.yaml b.yaml --junit report.xml").exits(2);
    assert!(!run.stdout.contains('\u{1b}'), "{}", run.stdout);

    let text = fs::read_to_string(sandbox.path("report.xml")).unwrap();
    let report = Document::parse(&text).unwrap();
    assert_eq!(counts(report.root_element()), ["4", "1", "2"]);
    assert_eq!(named(&report, "testsuite").map(counts).collect::<Vec<_>>(), [["3", "1", "1"], ["1", "0", "1"]]);

    let cases: Vec<_> = named(&report, "testcase").collect();
    assert_eq!((cases[0].attribute("name"), cases[0].attribute("classname")), (Some("passes"), Some("a.yaml")));
    assert!(!cases[0].has_children() && cases[0].attribute("time").unwrap().parse::<f64>().is_ok());
    assert_eq!(cases[1].attribute("name"), Some("<a> & \"b\" \\u001b[0m \u{fffd}"));
    let failure = cases[1].first_element_child().unwrap();
    assert_eq!(
        (failure.tag_name().name(), failure.attribute("message")),
        ("failure", Some("not as expected: warnings"))
    );
    assert_eq!(failure.text(), Some("warnings\n  expected: \"]]> <\"\n  actual:   none"));
    let errors: Vec<_> = named(&report, "error").map(|error| error.text().unwrap()).collect();
    assert_eq!(errors, ["a.yaml:8:20: this create expects no verdict", "b.yaml:5:1: this suite has no cases"]);
}

#[test]
fn the_junit_report_fails_for_untripped_rules_only_if_the_run_does() {
    let sandbox = Sandbox::new().with("tests.yaml", suite(PASSES));
    for (flag, status, expected) in [("", 0, ["1", "0", "0"]), ("--fail-untripped", 1, ["3", "2", "0"])] {
        sandbox.run(&format!("test tests.yaml --junit report.xml {flag}")).exits(status);
        let text = fs::read_to_string(sandbox.path("report.xml")).unwrap();
        assert_eq!(counts(Document::parse(&text).unwrap().root_element()), expected);
    }
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let sandbox = Sandbox::new().with("tests.yaml", suite(PASSES));
    sandbox.run("test tests.yaml --junit missing/report.xml").exits(2).remarks("cannot write missing/report.xml");
}

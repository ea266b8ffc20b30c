//! A wrongly written suite is an error that says where and why, and never a pass.

use crate::support::{CONTRACT, Run, Sandbox};
use crate::{check_all, run_cases, suite};

const GOOD: &str = "- {name: good, create: {}, expect: {allowed: true}}";

fn is_error(run: &Run, place: &str, cause: &str) -> Result<(), String> {
    if run.status == Some(2) && run.stderr.contains(place) && run.stderr.contains(cause) {
        return Ok(());
    }
    Err(format!("expected exit 2 with {cause:?} at {place}, got {:?}:\n{}{}", run.status, run.stdout, run.stderr))
}

/// Each row is the keys of a case, and what the error says.
#[track_caller]
fn cases_are_errors(rows: &[(&str, &str)]) {
    check_all(rows, |(keys, cause)| is_error(&run_cases(&format!("- {{name: a, {keys}}}")), "tests.yaml:6:", cause));
}

/// Each row is a text of a good suite, what replaces it, and what the error says.
#[track_caller]
fn edits_are_errors(rows: &[(&str, &str, &str)]) {
    check_all(rows, |(from, to, cause)| {
        let sandbox = Sandbox::new().with("good.yaml", suite(GOOD)).with("tests.yaml", suite(GOOD).replace(from, to));
        is_error(&sandbox.run("test ."), "tests.yaml:", cause)
    });
}

#[test]
fn a_suite_with_no_cases_is_an_error() {
    let all = format!("cases:\n{GOOD}");
    edits_are_errors(&[(GOOD, "", "has no cases"), (GOOD, " []", "has no cases"), (&all, "", "has no cases")]);
}

#[test]
fn a_case_or_a_write_with_no_expectation_is_an_error() {
    cases_are_errors(&[
        ("create: {}", "this create expects no verdict"),
        ("create: {}, expect: {}", "this create expects no verdict"),
        ("stored: {}, update: {}, expect: {warnings: []}", "this update expects no verdict"),
        ("steps: [{create: {}, expect: {allowed: true}}, {delete: true}]", "this delete expects no verdict"),
        ("stored: {}", "expects nothing"),
        ("steps: []", "expects nothing"),
        ("steps: [{stored: {}}, {stored: {}, expect: {}}]", "expects nothing"),
    ]);
}

#[test]
fn an_expectation_that_nothing_would_check_is_an_error() {
    cases_are_errors(&[
        ("expect: {allowed: true}", "expected `create`, `update`, `delete` or `stored`"),
        ("stored: {}, expect: {allowed: true}", "`stored` is not judged"),
        ("stored: {}, expect: {warnings: []}", "`stored` is not judged"),
        ("stored: {}, expect: {patch: {}}", "`stored` is not judged"),
        ("expect: {allowed: false}, steps: [{create: {}, expect: {allowed: true}}]", "`expect` belongs in one of them"),
        ("create: {}, update: {}, expect: {allowed: true}", "at most one of"),
        ("stored: {}, delete: false, expect: {violations: []}", "`delete` can only be true"),
    ]);
}

#[test]
fn a_key_left_blank_is_an_error() {
    for key in ["allowed", "reason", "field", "path", "message", "violations", "warnings", "patch", "record"] {
        cases_are_errors(&[(&format!("stored: {{}}, expect: {{{key}: null}}"), "null")]);
    }
    cases_are_errors(&[(
        "stored: {}, update: null, expect: {violations: []}",
        "`{}` is the patch that changes nothing",
    )]);
}

#[test]
fn an_unknown_key_is_an_error_at_every_level() {
    edits_are_errors(&[("cases:", "parms: {}\ncases:", "unknown key `parms`")]);
    cases_are_errors(&[
        ("create: {}, expects: {allowed: true}", "unknown key `expects`"),
        ("steps: [{craete: {}, expect: {allowed: true}}]", "unknown key `craete`"),
        ("create: {}, expect: {allowed: true, warning: []}", "unknown key `warning`"),
        ("create: {}, expect: {allowed: true, violations: [{why: Invalid}]}", "unknown key `why`"),
        ("create: {}, request: {username: a}, expect: {allowed: true}", "unknown key `username`"),
        ("create: {}, expect: {allowed: false, reason: Frozen}", "unknown variant `Frozen`"),
    ]);
}

#[test]
fn an_error_points_at_the_key_in_its_own_step() {
    let run = run_cases("- name: a\n  steps:\n  - stored: {}\n  - update: {}\n    expect:\n      alowed: true");
    is_error(&run, "tests.yaml:11:7", "unknown key `alowed`").unwrap();
}

#[test]
fn a_param_or_an_entry_that_the_contract_lacks_is_an_error() {
    edits_are_errors(&[("cases:", "params: {teir: gold}\ncases:", "param `teir`")]);
    cases_are_errors(&[
        ("params: {teir: gold}, create: {}, expect: {allowed: true}", "param `teir`"),
        ("steps: [{params: {teir: gold}, create: {}, expect: {allowed: true}}]", "param `teir`"),
        ("create: {}, expect: {allowed: false, field: teir}", "no entry named `teir`"),
        ("create: {}, expect: {allowed: false, violations: [{field: teir}]}", "no entry named `teir`"),
        ("create: {}, expect: {allowed: true, record: {teir: gold}}", "no entry named `teir`"),
    ]);
}

#[test]
fn an_object_that_the_contract_does_not_target_is_an_error() {
    edits_are_errors(&[("kind: Widget", "kind: Gadget", "does not target example.com/v1 Gadget")]);
    cases_are_errors(&[
        ("create: {apiVersion: other.io/v1}, expect: {allowed: true}", "does not target other.io/v1 Widget"),
        ("create: {kind: Widget}, expect: {allowed: true}", "does not target (no apiVersion) Widget"),
        ("stored: {apiVersion: v1, kind: Pod}, expect: {violations: []}", "only example.com/v1 Widget"),
        ("stored: {}, update: {apiVersion: v1}, expect: {allowed: true}", "does not target v1 Widget"),
    ]);
}

#[test]
fn a_write_that_no_api_server_would_pass_on_is_an_error() {
    let after = |first: &str, second: &str| {
        format!("steps: [{{{first}, expect: {{allowed: true}}}}, {{{second}, expect: {{allowed: true}}}}]")
    };
    cases_are_errors(&[
        ("update: {}, expect: {allowed: true}", "nothing is stored"),
        ("delete: true, expect: {allowed: true}", "nothing is stored"),
        (&after("stored: {}, delete: true", "update: {}"), "nothing is stored"),
        (&after("create: {}", "create: {}"), "already stored"),
        (&after("create: {}", "update: {metadata: {name: other}}"), "cannot change the object's name"),
    ]);
}

#[test]
fn a_patch_needs_a_whole_base() {
    edits_are_errors(&[
        ("base:", "# base:", "no `base` for it to patch"),
        ("kind: Widget, ", "", "must be a whole object"),
    ]);
}

#[test]
fn a_case_needs_a_name_of_its_own() {
    let twice = format!("{GOOD}\n{GOOD}");
    edits_are_errors(&[
        ("name: good, ", "", "missing key `name`"),
        (GOOD, &twice, "the case on line 6 has the same name"),
    ]);
}

#[test]
fn a_mistyped_or_later_suite_in_a_folder_is_not_passed_over() {
    edits_are_errors(&[
        ("FieldContractTest", "FieldContractTests", "reads suites with `kind: FieldContractTest`"),
        ("kind: FieldContractTest\n", "", "reads suites with `kind: FieldContractTest`"),
        ("v1alpha1", "v2", "reads suites with `apiVersion: lockstep.dev/v1alpha1`"),
        ("cases:", "cases: [", "not valid YAML"),
    ]);
}

#[test]
fn a_file_that_is_missing_or_holds_the_wrong_thing_is_an_error() {
    edits_are_errors(&[
        ("contract.yaml", "missing.yaml", "cannot read"),
        ("contract.yaml", "good.yaml", "holds 0 FieldContracts"),
        ("contract: contract.yaml\n", "", "missing key `contract`"),
        ("create: {}", "create: missing.yaml", "cannot read"),
    ]);
    let sandbox =
        Sandbox::new().with("tests.yaml", suite(GOOD)).with("contract.yaml", format!("{CONTRACT}---\n{CONTRACT}"));
    is_error(&sandbox.run("test tests.yaml"), "tests.yaml:3:", "holds 2 FieldContracts").unwrap();
}

#[test]
fn a_contract_that_does_not_compile_is_an_error_in_the_file_that_has_the_fault() {
    let sandbox =
        Sandbox::new().with("tests.yaml", suite(GOOD)).with("contract.yaml", CONTRACT.replace("self in", "slef in"));
    is_error(&sandbox.run("test tests.yaml"), "contract.yaml:18:", "slef").unwrap();
    cases_are_errors(&[("contract: {spec: {enforcement: Loud}}, create: {}, expect: {allowed: true}", "Loud")]);
}

#[test]
fn each_path_must_hold_a_suite() {
    let sandbox =
        Sandbox::new().with("tests.yaml", suite(GOOD)).with("other/role.yaml", "kind: Role").with("empty.yaml", "");
    for path in ["contract.yaml", "other", "empty.yaml"] {
        is_error(&sandbox.run(&format!("test tests.yaml {path}")), path, "holds no document with `kind:").unwrap();
    }
    is_error(&sandbox.run("test tests.yaml missing.yaml"), "missing.yaml", "cannot read").unwrap();
}

#[test]
fn a_mistake_in_one_case_hides_nothing_in_the_others() {
    run_cases(&format!(
        "- {{name: a, one: 1}}\n- {{name: b, two: 2}}\n- {{name: c, create: {{}}, expect: {{allowed: false}}}}\n{GOOD}"
    ))
    .exits(2)
    .remarks("`one`")
    .remarks("`two`")
    .prints("1 passed, 1 failed, 2 could not be run");
}

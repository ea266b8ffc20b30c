//! The normal form of each spelling of a value.

use lockstep_core::{Reason, Request};
use serde_json::{Value, json};

use crate::{check_all, compile, widget};

/// Each row is a normal form, or null for what does not parse, and then its spellings.
#[track_caller]
fn check(normalize: &str, rows: &Value) {
    let contract = compile(json!({"fields": [{"name": "it", "path": "spec.it", "normalize": normalize}]})).unwrap();
    let rows = rows.as_array().unwrap().iter().map(|row| row.as_array().unwrap());
    check_all(rows.flat_map(|row| row[1..].iter().map(|written| (written, &row[0]))), |(written, normal)| {
        let object = widget(&json!({"it": written}));
        let request = Request::create(&object);
        let seen = contract.explain(&request).remove(0).normalized.unwrap_or_default();
        let reasons: Vec<_> = contract.validate(&request).violations.iter().map(|it| it.reason).collect();
        let expected = if normal.is_null() { (written, vec![Reason::Invalid]) } else { (normal, vec![]) };
        let actual = (&seen, reasons);
        if actual == expected { Ok(()) } else { Err(format!("{written}: expected {expected:?}, got {actual:?}")) }
    });
}

#[test]
fn a_quantity_becomes_an_exact_decimal() {
    let rows = json!([
        ["0", 0, "0", "-0", "+0", "0.0", "000", "0m", "0Gi", "0e9"],
        ["1", 1, 1.0, "1", "+1", "01", "1.", "1.000", "1000m", "1000000u", "1000000000n", "0.001k", "1e0", "10E-1"],
        ["0.5", 0.5, ".5", "0.50", "500m", "5e-1"],
        ["0.1", 0.1, "100m"],
        ["-1.5", -1.5, "-1500m"],
        ["0.000000001", "1n", "1e-9", 1e-9],
        ["1000", "1k", "1e3", "1E3", "1e+3", "0.001M"],
        ["1024", "1Ki", "1.024k"],
        ["102.4", "0.1Ki"],
        ["1610612736", "1.5Gi", "1536Mi", "1572864Ki"],
        ["1000000000000", "1T", "1000G"],
        ["1099511627776", "1Ti"],
        ["1125899906842624", "1Pi"],
        ["1000000000000000000", "1E", "1000P", "1e18", 1e18],
        ["1152921504606846976", "1Ei"],
        ["9007199254740993", 9_007_199_254_740_993_u64, "9007199254740993"],
        ["18446744073709551615", u64::MAX],
        ["18446744073709551.617", "18446744073709551617m"],
        ["1000000000000000000000000000000000000000001", "1000000000000000000000000000000000000000001"],
    ]);
    check("Quantity", &rows);
}

#[test]
fn what_is_no_quantity_stays_as_written_and_is_invalid() {
    let rows = json!([
        [null, "", " 1", "1 ", "1 Gi", "1K", "1ki", "1gi", "1GB", "1GiB", "1mi", "1i", "1e", "1e1.5", "1e3k", "1Kie3"],
        [null, "1.2.3", "--1", "1,5", "1_000", "0x10", "NaN", "Inf", "\u{661}", "1\n", true, [1], {"value": 1}],
    ]);
    check("Quantity", &rows);
}

#[test]
fn a_duration_becomes_seconds() {
    let rows = json!([
        ["0s", "0", "0s", "-0s", "+0", "0h0m0s"],
        ["90s", "90s", "1m30s", "30s1m", "1.5m", "+90s", "090s", "90.s", "0.025h", "90000ms", "45s45s"],
        ["3600s", "1h", "60m", "1h0m0s"],
        ["-5400s", "-1h30m", "-1.5h"],
        ["0.5s", "500ms", ".5s", "0.500s"],
        ["0.000001s", "1us", "1\u{b5}s", "1\u{3bc}s", "1000ns"],
        ["1.000000001s", "1s1ns"],
        ["9223372036.854775807s", "2562047h47m16.854775807s"],
    ]);
    check("Duration", &rows);
}

#[test]
fn what_is_no_duration_stays_as_written_and_is_invalid() {
    let rows = json!([
        [null, "", "90", "s", ".s", "-", "1m30", "1d", "1w", "1H", "1 s", " 1s", "1h 30m", "1h-30m", "1e3s", "PT1H"],
        [null, 90, true, ["1s"]],
    ]);
    check("Duration", &rows);
}

#[test]
fn lowercase_changes_letters_and_nothing_else() {
    let rows = json!([["tcp", "TCP", "Tcp", "tcp"], [" a-1 ", " A-1 "], ["", ""], ["\u{e9}t\u{e9}", "\u{c9}T\u{c9}"]]);
    check("Lowercase", &rows);
}

#[test]
fn a_set_is_sorted_by_value() {
    let rows = json!([
        [[], []],
        [["B", "a", "b"], ["b", "a", "B", "a"]],
        [[-1, 1.5, 2, 10], [10, 2, 1.5, -1, 2]],
        [[{"a": 1}], [{"a": 1}, {"a": 1, "b": null}]],
        [null, "a", {"a": 1}],
    ]);
    check("Set", &rows);
}

#[test]
fn a_whole_number_is_the_same_with_or_without_a_fraction() {
    let contract = compile(json!({"fields": [{"name": "all", "path": "spec", "updatePolicy": "Immutable"}]})).unwrap();
    let (old, new) = (widget(&json!({"a": 1, "b": [0]})), widget(&json!({"a": 1.0, "b": [-0.0]})));
    assert_eq!(contract.validate(&Request::update(&old, &new)).violations, []);
}

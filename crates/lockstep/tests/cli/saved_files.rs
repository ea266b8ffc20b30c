//! Files as people save them give the same result as clean ones.

use serde_json::{Value, json};

use crate::support::{CONTRACT, Run, Sandbox};

const MANIFEST: &str = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\n  annotations:\n    \
                        note: |\n      größe\n      two\nspec:\n  tier: tin\n";

const SUITE: &str = "\
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
cases:
- name: tin is refused
  create: widget.yaml
  expect: {allowed: false, reason: Invalid}
";

fn saved_forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = text.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{crlf}").encode_utf16().flat_map(bytes).collect();
    let value: Value = serde_saphyr::from_str(text).unwrap();
    let indented: Vec<_> = text.lines().map(|line| format!("  {line}\n")).collect();
    vec![
        ("CRLF", crlf.clone().into()),
        ("CR", text.replace('\n', "\r").into()),
        ("a byte order mark", format!("\u{feff}{text}").into()),
        ("a byte order mark before a later document", format!("# first\n---\n\u{feff}{text}").into()),
        ("UTF-16 from PowerShell", utf16(u16::to_le_bytes)),
        ("big-endian UTF-16", utf16(u16::to_be_bytes)),
        ("no final line break", text.trim_end().into()),
        ("comments", format!("# é\n{}# end", text.replacen('\n', " # why\n\n", 2)).into()),
        ("empty documents", format!("---\n---\n# none\n--- # here\n{text}...\n---\nnull\n---\n").into()),
        ("a version directive", format!("%YAML 1.1\n---\n{text}").into()),
        ("indented as a whole", indented.concat().into()),
        ("JSON", value.to_string().into()),
        ("JSON with tabs and CRLF", format!("\u{feff}{value:#}").replace("\n  ", "\r\n\t").into()),
    ]
}

#[test]
fn a_contract_and_a_manifest_give_the_same_verdict_however_they_are_saved() {
    let clean = || Sandbox::new().with("widget.yaml", MANIFEST);
    let expected = clean().admit("-f widget.yaml -o json").exits(1).prints("größe\\ntwo\\n");
    for (file, text) in [("contract.yaml", CONTRACT), ("widget.yaml", MANIFEST)] {
        for (form, bytes) in saved_forms(text) {
            assert_eq!(clean().with(file, bytes).admit("-f widget.yaml -o json"), expected, "{file}: {form}");
        }
    }
}

#[test]
fn a_suite_passes_however_it_is_saved() {
    for (form, bytes) in saved_forms(SUITE) {
        let run = Sandbox::new().with("widget.yaml", MANIFEST).with("suite.yaml", bytes).run("test suite.yaml");
        assert!(run.status == Some(0) && run.stdout.contains("1 passed"), "{form}: {run:?}");
    }
}

fn read(data: &str) -> (Value, Run) {
    let manifest = format!("apiVersion: v1\nkind: Anything\ndata: {data}\n");
    let run = Sandbox::new().with("m.yaml", manifest).admit("-f m.yaml -o json").exits(0);
    (run.lines()[0]["object"]["data"].clone(), run)
}

#[test]
fn scalars_have_the_types_that_kubectl_gives_them() {
    assert_eq!(read("[yes, No, on, OFF, y, 'yes', yEs]").0, json!([true, false, true, false, true, "yes", "yEs"]));
    assert_eq!(read("[0644, 0o17, 0x1F, 1_000, 089, 1.0, 1e3, 1.50]").0, json!([420, 15, 31, 1000, 89, 1, 1000, 1.5]));
    assert_eq!(read("[12:30, 2026-01-01, 1.2.3, ~, !!str 5]").0, json!(["12:30", "2026-01-01", "1.2.3", null, "5"]));
    assert_eq!(read("{on: 1, 0x10: 2}").0, json!({"true": 1, "16": 2}));
}

#[test]
fn anchors_and_merges_are_expanded() {
    let (value, run) = read("[&base {a: 1, b: 2}, *base, {<<: *base, b: 3}]");
    assert_eq!(value, json!([{"a": 1, "b": 2}, {"a": 1, "b": 2}, {"a": 1, "b": 3}]));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn what_kubectl_silently_loses_is_read_the_same_way_with_a_warning() {
    for (data, expected, warning) in [
        ("\n  a: 1\n  a: 2", json!({"a": 2}), "duplicate key, first on line 4"),
        ("\n  \u{a0}a: 1", json!({"\u{a0}a": 1}), "starts with a no-break space"),
        ("{b: 3, <<: {b: 2}}", json!({"b": 2}), "this merge replaces `b`"),
        ("123456789012345678901234", json!(1.234_567_890_123_456_8e23), "does not fit in 64 bits"),
    ] {
        let (value, run) = read(data);
        assert_eq!(value, expected);
        run.remarks(warning).remarks("--> m.yaml:");
    }
}

#[test]
fn a_duplicate_key_in_json_is_a_warning_too() {
    let manifest = r#"{"apiVersion": "example.com/v1", "kind": "Widget", "spec": {"tier": "gold", "tier": "tin"}}"#;
    Sandbox::new().with("w.json", manifest).admit("-f w.json").exits(1).remarks("duplicate key");
}

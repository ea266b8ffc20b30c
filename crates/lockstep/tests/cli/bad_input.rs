//! Bad input gets a message that names the cause and the line.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use crate::support::{CONTRACT, Run, Sandbox, binary, widget, yaml};

const HEAD: &str = "apiVersion: example.com/v1\nkind: Widget\n";

fn manifest(content: impl AsRef<[u8]>) -> Run {
    Sandbox::new().with("m.yaml", content).admit("-f m.yaml")
}

fn contract(from: &str, to: &str) -> Run {
    let sandbox = Sandbox::new().with("contract.yaml", CONTRACT.replace(from, to));
    sandbox.with("m.yaml", yaml(&[widget("w", "gold")])).admit("-f m.yaml")
}

#[test]
fn broken_yaml_is_placed_and_explained() {
    for (rest, place, cause) in [
        ("spec:\n\ttier: gold\n", "m.yaml:4:", "tab"),
        ("spec: {tier: gold\n", "m.yaml:", "not valid YAML"),
        ("spec:\n  tier: {{ .Values.tier }}\n", "m.yaml:4:", "render it first"),
        ("spec:\u{a0}{}\nstatus: {}\n", "m.yaml:", "no-break spaces"),
        ("```\n", "m.yaml:3:1", "Markdown fences"),
        ("spec: *missing\n", "m.yaml:3:7", "anchor"),
        ("spec: &self [*self]\n", "m.yaml:3:14", "inside the value that it stands for"),
        ("spec: .inf\n", "m.yaml:3:7", "not a number that JSON can hold"),
        ("spec: [x:, z:]\n", "m.yaml:3:9", "put the value in quotes"),
        ("spec: {rule: !self.a, message: b}\n", "m.yaml:3:14", "as a tag"),
        ("spec: 'a\n\nb: c\n", "m.yaml:5:", "that starts on line 3"),
        ("spec: é\u{7f}\n", "m.yaml:3:8", "control characters"),
        ("---- spec\n", "m.yaml:3:4", "only a comment may follow"),
        ("...\nspec: 1\n", "m.yaml:4:1", "not valid YAML"),
        ("metadata: {name: 2048}\n", "m.yaml:3:12", "metadata.name must be a string"),
    ] {
        manifest(format!("{HEAD}{rest}")).fails_with(&[place, cause]);
    }
}

#[test]
fn broken_json_is_placed() {
    manifest("{\n  // why\n  \"kind\": \"Widget\"\n}").fails_with(&["m.yaml:", "JSON has no comments"]);
    manifest("{\n  \"kind\": \"Widget\"\n  \"spec\": {}\n}").fails_with(&["m.yaml:3:", "not valid JSON"]);
    manifest("{\n  \"kind\": \"Wid").fails_with(&["m.yaml:2:", "not valid JSON"]);
}

#[test]
fn a_document_that_is_no_object_is_an_error() {
    manifest("Error: chart not found\n").fails_with(&["needs `apiVersion`", "m.yaml:1:1"]);
    manifest(format!("{HEAD}---\n- 1\n")).fails_with(&["a bare list", "m.yaml:4:1"]);
}

#[test]
fn another_encoding_is_an_error_that_says_how_to_save_the_file() {
    manifest([HEAD.as_bytes(), b"note: gr\xf6\xdfe\n"].concat()).fails_with(&["m.yaml:3:9", "save the file as UTF-8"]);
    let unmarked: Vec<u8> = HEAD.encode_utf16().flat_map(u16::to_le_bytes).collect();
    manifest(unmarked).fails_with(&["m.yaml:1:", "save the file as UTF-8"]);
}

#[test]
fn an_alias_bomb_is_refused_without_being_expanded() {
    let levels: Vec<_> = (1..40).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    manifest(format!("{HEAD}a0: &a0 lol\n{}", levels.concat())).fails_with(&["aliases in this file expand to more"]);
}

#[test]
fn deep_nesting_is_refused() {
    manifest(format!("{HEAD}spec:\n{}x", "- ".repeat(100_000))).fails_with(&["nested more than 128 levels"]);
    manifest(format!("{HEAD}spec: {}", "[".repeat(100_000))).fails_with(&["m.yaml:3:"]);
    manifest("{\"a\":".repeat(100_000)).fails_with(&["m.yaml:1:", "nested more than 128 levels"]);
}

#[test]
fn a_huge_or_endless_file_is_refused() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("huge.yaml")).unwrap().set_len(1 << 32).unwrap();
    sandbox.admit("-f huge.yaml").fails_with(&["cannot read huge.yaml", "larger than 64 MiB"]);
    sandbox.admit("-f /dev/zero").fails_with(&["larger than 64 MiB"]);
    manifest("\n".repeat(5_000_000)).fails_with(&["more than 4000000 lines"]);
    manifest(format!("{HEAD}spec: [{}]", "{},".repeat(300_000))).fails_with(&["m.yaml:3:", "more than 250000 maps"]);
}

#[cfg(target_os = "linux")]
#[test]
fn eight_megabytes_of_json_are_judged_or_refused_within_a_gibibyte() {
    let under_a_cap = |item: &str, count: usize| {
        let (items, padding) = (vec![item; count].join(","), "x".repeat(8_000_000 - (item.len() + 1) * count));
        let head = r#""apiVersion": "example.com/v1", "kind": "Widget""#;
        let sandbox =
            Sandbox::new().with("m.json", format!(r#"{{{head}, "a": "{padding}", "spec": {{"items": [{items}]}}}}"#));
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -v 1048576 && exec "$0" admit -c contract.yaml -f m.json"#, &binary()]);
        Run::of(shell.current_dir(sandbox.path("")), b"")
    };
    under_a_cap("0", 4_000_000).fails_with(&["more than 2000000 values"]);
    under_a_cap(r#"{"a":1}"#, 1_000_000).fails_with(&["more than 250000 maps"]);
    under_a_cap(r#"{"a":"{,["}"#, 249_000).exits(0).prints("1 admitted");
}

#[test]
fn a_path_with_nothing_to_read_is_an_error() {
    let sandbox = Sandbox::new().with("docs/README.md", "").with("m.yaml", HEAD);
    sandbox.admit("-f gone.yaml").fails_with(&["cannot read gone.yaml", "No such file"]);
    sandbox.admit("-f docs").fails_with(&["docs has no .yaml, .yml or .json file"]);
    sandbox.run("admit -c m.yaml -f m.yaml").fails_with(&["m.yaml holds no document with `kind: FieldContract`"]);
    sandbox.pipe(CONTRACT, "admit -c - -f -").fails_with(&["`-` can be given only once"]);
    sandbox.admit("-c contract.yaml -f m.yaml").fails_with(&["`widgets` is already at contract.yaml:1"]);
}

#[test]
fn an_unquoted_negation_is_not_silently_another_rule() {
    contract("rule: self in", "rule: !has(parent.x) && self in").fails_with(&["contract.yaml:18:", "in quotes"]);
    contract("rule: self in ['gold', 'silver']", "rule: !params.off").fails_with(&["contract.yaml:18:13", "as a tag"]);
}

#[test]
fn the_caret_is_at_the_fault_inside_an_expression_in_every_yaml_style() {
    for (rule, place) in [
        ("self == objetc.x", "contract.yaml:18:21"),
        ("'self == ''é'' || objetc.x'", "contract.yaml:18:31"),
        ("\"self == \\\"\\u00e9\\\" || objetc.x\"", "contract.yaml:18:36"),
        ("&a !!str 'self == objetc.x'", "contract.yaml:18:31"),
        ("|\n        self == 'a'\n          || objetc.x", "contract.yaml:20:14"),
        (">-\n        self == 'a'\n        || objetc.x", "contract.yaml:20:12"),
    ] {
        contract("self in ['gold', 'silver']", rule).fails_with(&[place, "objetc", "^"]);
    }
}

#[test]
fn a_mistyped_key_is_placed() {
    contract("updatePolicy:", "updatePolcy:").fails_with(&["contract.yaml:16:5", "updatePolcy"]);
}

#[test]
fn text_from_a_file_cannot_steer_the_terminal() {
    let hostile = widget("w\u{1b}]0;title\u{7}\u{9b}\u{202e}\nadmitted: all", "tin\u{9b}\u{202e}");
    let sandbox = Sandbox::new().with("m.json", hostile.to_string()).with("bad.yaml", "a: [\u{1b}[2J\u{202e}");
    let case = json!({"name": hostile["metadata"]["name"], "create": hostile, "expect": {"allowed": true, "warnings": ["\u{9b}"]}});
    let suite = json!({"apiVersion": "lockstep.dev/v1alpha1", "kind": "FieldContractTest", "contract": "contract.yaml", "cases": [case]});
    let sandbox = sandbox.with("suite.json", suite.to_string()).with("sub/\u{9b}.yaml", "{{ a }}");
    let sandbox = sandbox.with("typo.yaml", CONTRACT.replace("path:", "\"\\e\\u202e\":"));
    let admit = ["-f m.json --explain", "-f m.json -o json", "-f bad.yaml", "-f sub", "-f m.json --param \u{9b}=1"];
    let others = ["test suite.json", "lint -c typo.yaml", "lint -c typo.yaml -o json"];
    for run in admit.map(|flags| sandbox.admit(flags)).into_iter().chain(others.map(|line| sandbox.run(line))) {
        let output = run.stdout + &run.stderr;
        assert!(!output.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{output:?}");
        assert!(!output.is_empty() && !output.contains("\nadmitted"), "{output:?}");
    }
    assert_eq!(sandbox.admit("-f m.json -o json").lines()[0]["object"], hostile);
}

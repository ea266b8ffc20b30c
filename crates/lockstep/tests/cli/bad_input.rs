//! Bad input gets a message that names the cause and the line.

use std::fs::File;

use crate::support::{CONTRACT, Run, Sandbox, widget, yaml};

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
    manifest("{\"a\":".repeat(100_000)).fails_with(&["m.yaml:1:", "recursion limit"]);
}

#[test]
fn a_huge_or_endless_file_is_refused() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("huge.yaml")).unwrap().set_len(1 << 32).unwrap();
    sandbox.admit("-f huge.yaml").fails_with(&["cannot read huge.yaml", "larger than 64 MiB"]);
    sandbox.admit("-f /dev/zero").fails_with(&["larger than 64 MiB"]);
    manifest(format!("{HEAD}spec: [{}]", "1,".repeat(5_000_000))).fails_with(&["more than 4000000 lines and items"]);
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
    let hostile = widget("w\u{1b}]0;title\u{7}\u{9b}\u{202e}\nadmitted: all", "tin");
    let sandbox = Sandbox::new().with("m.json", hostile.to_string()).with("bad.yaml", "a: [\u{1b}[2J\u{202e}");
    for arguments in ["-f m.json --explain", "-f m.json -o json", "-f bad.yaml"] {
        let run = sandbox.admit(arguments);
        let output = run.stdout + &run.stderr;
        assert!(!output.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{output:?}");
        assert!(!output.is_empty() && !output.contains("\nadmitted"), "{output:?}");
    }
    assert_eq!(sandbox.admit("-f m.json -o json").lines()[0]["object"], hostile);
}

//! Lockstep reads a file as the object that kubectl would send.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use lockstep_e2e::{Answer, fixtures, tool};
use serde_json::{Value, json};

use crate::admit;

const HEAD: &str = "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g}\n";
const NO_CLUSTER: &str = "/dev/null";

const SCALARS: &str = "\
    y Y yes Yes YES yEs n N no No NO on On ON oN off Off OFF true True TRUE tRUE false ~ null Null NULL nULL \
    0 -0 +0 00 0644 -0644 +0644 0o644 0O644 089 08.5 0x1F 0X1f -0x1F 0x 0xG 0b101 -0b101 0b2 1_000 1__0 _1 1_ 0_7 \
    1. .5 -.5 +.5 ._5 .5_0 1.0 1.50 1e3 1E3 1e+3 1e-3 1.5e3 1e e3 1e400 1e21 -0.0 1.2.3 . + +inf -inf +Infinity -nan inf NaN \
    9223372036854775807 -9223372036854775808 9007199254740993 12:30 1:2:3 2026-01-01 2026-01-01T00:00:00Z 1,000 1Gi 5m = <<";

const SHAPES: [&str; 20] = [
    "[wget, -O, -, x, -]",
    "\"a\"# note",
    "{a: 1}# note",
    "|# note\n  a",
    "[a,\tb,\n\tc]",
    "[\na,\n\"b\nc\"\n]",
    "[a:b, 80:80, {a:b}, {\"a\":b}]",
    "a\t# note",
    "{on: 1, n: 2, 0x10: 3, 1.5: 4, 010: 5, '010': 6}",
    "\n  a: 1\n  a: 2",
    "\n  a: {x: 1}\n  a: {y: 2}",
    "[&a {x: 1, z: 2}, *a, {<<: *a, z: 3}, {z: 3, <<: *a}]",
    "[&a {x: 1}, &b {x: 2, z: 2}, {<<: [*a, *b]}, {'<<': *a}]",
    "[!!str 5, !!int '5', !!float 5, !!bool 'yes', !!binary aGk=]",
    "|\n  a\n\n   b\n\n",
    ">-\n  a\n  b\n\n  c",
    "|+\r\n  a\r\n\r\n",
    "a\n  b # c",
    "[\"\\u00e9\\x41\\t\\e\", 'it''s', \"a\n  b\"]",
    "{a: , b: '', c: [], d: {}}",
];

fn read_by_kubectl(manifest: &str) -> Result<Answer> {
    let mut kubectl = Command::new(tool("kubectl")?);
    kubectl.args("patch --local -f - --type=json -p [] -o json".split(' ')).env("KUBECONFIG", NO_CLUSTER);
    Ok(Answer::of(&mut kubectl, manifest))
}

fn read_by_lockstep(manifest: &str) -> Result<Answer> {
    let contract =
        fixtures::contract("other", "Widget", json!({"fields": [{"name": "a", "path": "a", "required": true}]}));
    admit(&contract, manifest, "", Path::new(NO_CLUSTER))
}

fn assert_read_alike(manifest: &str) -> Result<()> {
    let documents = |answer: Answer| -> Result<Vec<Value>> {
        Ok(serde_json::Deserializer::from_str(&answer.ok()?.stdout).into_iter().collect::<Result<_, _>>()?)
    };
    let theirs = Value::from(documents(read_by_kubectl(manifest)?)?);
    let ours = documents(read_by_lockstep(manifest)?)?.into_iter().map(|mut line| line["object"].take()).collect();
    assert_eq!(json_patch::diff(&theirs, &ours).to_string(), "[]", "kubectl read {theirs}");
    Ok(())
}

#[test]
fn unquoted_scalars_get_the_types_that_kubectl_gives_them() -> Result<()> {
    let entries: Vec<_> = SCALARS.split(' ').map(|scalar| format!("  '{scalar}': {scalar}\n")).collect();
    assert_read_alike(&format!("{HEAD}data:\n{}", entries.concat()))
}

#[test]
fn keys_merges_tags_and_blocks_are_read_as_kubectl_reads_them() -> Result<()> {
    let entries: Vec<_> = SHAPES.iter().enumerate().map(|(index, shape)| format!("shape{index}: {shape}\n")).collect();
    assert_read_alike(&format!("{HEAD}{}", entries.concat()))
}

#[test]
fn a_file_is_cut_into_the_documents_that_kubectl_sees() -> Result<()> {
    let separators = ["---# Source: a.yaml\n", "--- # note\r\n", "---\t\n\u{feff}", "...\n---\n---\n", "---\u{a0}\n"];
    let documents: String = separators.map(|separator| format!("{HEAD}text: |+\n  a\n\n{separator}")).concat();
    assert_read_alike(&format!("{documents}{HEAD}text: |\n  no final line break"))
}

/// What kubectl reads and libyaml does not must be an error, never another object.
#[test]
fn what_is_not_read_as_kubectl_reads_it_is_an_error_with_its_line() -> Result<()> {
    for line in ["a: [x:, z:]", "a: {x:, z:}", "a: \"\\'\"", "a: [!x, y]", "a: !x y"] {
        let manifest = format!("{HEAD}{line}\n");
        read_by_kubectl(&manifest)?.ok()?;
        read_by_lockstep(&manifest)?.refused(&["<stdin>:4:"])?;
    }
    Ok(())
}

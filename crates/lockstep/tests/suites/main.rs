//! `lockstep test` itself, and the suites that it runs: the catalogue's, and those that hold the engine to the manual.
#![cfg(test)]

mod catalogue;
mod compilation;
mod engine;
mod examples;
mod expressions;
mod mistakes;
mod misuse;
mod reports;
mod spellings;
mod steps;
#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "shared with the other tests of the command line")]
mod support;
mod upstream;

use std::path::Path;

use lockstep_core::{Contract, Faults};
use serde_json::{Value, json};

use support::{Run, Sandbox};

/// A suite for the sandbox's contract. Its cases start on line 6.
fn suite(cases: &str) -> String {
    format!(
        "apiVersion: lockstep.dev/v1alpha1\nkind: FieldContractTest\ncontract: contract.yaml\n\
         base: {{apiVersion: example.com/v1, kind: Widget, metadata: {{name: demo}}}}\ncases:\n{cases}\n"
    )
}

fn run_cases(cases: &str) -> Run {
    Sandbox::new().with("tests.yaml", suite(cases)).run("test tests.yaml")
}

/// Runs suites that are in the repository.
fn run_path(path: impl AsRef<Path>, flags: &str) -> Run {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command(&format!("test {flags}")).current_dir(support::repository()).arg(path.as_ref()), &[])
}

/// Compiles a spec, which targets Widgets unless it says otherwise.
fn compile(mut spec: Value) -> Result<Contract, Faults> {
    if spec.get("targets").is_none() {
        spec["targets"] = json!([{"apiVersion": "example.com/v1", "kind": "Widget"}]);
    }
    let metadata = json!({"name": "widgets"});
    Contract::from_manifest(
        &json!({"apiVersion": "lockstep.dev/v1alpha1", "kind": "FieldContract", "metadata": metadata, "spec": spec}),
    )
}

fn widget(spec: &Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "demo"}, "spec": spec})
}

/// Fails with every row of a table that is wrong, and not only the first.
#[track_caller]
fn check_all<T>(rows: impl IntoIterator<Item = T>, check: impl Fn(T) -> Result<(), String>) {
    let results: Vec<_> = rows.into_iter().map(check).collect();
    assert!(!results.is_empty(), "the table is empty");
    let wrong: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    assert!(wrong.is_empty(), "{} rows are wrong:\n{}", wrong.len(), wrong.join("\n"));
}

//! Where suites are found, and how their steps are played.

use std::fs;

use crate::suite;
use crate::support::{Sandbox, repository};

const GOOD: &str = "- {name: good, create: {}, expect: {allowed: true}}";

#[test]
fn the_example_in_the_manual_passes() {
    let read = |path| fs::read_to_string(repository().join(path)).unwrap();
    let manual = read("docs/testing.md");
    let (example, _) = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap();
    let contract = read("config/contracts/kserve-deployment-mode/contract.yaml");
    Sandbox::new().with("contract.yaml", contract).pipe(example, "test -").exits(0).prints("3 passed");
}

#[test]
fn the_example_in_the_help_passes() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("test --help").exits(0).stdout;
    sandbox.pipe(help.split_once("A suite:\n").unwrap().1, "test -").exits(0).prints("1 passed");
}

#[test]
fn folders_are_searched_to_any_depth_and_each_file_runs_once() {
    let deep = suite(GOOD).replace("contract.yaml", "../../contract.yaml");
    Sandbox::new()
        .with("two.yaml", [suite(GOOD), suite(GOOD)].join("---\n"))
        .with("a/b/deep.yml", deep)
        .with("a/role.yaml", "kind: Role")
        .run("test . two.yaml a")
        .exits(0)
        .prints("3 passed, 0 failed");
}

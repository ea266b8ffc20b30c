//! The catalogue against other projects' real `crds/` and `samples/`, which are not in the repository.
//! `make test-upstream` runs these tests on the folder that `LOCKSTEP_UPSTREAM` names.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, repository};

fn upstream(part: &str) -> PathBuf {
    Path::new(&std::env::var_os("LOCKSTEP_UPSTREAM").expect("LOCKSTEP_UPSTREAM is not set")).join(part)
}

/// Runs a command on the whole catalogue, with flags that each take a path.
fn run(sandbox: &Sandbox, command: &str, paths: &[(&str, &Path)]) -> Run {
    let mut command = sandbox.command(command);
    command.arg("-c").arg(repository().join("config/contracts"));
    for (flag, path) in paths {
        command.arg(flag).arg(path);
    }
    Run::of(&mut command, &[])
}

#[test]
#[ignore = "needs the real samples in LOCKSTEP_UPSTREAM"]
fn every_real_sample_can_be_created_and_then_applied_again() {
    let files = walkdir::WalkDir::new(upstream("samples")).into_iter().map(Result::unwrap);
    let files: Vec<_> = files.filter(|entry| entry.file_type().is_file()).collect();
    assert!(!files.is_empty());
    for file in files {
        let sandbox = Sandbox::new();
        let created = run(&sandbox, "admit -o json", &[("-f", file.path())]).exits(0).stdout;
        let verdicts: Vec<Value> = created.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let stored: Vec<_> = verdicts.iter().map(|verdict| verdict["object"].to_string()).collect();
        assert!(!stored.is_empty(), "no contract judged {}", file.path().display());

        let sandbox = sandbox.with("stored.json", stored.join("\n"));
        let applied = run(&sandbox, "admit -o json -f stored.json --old stored.json", &[]).exits(0).stdout;
        assert_eq!(applied.lines().count(), verdicts.len());
        for (created, applied) in verdicts.iter().zip(applied.lines()) {
            let applied: Value = serde_json::from_str(applied).unwrap();
            assert_eq!(applied["object"], created["object"], "{}", file.path().display());
            assert_eq!([&created["warnings"], &applied["warnings"]], [&json!([]); 2], "{}", file.path().display());
        }
    }
}

#[test]
#[ignore = "needs the real CRDs and samples in LOCKSTEP_UPSTREAM"]
fn the_catalogue_lints_clean_against_the_real_crds_with_and_without_samples() {
    let (sandbox, crds, samples) = (Sandbox::new(), upstream("crds"), upstream("samples"));
    run(&sandbox, "lint", &[("--crd", &crds)]).exits(0);
    run(&sandbox, "lint", &[("--crd", &crds), ("-f", &samples)]).exits(0);
}

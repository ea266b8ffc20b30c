//! `lockstep test`: plays suites of writes through the engine, and compares the answers with what they expect.

mod case;
mod coverage;
mod expect;
mod format;
mod junit;
mod report;
mod runner;
mod store;
mod suite;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use coverage::Coverage;
use report::Totals;
pub use store::merge_patch;

use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  lockstep test tests.yaml
  lockstep test contracts/ --junit report.xml --fail-untripped

A suite:
  apiVersion: lockstep.dev/v1alpha1
  kind: FieldContractTest
  contract: contract.yaml
  base: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}}
  cases:
  - name: the tier cannot change
    stored: {spec: {tier: gold}}
    update: {spec: {tier: silver}}
    expect: {allowed: false, reason: Immutable}";

/// Run suites of creates, updates and deletes against a contract, with no cluster
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files or folders that hold suites; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Exit with 1 if a contract has a rule that no case tripped
    #[arg(long)]
    fail_untripped: bool,
    /// Also list the cases that pass
    #[arg(short, long)]
    verbose: bool,
}

pub fn run(Args { paths, junit, fail_untripped, verbose }: Args) -> Result<Exit> {
    let mut coverage = Coverage::default();
    let mut suites = runner::run_all(&paths, &mut coverage);
    // A case stops at its first failure, so until all pass the list would mislead.
    let all_pass = matches!(Totals::of(&suites), Totals { failed: 0, errors: 0, .. });
    let untripped = if all_pass { coverage.untripped() } else { Vec::new() };
    let printed = report::print(&suites, &untripped, verbose);

    if fail_untripped && !untripped.is_empty() {
        suites.push(report::as_failures(&untripped));
    }
    if let Some(file) = junit {
        std::fs::write(&file, junit::render(&suites)?).with_context(|| format!("cannot write {}", file.display()))?;
    }
    printed?;
    match Totals::of(&suites) {
        Totals { errors: 1.., .. } => bail!("not every case could be run"),
        Totals { failed: 1.., .. } => Ok(Exit::Found),
        _ => Ok(Exit::Clean),
    }
}

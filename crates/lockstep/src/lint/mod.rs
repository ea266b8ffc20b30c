//! `lockstep lint`: what does not compile, and what compiles but will hurt.

mod report;
mod suite;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lockstep_core::Contract;
use lockstep_core::kinds::is_built_in;
use lockstep_core::lint::{self, Finding};
use lockstep_core::spec::Target;
use serde_json::Value;

use self::report::{Format, LintReport, Problem};
use crate::exit::Exit;
use crate::input::{self, Document, Param};

const EXAMPLES: &str = "\
Examples:
  lockstep lint -c contract.yaml
  lockstep lint -c contracts/ --crd crds/ -o json
  lockstep lint -c contract.yaml -f sample.yaml > stuck.yaml; lockstep test stuck.yaml";

/// Find what does not compile in contracts, and what compiles but will hurt
///
/// Findings go to standard error. If the search around a sample finds an object that can never conform, standard output
/// gets a suite that shows it. Each path is a file, a folder, or - for standard input.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The contracts
    #[arg(short, long = "contract", value_name = "PATH", required = true, num_args = 1..)]
    contracts: Vec<PathBuf>,
    /// The targets' CRDs, to check paths, types, records and /scale against
    #[arg(long = "crd", value_name = "PATH", num_args = 1..)]
    crds: Vec<PathBuf>,
    /// Sample objects, to search around for stored states that can never conform
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    samples: Vec<PathBuf>,
    /// The seed of that search
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    seed: u64,
    /// Replace a value in `spec.params`
    #[arg(long = "param", value_name = "KEY=YAML")]
    params: Vec<Param>,
    /// With `json`, standard output holds one line for each finding
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let documents = input::read_contracts(&args.contracts, &args.params)?;
    let (crds, samples) = (input::read_objects(&args.crds)?, input::read_objects(&args.samples)?);
    let crds: Vec<_> =
        crds.iter().map(|crd| &crd.value).filter(|crd| crd["kind"] == "CustomResourceDefinition").collect();
    let samples: Vec<_> = samples.iter().map(|sample| &sample.value).collect();

    let mut report = LintReport::default();
    let mut compiled = Vec::new();
    for document in &documents {
        match input::compile(document) {
            Ok(contract) => compiled.push((document, contract)),
            Err(faults) => report.problems.extend(faults.0.into_iter().map(|fault| Problem::fault(document, fault))),
        }
    }
    if compiled.len() == documents.len() {
        // A file that nothing is checked against would make a clean result look like more than it is.
        let any = |is_used: &dyn Fn(&Contract) -> bool| compiled.iter().any(|(_, contract)| is_used(contract));
        let has_crd = |contract: &Contract| contract.spec().targets.iter().any(|target| is_defined(&crds, target));
        ensure!(
            args.crds.is_empty() || any(&has_crd),
            "--crd holds no CustomResourceDefinition of a kind that the contracts target"
        );
        let has_sample = |contract: &Contract| samples.iter().any(|sample| contract.targets(sample));
        ensure!(args.samples.is_empty() || any(&has_sample), "-f holds no object of a kind that the contracts target");
    }

    for (index, (document, contract)) in compiled.iter().enumerate() {
        let mut findings = lint::advise(contract, &lint::check_targets(contract, &crds), &samples);
        // A quarrel is told once, in the later contract; a default that the other refuses, where it is written.
        for (position, (_, other)) in compiled.iter().enumerate() {
            let is_told_here = |finding: &Finding| position < index || !finding.place.ends_with("path");
            findings.extend(lint::check_overlap(contract, other).into_iter().filter(is_told_here));
        }
        for finding in &findings {
            report.add(document, finding);
        }
        let unchecked: BTreeSet<_> =
            contract.spec().targets.iter().filter_map(|target| why_unchecked(&crds, target)).collect();
        report.notes.extend(unchecked.iter().map(|why| format!("{}: {why}", contract.name())));
        search(document, contract, &samples, &crds, args.seed, &mut report);
    }
    report.print(args.output, documents.len())?;
    Ok(if report.problems.is_empty() { Exit::Clean } else { Exit::Found })
}

/// Says so if a custom kind's CRD was not given.
fn why_unchecked(crds: &[&Value], target: &Target) -> Option<String> {
    let is_unchecked = !is_defined(crds, target) && !is_built_in(target.group());
    is_unchecked.then(|| format!("the schema of {} was not checked; give its CRD with --crd", target.kind))
}

fn is_defined(crds: &[&Value], target: &Target) -> bool {
    crds.iter().any(|crd| lint::defines(crd, target))
}

fn search(
    document: &Document,
    contract: &Contract,
    samples: &[&Value],
    crds: &[&Value],
    seed: u64,
    report: &mut LintReport,
) {
    let (mut is_cut_short, mut doubt) = (false, None);
    for sample in samples.iter().filter(|sample| contract.targets(sample)) {
        let search = lint::search_within(contract, sample, seed, crds);
        report.states += search.states;
        is_cut_short |= search.is_cut_short;
        doubt = doubt.or(search.doubt);
        if let Some(stuck) = search.stuck {
            let suite = Some(suite::showing(&stuck));
            return report.problems.push(Problem { suite, ..Problem::finding(document, &stuck.finding) });
        }
    }
    if let Some(doubt) = doubt {
        report.add(document, &doubt);
    }
    report.notes.extend(
        is_cut_short.then(|| format!("{}: the search reached its bound with states left to try", contract.name())),
    );
}

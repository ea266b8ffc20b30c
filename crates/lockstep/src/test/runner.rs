//! Finds suites and plays their cases.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, anyhow, bail};

use super::case::Case;
use super::coverage::Coverage;
use super::format;
use super::report::{CaseResult, Status, SuiteResult};
use super::suite::Suite;
use crate::input::{self, Document};

/// Runs every suite under the paths. What cannot be run is a result too, and stops nothing else.
pub fn run_all(paths: &[PathBuf], coverage: &mut Coverage) -> Vec<SuiteResult> {
    let (mut results, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let files = match input::read_each(path) {
            Ok(files) => files,
            Err(error) => {
                results.push(SuiteResult::unreadable(path, error));
                continue;
            }
        };
        let mut holds_only_other_manifests = true;
        for (file, found) in files {
            let found = found.map(|found| found.into_iter().filter(format::is_suite).collect::<Vec<_>>());
            holds_only_other_manifests &= found.as_ref().is_ok_and(Vec::is_empty);
            if !seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                continue;
            }
            match found {
                Ok(documents) => results.extend(documents.iter().map(|document| {
                    run(&file, document, coverage).unwrap_or_else(|error| SuiteResult::unreadable(&file, error))
                })),
                Err(error) => results.push(SuiteResult::unreadable(&file, error)),
            }
        }
        if holds_only_other_manifests {
            let error = anyhow!("{} holds no document with `kind: FieldContractTest`", path.display());
            results.push(SuiteResult::unreadable(path, error));
        }
    }
    results
}

fn run(file: &Path, document: &Document, coverage: &mut Coverage) -> Result<SuiteResult> {
    let written = format::Suite::read(document)?;
    let suite = Suite::load(file, document, &written)?;
    let Some(cases) = written.cases.filter(|cases| !cases.is_empty()) else {
        bail!(document.diagnostic("cases", "this suite has no cases"));
    };
    coverage.watch(&suite.contract, &*suite.compile(&suite.contract)?);

    let mut lines_by_name = HashMap::new();
    let cases = cases.into_iter().enumerate().map(|(index, case)| {
        let started = Instant::now();
        let case = document.part(&format!("cases[{index}]"), case);
        let name = case.value["name"].as_str().map_or_else(|| format!("case {}", index + 1), str::to_owned);
        let status = match lines_by_name.insert(name.clone(), case.line()) {
            Some(line) => Err(case.diagnostic("name", format!("the case on line {line} has the same name")).into()),
            None => Case::load(&suite, &case).and_then(|case| case.play(coverage)),
        };
        CaseResult { name, line: case.line(), time: started.elapsed(), status: status.unwrap_or_else(Status::Error) }
    });
    Ok(SuiteResult { file: document.file().to_owned(), cases: cases.collect() })
}

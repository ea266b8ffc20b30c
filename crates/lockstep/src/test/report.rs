//! The results of a run, and their form on a terminal.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use lockstep_core::escape_controls;

use super::coverage::Untripped;
use super::expect::Mismatch;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const NOTE: Style = AnsiColor::Yellow.on_default().bold();

pub struct SuiteResult {
    pub file: String,
    pub cases: Vec<CaseResult>,
}

pub struct CaseResult {
    pub name: String,
    pub line: usize,
    pub time: Duration,
    pub status: Status,
}

pub enum Status {
    Passed,
    Failed {
        /// The number and line of the step, in a case with several.
        step: Option<(usize, usize)>,
        mismatches: Vec<Mismatch>,
    },
    /// The case is wrongly written, and could not be run.
    Error(anyhow::Error),
}

impl SuiteResult {
    /// A suite or a path with no case that could be run.
    pub fn unreadable(path: &Path, error: anyhow::Error) -> Self {
        let case = CaseResult::without_place("the suite can be read".to_owned(), Status::Error(error));
        Self { file: path.display().to_string(), cases: vec![case] }
    }
}

impl CaseResult {
    fn without_place(name: String, status: Status) -> Self {
        Self { name, line: 0, time: Duration::ZERO, status }
    }
}

/// The rules as failed cases, so that a CI report that fails for them says why.
pub fn as_failures(untripped: &[Untripped]) -> SuiteResult {
    let fail = |rule: &Untripped| {
        let expected = vec![format!("a case that trips the rule at {}", rule.place)];
        let mismatches = vec![Mismatch { what: "coverage", expected, actual: Vec::new() }];
        CaseResult::without_place(rule.description.clone(), Status::Failed { step: None, mismatches })
    };
    SuiteResult { file: "untripped rules".to_owned(), cases: untripped.iter().map(fail).collect() }
}

#[derive(Default)]
pub struct Totals {
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub time: Duration,
}

impl Totals {
    pub fn of(suites: &[SuiteResult]) -> Self {
        let mut totals = Self::default();
        for case in suites.iter().flat_map(|suite| &suite.cases) {
            totals.time += case.time;
            *match case.status {
                Status::Passed => &mut totals.passed,
                Status::Failed { .. } => &mut totals.failed,
                Status::Error(_) => &mut totals.errors,
            } += 1;
        }
        totals
    }
}

/// Expected against actual, as lines that are safe for a terminal.
pub fn explain(step: Option<(usize, usize)>, mismatches: &[Mismatch]) -> Vec<String> {
    let mut lines = Vec::from_iter(step.map(|(number, line)| format!("step {number}, on line {line}")));
    for Mismatch { what, expected, actual } in mismatches {
        lines.push((*what).to_owned());
        for (label, side) in [("expected:", expected), ("actual:", actual)] {
            lines.push(format!("  {label:<9} {}", escape_controls(side.first().map_or("none", String::as_str))));
            lines.extend(side.iter().skip(1).map(|line| format!("  {:<9} {}", "", escape_controls(line))));
        }
    }
    lines
}

pub fn print(suites: &[SuiteResult], untripped: &[Untripped], verbose: bool) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    for suite in suites {
        for CaseResult { name, line, status, .. } in &suite.cases {
            let title = format!("{}:{line}: {}", escape_controls(&suite.file), escape_controls(name));
            match status {
                Status::Passed if verbose => writeln!(out, "{GOOD}ok{GOOD:#}   {title}")?,
                Status::Passed => {}
                Status::Failed { step, mismatches } => {
                    writeln!(out, "{BAD}FAIL{BAD:#} {title}\n  {}\n", explain(*step, mismatches).join("\n  "))?;
                }
                Status::Error(error) => crate::exit::report_error(error),
            }
        }
    }
    if !untripped.is_empty() {
        writeln!(out, "{NOTE}No case tripped these rules:{NOTE:#}")?;
        for rule in untripped {
            writeln!(out, "  {}: {}", escape_controls(&rule.place), escape_controls(&rule.description))?;
        }
        writeln!(out)?;
    }
    let Totals { passed, failed, errors, .. } = Totals::of(suites);
    let style = if failed + errors == 0 { GOOD } else { BAD };
    let not_run = if errors == 0 { String::new() } else { format!(", {errors} could not be run") };
    writeln!(out, "{style}{passed} passed, {failed} failed{not_run}{style:#}")
}

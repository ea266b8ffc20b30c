//! Prints what lint found.

use std::io::Write;

use anyhow::Result;
use lockstep_core::escape_controls;
use lockstep_core::lint::Finding;
use serde_json::json;

use super::suite::Suite;
use crate::input::{Diagnostic, Document};

const SEE_THE_REFERENCE: &str = "correct or remove it; docs/contracts.md and `lockstep schema` say what is allowed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub struct Problem {
    pub check: String,
    pub contract: String,
    pub diagnostic: Diagnostic,
    pub suite: Option<Suite>,
}

impl Problem {
    pub fn fault(document: &Document, mut diagnostic: Diagnostic) -> Self {
        // A fault that knows its fix ends with it.
        let (message, fix) = diagnostic.message.rsplit_once("; ").unwrap_or((&diagnostic.message, SEE_THE_REFERENCE));
        (diagnostic.message, diagnostic.fix) = (message.to_owned(), Some(fix.to_owned()));
        let contract = document.value["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        Self { check: "InvalidContract".to_owned(), contract, diagnostic, suite: None }
    }

    pub fn finding(document: &Document, finding: &Finding) -> Self {
        let diagnostic = document.diagnostic_within(&finding.place, finding.position, &finding.message);
        let diagnostic = diagnostic.with_fix(&finding.fix).warning();
        Self { check: finding.check.to_string(), contract: finding.contract.clone(), diagnostic, suite: None }
    }
}

#[derive(Default)]
pub struct LintReport {
    pub problems: Vec<Problem>,
    /// What is often meant, and what was not checked.
    pub notes: Vec<String>,
    /// Stored states that the searches tried.
    pub states: usize,
}

impl LintReport {
    pub fn add(&mut self, document: &Document, finding: &Finding) {
        let problem = Problem::finding(document, finding);
        if !finding.is_note {
            return self.problems.push(problem);
        }
        let Diagnostic { file, position, message, .. } = problem.diagnostic;
        self.notes.push(format!("{file}:{}: {message} [{}]; {}", position.line, finding.check, finding.fix));
    }

    pub fn print(&self, format: Format, contracts: usize) -> Result<()> {
        let mut out = anstream::stdout();
        for Problem { check, contract, diagnostic, suite } in &self.problems {
            let Diagnostic { file, position, message, fix, .. } = diagnostic;
            if format == Format::Json {
                let line = json!({
                    "check": check, "contract": contract, "file": file, "line": position.line, "column": position.column,
                    "message": message, "fix": fix, "suite": suite,
                });
                writeln!(out, "{}", escape_controls(&line.to_string()))?;
                continue;
            }
            let mut named = diagnostic.clone();
            named.message = format!("{message} [{check}]");
            named.report();
            if let Some(suite) = suite {
                write!(out, "---\n{}", serde_saphyr::to_string(suite)?)?;
            }
        }
        let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let searched =
            if self.states == 0 { String::new() } else { format!("; {} searched", count(self.states, "stored state")) };
        let summary =
            format!("{} in {}{searched}", count(self.problems.len(), "finding"), count(contracts, "contract"));
        for line in self.notes.iter().map(|note| format!("note: {note}")).chain([summary]) {
            let _ = writeln!(anstream::stderr(), "{}", escape_controls(&line));
        }
        Ok(())
    }
}

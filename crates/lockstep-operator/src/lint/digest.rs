//! Findings as lines for a warning or a condition.

use lockstep_core::lint::Finding;

const SHOWN: usize = 20;
/// A finding may quote a default of any size, and a condition's message has a limit.
const LINE_BYTES: usize = 600;

/// In a fixed order, without repeats, and few enough to read.
pub fn digest<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<String> {
    let line = |finding: &Finding| {
        let mut line = lockstep_core::escape_controls(&finding.to_string()).to_string();
        line.truncate(line.floor_char_boundary(LINE_BYTES));
        line
    };
    let mut lines: Vec<_> = findings.map(line).collect();
    lines.sort();
    lines.dedup();
    if lines.len() > SHOWN {
        let more = lines.drain(SHOWN..).count();
        lines.push(format!("and {more} more, which `lockstep lint` lists"));
    }
    lines
}

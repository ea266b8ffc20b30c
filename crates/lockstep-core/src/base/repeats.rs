//! One mistake in many places, as one line with a count.

use std::collections::HashMap;
use std::fmt;

use super::answers::Violation;

/// A rule that is broken in no more places than this gets a line for each.
pub(crate) const MAX_LINES_PER_RULE: usize = 5;

/// A violation that stands for itself and for others of the same rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repeated<'a> {
    /// The first of them.
    pub first: &'a Violation,
    /// How many others there are, those that were omitted from the list included.
    pub more: usize,
}

impl Repeated<'_> {
    /// [`Violation::cause`], with the count.
    pub fn cause(&self) -> String {
        format!("{}{}", self.first.cause(), self.count())
    }

    fn count(&self) -> String {
        if self.more == 0 { String::new() } else { format!(", and {} more like it", self.more) }
    }
}

impl fmt::Display for Repeated<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.first, self.count())
    }
}

/// The lines to show for some violations, in their order. Together they account for the omitted ones too.
pub fn group_repeats<'a>(violations: impl IntoIterator<Item = &'a Violation>) -> Vec<Repeated<'a>> {
    let rule = |of: &'a Violation| (&of.contract, &of.field, of.clause, of.reason, of.tolerated);
    let alone = |first: &'a Violation| Repeated { first, more: first.omitted_alike };
    let mut lines: Vec<_> = violations.into_iter().map(alone).collect();
    if lines.len() <= 1 {
        return lines;
    }
    let mut totals = HashMap::new();
    for line in &lines {
        *totals.entry(rule(line.first)).or_insert(0) += 1 + line.more;
    }
    lines.retain_mut(|line| match totals.get(&rule(line.first)).copied() {
        Some(total) if total > MAX_LINES_PER_RULE => {
            totals.remove(&rule(line.first));
            line.more = total - 1;
            true
        }
        total => total.is_some(),
    });
    lines
}

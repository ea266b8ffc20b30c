//! Why a contract does not compile.

use std::fmt;

/// One thing wrong with a contract.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Where in the manifest, such as `spec.fields[2].when`.
    pub place: String,
    /// The line and column, from 1, inside the expression, path or message at that place.
    pub position: Option<(usize, usize)>,
    /// What is wrong and, where known, how to fix it.
    pub message: String,
}

impl Fault {
    /// The message with the position before it, for output that shows the place apart.
    pub fn detail(&self) -> String {
        match self.position {
            Some((1, column)) => format!("column {column}: {}", self.message),
            Some((line, column)) => format!("line {line}, column {column}: {}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.detail())
    }
}

/// All the faults of one contract; never empty. It displays one to a line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Faults(pub Vec<Fault>);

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
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.place.strip_prefix(&other.place).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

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

/// A fault inside one string, whose place in the manifest the caller knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub position: Option<(usize, usize)>,
    pub message: String,
}

impl SyntaxError {
    pub fn whole(message: impl Into<String>) -> Self {
        Self { position: None, message: message.into() }
    }

    pub fn at(source: &str, byte: usize, message: impl Into<String>) -> Self {
        Self { position: Some(position_in(source, byte)), message: message.into() }
    }
}

/// The line and column, from 1, of a byte offset.
pub(crate) fn position_in(source: &str, byte: usize) -> (usize, usize) {
    let before = &source[..source.floor_char_boundary(byte)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, line.chars().count() + 1)
}

/// The known name that is most like `name`, if any is close.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&name, &other.to_lowercase());
    let scored = known.into_iter().map(|other| (likeness(other), other)).filter(|(score, _)| *score >= 0.6);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
}

/// "; did you mean ...?", or nothing.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|other| format!("; did you mean `{other}`?")).unwrap_or_default()
}

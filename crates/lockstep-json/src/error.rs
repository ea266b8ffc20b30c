//! Why text could not be read.

use crate::limits::{MAX_JSON_DEPTH, MAX_SKIPPED_DEPTH};

/// Text that is not JSON, is not of the type asked for, or passes a limit. It never quotes the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at byte {offset}")]
pub struct JsonError {
    problem: Problem,
    offset: usize,
}

impl JsonError {
    /// Whether the text may be sound, but what is kept of it needs more memory than was allowed.
    pub fn is_too_large(&self) -> bool {
        matches!(self.problem, Problem::TooLarge(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("the JSON ends early")]
    Truncated,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("invalid UTF-8")]
    Encoding,
    #[error("invalid escape")]
    Escape,
    #[error("unescaped control character")]
    Control,
    #[error("number out of range")]
    Range,
    #[error("a field that is read is nested more than {MAX_JSON_DEPTH} levels deep")]
    KeptTooDeep,
    #[error("nested more than {MAX_SKIPPED_DEPTH} levels deep")]
    SkippedTooDeep,
    #[error("the fields that are read take more than {0} bytes of memory")]
    TooLarge(usize),
}

impl Problem {
    #[cold]
    pub(crate) fn at(self, offset: usize) -> JsonError {
        JsonError { problem: self, offset }
    }

    /// As [`at`](Self::at), except that a fault past the end of the text means that the text was cut short.
    #[cold]
    pub(crate) fn within(self, text: &[u8], offset: usize) -> JsonError {
        if offset < text.len() { self.at(offset) } else { Self::Truncated.at(text.len()) }
    }
}

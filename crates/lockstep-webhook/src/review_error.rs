//! Why a review cannot be read.

use lockstep_json::JsonError;
use lockstep_json::limits::MAX_JSON_DEPTH;

use crate::limits::{MAX_OBJECT_MEMORY, MAX_REVIEW_MEMORY, MIB};

/// Why a body is not an AdmissionReview that can be judged. It never quotes the body.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReviewError {
    /// The text is not JSON, or not a map.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// A field is malformed or of the wrong type.
    #[error("{field}: {error}")]
    Unreadable {
        /// The field's path.
        field: &'static str,
        /// What is wrong with it.
        error: JsonError,
    },
    /// A field is missing, or has a value that it may not.
    #[error("{field} must be {expected}")]
    Invalid {
        /// The field's path.
        field: &'static str,
        /// What it must be.
        expected: &'static str,
    },
    /// The review is sound, but an object in it passes a limit.
    #[error(transparent)]
    PastLimit(#[from] ObjectLimit),
}

/// A limit on the part of an object that a contract reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ObjectLimit {
    /// The request adds or changes a value below the limit on depth.
    #[error("a field that the contract reads is nested past the limit of {MAX_JSON_DEPTH} levels")]
    Depth,
    /// The object that was sent is too large.
    #[error(
        "the fields that the contract reads pass the limit of {} MiB of memory for one object, \
         as about 100,000 small maps do",
        MAX_OBJECT_MEMORY / MIB
    )]
    Memory,
    /// The stored object is too large to be read beside the one that was sent.
    #[error(
        "the fields that the contract reads pass the limit of {} MiB of memory for the stored object and the new one \
         together",
        MAX_REVIEW_MEMORY / MIB
    )]
    StoredMemory,
}

//! How deep a document may be.

/// Levels of nesting in the JSON that a contract reads.
pub const MAX_JSON_DEPTH: usize = 120;
/// The API server's own limit, so that nesting in a field that nobody reads never makes an object unreadable.
pub const MAX_SKIPPED_DEPTH: usize = 10_000;

//! What bounds the time and memory that clients can take.

use std::time::Duration;

pub(crate) use lockstep_core::limits::MAX_OBJECT_MEMORY;

pub(crate) const KIB: usize = 1024;
pub(crate) const MIB: usize = 1024 * KIB;

/// The largest review: two objects of etcd's 1.5 MiB in which Go escapes each byte to six, and room to spare.
pub(crate) const MAX_BODY_BYTES: usize = 20 * MIB;
/// Memory for both objects of a review, so that what can be created can be updated, and what is larger cut down.
pub(crate) const MAX_REVIEW_MEMORY: usize = 2 * MAX_OBJECT_MEMORY;
/// Memory for the objects that one review looks up.
pub(crate) const MAX_LOOKUP_MEMORY: usize = 16 * MIB;
/// Memory for the rest of a review.
pub(crate) const MAX_ENVELOPE_MEMORY: usize = 2 * MIB;
/// The size of a connection's read buffers, and so the most that a request's headers may take.
pub(crate) const BUFFER_BYTES: usize = 32 * KIB;

/// The limits on connections. The defaults suit an API server.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Open connections. One more replaces the one that has waited longest for a request, or else is closed at once.
    pub connections: usize,
    /// Time for the TLS handshake.
    pub handshake: Duration,
    /// Time from a request's first byte to the end of its headers.
    pub headers: Duration,
    /// Time for a request's body.
    pub body: Duration,
    /// Time that a large body may wait for memory.
    pub memory_wait: Duration,
    /// Time that a large body may keep the server waiting in all, if another needs its memory.
    pub stall: Duration,
    /// Time between requests.
    pub idle: Duration,
    /// On shutdown, how long all connections must have been silent before the idle ones are closed.
    pub drain_quiet: Duration,
    /// On shutdown, the time after which every connection is closed.
    pub drain: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            // Leaves room for the rest of the process under the common limit of 1,024 open files.
            connections: 900,
            handshake: Duration::from_secs(10),
            headers: Duration::from_secs(10),
            body: Duration::from_secs(10),
            memory_wait: Duration::from_secs(5),
            stall: Duration::from_secs(2),
            // Longer than the API server's 90 s, so that it closes first and never writes to a closing connection.
            idle: Duration::from_mins(2),
            drain_quiet: Duration::from_secs(2),
            drain: Duration::from_secs(15),
        }
    }
}

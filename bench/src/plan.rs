//! How much to measure, and where.

use std::path::PathBuf;
use std::time::Duration;

use crate::machine::Cpus;

/// Connections that send reviews at once.
pub const CONNECTIONS: usize = 16;

pub struct Plan {
    /// How many turns each contestant gets. Figures are medians over them.
    pub rounds: usize,
    pub turn: Duration,
    /// Divides the numbers of objects, writes and contracts.
    pub divisor: usize,
    pub reviews: Option<PathBuf>,
    pub cpus: Cpus,
}

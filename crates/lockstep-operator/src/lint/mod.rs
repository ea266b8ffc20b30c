//! Lint in the cluster: the warnings at apply, and the `LintClean` condition.

mod checks;
mod linter;

pub use checks::{against_cluster, against_contract, digest};
pub use linter::Linter;

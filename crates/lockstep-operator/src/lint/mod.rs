//! Lint in the cluster: the warnings at apply, and the `LintClean` condition. The checks are the command line's, and
//! all run on the thread for [checks](crate::background::compute).

mod at_apply;
mod digest;
mod linter;
mod sources;

pub use at_apply::warnings_at_apply;
pub use linter::Linter;

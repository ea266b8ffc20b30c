//! Regular expressions in RE2's syntax, which Kubernetes uses, on Rust's engine.

mod alphabet;
mod compiled;
mod re2;
mod recent;

pub(crate) use compiled::Pattern;
pub(super) use recent::RecentPatterns;

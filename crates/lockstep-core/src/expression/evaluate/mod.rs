//! Runs a resolved tree.

mod access;
mod run;

pub(super) use run::{Inputs, Run};

//! Keeps a bug in the engine to the contract or object that met it.
//!
//! Both are stored, so a panic that ended the process would end each replica again at every start.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// What to say in place of an answer.
pub const APOLOGY: &str = "Lockstep met a bug of its own here; the operator's log says where";

/// `None` if `work` panics. It must change nothing that outlives it.
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

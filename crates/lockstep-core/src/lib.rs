//! The field contract engine: one answer for defaulting, validation and the record.

mod contract;
mod fault;
pub mod hosting;
pub mod limits;
mod outcome;
mod projection;
#[allow(dead_code)]
mod request;
mod selector;
pub mod spec;

pub use contract::{Contract, admit};
pub use fault::{Fault, Faults};
pub use outcome::{Admission, Audit, Explanation, Mutation, Reason, RecordWrite, Rule, Verdict, Violation};
pub use projection::{JsonError, JsonReader, Projection};
pub use request::{Operation, Request};

/// The `apiVersion` of a FieldContract.
pub const API_VERSION: &str = "lockstep.dev/v1alpha1";
/// The `kind` of a FieldContract.
pub const KIND: &str = "FieldContract";

//! What is wrong with one object.

use crate::api::Failure;
use crate::refusal::Refusal;
use crate::report::{Cause, Culprit, FindingType};

/// The fields are those of the [`ScanFinding`](crate::ScanFinding) that it will join.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub r#type: FindingType,
    pub cause: Cause,
    pub culprit: Option<Culprit>,
    pub mutators: Vec<Culprit>,
    pub message: Option<String>,
    pub paths: Vec<String>,
    pub inferred: bool,
}

impl Diagnosis {
    pub fn new(r#type: FindingType, cause: Cause) -> Self {
        Self { r#type, cause, culprit: None, mutators: Vec::new(), message: None, paths: Vec::new(), inferred: false }
    }

    /// For a failure that says nothing about the object.
    pub fn unknown(failure: &Failure) -> Self {
        let cause = match Refusal::of(failure) {
            Refusal::Permission => Cause::Permission,
            Refusal::Conflict => Cause::Conflict,
            Refusal::Throttled => Cause::Throttled,
            _ => Cause::Unavailable,
        };
        Self { message: Some(failure.to_string()), ..Self::new(FindingType::Unknown, cause) }
    }
}

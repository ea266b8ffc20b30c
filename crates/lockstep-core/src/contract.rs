//! A compiled contract, and the questions that it answers.
#![allow(unused_variables, clippy::unused_self, clippy::needless_pass_by_value)]

use serde_json::Value;

use crate::spec::ContractSpec;
use crate::{Admission, Audit, Explanation, Faults, Mutation, Operation, Projection, Reason, Request, Rule, Verdict};

/// A contract that compiles. It is immutable, and cheap to share between threads.
#[derive(Debug)]
pub struct Contract {}

impl Contract {
    /// Compiles a whole FieldContract manifest. Its `status`, and all metadata but the name, are ignored.
    pub fn from_manifest(manifest: &Value) -> Result<Self, Faults> {
        todo!()
    }
    /// Compiles a spec.
    pub fn compile(name: &str, spec: ContractSpec) -> Result<Self, Faults> {
        todo!()
    }
    /// The contract's name.
    pub fn name(&self) -> &str {
        todo!()
    }
    /// The spec, as written.
    pub fn spec(&self) -> &ContractSpec {
        todo!()
    }
    /// Whether the object's group and kind are among the targets.
    pub fn targets(&self, object: &Value) -> bool {
        todo!()
    }
    /// Whether `objectSelector` holds for the object. The caller answers for `namespaceSelector`.
    pub fn selects(&self, object: &Value) -> bool {
        todo!()
    }
    /// All that any method here reads of an object: the answers for a projected object and a whole one are the same.
    pub fn reads(&self) -> &Projection {
        todo!()
    }
    /// The defaulter: defaults on CREATE, restored values on UPDATE. It honours `exempt`, `objectSelector`,
    /// `whileTerminating` and `enforcement`, and takes for granted that the object is of a target kind.
    pub fn mutate(&self, request: &Request<'_>) -> Mutation {
        todo!()
    }
    /// The validator. It honours what [`mutate`](Self::mutate) does. Before refusing a DELETE in a namespace, the
    /// caller must make sure that the namespace is live.
    pub fn validate(&self, request: &Request<'_>) -> Verdict {
        todo!()
    }
    /// The state violations of a stored object, and the records that it lacks. Empty if it is not selected.
    pub fn audit(&self, stored: &Value) -> Audit {
        todo!()
    }
    /// How each entry sees each of its locations in a CREATE or an UPDATE.
    pub fn explain(&self, request: &Request<'_>) -> Vec<Explanation> {
        todo!()
    }
    /// The operations for which the defaulter must be called. None under `Audit`.
    pub fn mutated_operations(&self) -> Vec<Operation> {
        todo!()
    }
    /// The operations for which the validator must be called. None under `Audit`.
    pub fn validated_operations(&self) -> Vec<Operation> {
        todo!()
    }
    /// CEL for a webhook's `matchConditions`: true for a CREATE or DELETE, and for an UPDATE that changes something
    /// that the contract reads.
    pub fn change_condition(&self) -> String {
        todo!()
    }
    /// CEL for a webhook's `matchConditions` that is false for exempt requests; `None` if there are none.
    pub fn exemption_condition(&self) -> Option<String> {
        todo!()
    }
    /// Every entry or deletion rule, operation and reason for which the contract can refuse.
    pub fn possible_rejections(&self) -> Vec<(&str, Operation, Reason)> {
        todo!()
    }
    /// Every rule that can appear in [`Verdict::tripped`].
    pub fn rules(&self) -> Vec<Rule> {
        todo!()
    }
}

/// Runs a request through the contracts that target its object, as an API server would: the defaulters in order of
/// name, once more if any wrote, then the validators.
pub fn admit(contracts: &[Contract], request: &Request<'_>) -> Admission {
    todo!()
}

//! A compiled contract, and the questions that it answers.

use lockstep_json::Projection;
use serde_json::Value;

use crate::analysis::operations;
use crate::analysis::reads::Reads;
use crate::base::answers::{Audit, Explanation, Mutation, Reason, Rule, Verdict};
use crate::base::fault::Faults;
use crate::base::request::{Operation, Request};
use crate::expected::{mutation, verdict};
use crate::rules::Rules;
use crate::spec::{ContractSpec, Target, group_of};
use crate::{compile, expected};

/// A contract that compiles. It is immutable, and cheap to share between threads.
#[derive(Debug)]
pub struct Contract {
    spec: ContractSpec,
    pub(crate) rules: Rules,
    reads: Reads,
}

impl Contract {
    /// Compiles a whole FieldContract manifest. Its `status`, and all metadata but the name, are ignored.
    pub fn from_manifest(manifest: &Value) -> Result<Self, Faults> {
        let (name, spec, mut faults) = compile::read_manifest(manifest);
        let compiled = Self::compile(&name, spec);
        if faults.is_empty() {
            return compiled;
        }
        // A fault in the placeholder for a malformed part would only repeat the first one.
        let mut further = compiled.err().map(|faults| faults.0).unwrap_or_default();
        further.retain(|fault| manifest.is_object() && !faults.iter().any(|malformed| fault.is_within(malformed)));
        faults.extend(further);
        Err(Faults(faults))
    }

    /// Compiles a spec.
    pub fn compile(name: &str, spec: ContractSpec) -> Result<Self, Faults> {
        let rules = compile::compile(name, &spec)?;
        Ok(Self { reads: Reads::of(&rules, &spec), rules, spec })
    }

    /// The contract's name.
    pub fn name(&self) -> &str {
        &self.rules.name
    }

    /// The spec, as written.
    pub fn spec(&self) -> &ContractSpec {
        &self.spec
    }

    /// Whether the object's group and kind are among the targets.
    pub fn targets(&self, object: &Value) -> bool {
        let group = object["apiVersion"].as_str().map(group_of);
        self.spec.targets.iter().any(|target| Some(target.group()) == group && object["kind"] == target.kind)
    }

    /// Whether `objectSelector` holds for the object. The caller answers for `namespaceSelector`.
    pub fn selects(&self, object: &Value) -> bool {
        self.spec.selects(object)
    }

    /// All that any method here reads of an object: the answers for a projected object and a whole one are the same.
    pub fn reads(&self) -> &Projection {
        &self.reads.all
    }

    /// The part of [`reads`](Self::reads) that is enough for [`validate`](Self::validate) and [`audit`](Self::audit).
    pub fn reads_to_judge(&self) -> &Projection {
        &self.reads.to_judge
    }

    /// The part of [`reads`](Self::reads) that is enough for [`mutate`](Self::mutate) on a CREATE.
    pub fn reads_to_default(&self) -> &Projection {
        &self.reads.to_default
    }

    /// The kinds that its `lookup` and `namespaceObject` read. If there are any, see [`Referents`](crate::Referents).
    pub fn looked_up_kinds(&self) -> &[Target] {
        &self.rules.looked_up
    }

    /// Whether an expression reads `request`, and so needs [`Request::with_user_details`] and [`Request::dry_run`].
    pub fn reads_request(&self) -> bool {
        self.rules.reads_request
    }

    /// Whether `exempt`, `objectSelector` or `whileTerminating` leave the request unjudged. This reads only the objects'
    /// `apiVersion`, labels and `deletionTimestamp`.
    pub fn skips(&self, request: &Request<'_>) -> bool {
        verdict::reason_to_skip(&self.spec, request).is_some()
    }

    /// The defaulter: defaults on CREATE, and on UPDATE only a response to what that changed. It honours `exempt`,
    /// `objectSelector`, `whileTerminating` and `enforcement`, and takes for granted that the object is of a target kind.
    pub fn mutate(&self, request: &Request<'_>) -> Mutation {
        mutation::mutate(&self.spec, &self.rules, [self.reads_to_judge(), self.reads()], request)
    }

    /// The validator. It honours what [`mutate`](Self::mutate) does. Before refusing a DELETE in a namespace, the
    /// caller must make sure that the namespace is live.
    pub fn validate(&self, request: &Request<'_>) -> Verdict {
        verdict::validate(&self.spec, &self.rules, self.reads_to_judge(), request)
    }

    /// The state violations of a stored object, and the records that it lacks. Empty if it is not selected.
    pub fn audit(&self, stored: &Value) -> Audit {
        verdict::audit(&self.spec, &self.rules, stored)
    }

    /// The operations for which the defaulter must be called. None under `Audit`.
    pub fn mutated_operations(&self) -> Vec<Operation> {
        operations::mutated(&self.rules, &self.spec)
    }

    /// The operations for which the validator must be called. None under `Audit`.
    pub fn validated_operations(&self) -> Vec<Operation> {
        operations::validated(&self.rules, &self.spec)
    }

    /// Every entry or deletion rule, operation and reason for which the contract can refuse.
    pub fn possible_rejections(&self) -> Vec<(&str, Operation, Reason)> {
        operations::rejections(&self.rules)
    }

    /// Every rule that can appear in [`Verdict::tripped`].
    pub fn rules(&self) -> Vec<Rule> {
        operations::trippable(&self.rules)
    }

    /// How each entry sees each of its locations in a CREATE or an UPDATE.
    pub fn explain(&self, request: &Request<'_>) -> Vec<Explanation> {
        if request.operation() == Operation::Delete {
            return Vec::new();
        }
        let explanations = expected::explain(&self.rules, self.reads_to_judge(), request);
        let Some(reason) = verdict::reason_to_skip(&self.spec, request) else { return explanations };
        let skip = |seen| Explanation { applied: false, skipped: Some(reason.to_owned()), expected: None, ..seen };
        explanations.into_iter().map(skip).collect()
    }
}

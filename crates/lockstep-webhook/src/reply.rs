//! An answer, with what the log, the audit log and the metrics say of it.

use std::collections::BTreeSet;

use lockstep_core::{Faults, Mutation, Operation, Verdict, Violation};

use crate::answer::{Annotations, Answer};
use crate::envelope::Envelope;
use crate::failure::Failure;
use crate::metrics::CallResult;
use crate::review_error::ObjectLimit;
use crate::warnings::cut;

const ANNOTATION_CHARS: usize = 4096;

/// An encoded answer, and what to count it as.
pub(crate) struct Reply {
    pub(crate) json: Vec<u8>,
    pub(crate) operation: Operation,
    pub(crate) result: CallResult,
}

impl Reply {
    pub(crate) fn new(envelope: &Envelope, result: CallResult, answer: Answer<'_>) -> Result<Self, Failure> {
        Ok(Self { json: answer.encode()?, operation: envelope.operation, result })
    }

    pub(crate) fn admit(envelope: &Envelope) -> Result<Self, Failure> {
        Self::new(envelope, CallResult::Allowed, Answer::admit(envelope))
    }

    pub(crate) fn of_mutation(envelope: &Envelope, mutation: Mutation) -> Result<Self, Failure> {
        let result = if mutation.patch.is_empty() { CallResult::Allowed } else { CallResult::Patched };
        Self::new(envelope, result, Answer::patch(envelope, mutation)?)
    }

    pub(crate) fn of_verdict(envelope: &Envelope, contract: &str, verdict: Verdict) -> Result<Self, Failure> {
        let result = CallResult::of(&verdict);
        let answer = if verdict.allowed { Answer::admit(envelope) } else { Answer::refuse(envelope, &verdict) };
        let answer = answer.warn(verdict.warnings);
        if result == CallResult::Allowed {
            return Self::new(envelope, result, answer);
        }
        Self::noted(envelope, result, answer, contract, &fields_and_reasons(&verdict.violations))
    }

    pub(crate) fn of_faults(envelope: &Envelope, faults: &Faults) -> Result<Self, Failure> {
        let answer = Answer::refuse_contract(envelope, faults);
        Self::noted(envelope, CallResult::Denied, answer, &envelope.name, "spec:Invalid")
    }

    /// A 403, since `kubectl apply --force` would answer a 422 by deleting an object that it cannot create again.
    pub(crate) fn past_limit(
        envelope: &Envelope,
        contract: &str,
        limit: ObjectLimit,
        refuses: bool,
    ) -> Result<Self, Failure> {
        let message = format!("contract {contract} cannot judge this object: {limit}");
        let (result, answer) = if refuses {
            (CallResult::Denied, Answer::forbid(envelope, &message))
        } else {
            (CallResult::Warned, Answer::admit(envelope).warn(vec![message]))
        };
        Self::noted(envelope, result, answer, contract, ":EvaluationError")
    }

    /// An answer that is logged, here and by the API server.
    fn noted(
        envelope: &Envelope,
        result: CallResult,
        answer: Answer<'_>,
        contract: &str,
        violations: &str,
    ) -> Result<Self, Failure> {
        tracing::info!(
            contract,
            violations,
            operation = envelope.operation.as_str(),
            kind = envelope.kind.as_str(),
            subresource = Some(envelope.subresource.as_str()).filter(|name| !name.is_empty()),
            namespace = envelope.namespace.as_str(),
            name = envelope.name.as_str(),
            user = envelope.user.as_deref(),
            dry_run = envelope.dry_run,
            "{}",
            if result == CallResult::Denied { "refused" } else { "would refuse" }
        );
        Self::new(envelope, result, answer.annotate(Annotations { contract, result: result.as_str(), violations }))
    }
}

/// `field:Reason,...`. A violation's path and message may quote the object, so they stay out of logs.
fn fields_and_reasons(violations: &[Violation]) -> String {
    let distinct: BTreeSet<_> = violations.iter().filter(|v| !v.tolerated).map(|v| (&v.field, v.reason)).collect();
    let all: Vec<_> = distinct.iter().map(|(field, reason)| [field, ":", reason.as_str()].concat()).collect();
    cut(&all.join(","), ANNOTATION_CHARS)
}

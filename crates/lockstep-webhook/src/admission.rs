//! What each webhook answers.

use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_core::hosting::{Cluster, Lookup, Revision, Route};
use lockstep_core::{Contract, Faults, Operation, Projection, Request, Verdict, Violation, within_steps};
use serde_json::Value;

use crate::answer::{Annotations, Answer};
use crate::body::Body;
use crate::failure::Failure;
use crate::lanes::Lanes;
use crate::limits::KIB;
use crate::metrics::{Metrics, Outcome};
use crate::{Envelope, Review, ReviewError};

/// A review up to this size is tried on the connection's own thread: handing it to another would cost more.
const INLINE_BYTES: usize = 128 * KIB;
/// About a millisecond. A review that needs more starts again in its contract's lane.
const INLINE_STEPS: u64 = 10_000;
/// The lanes for work that is no contract's. A contract's name has no slash.
const COMPILE_LANE: &str = "/compile";
const ENVELOPE_LANE: &str = "/envelope";

/// An encoded answer, and what to count it as.
pub(crate) struct Reply {
    pub(crate) json: Vec<u8>,
    pub(crate) operation: Operation,
    pub(crate) outcome: Outcome,
}

impl Reply {
    fn new(envelope: &Envelope, outcome: Outcome, answer: Answer<'_>) -> Result<Self, Failure> {
        Ok(Self { json: answer.encode()?, operation: envelope.operation, outcome })
    }

    fn admit(envelope: &Envelope) -> Result<Self, Failure> {
        Self::new(envelope, Outcome::Allowed, Answer::admit(envelope))
    }
}

pub(crate) struct Webhooks<C> {
    cluster: Arc<C>,
    metrics: Arc<Metrics>,
    lanes: Lanes,
}

impl<C: Cluster> Webhooks<C> {
    pub(crate) fn new(cluster: Arc<C>, metrics: Arc<Metrics>) -> Self {
        Self { cluster, metrics, lanes: Lanes::new() }
    }

    pub(crate) async fn answer(&self, route: Route<'_>, body: Body) -> Result<Reply, Failure> {
        match route {
            Route::Mutate(revision) => self.mutate(revision, body).await,
            Route::Validate(revision) => self.validate(revision, body).await,
            Route::CheckContract => self.check_contract(body).await,
            Route::Probe(token) => self.probe(token, body).await,
            _ => Err(Failure::NoRoute),
        }
    }

    async fn mutate(&self, revision: Revision<'_>, body: Body) -> Result<Reply, Failure> {
        let (envelope, mutation) = self.ask(revision, body, Contract::mutate).await?;
        let outcome = if mutation.patch.is_empty() { Outcome::Allowed } else { Outcome::Patched };
        Reply::new(&envelope, outcome, Answer::patch(&envelope, mutation)?)
    }

    async fn validate(&self, revision: Revision<'_>, body: Body) -> Result<Reply, Failure> {
        let (envelope, verdict) = self.ask(revision, body, Contract::validate).await?;
        let Verdict { allowed, violations, warnings, .. } = verdict;
        if !allowed && self.empties_a_namespace(&envelope).await {
            return Reply::admit(&envelope);
        }
        let outcome = match allowed {
            false => Outcome::Denied,
            true if violations.iter().all(|violation| violation.tolerated) => Outcome::Allowed,
            true => Outcome::Warned,
        };
        self.metrics.count_violations(envelope.operation, outcome, &violations);
        let answer = if allowed { Answer::admit(&envelope) } else { Answer::refuse(&envelope, &violations) };
        let answer = answer.warn(warnings);
        if outcome == Outcome::Allowed {
            return Reply::new(&envelope, outcome, answer);
        }
        let violations = &fields_and_reasons(&violations);
        let annotations = Annotations { contract: revision.name, result: outcome.as_str(), violations };
        log_violations(&envelope, outcome, &annotations);
        Reply::new(&envelope, outcome, answer.annotate(annotations))
    }

    /// No contract may keep a namespace from being deleted.
    async fn empties_a_namespace(&self, envelope: &Envelope) -> bool {
        envelope.operation == Operation::Delete
            && !envelope.namespace.is_empty()
            && !self.cluster.namespace_is_live(&envelope.namespace).await
    }

    async fn check_contract(&self, body: Body) -> Result<Reply, Failure> {
        let (envelope, compiled) = self.lanes.run(COMPILE_LANE, move || compile(&body)).await??;
        match compiled {
            None => Reply::admit(&envelope),
            Some(Ok(contract)) => {
                let advice = self.cluster.advise(&contract).await;
                Reply::new(&envelope, Outcome::Allowed, Answer::admit(&envelope).warn(advice))
            }
            Some(Err(faults)) => {
                let outcome = Outcome::Denied;
                let annotations =
                    Annotations { contract: &envelope.name, result: outcome.as_str(), violations: "spec:Invalid" };
                log_violations(&envelope, outcome, &annotations);
                Reply::new(&envelope, outcome, Answer::refuse_contract(&envelope, &faults).annotate(annotations))
            }
        }
    }

    async fn probe(&self, token: &str, body: Body) -> Result<Reply, Failure> {
        let envelope = self.envelope(body).await?;
        if !envelope.dry_run {
            return Reply::admit(&envelope);
        }
        Reply::new(&envelope, Outcome::Denied, Answer::forbid(&envelope, format!("probe {token} is in force")))
    }

    /// Puts a question to a contract. One that is gone has the default answer, which admits.
    async fn ask<T: Default + Send + 'static>(
        &self,
        revision: Revision<'_>,
        body: Body,
        question: fn(&Contract, &Request<'_>) -> T,
    ) -> Result<(Envelope, T), Failure> {
        let contract = match self.cluster.contract(revision).await {
            Lookup::Found(contract) => contract,
            Lookup::Gone => return Ok((self.envelope(body).await?, T::default())),
            Lookup::Unavailable(reason) => return Err(Failure::Unavailable(reason)),
        };
        if body.bytes.len() <= INLINE_BYTES
            && let Some(answer) = within_steps(INLINE_STEPS, || evaluate(&contract, &body, question))
        {
            return Ok(answer?);
        }
        Ok(self.lanes.run(revision.name, move || evaluate(&contract, &body, question)).await??)
    }

    async fn envelope(&self, body: Body) -> Result<Envelope, Failure> {
        let read = |body: &Body| Review::parse(&body.bytes, &Projection::default()).map(|review| review.envelope);
        if body.bytes.len() <= INLINE_BYTES {
            return Ok(read(&body)?);
        }
        Ok(self.lanes.run(ENVELOPE_LANE, move || read(&body)).await??)
    }
}

fn evaluate<T: Default>(
    contract: &Contract,
    body: &Body,
    question: fn(&Contract, &Request<'_>) -> T,
) -> Result<(Envelope, T), ReviewError> {
    let review = Review::parse(&body.bytes, contract.reads())?;
    // A webhook configuration can lag behind an edit of the contract's targets.
    let Envelope { group, kind, .. } = &review.envelope;
    let targeted = kind.is_empty() || contract.spec().targets.iter().any(|t| t.kind == *kind && t.group() == group);
    let answer = if targeted { review.with_request(|request| question(contract, request)) } else { T::default() };
    Ok((review.envelope, answer))
}

/// Compiles the FieldContract under review, unless refusing it would trap a stored one that no longer compiles.
fn compile(body: &Body) -> Result<(Envelope, Option<Result<Contract, Faults>>), ReviewError> {
    let review = Review::parse(&body.bytes, &Projection::whole())?;
    let terminating = |stored: &Value| !stored["metadata"]["deletionTimestamp"].is_null();
    let spared = |new: &Value| review.old_object().is_some_and(|old| terminating(old) || old["spec"] == new["spec"]);
    let compiled = review.object().filter(|new| !spared(new)).map(Contract::from_manifest);
    Ok((review.envelope, compiled))
}

/// `field:Reason,...`. A violation's path and message may quote the object, so they stay out of logs.
fn fields_and_reasons(violations: &[Violation]) -> String {
    let distinct: BTreeSet<_> = violations.iter().filter(|v| !v.tolerated).map(|v| (&v.field, v.reason)).collect();
    distinct.iter().map(|(field, reason)| [field, ":", reason.as_str()].concat()).collect::<Vec<_>>().join(",")
}

fn log_violations(envelope: &Envelope, outcome: Outcome, annotations: &Annotations<'_>) {
    tracing::info!(
        contract = annotations.contract,
        violations = annotations.violations,
        operation = envelope.operation.as_str(),
        kind = envelope.kind.as_str(),
        namespace = envelope.namespace.as_str(),
        name = envelope.name.as_str(),
        user = envelope.user.as_deref(),
        dry_run = envelope.dry_run,
        "{}",
        if outcome == Outcome::Denied { "refused" } else { "would refuse" }
    );
}

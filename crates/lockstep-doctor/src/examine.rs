//! Sends one object's dry runs, and says what is wrong with it.

use std::rc::Rc;
use std::time::Duration;

use http::StatusCode;
use lockstep_core::Operation;

use crate::api::{Api, Failure, PATIENCE};
use crate::diff;
use crate::object::{Attempt, Edit, Metadata, Stored};
use crate::outage::Outages;
use crate::owners::Owners;
use crate::refusal::Refusal;
use crate::report::diagnosis::Diagnosis;
use crate::report::{Cause, Culprit, CulpritKind, FindingType};
use crate::rules::{Match, Rules};

/// How often an object that keeps changing is read and sent.
const CONFLICT_TRIES: u32 = 5;
/// How long to wait for an object that may be behind a hanging webhook. If it is not, its answer comes at once.
const SHORT_PATIENCE: Duration = Duration::from_secs(2);

/// The result for one object.
pub enum Health {
    Healthy,
    /// It was deleted after it was listed.
    Deleted,
    Affected(Box<Diagnosis>),
}

impl From<Diagnosis> for Health {
    fn from(diagnosis: Diagnosis) -> Self {
        Self::Affected(Box::new(diagnosis))
    }
}

pub struct Examiner<'a> {
    api: &'a Api,
    rules: &'a Rules,
    outages: Outages<'a>,
    owners: &'a Owners<'a>,
    /// Kinds that were named are sent an update even if no known rule intercepts it.
    updates_all: bool,
}

impl<'a> Examiner<'a> {
    pub fn new(api: &'a Api, rules: &'a Rules, owners: &'a Owners<'a>, updates_all: bool) -> Self {
        Self { api, rules, outages: Outages::new(rules), owners, updates_all }
    }

    /// Examines an object, reading it again whenever somebody else has changed it.
    pub async fn examine(&self, stored: &mut Stored) -> Health {
        let mut tries = 1;
        loop {
            match self.examine_once(stored).await {
                Health::Affected(found) if found.cause == Cause::Conflict && tries < CONFLICT_TRIES => tries += 1,
                // Unless it is still there, it went with its namespace.
                Health::Affected(found) if found.cause == Cause::NamespaceMissing && tries == 1 => tries += 1,
                health => return health,
            }
            let read = self.api.get(&stored.path(), &[]).await;
            match read.and_then(|json| Stored::new(Rc::clone(&stored.resource), json)) {
                Ok(fresh) => {
                    let namespace_labels = std::mem::replace(stored, fresh).namespace_labels;
                    stored.namespace_labels = namespace_labels;
                }
                Err(failure) if failure.is(StatusCode::NOT_FOUND) => return Health::Deleted,
                Err(failure) => return Diagnosis::unknown(&failure).into(),
            }
        }
    }

    /// An object that cannot go has a worse problem than one that cannot change, so its way out is tried first.
    async fn examine_once(&self, stored: &Stored) -> Health {
        let is_updated = self.updates_all || self.rules.intercept(&stored.resource, Operation::Update);
        if is_updated && stored.is_held_by_finalizers() {
            match self.send(Attempt { stored, edit: Edit::RemoveFinalizers }).await {
                Health::Healthy => {}
                health => return health,
            }
        }
        let deletion = match self.try_collection(stored).await {
            Health::Affected(found) if found.r#type == FindingType::Unknown => Health::Affected(found),
            Health::Healthy => Health::Healthy,
            health => return health,
        };
        if !is_updated {
            return deletion;
        }
        match self.send(Attempt { stored, edit: Edit::Nothing }).await {
            Health::Healthy => deletion,
            health => health,
        }
    }

    /// Sends a delete only where the garbage collector is sending it too.
    async fn try_collection(&self, stored: &Stored) -> Health {
        let attempt = Attempt { stored, edit: Edit::Delete };
        let is_in_doubt = stored.metadata.deletion_timestamp.is_none() && self.rules.may_see(attempt);
        if is_in_doubt && self.owners.are_gone(&stored.metadata).await {
            self.send(attempt).await
        } else {
            Health::Healthy
        }
    }

    async fn send(&self, attempt: Attempt<'_>) -> Health {
        let suspect = match self.outages.ahead_of(attempt) {
            Some((Match::Yes, webhook)) => return self.behind(&webhook, attempt),
            possible => possible.map(|(_, webhook)| webhook),
        };
        let patience = if suspect.is_some() { SHORT_PATIENCE } else { PATIENCE };
        let answer = tokio::select! {
            biased;
            answer = attempt.send(self.api, patience) => answer,
            webhook = self.outages.until_ahead_of(attempt) => return self.behind(&webhook, attempt),
        };
        match (answer, suspect) {
            (Ok(returned), _) => {
                self.outages.admitted(attempt);
                self.compare(attempt, &returned).unwrap_or_else(|failure| Diagnosis::unknown(&failure).into())
            }
            (Err(failure @ Failure::Silent(_)), Some(webhook)) => {
                let culprit = Some(self.rules.webhook(&webhook, attempt));
                Diagnosis { cause: Cause::Timeout, culprit, ..Diagnosis::unknown(&failure) }.into()
            }
            (Err(failure), _) => self.explain(attempt, &failure),
        }
    }

    fn behind(&self, webhook: &str, attempt: Attempt<'_>) -> Health {
        let culprit = Some(self.rules.webhook(webhook, attempt));
        Diagnosis { culprit, inferred: true, ..Diagnosis::new(FindingType::WebhookUnreachable, Cause::Webhook) }.into()
    }

    fn compare(&self, attempt: Attempt<'_>, returned: &[u8]) -> Result<Health, Failure> {
        let (finding, paths) = match attempt.edit {
            Edit::Nothing => {
                let returned = serde_json::from_slice(returned).map_err(|error| Failure::unreadable(&error))?;
                (FindingType::MutatedOnUpdate, diff::paths(&attempt.value()?, &returned))
            }
            Edit::Delete => return Ok(Health::Healthy),
            Edit::RemoveFinalizers => {
                let put_back = !Metadata::of(returned)?.finalizers.is_empty();
                (FindingType::StuckTerminating, put_back.then(|| "metadata.finalizers".into()).into_iter().collect())
            }
        };
        if paths.is_empty() {
            return Ok(Health::Healthy);
        }
        Ok(Diagnosis { paths, ..self.by_mutation(finding, attempt) }.into())
    }

    /// The API server does not say who mutated an object, so there is a culprit only if nobody else can have.
    fn by_mutation(&self, finding: FindingType, attempt: Attempt<'_>) -> Diagnosis {
        let mutators = self.rules.mutators(attempt);
        let culprit = mutators.first().filter(|_| mutators.len() == 1 && self.rules.unread.is_empty()).cloned();
        Diagnosis { culprit, mutators, ..Diagnosis::new(finding, Cause::Mutation) }
    }

    fn explain(&self, attempt: Attempt<'_>, failure: &Failure) -> Health {
        let wedged = match attempt.edit {
            Edit::Nothing => FindingType::Frozen,
            Edit::RemoveFinalizers => FindingType::StuckTerminating,
            Edit::Delete => FindingType::StuckOrphan,
        };
        let refused = |cause, culprit| Diagnosis {
            culprit,
            mutators: self.rules.mutators(attempt),
            ..Diagnosis::new(wedged, cause)
        };
        let by_webhook = |finding, cause, name| Diagnosis {
            culprit: Some(self.rules.webhook(name, attempt)),
            ..Diagnosis::new(finding, cause)
        };
        let by_policy = |kind, name, binding: Option<&str>| {
            refused(Cause::Policy, Some(Culprit { binding: binding.map(str::to_owned), ..Culprit::new(kind, name) }))
        };
        let message = failure.to_string();
        let diagnosis = match Refusal::of(failure) {
            Refusal::NamespaceGone if attempt.stored.resource.namespaced => {
                Diagnosis::new(wedged, Cause::NamespaceMissing)
            }
            Refusal::Gone | Refusal::NamespaceGone => return Health::Deleted,
            Refusal::Webhook(name) => {
                self.outages.answered(name);
                refused(Cause::Webhook, Some(self.rules.webhook(name, attempt)))
            }
            Refusal::WebhookUnreachable(name) => {
                if let Failure::Status(status) = failure {
                    self.outages.failed(name, status.took);
                }
                by_webhook(FindingType::WebhookUnreachable, Cause::Webhook, name)
            }
            Refusal::WebhookRefusesDryRun(name) => by_webhook(FindingType::Unknown, Cause::DryRunRefused, name),
            Refusal::ValidatingPolicy { name, binding } => {
                by_policy(CulpritKind::ValidatingAdmissionPolicy, name, binding)
            }
            Refusal::MutatingPolicy { name, binding } => by_policy(CulpritKind::MutatingAdmissionPolicy, name, binding),
            Refusal::MatchCondition => refused(Cause::MatchCondition, self.rules.owner_of_condition(&message, attempt)),
            Refusal::BadPatch => self.by_mutation(wedged, attempt),
            Refusal::Validation => refused(Cause::Validation, None),
            Refusal::BuiltInAdmission => refused(Cause::BuiltInAdmission, None),
            Refusal::Permission | Refusal::Conflict | Refusal::Throttled | Refusal::Unavailable => {
                Diagnosis::unknown(failure)
            }
        };
        Diagnosis { message: Some(message), ..diagnosis }.into()
    }
}

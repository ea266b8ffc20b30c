//! Sends one object's dry runs, and says what is wrong with it.

use std::rc::Rc;
use std::time::Duration;

use http::StatusCode;

use crate::api::{Api, Failure, PATIENCE};
use crate::diff;
use crate::object::{Edit, Metadata, Stored, Update};
use crate::outage::Outages;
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
}

impl<'a> Examiner<'a> {
    pub fn new(api: &'a Api, rules: &'a Rules) -> Self {
        Self { api, rules, outages: Outages::new(rules) }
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

    /// Finalizers come first: an object that cannot go has a worse problem than one that cannot change.
    async fn examine_once(&self, stored: &Stored) -> Health {
        if stored.is_held_by_finalizers() {
            match self.try_update(Update { stored, edit: Edit::RemoveFinalizers }).await {
                Health::Healthy => {}
                health => return health,
            }
        }
        self.try_update(Update { stored, edit: Edit::Nothing }).await
    }

    async fn try_update(&self, update: Update<'_>) -> Health {
        let suspect = match self.outages.ahead_of(update) {
            Some((Match::Yes, webhook)) => return self.behind(&webhook, update),
            possible => possible.map(|(_, webhook)| webhook),
        };
        let patience = if suspect.is_some() { SHORT_PATIENCE } else { PATIENCE };
        let send = async { self.api.dry_run(&update.stored.path(), &update.body()?, patience).await };
        let answer = tokio::select! {
            biased;
            answer = send => answer,
            webhook = self.outages.until_ahead_of(update) => return self.behind(&webhook, update),
        };
        match (answer, suspect) {
            (Ok(returned), _) => {
                self.outages.admitted(update);
                self.compare(update, &returned).unwrap_or_else(|failure| Diagnosis::unknown(&failure).into())
            }
            (Err(failure @ Failure::Silent(_)), Some(webhook)) => {
                let culprit = Some(self.rules.webhook(&webhook, update));
                Diagnosis { cause: Cause::Timeout, culprit, ..Diagnosis::unknown(&failure) }.into()
            }
            (Err(failure), _) => self.explain(update, &failure),
        }
    }

    fn behind(&self, webhook: &str, update: Update<'_>) -> Health {
        let culprit = Some(self.rules.webhook(webhook, update));
        Diagnosis { culprit, inferred: true, ..Diagnosis::new(FindingType::WebhookUnreachable, Cause::Webhook) }.into()
    }

    fn compare(&self, update: Update<'_>, returned: &[u8]) -> Result<Health, Failure> {
        let (finding, paths) = match update.edit {
            Edit::Nothing => {
                let returned = serde_json::from_slice(returned).map_err(|error| Failure::unreadable(&error))?;
                (FindingType::MutatedOnUpdate, diff::paths(&update.value()?, &returned))
            }
            Edit::RemoveFinalizers => {
                let put_back = !Metadata::of(returned)?.finalizers.is_empty();
                (FindingType::StuckTerminating, put_back.then(|| "metadata.finalizers".into()).into_iter().collect())
            }
        };
        if paths.is_empty() {
            return Ok(Health::Healthy);
        }
        Ok(Diagnosis { paths, ..self.by_mutation(finding, update) }.into())
    }

    /// The API server does not say who mutated an object, so there is a culprit only if nobody else can have.
    fn by_mutation(&self, finding: FindingType, update: Update<'_>) -> Diagnosis {
        let mutators = self.rules.mutators(update);
        let culprit = mutators.first().filter(|_| mutators.len() == 1 && self.rules.unread.is_empty()).cloned();
        Diagnosis { culprit, mutators, ..Diagnosis::new(finding, Cause::Mutation) }
    }

    fn explain(&self, update: Update<'_>, failure: &Failure) -> Health {
        let wedged = match update.edit {
            Edit::Nothing => FindingType::Frozen,
            Edit::RemoveFinalizers => FindingType::StuckTerminating,
        };
        let refused = |cause, culprit| Diagnosis {
            culprit,
            mutators: self.rules.mutators(update),
            ..Diagnosis::new(wedged, cause)
        };
        let by_webhook = |finding, cause, name| Diagnosis {
            culprit: Some(self.rules.webhook(name, update)),
            ..Diagnosis::new(finding, cause)
        };
        let by_policy = |kind, name, binding: Option<&str>| {
            refused(Cause::Policy, Some(Culprit { binding: binding.map(str::to_owned), ..Culprit::new(kind, name) }))
        };
        let message = failure.to_string();
        let diagnosis = match Refusal::of(failure) {
            Refusal::NamespaceGone if update.stored.resource.namespaced => {
                Diagnosis::new(wedged, Cause::NamespaceMissing)
            }
            Refusal::Gone | Refusal::NamespaceGone => return Health::Deleted,
            Refusal::Webhook(name) => {
                self.outages.answered(name);
                refused(Cause::Webhook, Some(self.rules.webhook(name, update)))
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
            Refusal::MatchCondition => refused(Cause::MatchCondition, self.rules.owner_of_condition(&message, update)),
            Refusal::BadPatch => self.by_mutation(wedged, update),
            Refusal::Validation => refused(Cause::Validation, None),
            Refusal::BuiltInAdmission => refused(Cause::BuiltInAdmission, None),
            Refusal::Permission | Refusal::Conflict | Refusal::Throttled | Refusal::Unavailable => {
                Diagnosis::unknown(failure)
            }
        };
        Diagnosis { message: Some(message), ..diagnosis }.into()
    }
}

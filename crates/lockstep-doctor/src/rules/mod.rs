//! The cluster's webhooks and admission policies, and which writes each one sees.
//!
//! They choose the kinds to scan and put names to answers. The verdict on an object is the API server's.

mod condition;
mod load;
mod matcher;

use lockstep_core::Operation;

use self::condition::Condition;
pub use self::matcher::Match;
use self::matcher::Matcher;
use crate::api::Failure;
use crate::discovery::Resource;
use crate::object::Attempt;
use crate::report::{Culprit, CulpritKind};

const GROUP: &str = "admissionregistration.k8s.io";
/// Those that a scan sends.
const OPERATIONS: [Operation; 2] = [Operation::Update, Operation::Delete];

/// A list of rules that could not be read.
#[derive(Debug)]
pub struct Unread {
    pub resource: String,
    pub failure: Failure,
}

/// One webhook, or one policy with one of its bindings.
#[derive(Debug)]
pub struct Interceptor {
    pub identity: Culprit,
    pub fails_closed: bool,
    matcher: Matcher,
    /// A binding's `matchResources`.
    narrowed_by: Option<Matcher>,
    conditions: Vec<Condition>,
}

impl Interceptor {
    pub fn is_webhook(&self) -> bool {
        matches!(self.identity.kind, CulpritKind::MutatingWebhook | CulpritKind::ValidatingWebhook)
    }

    fn mutates(&self) -> bool {
        matches!(self.identity.kind, CulpritKind::MutatingWebhook | CulpritKind::MutatingAdmissionPolicy)
    }

    /// The API server keeps admission rules from locking their own configuration.
    fn is_kept_from(&self, resource: &Resource) -> bool {
        resource.group == GROUP && (self.is_webhook() || !resource.plural.ends_with("webhookconfigurations"))
    }

    fn matchers(&self) -> impl Iterator<Item = &Matcher> {
        std::iter::once(&self.matcher).chain(&self.narrowed_by)
    }

    /// Whether it sees the operation on some objects of this kind, made through this version.
    pub fn covers(&self, resource: &Resource, operation: Operation) -> bool {
        !self.is_kept_from(resource) && self.matchers().all(|matcher| matcher.covers(resource, operation))
    }

    /// Whether the API server would consult it for this attempt.
    pub fn sees(&self, attempt: Attempt<'_>) -> Match {
        let resource = &attempt.stored.resource;
        if self.is_kept_from(resource) {
            return Match::No;
        }
        let selected = Match::all(self.matchers().map(|matcher| matcher.selects(attempt.stored, attempt.operation())));
        if selected == Match::No || self.conditions.is_empty() {
            return selected;
        }
        selected.min(condition::hold(
            &self.conditions,
            attempt,
            self.matcher.names_version_of(resource, attempt.operation()),
        ))
    }

    /// As [`sees`](Self::sees), given that the API server has consulted it for another attempt of this scan.
    pub fn sees_again(&self, attempt: Attempt<'_>) -> Match {
        match self.sees(attempt) {
            Match::Maybe if self.matcher.selects(attempt.stored, attempt.operation()) == Match::Yes => {
                let varying = self.conditions.iter().filter(|condition| !condition.is_the_same_for_every_object());
                condition::hold(
                    varying,
                    attempt,
                    self.matcher.names_version_of(&attempt.stored.resource, attempt.operation()),
                )
            }
            decided => decided,
        }
    }
}

/// All the interceptors that could be read.
#[derive(Debug, Default)]
pub struct Rules {
    pub interceptors: Vec<Interceptor>,
    pub unread: Vec<Unread>,
}

impl Rules {
    pub fn covering(&self, resource: &Resource) -> impl Iterator<Item = &Interceptor> {
        self.interceptors
            .iter()
            .filter(move |each| OPERATIONS.iter().any(|&operation| each.covers(resource, operation)))
    }

    pub fn intercept(&self, resource: &Resource, operation: Operation) -> bool {
        self.interceptors.iter().any(|interceptor| interceptor.covers(resource, operation))
    }

    pub fn may_see(&self, attempt: Attempt<'_>) -> bool {
        !self.unread.is_empty() || self.interceptors.iter().any(|each| each.sees(attempt) != Match::No)
    }

    pub fn cover_group(&self, group: &str) -> bool {
        self.interceptors
            .iter()
            .any(|each| OPERATIONS.iter().any(|&operation| each.matcher.covers_group(group, operation)))
    }

    pub fn need_namespace_labels(&self, resource: &Resource) -> bool {
        resource.namespaced && self.covering(resource).flat_map(Interceptor::matchers).any(Matcher::needs_namespace)
    }

    /// The mutators that see the update, or may.
    pub fn mutators(&self, attempt: Attempt<'_>) -> Vec<Culprit> {
        let matching = self.interceptors.iter().filter(|each| each.mutates() && each.sees(attempt) != Match::No);
        matching.map(|interceptor| interceptor.identity.clone()).collect()
    }

    pub fn webhooks_named(&self, name: &str) -> impl Iterator<Item = &Interceptor> {
        self.interceptors.iter().filter(move |each| each.is_webhook() && each.identity.name == name)
    }

    /// The webhook that an answer names. Several configurations may use one name; those that miss the update are out.
    pub fn webhook(&self, name: &str, attempt: Attempt<'_>) -> Culprit {
        let found = only(self.webhooks_named(name))
            .or_else(|| only(self.webhooks_named(name).filter(|webhook| webhook.sees(attempt) != Match::No)));
        found.map_or_else(|| Culprit::new(CulpritKind::Webhook, name), |webhook| webhook.identity.clone())
    }

    /// The webhook whose match condition a message quotes.
    pub fn owner_of_condition(&self, message: &str, attempt: Attempt<'_>) -> Option<Culprit> {
        let owners = self.interceptors.iter().filter(|each| {
            each.is_webhook()
                && each.matcher.selects(attempt.stored, attempt.operation()) != Match::No
                && each.conditions.iter().any(|condition| condition.is_quoted_in(message))
        });
        only(owners).map(|webhook| webhook.identity.clone())
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

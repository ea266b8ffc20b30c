//! What a scan found. Serialized, these types are the JSON output: keys and values may be added, never changed.

mod advice;
pub(crate) mod diagnosis;
mod objects;
pub(crate) mod tally;

use std::fmt;

use serde::Serialize;

pub use self::objects::{ObjectRef, Objects};

/// The result of a scan.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ScanReport {
    /// False if the scan was interrupted.
    pub complete: bool,
    /// The namespace that was scanned; `None` for all.
    pub namespace: Option<String>,
    /// The objects, counted by result.
    pub summary: Summary,
    /// One for each cause, the worst type first.
    pub findings: Vec<ScanFinding>,
    /// The kinds that were chosen.
    pub resources: Vec<ResourceSummary>,
    /// The intercepted kinds that were left out on purpose.
    pub skipped: Vec<Skipped>,
    /// What limited the scan without hiding an object.
    pub notes: Vec<String>,
}

/// Objects by result. Each has one result, so the other counts add up to `objects`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "most are named after a FindingType")]
pub struct Summary {
    pub objects: usize,
    pub healthy: usize,
    pub stuck_terminating: usize,
    pub stuck_orphan: usize,
    pub frozen: usize,
    pub webhook_unreachable: usize,
    pub mutated_on_update: usize,
    pub unknown: usize,
    /// Objects that were deleted after they were listed.
    pub deleted: usize,
}

/// One kind that was chosen.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResourceSummary {
    /// The name that kubectl takes, such as `deployments.apps`.
    pub resource: String,
    /// The version through which it was checked.
    pub api_version: String,
    /// The kind.
    pub kind: String,
    /// How many of its objects were examined.
    pub objects: usize,
    /// How many of those are healthy.
    pub healthy: usize,
}

/// A kind that was left out on purpose.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The name that kubectl takes.
    pub resource: String,
    /// Why, for people.
    pub reason: &'static str,
}

/// The objects that have one thing wrong with them, for one cause.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ScanFinding {
    /// What is wrong.
    pub r#type: FindingType,
    /// The mechanism at work.
    pub cause: Cause,
    /// The webhook or policy, if one is known.
    pub culprit: Option<Culprit>,
    /// The mutators that match the objects. A refusal may be about what one of them wrote.
    pub mutators: Vec<Culprit>,
    /// The API server's message for one of the objects. The others differ at most in their names, unless `mixed`.
    pub message: Option<String>,
    /// Where the objects came back changed.
    pub paths: Vec<String>,
    /// Whether `message` and `paths` are only a sample of several.
    pub mixed: bool,
    /// What to try next, for people: sentences, and perhaps a command.
    pub advice: Vec<String>,
    /// How many of the objects were not waited for, because the rules of a hanging webhook take them in.
    pub inferred: usize,
    /// Resources or API versions that could not be listed, so that their objects are not known.
    pub unlisted: Vec<String>,
    /// The objects.
    pub objects: Objects,
}

/// What is wrong with an object, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub enum FindingType {
    /// Its finalizers cannot be removed.
    StuckTerminating,
    /// Its owners are gone and its deletion is refused, which blocks the garbage collector.
    StuckOrphan,
    /// Even an unchanged update is refused.
    Frozen,
    /// A fail-closed webhook does not answer.
    WebhookUnreachable,
    /// An unchanged update comes back changed.
    MutatedOnUpdate,
    /// The scan could not tell.
    Unknown,
}

impl fmt::Display for FindingType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// The mechanism behind a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub enum Cause {
    /// A webhook refused, or could not be called.
    Webhook,
    /// An admission policy refused.
    Policy,
    /// A webhook's match condition failed to evaluate.
    MatchCondition,
    /// A mutator changed the object, or sent a patch that does not apply.
    Mutation,
    /// The schema or a built-in kind's own validation refused.
    Validation,
    /// An admission plugin inside the API server refused.
    BuiltInAdmission,
    /// The object's namespace no longer exists.
    NamespaceMissing,
    /// The user may not read or update the object.
    Permission,
    /// A webhook refuses dry runs.
    DryRunRefused,
    /// The object changed before each try.
    Conflict,
    /// The answer was 429 at each try.
    Throttled,
    /// The object may be behind a hanging webhook, and its answer was not waited out.
    Timeout,
    /// The API server failed or could not be reached.
    Unavailable,
}

/// A webhook or an admission policy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Culprit {
    /// What it is.
    pub kind: CulpritKind,
    /// The name of the webhook or of the policy.
    pub name: String,
    /// The configuration that holds a webhook.
    pub configuration: Option<String>,
    /// The binding that puts a policy in force.
    pub binding: Option<String>,
}

impl Culprit {
    pub(crate) fn new(kind: CulpritKind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), configuration: None, binding: None }
    }
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            CulpritKind::MutatingWebhook => "mutating webhook",
            CulpritKind::ValidatingWebhook => "validating webhook",
            CulpritKind::Webhook => "webhook",
            CulpritKind::MutatingAdmissionPolicy => "MutatingAdmissionPolicy",
            CulpritKind::ValidatingAdmissionPolicy => "ValidatingAdmissionPolicy",
        };
        write!(f, "{kind} {}", self.name)?;
        match (&self.configuration, &self.binding) {
            (Some(configuration), _) => write!(f, " (configuration {configuration})"),
            (_, Some(binding)) => write!(f, " (binding {binding})"),
            (None, None) => Ok(()),
        }
    }
}

/// The sorts of admission rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are those of Kubernetes")]
pub enum CulpritKind {
    MutatingWebhook,
    ValidatingWebhook,
    /// A webhook whose configuration could not be read, or could be one of several.
    Webhook,
    MutatingAdmissionPolicy,
    ValidatingAdmissionPolicy,
}

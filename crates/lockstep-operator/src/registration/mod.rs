//! The webhook configurations: what they should say, keeping them so, and showing that they are in force.

mod probe;
mod shape;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhook, MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use kube::Api;
use kube::api::{ApiResource, DeleteParams, DynamicObject, ObjectMeta, PostParams, Preconditions};
use serde::Deserialize;
use serde_json::json;

pub use probe::Probe;
pub use shape::{CRD_NAME, Shape, configuration_name};

use crate::api::{ApiError, MANAGED_BY, Raw, call};
use crate::mirror::{self, Mirror};
use crate::operator::Context;

/// The name of the two configurations that belong to no contract.
pub const OWN_CONFIGURATION: &str = "lockstep";
const CONCURRENT_WRITES: usize = 8;
/// How long to wait for the watch to show a write.
const CATCH_UP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Mutating,
    Validating,
}

impl Phase {
    pub const BOTH: [Self; 2] = [Self::Mutating, Self::Validating];

    fn as_str(self) -> &'static str {
        match self {
            Self::Mutating => "mutating",
            Self::Validating => "validating",
        }
    }

    fn resource(self) -> ApiResource {
        match self {
            Self::Mutating => ApiResource::erase::<MutatingWebhookConfiguration>(&()),
            Self::Validating => ApiResource::erase::<ValidatingWebhookConfiguration>(&()),
        }
    }
}

/// What one rule of a webhook matches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub plural: String,
}

impl Resource {
    pub fn new(group: &str, version: &str, plural: &str) -> Self {
        Self { group: group.to_owned(), version: version.to_owned(), plural: plural.to_owned() }
    }
}

/// A configuration of either phase: a validating webhook is a mutating one without a `reinvocationPolicy`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Configuration {
    metadata: ObjectMeta,
    #[serde(default)]
    webhooks: Vec<MutatingWebhook>,
}

impl Configuration {
    fn has_label(&self, key: &str, value: &str) -> bool {
        self.metadata.labels.as_ref().and_then(|labels| labels.get(key)).is_some_and(|found| found == value)
    }

    fn is_managed(&self) -> bool {
        self.has_label(MANAGED_BY.0, MANAGED_BY.1)
    }

    /// Others may add labels and annotations.
    fn satisfies(&self, desired: &Self) -> bool {
        self.webhooks == desired.webhooks
            && self.metadata.owner_references == desired.metadata.owner_references
            && desired.metadata.labels.iter().flatten().all(|(key, value)| self.has_label(key, value))
    }

    fn trusts_only(&self, bundle: &str) -> bool {
        self.webhooks
            .iter()
            .all(|hook| hook.client_config.ca_bundle.as_ref().is_some_and(|ca| ca.0 == bundle.as_bytes()))
    }

    fn resources(&self) -> impl Iterator<Item = Resource> {
        self.webhooks.iter().flat_map(|hook| hook.rules.iter().flatten()).filter_map(|rule| {
            let [group, version, plural] =
                [&rule.api_groups, &rule.api_versions, &rule.resources].map(|names| names.as_ref()?.first());
            Some(Resource::new(group?, version?, plural?))
        })
    }
}

/// A configuration's phase and name.
pub type Id = (Phase, String);
/// The stored configurations at one moment.
pub type Snapshot = BTreeMap<Id, Arc<Configuration>>;
/// What configurations should be; `None` for absent.
pub type Desired = BTreeMap<Id, Option<Configuration>>;

/// The resources that a contract's stored configurations list.
pub fn registered(stored: &Snapshot, contract: &str) -> BTreeSet<Resource> {
    let both = Phase::BOTH.map(|phase| stored.get(&(phase, configuration_name(contract))));
    both.into_iter().flatten().flat_map(|configuration| configuration.resources()).collect()
}

/// Whether nothing needs to be written. A configuration that is not the operator's is never deleted.
fn agrees(stored: Option<&Arc<Configuration>>, desired: Option<&Configuration>) -> bool {
    match desired {
        Some(desired) => stored.is_some_and(|stored| stored.satisfies(desired)),
        None => stored.is_none_or(|stored| !stored.is_managed()),
    }
}

/// The stored configurations whose names could be the operator's.
#[derive(Default)]
pub struct Registry {
    pub mutating: Mirror<Arc<Configuration>>,
    pub validating: Mirror<Arc<Configuration>>,
}

impl Registry {
    fn mirror(&self, phase: Phase) -> &Mirror<Arc<Configuration>> {
        match phase {
            Phase::Mutating => &self.mutating,
            Phase::Validating => &self.validating,
        }
    }

    pub async fn maintain(&self, context: &Context) -> Infallible {
        // By name and not by label, because the label can be edited away.
        let keep = |raw: &Raw, _: Option<&_>| {
            let mut configuration: Configuration =
                raw.name().starts_with(OWN_CONFIGURATION).then(|| raw.parse().ok())??;
            configuration.metadata.managed_fields = None;
            Some(Arc::new(configuration))
        };
        let [mutating, validating] = Phase::BOTH.map(|phase| {
            let api = Api::all_with(context.client.clone(), &phase.resource());
            mirror::maintain(self.mirror(phase), api, mirror::watch_config(), &context.metrics, keep)
        });
        tokio::select! {
            never = mutating => never,
            never = validating => never,
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut all = Snapshot::new();
        for phase in Phase::BOTH {
            let stored = self.mirror(phase).borrow();
            all.extend(stored.iter().flatten().map(|(name, stored)| ((phase, name.clone()), stored.clone())));
        }
        all
    }

    /// Makes the writes that `desired` needs, and returns the errors of those that failed.
    pub async fn apply(&self, context: &Context, desired: &Desired) -> BTreeMap<Id, ApiError> {
        let stored = &self.snapshot();
        let changes = desired.iter().filter(|(id, desired)| !agrees(stored.get(id), desired.as_ref()));
        let writes = changes.map(|(id, desired)| async move {
            let (phase, name) = id;
            let before = stored.get(id);
            if let Err(error) = write(context, id, before.map(Arc::as_ref), desired.clone()).await {
                return Some((id.clone(), error));
            }
            let action = if desired.is_some() { "written" } else { "deleted" };
            tracing::debug!(name, "{} webhook configuration {action}", phase.as_str());
            let mut view = self.mirror(*phase).subscribe();
            let shown = view.wait_for(|all| all.as_ref().and_then(|all| all.get(name)) != before);
            let _ = tokio::time::timeout(CATCH_UP, shown).await;
            None
        });
        stream::iter(writes).buffer_unordered(CONCURRENT_WRITES).filter_map(std::future::ready).collect().await
    }
}

/// Every write names the version that it replaces, so a deposed leader cannot undo its successor's work.
async fn write(
    context: &Context,
    (phase, name): &Id,
    stored: Option<&Configuration>,
    desired: Option<Configuration>,
) -> Result<(), ApiError> {
    let resource = phase.resource();
    let api = Api::<DynamicObject>::all_with(context.client.clone(), &resource);
    let Some(Configuration { metadata, webhooks }) = desired else {
        let resource_version = stored.and_then(|stored| stored.metadata.resource_version.clone());
        let params = DeleteParams::default().preconditions(Preconditions { resource_version, uid: None });
        return call(api.delete(name, &params)).await.map(drop);
    };

    let mut object = DynamicObject::new(name, &resource).data(json!({"webhooks": webhooks}));
    if let Some(stored) = stored {
        object.metadata = ObjectMeta { owner_references: metadata.owner_references, ..stored.metadata.clone() };
        object.metadata.labels.get_or_insert_default().extend(metadata.labels.into_iter().flatten());
        call(api.replace(name, &PostParams::default(), &object)).await.map(drop)
    } else {
        object.metadata = metadata;
        call(api.create(&PostParams::default(), &object)).await.map(drop)
    }
}

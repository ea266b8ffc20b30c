//! A webhook configuration of either phase, and how a stored one is compared with a desired one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhook, MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use kube::api::{ApiResource, ObjectMeta};
use serde::Deserialize;

use crate::client::MANAGED_BY;

/// The name of the two configurations that belong to no contract.
pub const OWN_CONFIGURATION: &str = "lockstep";

pub fn configuration_name(contract: &str) -> String {
    format!("{OWN_CONFIGURATION}-{contract}")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Mutating,
    Validating,
}

impl Phase {
    pub const BOTH: [Self; 2] = [Self::Mutating, Self::Validating];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mutating => "mutating",
            Self::Validating => "validating",
        }
    }

    pub fn resource(self) -> ApiResource {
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
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub webhooks: Vec<MutatingWebhook>,
}

impl Configuration {
    fn has_label(&self, key: &str, value: &str) -> bool {
        self.metadata.labels.as_ref().and_then(|labels| labels.get(key)).is_some_and(|found| found == value)
    }

    pub fn is_managed(&self) -> bool {
        self.has_label(MANAGED_BY.0, MANAGED_BY.1)
    }

    /// Others may add labels and annotations.
    fn satisfies(&self, desired: &Self) -> bool {
        self.webhooks == desired.webhooks
            && self.metadata.owner_references == desired.metadata.owner_references
            && desired.metadata.labels.iter().flatten().all(|(key, value)| self.has_label(key, value))
    }

    pub fn trusts_only(&self, bundle: &str) -> bool {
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
pub fn agrees(stored: Option<&Arc<Configuration>>, desired: Option<&Configuration>) -> bool {
    match desired {
        Some(desired) => stored.is_some_and(|stored| stored.satisfies(desired)),
        None => stored.is_none_or(|stored| !stored.is_managed()),
    }
}


//! Reads webhook configurations, policies and bindings. One set of types serves all their API versions.

use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Condition, GROUP, Interceptor, Matcher, Rules, Unread};
use crate::api::{Api, Failure};
use crate::discovery::Discovery;
use crate::listing;
use crate::object::Metadata;
use crate::report::{Culprit, CulpritKind};

const PAGE_SIZE: u32 = 100;

#[derive(Deserialize)]
struct Configuration {
    metadata: Metadata,
    #[serde(default)]
    webhooks: Vec<Webhook>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Webhook {
    name: String,
    failure_policy: Option<String>,
    #[serde(default)]
    match_conditions: Vec<Condition>,
    #[serde(flatten)]
    matcher: Matcher,
}

#[derive(Deserialize)]
struct Object<Spec> {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PolicySpec {
    failure_policy: Option<String>,
    match_constraints: Matcher,
    match_conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BindingSpec {
    policy_name: String,
    match_resources: Option<Matcher>,
    /// Absent for a mutating policy.
    validation_actions: Option<Vec<String>>,
}

impl BindingSpec {
    fn only_warns_or_audits(&self) -> bool {
        self.validation_actions.as_ref().is_some_and(|actions| actions.iter().all(|action| action != "Deny"))
    }
}

impl Rules {
    /// Reads what it can, and notes the rest in `unread`.
    pub async fn read(api: &Api, discovery: &Discovery) -> Self {
        let mut rules = Self::default();
        for (kind, plural) in [
            (CulpritKind::MutatingWebhook, "mutatingwebhookconfigurations"),
            (CulpritKind::ValidatingWebhook, "validatingwebhookconfigurations"),
        ] {
            for configuration in rules.list(api, discovery, plural).await {
                rules.add_webhooks(kind, configuration);
            }
        }
        for (kind, policies, bindings) in [
            (CulpritKind::MutatingAdmissionPolicy, "mutatingadmissionpolicies", "mutatingadmissionpolicybindings"),
            (
                CulpritKind::ValidatingAdmissionPolicy,
                "validatingadmissionpolicies",
                "validatingadmissionpolicybindings",
            ),
        ] {
            let policies = rules.list(api, discovery, policies).await;
            for binding in rules.list(api, discovery, bindings).await {
                rules.add_binding(kind, &policies, binding);
            }
        }
        rules
    }

    async fn list<T: DeserializeOwned>(&mut self, api: &Api, discovery: &Discovery, plural: &str) -> Vec<T> {
        let listed = match discovery.get(GROUP, plural) {
            Some(resource) => {
                let items = listing::items(api, resource.path(None), None, PAGE_SIZE);
                let decode = |json: &str| serde_json::from_str(json).map_err(|error| Failure::unreadable(&error));
                items.map(|item| decode(item?.get())).try_collect().await
            }
            None => match discovery.unavailable.iter().find(|unavailable| unavailable.group == GROUP) {
                Some(unavailable) => Err(unavailable.failure.clone()),
                None => Ok(Vec::new()),
            },
        };
        listed.unwrap_or_else(|failure| {
            self.unread.push(Unread { resource: format!("{plural}.{GROUP}"), failure });
            Vec::new()
        })
    }

    fn add_webhooks(&mut self, kind: CulpritKind, Configuration { metadata, webhooks }: Configuration) {
        self.interceptors.extend(webhooks.into_iter().map(|webhook| Interceptor {
            identity: Culprit { configuration: Some(metadata.name.clone()), ..Culprit::new(kind, &webhook.name) },
            fails_closed: webhook.failure_policy.as_deref() != Some("Ignore"),
            matcher: webhook.matcher,
            narrowed_by: None,
            conditions: webhook.match_conditions,
        }));
    }

    fn add_binding(&mut self, kind: CulpritKind, policies: &[Object<PolicySpec>], binding: Object<BindingSpec>) {
        let Object { metadata, spec: binding } = binding;
        let Some(policy) = policies.iter().find(|policy| policy.metadata.name == binding.policy_name) else { return };
        if binding.only_warns_or_audits() {
            return;
        }
        self.interceptors.push(Interceptor {
            identity: Culprit { binding: Some(metadata.name), ..Culprit::new(kind, &binding.policy_name) },
            fails_closed: policy.spec.failure_policy.as_deref() != Some("Ignore"),
            matcher: policy.spec.match_constraints.clone(),
            narrowed_by: binding.match_resources.map(Matcher::or_any_resource),
            conditions: policy.spec.match_conditions.clone(),
        });
    }

    /// Validating webhooks from JSON, each of which gets a rule for all updates unless it has its own.
    #[cfg(test)]
    pub fn of_webhooks(mut webhooks: serde_json::Value) -> Self {
        use serde_json::json;
        for webhook in webhooks.as_array_mut().unwrap() {
            let all = json!([{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["*"]}]);
            webhook.as_object_mut().unwrap().entry("rules").or_insert(all);
        }
        let configuration = serde_json::from_value(json!({"metadata": {"name": "c"}, "webhooks": webhooks})).unwrap();
        let mut rules = Self::default();
        rules.add_webhooks(CulpritKind::ValidatingWebhook, configuration);
        rules
    }
}

//! The namespaces that a contract covers: the same ones that its webhooks are called for.

use std::collections::BTreeMap;
use std::convert::Infallible;

use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::ApiResource;
use lockstep_core::Contract;

use crate::client::Raw;
use crate::client::mirror::{self, Mirror, View};
use crate::context::Context;
use crate::endpoint::Endpoint;

type Labels = BTreeMap<String, String>;

pub struct Scope {
    endpoint: Endpoint,
    pub namespaces: Mirror<Labels>,
}

impl Scope {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, namespaces: Mirror::default() }
    }

    pub async fn maintain(&self, context: &Context) -> Infallible {
        let api = Api::<Raw>::all_with(context.client.clone(), &ApiResource::erase::<Namespace>(&()));
        let labels =
            |raw: &Raw, _: Option<&_>| Some(raw.parse::<Namespace>().ok()?.metadata.labels.unwrap_or_default());
        mirror::maintain(&self.namespaces, api, mirror::watch_config(), &context.metrics, labels).await
    }

    pub fn changes(&self) -> View<Labels> {
        self.namespaces.subscribe()
    }

    /// The empty namespace is that of cluster-scoped objects, which no `namespaceSelector` leaves out.
    pub fn covers(&self, contract: &Contract, namespace: &str) -> bool {
        if namespace.is_empty() {
            return true;
        }
        !self.endpoint.unguarded_namespaces().contains(&namespace)
            && contract.spec().namespace_selector.as_ref().is_none_or(|selector| {
                let namespaces = self.namespaces.borrow();
                let labels = namespaces.as_ref().and_then(|all| all.get(namespace));
                labels.is_some_and(|labels| selector.matches(|key| labels.get(key).map(String::as_str)))
            })
    }
}

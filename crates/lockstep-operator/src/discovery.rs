//! Which targets the API server serves, and under what names.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ApiResource, GroupVersionKind};
use kube::{Api, Client};
use lockstep_core::spec::Target;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::client::mirror::{self, Mirror};
use crate::client::{ApiError, Backoff, Raw, call, server_is_ready};
use crate::context::Context;

/// Discovery lags behind a CRD and says nothing of aggregated APIs, so it is asked again ever more rarely, up to this.
const REFRESH_LIMIT: Duration = Duration::from_secs(30);
const GATHER: Duration = Duration::from_millis(50);
const CONCURRENT_CALLS: usize = 8;

/// One version of a kind that is served.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Served {
    pub resource: ApiResource,
    pub namespaced: bool,
    pub has_status: bool,
    /// Whether it has the verbs `list` and `watch`.
    pub watchable: bool,
}

impl Served {
    /// The name of its CRD, if it has one.
    pub fn crd_name(&self) -> String {
        format!("{}.{}", self.resource.plural, self.resource.group)
    }
}

/// The kinds that one `apiVersion` serves; none if it is not served itself.
pub async fn kinds_of(client: &Client, api_version: &str) -> Result<Vec<Served>, ApiError> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let listed = if group.is_empty() {
        call(client.list_core_api_resources(version)).await
    } else {
        call(client.list_api_group_resources(api_version)).await
    };
    let resources = match listed {
        Err(error) if error.code() == Some(404) => return Ok(Vec::new()),
        listed => listed?.resources,
    };
    let served = resources.iter().filter(|resource| !resource.name.contains('/')).map(|resource| Served {
        resource: ApiResource::from_gvk_with_plural(
            &GroupVersionKind::gvk(group, version, &resource.kind),
            &resource.name,
        ),
        namespaced: resource.namespaced,
        watchable: ["list", "watch"].iter().all(|wanted| resource.verbs.iter().any(|verb| verb == wanted)),
        has_status: resources.iter().any(|other| other.name.strip_suffix("/status") == Some(&resource.name)),
    });
    Ok(served.collect())
}

/// A CRD's identity.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub uid: String,
    pub version: String,
}

#[derive(Default)]
pub struct Discovery {
    pub definitions: Mirror<Definition>,
    /// For each `apiVersion` that a contract names, its kinds, or why they are not known.
    pub answers: watch::Sender<BTreeMap<String, Result<Vec<Served>, String>>>,
}

impl Discovery {
    /// `None` until the API server has answered.
    pub fn find(&self, target: &Target) -> Option<Result<Option<Served>, String>> {
        Some(match self.answers.borrow().get(&target.api_version)? {
            Ok(kinds) => Ok(kinds.iter().find(|served| served.resource.kind == target.kind).cloned()),
            Err(why) => Err(why.clone()),
        })
    }

    pub fn definition(&self, name: &str) -> Option<Definition> {
        self.definitions.borrow().as_ref()?.get(name).cloned()
    }

    pub async fn maintain(&self, context: &Context) -> Infallible {
        let api = Api::all_with(context.client.clone(), &ApiResource::erase::<CustomResourceDefinition>(&()));
        let identify = |raw: &Raw<true>, _: Option<&_>| {
            Some(Definition { uid: raw.uid().to_owned(), version: raw.version().to_owned() })
        };
        tokio::select! {
            never = mirror::maintain(&self.definitions, api, mirror::watch_config(), &context.metrics, identify) => never,
            never = self.refresh(context) => never,
        }
    }

    async fn refresh(&self, context: &Context) -> Infallible {
        let (mut contracts, mut definitions) = (context.contracts.subscribe(), self.definitions.subscribe());
        let mut backoff = Backoff::up_to(REFRESH_LIMIT);
        let mut next_refresh = Instant::now();
        loop {
            let mut wanted = BTreeSet::new();
            for loaded in contracts.borrow_and_update().iter().flatten().flat_map(|(_, stored)| &stored.compiled) {
                wanted.extend(loaded.contract.spec().targets.iter().map(|target| target.api_version.clone()));
            }
            self.answers.send_if_modified(|answers| {
                answers.retain(|api_version, _| wanted.contains(api_version));
                false
            });

            let is_new = |api_version: &String| !self.answers.borrow().contains_key(api_version);
            let due = Instant::now() >= next_refresh;
            let asking: Vec<_> = wanted.iter().filter(|api_version| due || is_new(api_version)).collect();
            self.ask(&context.client, asking).await;
            if due {
                next_refresh = Instant::now() + backoff.delay();
            }
            if wanted.iter().any(is_new) {
                next_refresh = next_refresh.min(Instant::now() + mirror::RETRY_LIMIT);
            }

            tokio::select! {
                _ = contracts.changed() => {}
                _ = definitions.changed() => {
                    backoff.reset();
                    next_refresh = Instant::now();
                }
                () = sleep_until(next_refresh) => {}
            }
            sleep(GATHER).await;
        }
    }

    async fn ask(&self, client: &Client, api_versions: Vec<&String>) {
        if api_versions.is_empty() {
            return;
        }
        let believable = server_is_ready(client).await;
        let calls = api_versions.into_iter().map(|name| async move { (name, kinds_of(client, name).await) });
        let mut calls = stream::iter(calls).buffer_unordered(CONCURRENT_CALLS);
        while let Some((api_version, answer)) = calls.next().await {
            self.answers.send_if_modified(|answers| {
                let known = answers.get(api_version).and_then(|known| known.as_ref().ok());
                let answer = match answer {
                    Ok(kinds) if believable || (known.is_none() && !kinds.is_empty()) => Ok(kinds),
                    Err(error) if believable && known.is_none() && error.code().is_some() => Err(error.summary()),
                    _ => return false,
                };
                answers.insert(api_version.clone(), answer.clone()) != Some(answer)
            });
        }
    }
}

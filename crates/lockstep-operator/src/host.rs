//! What the operator offers to a webhook server.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, Resource};
use lockstep_core::hosting::{Cluster, ContractObserver, Lookup, Revision};
use rustls::server::ResolvesServerCert;
use tokio::sync::Mutex;

use crate::api::call_within;
use crate::certs::Serving;
use crate::contracts::{self, Stored};
use crate::mirror::View;

/// A review waits for these calls, and the API server waits only so long for the review.
const DEADLINE: Duration = Duration::from_secs(3);
/// How long a fetched contract stands in for the watch's copy.
const FETCHED_FOR: Duration = Duration::from_secs(2);

/// The contracts, the certificate and the readiness of one replica.
pub struct Host {
    client: Client,
    contracts: View<Arc<Stored>>,
    serving: Arc<Serving>,
    observer: Arc<dyn ContractObserver>,
    /// Locked during a fetch, so that a burst of reviews causes one.
    fetched: Mutex<HashMap<String, Fetched>>,
}

struct Fetched {
    at: Instant,
    uid: String,
    generation: i64,
    lookup: Lookup,
}

impl Host {
    pub(crate) fn new(
        client: Client,
        contracts: View<Arc<Stored>>,
        serving: Arc<Serving>,
        observer: Arc<dyn ContractObserver>,
    ) -> Self {
        Self { client, contracts, serving, observer, fetched: Mutex::default() }
    }

    /// The certificate to serve. It changes as it is renewed.
    pub fn certificates(&self) -> Arc<dyn ResolvesServerCert> {
        self.serving.clone()
    }

    /// What the replica still lacks before it can answer reviews, if anything.
    pub fn waiting_for(&self) -> Option<&'static str> {
        if self.contracts.borrow().is_none() {
            Some("the contracts")
        } else if !self.serving.is_loaded() {
            Some("a certificate")
        } else {
            None
        }
    }

    fn local(&self, revision: Revision<'_>) -> Option<Lookup> {
        let contracts = self.contracts.borrow();
        let stored = contracts.as_ref()?.get(revision.name)?;
        (stored.uid == revision.uid && stored.generation >= revision.generation)
            .then(|| stored.compiled.as_ref().map_or(Lookup::Gone, |loaded| Lookup::Found(loaded.contract.clone())))
    }

    async fn fetch(&self, revision: Revision<'_>) -> Lookup {
        // The name goes into a URL, and comes from whoever called.
        let is_name_char = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.';
        if revision.name.starts_with('.') || !revision.name.chars().all(is_name_char) {
            return Lookup::Gone;
        }

        let mut fetched = self.fetched.lock().await;
        if let Some(lookup) = self.local(revision) {
            return lookup;
        }
        fetched.retain(|_, copy| copy.at.elapsed() < FETCHED_FOR);
        let copy = fetched.get(revision.name);
        if let Some(copy) = copy.filter(|copy| copy.uid == revision.uid && copy.generation >= revision.generation) {
            return copy.lookup.clone();
        }

        let (generation, lookup) = match call_within(DEADLINE, contracts::api(&self.client).get(revision.name)).await {
            Ok(raw) if raw.uid() == revision.uid => (
                raw.meta().generation.unwrap_or_default(),
                contracts::compile(&raw).map_or(Lookup::Gone, Lookup::Found),
            ),
            Err(error) if error.code() != Some(404) => return Lookup::Unavailable(error.to_string()),
            // A uid never comes back.
            Ok(_) | Err(_) => (i64::MAX, Lookup::Gone),
        };
        if let Lookup::Found(contract) = &lookup
            && self.contracts.borrow().as_ref().is_none_or(|all| !all.contains_key(revision.name))
        {
            self.observer.loaded(contract);
        }
        let copy = Fetched { at: Instant::now(), uid: revision.uid.to_owned(), generation, lookup: lookup.clone() };
        fetched.insert(revision.name.to_owned(), copy);
        lookup
    }
}

impl Cluster for Host {
    async fn contract(&self, revision: Revision<'_>) -> Lookup {
        if let Some(lookup) = self.local(revision) {
            return lookup;
        }
        // Boxed, so that the usual review does not carry the state of a fetch.
        Box::pin(tokio::time::timeout(DEADLINE * 2, self.fetch(revision)))
            .await
            .unwrap_or_else(|_| Lookup::Unavailable("the API server is slow to answer".to_owned()))
    }

    async fn namespace_is_live(&self, name: &str) -> bool {
        // Never from a cache: the first deletes follow the namespace's own within moments.
        let namespaces = Api::<Namespace>::all(self.client.clone());
        let namespace = Box::pin(call_within(DEADLINE, namespaces.get_metadata(name))).await;
        namespace.is_ok_and(|namespace| namespace.metadata.deletion_timestamp.is_none())
    }
}

//! What the operator offers to a webhook server.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, Resource};
use lockstep_core::Contract;
use lockstep_core::hosting::{Cluster, ContractObserver, Lookup, RefusedCollection, Revision};
use rustls::server::ResolvesServerCert;
use tokio::sync::{Mutex, mpsc};

use crate::client::call_within;
use crate::client::mirror::View;
use crate::contracts::{self, Stored};
use crate::trust::Serving;
use crate::{background, lint};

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
    refusals: mpsc::Sender<RefusedCollection>,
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
        refusals: mpsc::Sender<RefusedCollection>,
    ) -> Self {
        Self { client, contracts, serving, observer, refusals, fetched: Mutex::default() }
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
                background::compute(move || contracts::compile(&raw).ok())
                    .await
                    .flatten()
                    .map_or(Lookup::Gone, Lookup::Found),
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

    fn collector_refused(&self, refusal: RefusedCollection) {
        // If there is no room, the collector's next attempt will do.
        let _ = self.refusals.try_send(refusal);
    }

    async fn advise(&self, contract: &Contract) -> Vec<String> {
        let schemas = Box::pin(tokio::time::timeout(DEADLINE, lint::against_cluster(&self.client, contract)));
        let mut findings = schemas.await.unwrap_or_default();
        let stored: Vec<_> = self.contracts.borrow().iter().flat_map(BTreeMap::values).cloned().collect();
        for other in stored.iter().filter(|other| !other.terminating).flat_map(|other| &other.compiled) {
            findings.extend(lint::against_contract(contract, &other.contract));
        }
        lint::digest(findings)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use kube::client::Body;
    use serde_json::{Value, json};

    use super::*;
    use crate::contracts::Contracts;
    use crate::metrics::Metrics;

    struct Nobody;

    impl ContractObserver for Nobody {
        fn loaded(&self, _: &Arc<Contract>) {}
        fn removed(&self, _: &str) {}
    }

    fn manifest(generation: i64, path: &str) -> Value {
        json!({
            "apiVersion": lockstep_core::API_VERSION, "kind": lockstep_core::KIND,
            "metadata": {"name": "c", "uid": "u", "generation": generation},
            "spec": {"targets": [{"apiVersion": "a.b/v1", "kind": "K"}], "fields": [{"name": "f", "path": path}]},
        })
    }

    /// A host that has generation 1, before an API server that always gives this answer; and the count of calls.
    fn host(code: u16, answer: &Value) -> (Host, Arc<AtomicUsize>) {
        let (answer, calls) = (answer.to_string(), Arc::new(AtomicUsize::new(0)));
        let counter = calls.clone();
        let server = tower::service_fn(move |_| {
            counter.fetch_add(1, Ordering::Relaxed);
            std::future::ready(http::Response::builder().status(code).body(Body::from(answer.clone().into_bytes())))
        });
        let raw = serde_json::from_str(&manifest(1, "spec.old").to_string()).unwrap();
        let stored = Stored::read(&raw, None, &Metrics::register(&prometheus::Registry::new()).unwrap());
        let contracts = Contracts::new(Some([("c".to_owned(), Arc::new(stored))].into()));
        (
            Host::new(
                Client::new(server, "default"),
                contracts.subscribe(),
                Arc::default(),
                Arc::new(Nobody),
                mpsc::channel(1).0,
            ),
            calls,
        )
    }

    async fn find(host: &Host, name: &str, uid: &str, generation: i64) -> String {
        match host.contract(Revision { name, uid, generation }).await {
            Lookup::Found(contract) => contract.spec().fields[0].path.clone(),
            Lookup::Gone => "gone".to_owned(),
            Lookup::Unavailable(_) => "unavailable".to_owned(),
        }
    }

    #[tokio::test]
    async fn an_older_copy_is_fetched_once_for_a_burst_of_reviews() {
        let (host, calls) = host(200, &manifest(2, "spec.new"));
        assert_eq!(find(&host, "c", "u", 1).await, "spec.old");
        assert_eq!(calls.load(Ordering::Relaxed), 0);
        assert_eq!(
            futures::future::join_all([2; 8].map(|wanted| find(&host, "c", "u", wanted))).await,
            ["spec.new"; 8]
        );
        assert_eq!(calls.load(Ordering::Relaxed), 1);
    }

    #[tokio::test]
    async fn a_deleted_replaced_or_broken_contract_is_gone_but_an_unreadable_one_is_not() {
        assert_eq!(find(&host(404, &json!({"code": 404})).0, "other", "u", 1).await, "gone");
        assert_eq!(find(&host(200, &manifest(1, "spec.new")).0, "c", "earlier", 1).await, "gone");
        assert_eq!(find(&host(200, &manifest(2, "status.a")).0, "c", "u", 2).await, "gone");
        assert_eq!(find(&host(500, &json!({"code": 500})).0, "c", "u", 2).await, "unavailable");
    }

    #[tokio::test]
    async fn a_name_that_no_contract_can_have_is_never_sent_on() {
        let (host, calls) = host(200, &manifest(1, "spec.new"));
        for name in ["..", "c%2Fstatus", "c?watch=1"] {
            assert_eq!(find(&host, name, "u", 1).await, "gone");
        }
        assert_eq!(calls.load(Ordering::Relaxed), 0);
    }

    #[tokio::test]
    async fn only_a_namespace_that_is_read_and_not_terminating_is_live() {
        let terminating = json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}});
        assert!(host(200, &json!({"metadata": {}})).0.namespace_is_live("a").await);
        assert!(!host(200, &terminating).0.namespace_is_live("a").await);
        assert!(!host(403, &json!({"code": 403})).0.namespace_is_live("a").await);
    }
}

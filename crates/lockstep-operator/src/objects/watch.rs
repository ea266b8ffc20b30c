//! Lists and watches one kind, and evaluates each version of each object once for each contract.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::api::{ListParams, WatchParams};
use kube::runtime::watcher::{Event, watcher};
use kube::{Api, Resource};
use lockstep_core::{Audit, Projection, Reason};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::key::Key;
use super::kind::{Access, Kind, Records};
use super::queue::Job;
use super::violations::{BrokenEntries, ViolationIndex};
use crate::bugs;
use crate::client::{ApiError, Backoff, Raw, call, mirror, server_is_ready};
use crate::contracts::Loaded;
use crate::metrics::Reconciler;

/// How long a ready API server may refuse, other than with a clear "no", before the kind is called unavailable.
const PATIENCE: Duration = Duration::from_secs(10);
/// The longest wait before a whole new list. A watch that lasts this long resets it.
const RELIST_LIMIT: Duration = Duration::from_mins(1);

pub async fn follow(kind: &Kind) -> Infallible {
    let api = Api::all_with(kind.context.client.clone(), &kind.served.resource);
    let mut relisting = Backoff::up_to(RELIST_LIMIT);
    let mut failing_since = None;
    loop {
        let started = Instant::now();
        let Err(refusal) = watch(kind, &api, &mut failing_since).await else { continue };
        if started.elapsed() >= RELIST_LIMIT {
            relisting.reset();
        }
        await_access(kind, &api, refusal, &mut failing_since).await;
        sleep(relisting.delay()).await;
    }
}

/// Reports what is wrong until a small list and a watch both succeed. So a kind that can be listed but not watched does
/// not come and go with each attempt.
async fn await_access(kind: &Kind, api: &Api<Raw>, refusal: ApiError, failing_since: &mut Option<Instant>) {
    let mut backoff = Backoff::up_to(mirror::RETRY_LIMIT);
    // A list may fail only on a later page, which the check does not reach.
    let mut refusal = Some(refusal);
    loop {
        let believable = server_is_ready(&kind.context.client).await;
        let failure = check_access(api).await.err();
        let refusal = refusal.take();
        *failing_since = believable.then(|| failing_since.unwrap_or_else(Instant::now));
        match (failure.as_ref().and_then(ApiError::code), *failing_since) {
            (Some(403), Some(_)) => kind.set_access(Access::Forbidden),
            (Some(404), Some(_)) => kind.set_access(Access::NotFound),
            (_, Some(since)) if since.elapsed() >= PATIENCE => {
                if let Some(error) = failure.as_ref().or(refusal.as_ref()) {
                    kind.set_access(Access::Unavailable(error.summary()));
                }
            }
            _ => {}
        }
        if failure.is_none() {
            return;
        }
        sleep(backoff.delay()).await;
    }
}

async fn check_access(api: &Api<Raw>) -> Result<(), ApiError> {
    let list = call(api.list(&ListParams::default().limit(1))).await?;
    let version = list.metadata.resource_version.unwrap_or_default();
    call(api.watch(&WatchParams::default().timeout(1), &version)).await.map(drop)
}

/// Returns when a contract comes that needs a new list, or with the API server's refusal.
async fn watch(kind: &Kind, api: &Api<Raw>, failing_since: &mut Option<Instant>) -> Result<(), ApiError> {
    let mut backoff = Backoff::up_to(mirror::RETRY_LIMIT);
    let mut wanted = kind.contracts.subscribe();
    let auditor = Auditor::new(kind, wanted.borrow_and_update().clone());
    let mut events = watcher(api.clone(), mirror::watch_config()).boxed();
    // The last index stays on show until this one is complete.
    let mut listing = Some(ViolationIndex::default());
    loop {
        let event = tokio::select! {
            Some(event) = events.next() => event,
            // A list is never cut short, so that a run of changes cannot keep one from completing.
            Ok(()) = wanted.changed(), if listing.is_none() => {
                if wanted.borrow().iter().all(|loaded| auditor.contracts.contains(loaded)) {
                    continue;
                }
                return Ok(());
            }
            else => return Ok(()),
        };
        match event {
            Ok(Event::Init) => {
                listing = Some(ViolationIndex::new(auditor.contracts.clone()));
                kind.state().queue.settle_all(Instant::now());
            }
            Ok(Event::InitApply(raw)) => auditor.enter(&raw, listing.as_mut()),
            Ok(Event::InitDone) => {
                kind.context.metrics.ran(Reconciler::Watch);
                kind.state().index = listing.take().unwrap_or_default();
                kind.set_access(Access::Granted);
                *failing_since = None;
                kind.signals.state.notify_one();
            }
            Ok(Event::Apply(raw)) => {
                backoff.reset();
                auditor.enter(&raw, None);
            }
            Ok(Event::Delete(raw)) => {
                let (key, mut state) = (key_of(&raw), kind.state());
                state.queue.forget(&key);
                state.index.remove(&key, key.governing_namespace(&kind.served));
                kind.signals.report.notify_one();
            }
            Err(error) => {
                let Some(error) = mirror::cause(error) else { continue };
                kind.context.metrics.failed(Reconciler::Watch);
                tracing::warn!("cannot watch {}: {}", api.resource_url(), error.summary());
                if error.code().is_some() {
                    return Err(error);
                }
                sleep(backoff.delay()).await;
            }
        }
        // A page is evaluated without any I/O, and the Lease must still be renewed on time.
        tokio::task::yield_now().await;
    }
}

fn key_of(raw: &Raw) -> Key {
    Key { namespace: raw.meta().namespace.clone().unwrap_or_default(), name: raw.name().to_owned() }
}

/// A fixed set of contracts, and all that any of them reads.
struct Auditor<'a> {
    kind: &'a Kind,
    contracts: Vec<Arc<Loaded>>,
    reads: Projection,
}

impl<'a> Auditor<'a> {
    fn new(kind: &'a Kind, contracts: Vec<Arc<Loaded>>) -> Self {
        let mut reads = Projection::default();
        for loaded in &contracts {
            reads.add(loaded.contract.reads());
        }
        Self { kind, contracts, reads }
    }

    /// Evaluates an object, and enters the results in the list being made or else in the index on show.
    fn enter(&self, raw: &Raw, listing: Option<&mut ViolationIndex>) {
        let object = self.parse(raw, &self.reads);
        let mut records = Records::new();
        let results = self.contracts.iter().map(|loaded| self.evaluate(loaded, raw, object.as_ref(), &mut records));
        let results = results.collect();

        let (kind, key) = (self.kind, key_of(raw));
        let namespace = key.governing_namespace(&kind.served);
        let mut state = kind.state();
        if let Some(listing) = listing {
            listing.set(&key, namespace, results);
        } else if state.index.set(&key, namespace, results) {
            kind.signals.report.notify_one();
        }
        if records.is_empty() || !kind.served.has_status {
            if state.queue.settle(&key, Instant::now()) {
                kind.signals.report.notify_one();
            }
        } else {
            state.queue.want(raw.uid(), Job { key, version: raw.version().to_owned(), records }, Instant::now());
            kind.record_wanted.notify_one();
        }
    }

    /// `None` if the contract does not select the object.
    fn evaluate(
        &self,
        loaded: &Arc<Loaded>,
        raw: &Raw,
        object: Option<&Value>,
        records: &mut Records,
    ) -> Option<BrokenEntries> {
        if !self.kind.is_wanted(loaded) {
            return None;
        }
        // What is too deep to parse may be a part that only another contract reads.
        let own = if object.is_none() { self.parse(raw, loaded.contract.reads()) } else { None };
        let object = object.or(own.as_ref());
        if object.is_some_and(|object| !loaded.contract.selects(object)) {
            return None;
        }
        loaded.counters.evaluations.inc();
        // No one object may end the watch of its whole kind.
        let audit = object.and_then(|object| bugs::contain(|| loaded.contract.audit(object)));
        let Some(Audit { violations, records: lacking, .. }) = audit else {
            return Some([(String::new(), Reason::EvaluationError)].into());
        };
        if !lacking.is_empty() {
            records.push((loaded.clone(), lacking));
        }
        Some(violations.into_iter().map(|violation| (violation.field, violation.reason)).collect())
    }

    fn parse(&self, raw: &Raw, reads: &Projection) -> Option<Value> {
        let mut object = bugs::contain(|| reads.parse(raw.json()))?.ok()?;
        // The items in a list of a built-in kind lack these.
        let (map, resource) = (object.as_object_mut()?, &self.kind.served.resource);
        map.insert("apiVersion".to_owned(), resource.api_version.as_str().into());
        map.insert("kind".to_owned(), resource.kind.as_str().into());
        Some(object)
    }
}

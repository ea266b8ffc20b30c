//! One pass over all contracts: watch their kinds, register them, show that they are in force, and say so.
//!
//! A pass reads only local copies and writes only what differs, so one that finds nothing to do calls nobody.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use kube::runtime::events::{Recorder, Reporter};
use tokio::time::Instant;

use super::caches::Caches;
use super::conditions::{self, Registration};
use super::status;
use super::targets::{Resolved, resolve};
use crate::client::ApiError;
use crate::contracts::Stored;
use crate::lint::Linter;
use crate::metrics::Reconciler;
use crate::objects::Kinds;
use crate::registration::{self, CRD_NAME, Desired, Id, OWN_CONFIGURATION, Phase, Probe, Shape, configuration_name};
use crate::resource::ContractStatus;

/// How long the webhooks may stay out of reach before the contracts say so. A new pod takes a while to be an endpoint.
const PATIENCE: Duration = Duration::from_secs(15);
/// The least time between two writes of a status in which only the report has changed.
pub const REPORT_EVERY: Duration = Duration::from_secs(1);
const CONCURRENT_WRITES: usize = 8;

/// A contract with its targets; none if it does not compile.
type Planned<'a> = (&'a Stored, Vec<Resolved<'a>>);

/// What passes remember of one another.
pub struct Passes<'a> {
    caches: &'a Caches,
    kinds: Kinds,
    probe: Probe,
    linter: Linter,
    events: Recorder,
    /// Since when the probe has failed and, once that is too long, why.
    unreachable: Option<(Instant, Option<String>)>,
    next_report: Instant,
}

impl<'a> Passes<'a> {
    pub fn new(caches: &'a Caches) -> Self {
        let context = &caches.context;
        let reporter =
            Reporter { controller: "lockstep.dev/operator".into(), instance: Some(context.identity.clone()) };
        Self {
            caches,
            kinds: Kinds::new(context.clone(), caches.scope.clone(), caches.signals.clone()),
            probe: Probe::default(),
            linter: Linter::default(),
            events: Recorder::new(context.client.clone(), reporter),
            unreachable: None,
            next_report: Instant::now(),
        }
    }

    /// Returns false if something is left that no watch will announce.
    pub async fn run(&mut self) -> bool {
        let Caches { context, discovery, registry, .. } = self.caches;
        let stored: Vec<Arc<Stored>> = context.contracts.borrow().iter().flat_map(BTreeMap::values).cloned().collect();
        // The garbage collector may be waiting for a terminating contract's configurations to go.
        let contracts: Vec<Planned<'_>> = (stored.iter().filter(|stored| !stored.terminating))
            .map(|stored| (&**stored, stored.compiled.iter().flat_map(|it| resolve(&it.contract, discovery)).collect()))
            .collect();
        self.watch(&contracts);

        let Some(bundle) = context.trust.bundle.borrow().clone() else { return true };
        let shape = Shape { endpoint: &context.endpoint, bundle: &bundle };
        let desired = self.desired(&contracts, shape);
        let failures = registry.apply(context, &desired).await;
        for ((_, name), error) in &failures {
            self.note(error, &format!("cannot write the webhook configuration {name}"));
        }
        self.confirm(shape).await;
        let linted = self.lint(&contracts).await;

        let statuses = contracts.iter().filter_map(|(stored, targets)| {
            let draft = match &stored.compiled {
                Ok(loaded) => {
                    let mut draft = conditions::draft(
                        loaded,
                        targets,
                        &self.kinds,
                        self.registration(stored, &desired, &failures),
                    )?;
                    draft.conditions.push(self.linter.condition(loaded));
                    draft
                }
                Err(faults) => conditions::invalid(faults),
            };
            Some((*stored, status::status_of(stored, draft))).filter(|(stored, status)| stored.status != *status)
        });
        let reported = self.report(statuses.collect()).await;
        reported && linted && failures.is_empty() && self.unreachable.is_none()
    }

    fn watch(&mut self, contracts: &[Planned<'_>]) {
        let mut wanted: HashMap<_, Vec<_>> = HashMap::new();
        for (stored, targets) in contracts {
            for served in targets.iter().filter_map(|kind| kind.served.first()) {
                wanted.entry(served.clone()).or_default().extend(stored.compiled.iter().cloned());
            }
        }
        self.kinds.watch(wanted);
    }

    fn desired(&self, contracts: &[Planned<'_>], shape: Shape<'_>) -> Desired {
        let existing = self.caches.registry.snapshot();
        let others = existing.keys().filter(|(_, name)| name != OWN_CONFIGURATION);
        let mut desired: Desired = others.map(|id| (id.clone(), None)).collect();
        for (stored, targets) in contracts {
            let Ok(loaded) = &stored.compiled else { continue };
            let registered = registration::registered(&existing, &stored.name);
            let resources = targets.iter().flat_map(|kind| kind.to_register(&self.kinds, &registered)).collect();
            desired.extend(ids(stored).map(|id| {
                let configuration = shape.of_contract(id.0, stored, &loaded.contract, &resources);
                (id, configuration)
            }));
        }
        desired
    }

    async fn confirm(&mut self, shape: Shape<'_>) {
        let Caches { context, discovery, registry, .. } = self.caches;
        // Without the CRD there is no contract, and nothing to own the operator's configurations.
        let Some(crd) = discovery.definition(CRD_NAME) else { return };
        let Err(why) = self.probe.confirm(context, registry, shape, &crd.uid).await else {
            self.unreachable = None;
            return;
        };
        let (since, reported) = self.unreachable.get_or_insert((Instant::now(), None));
        if since.elapsed() < PATIENCE {
            return tracing::debug!("the webhooks are not in force yet: {why}");
        }
        let check = match context.endpoint.url {
            Some(_) => "that --webhook-url leads to --listen",
            None => "the Service lockstep-webhook, and that --listen is the pod's address",
        };
        let message = format!("A dry run did not reach the webhooks: {why}. Check {check}.");
        context.metrics.failed(Reconciler::Contracts);
        tracing::warn!("{message}");
        // The first is kept, because the details of an error can differ each time.
        reported.get_or_insert(message);
    }

    /// Returns whether all findings are current.
    async fn lint(&mut self, contracts: &[Planned<'_>]) -> bool {
        let compiled: Vec<_> = contracts
            .iter()
            .filter_map(|(stored, targets)| {
                let watched = targets.iter().filter_map(|kind| kind.served.first());
                Some((stored.compiled.as_ref().ok()?, watched.collect()))
            })
            .collect();
        let updated = self.linter.update(&self.caches.context.client, &self.caches.discovery, &compiled).await;
        updated.inspect_err(|error| self.note(error, "cannot fetch a target's CRD")).is_ok()
    }

    fn registration(&self, stored: &Stored, desired: &Desired, failures: &BTreeMap<Id, ApiError>) -> Registration {
        let refused = |error: &&ApiError| matches!(error.code(), Some(400 | 403 | 413 | 422));
        if let Some(error) = ids(stored).iter().filter_map(|id| failures.get(id)).find(refused) {
            Registration::Failed(format!("The API server refused the webhook configuration: {error}"))
        } else if let Some((_, Some(why))) = &self.unreachable {
            Registration::Unreachable(why.clone())
        } else if ids(stored).iter().all(|id| !failures.contains_key(id) && self.probe.has_proven(id, desired)) {
            Registration::InForce
        } else {
            Registration::Pending
        }
    }

    /// Returns whether all were written.
    async fn report(&mut self, mut changed: Vec<(&Stored, ContractStatus)>) -> bool {
        let (now, wanted) = (Instant::now(), changed.len());
        if now < self.next_report {
            changed.retain(|(stored, status)| stored.status.conditions != status.conditions);
        } else if wanted > 0 {
            self.next_report = now + REPORT_EVERY;
        }
        let this = &*self;
        let writes = changed.iter().map(|(stored, status)| async move {
            let written = status::write(&this.caches.context, &this.events, stored, status).await;
            written.inspect_err(|error| this.note(error, &format!("cannot write the status of {}", stored.name))).ok()
        });
        let writes = stream::iter(writes).buffer_unordered(CONCURRENT_WRITES);
        writes.filter_map(std::future::ready).count().await == wanted
    }

    fn note(&self, error: &ApiError, what: &str) {
        if !error.is_stale() {
            self.caches.context.metrics.failed(Reconciler::Contracts);
            tracing::warn!("{what}: {error}");
        }
    }
}

fn ids(stored: &Stored) -> [Id; 2] {
    Phase::BOTH.map(|phase| (phase, configuration_name(&stored.name)))
}

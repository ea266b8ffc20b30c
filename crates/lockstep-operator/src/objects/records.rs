//! Writes records to the status of a kind's objects.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use kube::Api;
use kube::api::{ListParams, Patch, PatchParams};
use tokio::sync::Semaphore;
use tokio::time::{Instant, interval, sleep_until};

use super::audit;
use super::kind::{Kind, Records};
use super::patch::{MergePatch, PendingRecord};
use super::queue::{Job, RecordOutcome, Trouble};
use crate::background::AUDITS;
use crate::bugs;
use crate::client::{ApiError, Raw, call};

const CONCURRENT_WRITES: usize = 16;
/// How long all writes wait after a failure that is not one object's own.
const PAUSE: Duration = Duration::from_secs(2);
const FORGIVE_EVERY: Duration = Duration::from_secs(10);

/// Records that were too long to keep are made and written one object at a time, whatever its kind.
static LONG_WRITES: Semaphore = Semaphore::const_new(1);

pub async fn write_all(kind: &Arc<Kind>) -> Infallible {
    let mut namespaces = kind.scope.changes();
    let mut forgiving = interval(FORGIVE_EVERY);
    let mut writing = FuturesUnordered::new();
    let mut paused_until = Instant::now();
    loop {
        let now = Instant::now();
        while writing.len() < CONCURRENT_WRITES && now >= paused_until {
            let mut state = kind.state();
            let Some(mut job) = state.queue.take(now) else { break };
            let namespace = job.key.governing_namespace(&kind.served);
            job.records.retain(|(loaded, _)| kind.is_wanted(loaded) && kind.scope.covers(&loaded.contract, namespace));
            if !job.records.is_empty() {
                writing.push(async move { (write(kind, &job).await, job) });
            } else if state.queue.finish(&job, RecordOutcome::OutOfScope, now) {
                kind.signals.report.notify_one();
            }
        }

        let next = kind.state().queue.next_due().filter(|_| writing.len() < CONCURRENT_WRITES);
        let trouble_changed = tokio::select! {
            Some((outcome, job)) = writing.next() => {
                if matches!(outcome, RecordOutcome::Postponed(_)) {
                    paused_until = Instant::now() + PAUSE;
                }
                kind.state().queue.finish(&job, outcome, Instant::now())
            }
            Ok(()) = namespaces.changed() => {
                kind.state().queue.reconsider();
                false
            }
            now = forgiving.tick() => kind.state().queue.forgive(now),
            () = kind.record_wanted.notified() => false,
            () = sleep_until(next.unwrap_or(now).max(paused_until)), if next.is_some() => false,
        };
        if trouble_changed {
            kind.signals.report.notify_one();
        }
    }
}

async fn write(kind: &Arc<Kind>, job: &Job<Records>) -> RecordOutcome {
    let outcome = match send(kind, job).await {
        Ok(outcome) => outcome,
        Err(error) if error.is_stale() => RecordOutcome::Stale,
        // Another webhook's refusal can be a 403 too.
        Err(ApiError::Refused(status)) if status.code == 403 && status.message.contains("cannot patch resource") => {
            RecordOutcome::Postponed(Some(Trouble::Forbidden))
        }
        Err(error) if matches!(error.code(), None | Some(401 | 429 | 503 | 504)) => RecordOutcome::Postponed(None),
        Err(error) => RecordOutcome::Failed(Trouble::Rejected(error.summary())),
    };

    for (loaded, _) in &job.records {
        match outcome {
            RecordOutcome::Written => loaded.counters.records_written.inc(),
            RecordOutcome::Stale => loaded.counters.record_conflicts.inc(),
            _ => loaded.counters.record_failures.inc(),
        }
        tracing::debug!(contract = loaded.contract.name(), object = %job.key, ?outcome, "record");
    }
    outcome
}

async fn send(kind: &Arc<Kind>, job: &Job<Records>) -> Result<RecordOutcome, ApiError> {
    let (client, resource) = (kind.context.client.clone(), &kind.served.resource);
    let api = if kind.served.namespaced {
        Api::<Raw>::namespaced_with(client, &job.key.namespace, resource)
    } else {
        Api::all_with(client, resource)
    };
    if job.records.iter().flat_map(|(_, records)| records).all(PendingRecord::has_value) {
        return patch(&api, job, &job.records).await;
    }

    let _turn = LONG_WRITES.acquire().await;
    // A list, because the operator need not be allowed to get.
    let by_name = ListParams::default().fields(&format!("metadata.name={}", job.key.name));
    let found = call(api.list(&by_name)).await?.items.pop();
    let Some(raw) = found.filter(|raw| raw.version() == job.version) else { return Ok(RecordOutcome::Stale) };
    let (kind, contracts) = (kind.clone(), job.records.iter().map(|(loaded, _)| loaded.clone()).collect());
    match AUDITS.run(move || audit::whole_records(&kind, &raw, contracts)).await {
        Some(records) => patch(&api, job, &records).await,
        None => Ok(RecordOutcome::Failed(Trouble::Rejected(bugs::APOLOGY.to_owned()))),
    }
}

async fn patch(api: &Api<Raw>, job: &Job<Records>, records: &Records) -> Result<RecordOutcome, ApiError> {
    let records = || records.iter().flat_map(|(_, records)| records);
    let patch = Patch::Merge(MergePatch::new(&job.version, records()));
    let params = PatchParams { field_manager: Some("lockstep".to_owned()), ..<_>::default() };
    let stored = call(api.patch_status(&job.key.name, &params, &patch)).await?;
    let all_kept = records().all(|record| record.is_in(&stored));
    Ok(if all_kept { RecordOutcome::Written } else { RecordOutcome::Failed(Trouble::Pruned) })
}

//! Writes records to the status of a kind's objects.

use std::convert::Infallible;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use kube::Api;
use kube::api::{Patch, PatchParams};
use lockstep_core::{Projection, RecordWrite};
use serde_json::{Value, json};
use tokio::time::{Instant, interval, sleep_until};

use super::kind::{Kind, Records};
use super::queue::{Job, RecordOutcome, Trouble};
use crate::client::{ApiError, Raw, call};

const CONCURRENT_WRITES: usize = 16;
/// How long all writes wait after a failure that is not one object's own.
const PAUSE: Duration = Duration::from_secs(2);
const FORGIVE_EVERY: Duration = Duration::from_secs(10);

pub async fn write_all(kind: &Kind) -> Infallible {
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

async fn write(kind: &Kind, job: &Job<Records>) -> RecordOutcome {
    let records = || job.records.iter().flat_map(|(_, records)| records);
    let patch = patch(&job.version, records());

    let (client, resource) = (kind.context.client.clone(), &kind.served.resource);
    let api = if kind.served.namespaced {
        Api::<Raw>::namespaced_with(client, &job.key.namespace, resource)
    } else {
        Api::all_with(client, resource)
    };
    let params = PatchParams { field_manager: Some("lockstep".to_owned()), ..<_>::default() };
    let outcome = match call(api.patch_status(&job.key.name, &params, &Patch::Merge(&patch))).await {
        Ok(stored) if records().all(|record| holds(&stored, record)) => RecordOutcome::Written,
        Ok(_) => RecordOutcome::Failed(Trouble::Pruned),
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
        tracing::debug!(contract = loaded.contract.name(), kind = resource.kind, object = %job.key, ?outcome, "record");
    }
    outcome
}

/// A merge patch that applies only to this version, so that a record is never made from a value that has since changed.
fn patch<'a>(version: &str, records: impl Iterator<Item = &'a RecordWrite>) -> Value {
    let mut patch = json!({"metadata": {"resourceVersion": version}});
    records.for_each(|record| place(&mut patch, &record.keys, record.value.clone()));
    patch
}

/// Sets a value in a merge patch. Where two records overlap, the first stays.
fn place(patch: &mut Value, keys: &[String], value: Value) {
    let Some(map) = patch.as_object_mut() else { return };
    match keys {
        [] => {}
        [last] => drop(map.entry(last).or_insert(value)),
        [first, rest @ ..] => place(map.entry(first).or_insert_with(|| json!({})), rest, value),
    }
}

/// The API server drops, without an error, a field that the schema lacks.
fn holds(stored: &Raw, record: &RecordWrite) -> bool {
    let keys: Vec<&str> = record.keys.iter().map(String::as_str).collect();
    let kept = Projection::shape().under(&keys).parse(stored.json()).unwrap_or_default();
    keys.iter().try_fold(&kept, |value, key| value.get(key)).is_some()
}

#[cfg(test)]
mod tests {
    use lockstep_core::Contract;

    use super::*;

    #[test]
    fn all_of_an_objects_records_go_in_one_patch_for_the_version_that_was_evaluated() {
        let field = |name: &str| {
            let record = json!({"path": format!("status.kept.{name}")});
            json!({"name": name, "path": format!("spec.{name}"), "updatePolicy": "Recorded", "record": record})
        };
        let spec = json!({"targets": [{"apiVersion": "a.b/v1", "kind": "K"}], "fields": [field("a"), field("b")]});
        let contract = Contract::compile("c", serde_json::from_value(spec).unwrap()).unwrap();
        let audit = contract.audit(&json!({"spec": {"a": 1, "b": "x"}}));
        assert_eq!(
            patch("7", audit.records.iter()),
            json!({"metadata": {"resourceVersion": "7"}, "status": {"kept": {"a": 1, "b": "x"}}})
        );
    }
}

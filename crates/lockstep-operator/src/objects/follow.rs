//! Follows one kind: feeds its events to the audit, and finds out what is wrong when they stop.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::Api;
use kube::api::{ListParams, WatchParams};
use kube::runtime::watcher::{Config, Event};
use tokio::sync::{Semaphore, SemaphorePermit, mpsc};
use tokio::time::{Instant, sleep};

use super::audit;
use super::kind::{Access, Kind};
use crate::background::AUDITS;
use crate::client::watch::{self, RETRY_LIMIT};
use crate::client::{ApiError, Backoff, Raw, call, server_is_ready};

/// How long a ready API server may refuse, other than with a clear "no", before the kind is called unavailable.
const PATIENCE: Duration = Duration::from_secs(10);
/// The longest wait before a whole new list. A watch that lasts this long resets it.
const RELIST_LIMIT: Duration = Duration::from_mins(1);
/// How far the watch may run ahead of the audit, so that a turn on the audit's thread has more than one event to take in.
const BACKLOG_EVENTS: usize = 256;
const BACKLOG_BYTES: u32 = 2 << 20;
/// A kind gives way to the others after this long, or after one object if that takes longer.
const TURN: Duration = Duration::from_millis(50);

const UNWATCHABLE: &str = "the API server offers no list and watch of this kind";

pub async fn follow(kind: &Arc<Kind>) -> Infallible {
    if !kind.served.watchable {
        kind.set_access(Access::Unavailable(UNWATCHABLE.to_owned()));
        return std::future::pending().await;
    }
    let api = Api::all_with(kind.context.client.clone(), &kind.served.resource);
    let mut relisting = Backoff::up_to(RELIST_LIMIT);
    let mut failing_since = None;
    loop {
        let started = Instant::now();
        let Err(refusal) = feed(kind, &api, &mut failing_since).await else { continue };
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
    let mut backoff = Backoff::up_to(RETRY_LIMIT);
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

/// An event, and its share of [`BACKLOG_BYTES`].
type Waiting<'a> = (Result<Event<Raw>, ApiError>, Option<SemaphorePermit<'a>>);

/// Returns when a contract comes that needs a new list, or with the reason why a list or the watch has failed.
async fn feed(kind: &Arc<Kind>, api: &Api<Raw>, failing_since: &mut Option<Instant>) -> Result<(), ApiError> {
    let room = Semaphore::new(BACKLOG_BYTES as usize);
    let (backlog, waiting) = mpsc::channel(BACKLOG_EVENTS);
    let read = async {
        let mut events = watch::events(api.clone(), &Config::default(), &kind.context.metrics);
        while let Some(event) = events.next().await {
            let bytes = match &event {
                Ok(Event::InitApply(raw) | Event::Apply(raw) | Event::Delete(raw)) => raw.json().len(),
                _ => 0,
            };
            let share = room.acquire_many(u32::try_from(bytes).unwrap_or(u32::MAX).min(BACKLOG_BYTES)).await;
            let _ = backlog.send((event, share.ok())).await;
        }
        Ok(())
    };
    tokio::select! {
        ended = read => ended,
        ended = drain(kind, waiting, failing_since) => ended,
    }
}

async fn drain(
    kind: &Arc<Kind>,
    mut waiting: mpsc::Receiver<Waiting<'_>>,
    failing_since: &mut Option<Instant>,
) -> Result<(), ApiError> {
    let mut wanted = kind.contracts.subscribe();
    let mut listing = true;
    loop {
        let mut batch = Vec::new();
        tokio::select! {
            _ = waiting.recv_many(&mut batch, BACKLOG_EVENTS) => {}
            // A list is never cut short, so that a run of changes cannot keep one from completing.
            Ok(()) = wanted.changed(), if !listing => {
                let state = kind.state();
                if !wanted.borrow().iter().all(|loaded| state.index.has_contract(loaded)) {
                    return Ok(());
                }
            }
        }
        let (batch, _shares): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let mut events = VecDeque::new();
        for event in batch {
            match &event {
                Ok(Event::Init) => listing = true,
                Ok(Event::InitDone) => (listing, *failing_since) = (false, None),
                Ok(_) => {}
                Err(error) => tracing::warn!("cannot list and watch: {}", error.summary()),
            }
            match event {
                Ok(event) => events.push_back(event),
                Err(error) if listing || error.code().is_some() => {
                    take_in(kind, events).await;
                    return Err(error);
                }
                // The watch goes on from where it was.
                Err(_) => {}
            }
        }
        take_in(kind, events).await;
    }
}

async fn take_in(kind: &Arc<Kind>, mut events: VecDeque<Event<Raw>>) {
    while !events.is_empty() {
        let kind = kind.clone();
        let turn = AUDITS.run(move || {
            let end = Instant::now() + TURN;
            while let Some(event) = events.pop_front() {
                audit::take_in(&kind, event);
                if Instant::now() >= end {
                    break;
                }
            }
            events
        });
        // Events were lost with the panic, so it goes on to where the kind is started afresh.
        events = turn.await.unwrap_or_else(|| std::panic::resume_unwind(Box::new(())));
    }
}

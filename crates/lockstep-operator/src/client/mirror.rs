//! A local copy of one resource, kept current by a watch.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use futures::StreamExt;
use kube::Api;
use kube::runtime::watcher::{self, Event};
use tokio::sync::watch;

use super::backoff::Backoff;
use super::call::ApiError;
use super::raw::Raw;
use crate::metrics::{Metrics, Reconciler};

/// What is kept of each object, by name; `None` until the first list is complete.
pub type Mirror<T> = watch::Sender<Option<BTreeMap<String, T>>>;
/// A reader of a [`Mirror`].
pub type View<T> = watch::Receiver<Option<BTreeMap<String, T>>>;

/// The longest wait before a broken watch is tried again.
pub const RETRY_LIMIT: Duration = Duration::from_secs(3);

/// Lists in small pages, because one page is all that is ever held of the whole objects.
pub fn watch_config() -> watcher::Config {
    watcher::Config::default().page_size(50)
}

/// Why a watch broke; `None` if it has only fallen behind, and is about to list again.
pub fn cause(error: watcher::Error) -> Option<ApiError> {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    let error = match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
        WatchError(status) => ApiError::Refused(status),
        NoResourceVersion => ApiError::Unreachable("its answer has no resourceVersion".to_owned()),
    };
    (error.code() != Some(410)).then_some(error)
}

/// Keeps `mirror` current for ever. `keep` says what to keep of an object, given what was kept of it before. Readers are
/// woken only when what is kept changes.
pub async fn maintain<T: PartialEq, const METADATA_ONLY: bool>(
    mirror: &Mirror<T>,
    api: Api<Raw<METADATA_ONLY>>,
    config: watcher::Config,
    metrics: &Metrics,
    keep: impl Fn(&Raw<METADATA_ONLY>, Option<&T>) -> Option<T>,
) -> Infallible {
    maintain_with(mirror, api, config, metrics, keep, |_| ()).await
}

/// As [`maintain`], and tells `gone` the name of each object that was deleted.
pub async fn maintain_with<T: PartialEq, const METADATA_ONLY: bool>(
    mirror: &Mirror<T>,
    api: Api<Raw<METADATA_ONLY>>,
    config: watcher::Config,
    metrics: &Metrics,
    keep: impl Fn(&Raw<METADATA_ONLY>, Option<&T>) -> Option<T>,
    gone: impl Fn(&str),
) -> Infallible {
    let keep = |raw: &Raw<METADATA_ONLY>| keep(raw, mirror.borrow().as_ref().and_then(|all| all.get(raw.name())));
    let set = |name: &str, kept: Option<T>| {
        mirror.send_if_modified(|all| match (all, kept) {
            (Some(all), Some(kept)) if all.get(name) != Some(&kept) => {
                all.insert(name.to_owned(), kept);
                true
            }
            (Some(all), None) => all.remove(name).is_some(),
            _ => false,
        });
    };

    let mut backoff = Backoff::up_to(RETRY_LIMIT);
    loop {
        let mut events = watcher::watcher(api.clone(), config.clone()).boxed();
        let mut listed = BTreeMap::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(raw)) => listed.extend(keep(&raw).map(|kept| (raw.name().to_owned(), kept))),
                Ok(Event::InitDone) => {
                    metrics.ran(Reconciler::Watch);
                    mirror
                        .borrow()
                        .iter()
                        .flat_map(BTreeMap::keys)
                        .filter(|name| !listed.contains_key(*name))
                        .for_each(|name| gone(name));
                    mirror.send_replace(Some(std::mem::take(&mut listed)));
                }
                Ok(Event::Apply(raw)) => {
                    backoff.reset();
                    set(raw.name(), keep(&raw));
                }
                Ok(Event::Delete(raw)) => {
                    set(raw.name(), None);
                    gone(raw.name());
                }
                Err(error) => {
                    let Some(error) = cause(error) else { continue };
                    metrics.failed(Reconciler::Watch);
                    let hint = if error.code() == Some(404) { "; run `lockstep crd | kubectl apply -f -`" } else { "" };
                    tracing::warn!("cannot watch {}: {error}{hint}", api.resource_url());
                    tokio::time::sleep(backoff.delay()).await;
                    if error.code().is_some() {
                        // The refusal may be of the version to resume from.
                        break;
                    }
                }
            }
        }
    }
}

/// Waits for the first list.
pub async fn filled<T>(mirror: &Mirror<T>) {
    // The sender is borrowed, so the channel cannot close.
    let _ = mirror.subscribe().wait_for(Option::is_some).await;
}

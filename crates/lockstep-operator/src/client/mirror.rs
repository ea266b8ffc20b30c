//! A local copy of one resource, kept current by a watch.

use std::collections::BTreeMap;
use std::convert::Infallible;

use futures::StreamExt;
use kube::Api;
use kube::runtime::watcher::{self, Event};
use tokio::sync::watch;

use super::raw::Raw;
pub use super::watch::RETRY_LIMIT;
use super::watch::events;
use crate::metrics::Metrics;

/// What is kept of each object, by name; `None` until the first list is complete.
pub type Mirror<T> = watch::Sender<Option<BTreeMap<String, T>>>;
/// A reader of a [`Mirror`].
pub type View<T> = watch::Receiver<Option<BTreeMap<String, T>>>;

/// Selects every object. Only its label and field selectors are heeded.
pub fn watch_config() -> watcher::Config {
    watcher::Config::default()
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

    let mut events = events(api.clone(), &config, metrics);
    let mut listed = BTreeMap::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => listed.clear(),
            Ok(Event::InitApply(raw)) => listed.extend(keep(&raw).map(|kept| (raw.name().to_owned(), kept))),
            Ok(Event::InitDone) => {
                mirror
                    .borrow()
                    .iter()
                    .flat_map(BTreeMap::keys)
                    .filter(|name| !listed.contains_key(*name))
                    .for_each(|name| gone(name));
                mirror.send_replace(Some(std::mem::take(&mut listed)));
            }
            Ok(Event::Apply(raw)) => set(raw.name(), keep(&raw)),
            Ok(Event::Delete(raw)) => {
                set(raw.name(), None);
                gone(raw.name());
            }
            Err(error) => {
                let hint = if error.code() == Some(404) { "; run `lockstep crd | kubectl apply -f -`" } else { "" };
                tracing::warn!("cannot watch {}: {error}{hint}", api.resource_url());
            }
        }
    }
    std::future::pending().await
}

/// Waits for the first list.
pub async fn filled<T>(mirror: &Mirror<T>) {
    // The sender is borrowed, so the channel cannot close.
    let _ = mirror.subscribe().wait_for(Option::is_some).await;
}

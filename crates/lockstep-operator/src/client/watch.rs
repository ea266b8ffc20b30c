//! The one loop that lists a resource, watches it, and starts again when it must.
//!
//! kube's own `watcher` puts no deadline on a list, and no bound on the bytes of a page.

use std::collections::VecDeque;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use kube::Api;
use kube::api::{ListParams, WatchEvent, WatchParams};
use kube::runtime::watcher::{Config, Event};
use tokio::time::{Instant, sleep_until, timeout};

use super::backoff::Backoff;
use super::call::{ApiError, call};
use super::pages::{PAGE_OBJECTS, next_page};
use super::raw::Raw;
use crate::metrics::{Metrics, Reconciler};

/// The longest wait before a broken watch is tried again.
pub const RETRY_LIMIT: Duration = Duration::from_secs(3);
/// The API server is asked to end a watch after 290 s, so one that is silent for longer is dead.
const SILENCE_LIMIT: Duration = Duration::from_mins(5);
/// The least time between the starts of two watches, in case they are ended at once.
const REOPEN_AFTER: Duration = Duration::from_millis(200);
/// The status of a version that is too old to go on from.
const GONE: u16 = 410;

/// The events of the objects that `config` selects, for ever. After an error it waits, and goes on by itself: from
/// where it was if the API server could not be reached, and else with a new list.
pub fn events<'a, const METADATA_ONLY: bool>(
    api: Api<Raw<METADATA_ONLY>>,
    config: &Config,
    metrics: &'a Metrics,
) -> BoxStream<'a, Result<Event<Raw<METADATA_ONLY>>, ApiError>> {
    let (label_selector, field_selector) = (config.label_selector.clone(), config.field_selector.clone());
    let watcher = Watcher {
        api,
        metrics,
        list: ListParams { label_selector, field_selector, limit: Some(PAGE_OBJECTS), ..<_>::default() },
        stage: Stage::Start,
        version: String::new(),
        ready: VecDeque::new(),
        backoff: Backoff::up_to(RETRY_LIMIT),
        not_before: Instant::now(),
    };
    stream::unfold(watcher, |mut watcher| async { Some((watcher.next().await, watcher)) }).boxed()
}

enum Stage<T> {
    Start,
    Listing,
    Opening,
    Watching(BoxStream<'static, kube::Result<WatchEvent<T>>>),
}

struct Watcher<'a, const METADATA_ONLY: bool> {
    api: Api<Raw<METADATA_ONLY>>,
    metrics: &'a Metrics,
    /// For the next page.
    list: ListParams,
    stage: Stage<Raw<METADATA_ONLY>>,
    /// The resource version to watch from.
    version: String,
    ready: VecDeque<Event<Raw<METADATA_ONLY>>>,
    backoff: Backoff,
    not_before: Instant,
}

impl<const METADATA_ONLY: bool> Watcher<'_, METADATA_ONLY> {
    async fn next(&mut self) -> Result<Event<Raw<METADATA_ONLY>>, ApiError> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                return Ok(event);
            }
            let Err(error) = self.advance().await else { continue };
            self.not_before = Instant::now() + self.backoff.delay();
            // A refusal may be of the version, or of the token for the next page.
            if error.code().is_some() {
                self.stage = Stage::Start;
            }
            if error.code() != Some(GONE) {
                self.metrics.failed(Reconciler::Watch);
                return Err(error);
            }
        }
    }

    async fn advance(&mut self) -> Result<(), ApiError> {
        match &mut self.stage {
            Stage::Start => {
                (self.stage, self.list.continue_token) = (Stage::Listing, None);
                self.ready.push_back(Event::Init);
                Ok(())
            }
            Stage::Listing => self.read_page().await,
            Stage::Opening => self.open().await,
            Stage::Watching(changes) => {
                if let Ok(Some(change)) = timeout(SILENCE_LIMIT, changes.next()).await {
                    return self.note(change);
                }
                self.stage = Stage::Opening;
                Ok(())
            }
        }
    }

    async fn read_page(&mut self) -> Result<(), ApiError> {
        sleep_until(self.not_before).await;
        let page = next_page(&self.api, &mut self.list).await?;
        self.list.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        self.version = page.metadata.resource_version.unwrap_or_default();
        if self.list.continue_token.is_none() && self.version.is_empty() {
            self.stage = Stage::Start;
            return Err(ApiError::Unreachable("its answer has no resourceVersion".to_owned()));
        }
        self.ready.extend(page.items.into_iter().map(Event::InitApply));
        if self.list.continue_token.is_none() {
            self.metrics.ran(Reconciler::Watch);
            self.ready.push_back(Event::InitDone);
            self.stage = Stage::Opening;
        }
        Ok(())
    }

    async fn open(&mut self) -> Result<(), ApiError> {
        sleep_until(self.not_before).await;
        self.not_before = Instant::now() + REOPEN_AFTER;
        let ListParams { label_selector, field_selector, .. } = self.list.clone();
        let params = WatchParams { label_selector, field_selector, ..<_>::default() };
        self.stage = Stage::Watching(call(self.api.watch(&params, &self.version)).await?.boxed());
        Ok(())
    }

    fn note(&mut self, change: kube::Result<WatchEvent<Raw<METADATA_ONLY>>>) -> Result<(), ApiError> {
        let change = change.inspect_err(|error| {
            // To go on from the same version would meet an unreadable event again.
            self.stage = if matches!(error, kube::Error::SerdeError(_)) { Stage::Start } else { Stage::Opening };
        })?;
        let (version, event) = match change {
            WatchEvent::Added(raw) | WatchEvent::Modified(raw) => (raw.version().to_owned(), Some(Event::Apply(raw))),
            WatchEvent::Deleted(raw) => (raw.version().to_owned(), Some(Event::Delete(raw))),
            WatchEvent::Bookmark(bookmark) => (bookmark.metadata.resource_version, None),
            WatchEvent::Error(status) => return Err(ApiError::Refused(status)),
        };
        self.backoff.reset();
        self.version = version;
        self.ready.extend(event);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use k8s_openapi::api::core::v1::ConfigMap;
    use kube::Client;
    use kube::api::ApiResource;
    use kube::client::Body;
    use serde_json::{Value, json};

    use super::super::pages::PAGE_BYTES;
    use super::*;

    /// The first `count` events before an API server that gives these answers in turn, and what it was asked.
    async fn play(answers: Vec<String>, count: usize) -> (Vec<String>, Vec<String>) {
        let (mut answers, asked) = (answers.into_iter(), Arc::new(Mutex::new(Vec::new())));
        let log = asked.clone();
        let server = tower::service_fn(move |request: http::Request<Body>| {
            let telling =
                |term: &&str| ["limit=", "continue=", "resourceVersion="].iter().any(|key| term.starts_with(key));
            let query: Vec<_> = request.uri().query().unwrap().split('&').filter(telling).collect();
            log.lock().unwrap().push(query.join("&"));
            let body = format!("{}\n", answers.next().unwrap());
            std::future::ready(http::Response::builder().body(Body::from(body.into_bytes())))
        });
        let api = Api::<Raw>::all_with(Client::new(server, "default"), &ApiResource::erase::<ConfigMap>(&()));
        let metrics = Metrics::register(&prometheus::Registry::new()).unwrap();
        let events = events(api, &Config::default(), &metrics).take(count);
        let seen = events.map(|event| event.map_or_else(|error| error.summary(), |event| event.to_string()));
        let seen = seen.collect().await;
        (seen, asked.lock().unwrap().clone())
    }

    fn object(name: &str, version: &str) -> Value {
        json!({"metadata": {"name": name, "resourceVersion": version}})
    }

    fn page(item: &Value, next: &str) -> String {
        json!({"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": "1", "continue": next}, "items": [item]}).to_string()
    }

    /// With the type first, as the API server writes it.
    fn change(type_: &str, object: &Value) -> String {
        format!(r#"{{"type": "{type_}", "object": {object}}}"#)
    }

    #[tokio::test]
    async fn a_watch_goes_on_from_the_last_version_and_lists_again_when_it_cannot() {
        let failure = |code| change("ERROR", &json!({"status": "Failure", "code": code}));
        let mut bookmark = object("", "3");
        (bookmark["apiVersion"], bookmark["kind"]) = ("v1".into(), "ConfigMap".into());
        let answers = vec![
            page(&object("a", "1"), ""),
            change("DELETED", &object("a", "2")),
            change("BOOKMARK", &bookmark),
            failure(410),
            page(&object("b", "1"), ""),
            failure(403),
        ];
        let (seen, asked) = play(answers, 9).await;
        let (first, refusal) =
            (["Init", "InitApply(a)", "InitDone", "Delete(a)"], "the API server answered 403 Forbidden");
        assert_eq!(seen, [&first[..], &["Init", "InitApply(b)", "InitDone", refusal, "Init"]].concat());
        assert_eq!(asked[..5], ["limit=50", "resourceVersion=1", "resourceVersion=2", "resourceVersion=3", "limit=50"]);
    }

    #[tokio::test]
    async fn pages_shrink_until_they_fit_or_hold_one_object_and_then_grow_again() {
        let large = page(&json!({"metadata": {"name": "large"}, "data": "x".repeat(PAGE_BYTES)}), "t");
        let mut answers = vec![large; 4];
        answers.extend([page(&object("a", "1"), "u"), page(&object("b", "1"), "")]);
        let (seen, asked) = play(answers, 5).await;
        assert_eq!(seen, ["Init", "InitApply(large)", "InitApply(a)", "InitApply(b)", "InitDone"]);
        assert_eq!(asked, ["limit=50", "limit=13", "limit=4", "limit=1", "limit=1&continue=t", "limit=2&continue=u"]);
    }
}

//! Reads objects a page at a time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::{Stream, StreamExt, stream};
use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::api::{Api, Failure, Path};
use crate::object::{Labels, Metadata};

/// Lists come sorted by namespace, so forgetting them all now and then costs little.
const NAMESPACES_REMEMBERED: usize = 1024;

#[derive(Deserialize)]
struct Page {
    items: Option<Vec<Box<RawValue>>>,
    #[serde(default)]
    metadata: PageMetadata,
}

#[derive(Default, Deserialize)]
struct PageMetadata {
    #[serde(default, rename = "continue")]
    continue_token: String,
}

/// The items of a list. A page is fetched only when the one before is used up, and a failure ends the stream.
pub fn items<'a>(
    api: &'a Api,
    path: Path,
    selector: Option<&'a str>,
    page_size: u32,
) -> impl Stream<Item = Result<Box<RawValue>, Failure>> + 'a {
    let pages = stream::unfold(Some((path, String::new())), move |next| async move {
        let (path, token) = next?;
        Some(match page(api, &path, selector, page_size, &token).await {
            Ok(Page { items, metadata: PageMetadata { continue_token } }) => (
                items.into_iter().flatten().map(Ok).collect(),
                (!continue_token.is_empty()).then_some((path, continue_token)),
            ),
            Err(failure) => (vec![Err(failure)], None),
        })
    });
    pages.flat_map(stream::iter)
}

async fn page(api: &Api, path: &Path, selector: Option<&str>, size: u32, token: &str) -> Result<Page, Failure> {
    let limit = size.to_string();
    let fetch = async |token: &str| {
        let query = [("limit", &*limit), ("labelSelector", selector.unwrap_or_default()), ("continue", token)];
        api.get(path, &query.into_iter().filter(|(_, value)| !value.is_empty()).collect::<Vec<_>>()).await
    };
    let answer = fetch(token).await;
    // A slow scan outlives its snapshot. The refusal holds a token that goes on from the same object in a new one.
    if let Err(Failure::Status(status)) = &answer
        && status.code == StatusCode::GONE
        && let Some(token) = &status.continue_token
    {
        return fetch(token).await;
    }
    answer
}

/// The labels of namespaces, for matching `namespaceSelector`s.
#[derive(Default)]
pub struct NamespaceLabels(RefCell<HashMap<String, Option<Rc<Labels>>>>);

impl NamespaceLabels {
    /// `None` if the namespace cannot be read.
    pub async fn get(&self, api: &Api, name: &str) -> Option<Rc<Labels>> {
        if let Some(known) = self.0.borrow().get(name) {
            return known.clone();
        }
        let namespace = api.get::<Box<RawValue>>(&namespace_path(name), &[]).await;
        let labels = namespace.and_then(|json| Metadata::of(json.get().as_bytes())).ok().map(|m| Rc::new(m.labels));
        let mut known = self.0.borrow_mut();
        if known.len() >= NAMESPACES_REMEMBERED {
            known.clear();
        }
        known.insert(name.to_owned(), labels.clone());
        labels
    }
}

pub fn namespace_path(name: &str) -> Path {
    Path::of(&["api", "v1", "namespaces", name])
}

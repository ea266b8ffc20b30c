//! What every call to the API server shares: a deadline, errors that are safe to show, and backoff.

use std::borrow::Cow;
use std::time::Duration;

use kube::api::{ApiResource, ObjectMeta};
use kube::core::{DynamicResourceScope, Status};
use kube::{Client, Resource};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// The label, and its value, on everything that the operator creates.
pub const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "lockstep");

const DEADLINE: Duration = Duration::from_secs(15);

/// The metadata of a new object of the operator's own.
pub fn managed(name: &str) -> ObjectMeta {
    let labels = [(MANAGED_BY.0.to_owned(), MANAGED_BY.1.to_owned())];
    ObjectMeta { name: Some(name.to_owned()), labels: Some(labels.into()), ..<_>::default() }
}

/// A call that did not succeed.
#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    /// The message may quote the object; for a target, show [`ApiError::summary`] instead.
    #[error("{}", .0.message)]
    Refused(Box<Status>),
    #[error("the API server cannot be reached: {0}")]
    Unreachable(String),
}

impl ApiError {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused(status) => Some(status.code),
            Self::Unreachable(_) => None,
        }
    }

    /// Whether the write lost a race, so that a watch is about to bring the winner's version.
    pub fn is_stale(&self) -> bool {
        matches!(self.code(), Some(404 | 409))
    }

    /// The error without anything that it may quote of an object.
    pub fn summary(&self) -> String {
        match self {
            Self::Refused(status) => {
                let code = http::StatusCode::from_u16(status.code).unwrap_or(http::StatusCode::INTERNAL_SERVER_ERROR);
                format!("the API server answered {code}")
            }
            Self::Unreachable(_) => self.to_string(),
        }
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused(status),
            kube::Error::SerdeError(_) => Self::Unreachable("its answer cannot be read".to_owned()),
            other => {
                let causes = std::iter::successors(Some::<&dyn std::error::Error>(&other), |error| error.source());
                Self::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}

/// Awaits a call, but not for ever: the client itself has no read timeout.
pub async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, ApiError> {
    call_within(DEADLINE, request).await
}

pub async fn call_within<T>(limit: Duration, request: impl Future<Output = kube::Result<T>>) -> Result<T, ApiError> {
    match tokio::time::timeout(limit, request).await {
        Ok(answer) => Ok(answer?),
        Err(_) => Err(ApiError::Unreachable(format!("no answer in {limit:?}"))),
    }
}

/// Whether the API server's "forbidden" and "not found" can be believed. While it starts, it gives both in error.
pub async fn server_is_ready(client: &Client) -> bool {
    let Ok(request) = http::Request::get("/readyz").body(Vec::new()) else { return false };
    call(client.request_text(request)).await.is_ok()
}

/// Delays that double up to a limit.
#[derive(Debug)]
pub struct Backoff {
    next: Duration,
    limit: Duration,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(200);

    pub fn up_to(limit: Duration) -> Self {
        Self { next: Self::FIRST, limit }
    }

    pub fn delay(&mut self) -> Duration {
        let delay = self.next;
        self.next = (delay * 2).min(self.limit);
        delay
    }

    pub fn reset(&mut self) {
        self.next = Self::FIRST;
    }
}

/// An object left as JSON text. It costs no more memory than its size, and no content can fail the list that it is in.
#[derive(Clone, Debug)]
pub struct Raw<const METADATA_ONLY: bool = false> {
    /// Only the name, namespace, uid, generation and resource version.
    metadata: ObjectMeta,
    json: Box<RawValue>,
}

impl<const METADATA_ONLY: bool> Raw<METADATA_ONLY> {
    pub fn json(&self) -> &[u8] {
        self.json.get().as_bytes()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.json.get())
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self.metadata.uid.as_deref().unwrap_or_default()
    }

    pub fn version(&self) -> &str {
        self.metadata.resource_version.as_deref().unwrap_or_default()
    }
}

impl<'de, const METADATA_ONLY: bool> Deserialize<'de> for Raw<METADATA_ONLY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Head {
            #[serde(default)]
            metadata: Identity,
        }
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Identity {
            name: Option<String>,
            namespace: Option<String>,
            uid: Option<String>,
            generation: Option<i64>,
            resource_version: Option<String>,
        }

        let json = Box::<RawValue>::deserialize(deserializer)?;
        let head: Head = serde_json::from_str(json.get()).map_err(serde::de::Error::custom)?;
        let Identity { name, namespace, uid, generation, resource_version } = head.metadata;
        Ok(Self { metadata: ObjectMeta { name, namespace, uid, generation, resource_version, ..<_>::default() }, json })
    }
}

impl<const METADATA_ONLY: bool> Resource for Raw<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

#[cfg(test)]
mod tests {
    use kube::api::{ObjectList, WatchEvent};

    use super::*;

    #[test]
    fn an_object_too_deep_to_parse_fails_neither_its_list_nor_its_watch() {
        let object = format!(r#"{{"metadata":{{"name":"deep"}},"spec":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));

        let list = format!(r#"{{"apiVersion":"v1","kind":"List","items":[{object}],"metadata":{{}}}}"#);
        let list: ObjectList<Raw> = serde_json::from_str(&list).unwrap();
        assert_eq!(list.items[0].name(), "deep");
        assert!(list.items[0].parse::<serde_json::Value>().is_err());

        let event = serde_json::from_str(&format!(r#"{{"type":"ADDED","object":{object}}}"#)).unwrap();
        assert!(matches!(event, WatchEvent::<Raw>::Added(raw) if raw.name() == "deep"));
    }

    #[test]
    fn a_summary_leaves_out_what_the_api_server_quoted() {
        let error = ApiError::Refused(Status::failure("Invalid value: hunter2", "Invalid").with_code(422).boxed());
        assert_eq!(error.summary(), "the API server answered 422 Unprocessable Entity");
    }
}

//! Why a call gets no verdict.

use std::time::Duration;

use http::StatusCode;

use crate::ReviewError;
use crate::limits::{MAX_BODY_BYTES, MIB};

/// A call that fails, so that the API server applies the failure policy. No message quotes an object.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("no webhook is served at this path")]
    NoRoute,
    #[error("an AdmissionReview must be sent with POST")]
    Method,
    #[error("the body is larger than the limit of {} MiB", MAX_BODY_BYTES / MIB)]
    TooLarge,
    #[error("the body did not arrive within {0:?}")]
    SlowBody(Duration),
    #[error("the body could not be read: {0}")]
    BrokenBody(#[from] hyper::Error),
    #[error("too many large reviews are in progress; try again")]
    Overloaded,
    #[error("not a usable AdmissionReview: {0}")]
    Review(#[from] ReviewError),
    #[error("the contract could not be fetched: {0}")]
    Unavailable(String),
    #[error("the answer could not be written: {0}")]
    Encoding(#[from] serde_json::Error),
    #[error("the review failed on an internal error; see the operator's log")]
    Panicked,
}

impl Failure {
    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::NoRoute => StatusCode::NOT_FOUND,
            Self::Method => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::SlowBody(_) => StatusCode::REQUEST_TIMEOUT,
            Self::BrokenBody(_) | Self::Review(_) => StatusCode::BAD_REQUEST,
            Self::Overloaded | Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Encoding(_) | Self::Panicked => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

//! Reads request bodies within a size, a time and a shared amount of memory.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::Limits;
use crate::failure::Failure;
use crate::limits::{KIB, MAX_BODY_BYTES, MIB};

/// A body up to this size never waits: the limit on connections bounds what such bodies take together.
const SMALL_BYTES: usize = 64 * KIB;
const MEDIUM_BYTES: usize = MIB;

/// A request's body, which holds its share of the memory until it is dropped.
pub(crate) struct Body {
    pub(crate) bytes: Vec<u8>,
    share: Option<OwnedSemaphorePermit>,
}

/// The memory for bodies. Medium and large ones have a pool each, so that a few huge ones cannot keep the rest out.
pub(crate) struct BodyReader {
    medium: Arc<Semaphore>,
    large: Arc<Semaphore>,
    limits: Limits,
}

impl BodyReader {
    pub(crate) fn new(limits: Limits) -> Self {
        let pool = |bytes| Arc::new(Semaphore::new(bytes));
        Self { medium: pool(16 * MEDIUM_BYTES), large: pool(3 * MAX_BODY_BYTES), limits }
    }

    /// Each body reserves all that it can need in one step, so no two can wait for each other.
    pub(crate) async fn read(&self, mut incoming: Incoming) -> Result<Body, Failure> {
        let declared = incoming.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        let mut body = Body { bytes: Vec::new(), share: None };
        match declared {
            Some(length) if length > MAX_BODY_BYTES => return Err(Failure::TooLarge),
            Some(length) if length > SMALL_BYTES => body.share = Some(self.reserve(length).await?),
            _ => {}
        }
        body.bytes.reserve_exact(declared.unwrap_or(0));
        let fill = async {
            while let Some(frame) = incoming.frame().await {
                let data: Bytes = frame?.into_data().unwrap_or_default();
                let length = body.bytes.len() + data.len();
                if length > MAX_BODY_BYTES {
                    return Err(Failure::TooLarge);
                }
                if length > SMALL_BYTES && body.share.is_none() {
                    body.share = Some(self.reserve(MAX_BODY_BYTES).await?);
                    body.bytes.reserve_exact(MAX_BODY_BYTES - body.bytes.len());
                }
                body.bytes.extend_from_slice(&data);
            }
            Ok(body)
        };
        timeout(self.limits.body, fill).await.map_err(|_| Failure::SlowBody(self.limits.body))?
    }

    async fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Failure> {
        let pool = if bytes <= MEDIUM_BYTES { &self.medium } else { &self.large };
        let share = pool.clone().acquire_many_owned(u32::try_from(bytes).map_err(|_| Failure::TooLarge)?);
        timeout(self.limits.memory_wait, share).await.ok().and_then(Result::ok).ok_or(Failure::Overloaded)
    }
}

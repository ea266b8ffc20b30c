//! The memory that request bodies share.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

/// Memory that bodies take as they arrive, so that one that is announced and not sent holds none.
pub(crate) struct BodyMemory {
    bytes: Arc<Semaphore>,
    /// Lets one body finish without more of `bytes`. Else bodies that have half arrived could all wait for each other.
    overdraft: Arc<Semaphore>,
    waiting: watch::Sender<usize>,
}

/// What one body holds, until it is dropped.
#[derive(Default)]
pub(crate) struct Share {
    permits: Vec<OwnedSemaphorePermit>,
    has_overdraft: bool,
}

impl BodyMemory {
    pub(crate) fn new(bytes: usize) -> Self {
        let semaphore = |permits| Arc::new(Semaphore::new(permits));
        Self { bytes: semaphore(bytes), overdraft: semaphore(1), waiting: watch::Sender::new(0) }
    }

    /// Adds to a share, as soon as there is room.
    pub(crate) async fn grow(&self, share: &mut Share, bytes: usize) {
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        if share.has_overdraft {
            return;
        }
        if let Ok(permit) = self.bytes.clone().try_acquire_many_owned(bytes) {
            return share.permits.push(permit);
        }
        let _waiting = Waiting::begin(&self.waiting);
        let permit = tokio::select! {
            biased;
            permit = self.bytes.clone().acquire_many_owned(bytes) => permit,
            permit = self.overdraft.clone().acquire_owned() => {
                share.has_overdraft = true;
                permit
            }
        };
        share.permits.extend(permit);
    }

    /// Returns once some body is waiting for room.
    pub(crate) async fn wanted(&self) {
        self.waiting.subscribe().wait_for(|count| *count > 0).await.ok();
    }
}

/// Counts as one waiter for as long as it lives.
struct Waiting<'a>(&'a watch::Sender<usize>);

impl<'a> Waiting<'a> {
    fn begin(count: &'a watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

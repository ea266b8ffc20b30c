//! Keeps long computations off the threads that serve connections.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::Semaphore;

use crate::failure::Failure;

/// Long computations in progress at once. Each may hold a large parsed review, so this bounds memory too.
const THREADS: usize = 2;

/// One queue for each name, taking turns at a few threads, so that an expensive contract delays only its own reviews.
pub(crate) struct Lanes {
    threads: Arc<Semaphore>,
    queues: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Lanes {
    pub(crate) fn new() -> Self {
        Self { threads: Arc::new(Semaphore::new(THREADS)), queues: Mutex::default() }
    }

    /// Runs `work` in its turn. If the caller has gone by then, it is not run at all.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        lane: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let turn = self.queue(lane).acquire_owned().await;
        let thread = self.threads.clone().acquire_owned().await;
        let task = tokio::task::spawn_blocking(move || {
            let _held = (turn, thread);
            work()
        });
        task.await.map_err(|_| Failure::Panicked)
    }

    fn queue(&self, lane: &str) -> Arc<Semaphore> {
        let mut queues = self.queues.lock().unwrap_or_else(PoisonError::into_inner);
        queues.get(lane).and_then(Weak::upgrade).unwrap_or_else(|| {
            queues.retain(|_, queue| queue.strong_count() > 0);
            let queue = Arc::new(Semaphore::new(1));
            queues.insert(lane.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_busy_lane_holds_up_only_itself() {
        let lanes = Lanes::new();
        let (release, released) = mpsc::channel();
        let mut first = Box::pin(lanes.run("slow", move || released.recv().is_ok()));
        let mut second = Box::pin(lanes.run("slow", || 2));
        assert!((&mut first).now_or_never().is_none());
        assert!((&mut second).now_or_never().is_none());

        assert_eq!(lanes.run("other", || 3).await.unwrap(), 3);
        assert!((&mut second).now_or_never().is_none());

        release.send(()).unwrap();
        assert!(first.await.unwrap());
        assert_eq!(second.await.unwrap(), 2);
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_work_and_frees_the_lane() {
        let lanes = Lanes::new();
        for _ in 0..=THREADS {
            assert!(matches!(lanes.run("lane", || panic!("on purpose")).await, Err(Failure::Panicked)));
        }
        assert_eq!(lanes.run("lane", || 1).await.unwrap(), 1);
    }
}

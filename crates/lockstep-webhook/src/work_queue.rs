//! Keeps long computations off the threads that serve connections.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, Weak, mpsc};

use tokio::sync::{Semaphore, oneshot};

use crate::failure::Failure;

type Job = Box<dyn FnOnce() + Send>;

/// A few threads at which owners take turns, one job each, so that an expensive contract delays only its own reviews.
///
/// The threads are its own, not a shared pool's: the allocator keeps what a thread has freed for that thread, so memory
/// is bounded by the threads that ever do such work, not by those that do it at once.
pub(crate) struct WorkQueue {
    jobs: mpsc::Sender<Job>,
    turns: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl WorkQueue {
    /// The threads end when it is dropped.
    pub(crate) fn new(threads: usize) -> Self {
        let (jobs, waiting) = mpsc::channel::<Job>();
        let waiting = Arc::new(Mutex::new(waiting));
        for waiting in std::iter::repeat_n(waiting, threads) {
            std::thread::spawn(move || {
                let next = || waiting.lock().ok()?.recv().ok();
                // A panic drops the job's sender, which is how its caller learns of it.
                std::iter::from_fn(next).for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))));
            });
        }
        Self { jobs, turns: Mutex::default() }
    }

    /// Runs `work` in its turn. If the caller has gone by then, it is not run at all.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        owner: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let turn = self.turn_of(owner).acquire_owned().await;
        let (caller, answer) = oneshot::channel();
        let job = move || {
            let _held = turn;
            if !caller.is_closed() {
                caller.send(work()).ok();
            }
        };
        self.jobs.send(Box::new(job)).map_err(|_| Failure::Panicked)?;
        answer.await.map_err(|_| Failure::Panicked)
    }

    fn turn_of(&self, owner: &str) -> Arc<Semaphore> {
        let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        turns.get(owner).and_then(Weak::upgrade).unwrap_or_else(|| {
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = Arc::new(Semaphore::new(1));
            turns.insert(owner.to_owned(), Arc::downgrade(&turn));
            turn
        })
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_busy_owner_holds_up_only_itself() {
        let queue = WorkQueue::new(2);
        let (release, released) = mpsc::channel();
        let mut first = Box::pin(queue.run("slow", move || released.recv().is_ok()));
        let mut second = Box::pin(queue.run("slow", || 2));
        assert!((&mut first).now_or_never().is_none());
        assert!((&mut second).now_or_never().is_none());

        assert_eq!(queue.run("other", || 3).await.unwrap(), 3);
        assert!((&mut second).now_or_never().is_none());

        release.send(()).unwrap();
        assert!(first.await.unwrap());
        assert_eq!(second.await.unwrap(), 2);
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_work_and_frees_the_thread() {
        let queue = WorkQueue::new(1);
        assert!(matches!(queue.run("owner", || panic!("on purpose")).await, Err(Failure::Panicked)));
        assert_eq!(queue.run("owner", || 1).await.unwrap(), 1);
    }
}

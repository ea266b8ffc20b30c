//! Threads for work that can take seconds of CPU, so that it holds up no review, no watch and no renewal of the Lease.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use tokio::sync::{OnceCell, oneshot};

/// As much as a main thread has: expressions and objects are walked by recursion.
const STACK_BYTES: usize = 8 << 20;

/// Evaluates stored objects. It is one thread, so one object at a time is in memory, however many kinds are watched.
pub static AUDITS: Worker = Worker::named("audit");
/// Apart from the audits, because somebody's `kubectl apply` may be waiting.
static CHECKS: Worker = Worker::named("check");
/// Compiles the contracts that reviews are waiting for, which no lint may hold up.
pub static FETCHES: Worker = Worker::named("fetch");

/// Compiles or lints on the thread for that. `None` if `work` panics.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    CHECKS.run(work).await
}

type Task = Box<dyn FnOnce() + Send>;

/// A thread that starts with its first task, and takes its tasks in turn.
pub struct Worker {
    name: &'static str,
    tasks: OnceCell<mpsc::Sender<Task>>,
}

impl Worker {
    const fn named(name: &'static str) -> Self {
        Self { name, tasks: OnceCell::const_new() }
    }

    /// `None` if `work` panics. If the future is dropped before its turn, the work is not done.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let started = self.tasks.get_or_try_init(|| std::future::ready(self.start())).await;
        let tasks = started.inspect_err(|error| tracing::error!("cannot start a thread: {error}")).ok()?;
        let (done, result) = oneshot::channel();
        let span = tracing::Span::current();
        let task = move || {
            if !done.is_closed()
                && let Ok(value) = catch_unwind(AssertUnwindSafe(|| span.in_scope(work)))
            {
                let _ = done.send(value);
            }
        };
        tasks.send(Box::new(task)).ok()?;
        result.await.ok()
    }

    fn start(&self) -> std::io::Result<mpsc::Sender<Task>> {
        let (tasks, waiting) = mpsc::channel::<Task>();
        let thread = thread::Builder::new().name(self.name.to_owned()).stack_size(STACK_BYTES);
        thread.spawn(move || waiting.into_iter().for_each(|task| task()))?;
        Ok(tasks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_task_that_panics_leaves_the_thread_to_the_next() {
        assert_eq!(compute::<()>(|| panic!("on purpose")).await, None);
        assert_eq!(compute(|| thread::current().name() == Some("check")).await, Some(true));
    }
}

//! Keeps a bug in the engine to the contract or object that met it.
//!
//! Both are stored, so a panic that ended the process would end each replica again at every start.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use futures::FutureExt;

use crate::client::Backoff;

/// What to say in place of an answer.
pub const APOLOGY: &str = "Lockstep met a bug of its own here; the operator's log says where";

/// `None` if `work` panics. It must change nothing that outlives it.
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Runs `work` for ever. Each time it panics, calls `panicked` and starts it again, ever more rarely.
pub async fn restart_after_panics<F: Future<Output = Infallible>>(
    work: impl Fn() -> F,
    panicked: impl Fn(),
) -> Infallible {
    let mut backoff = Backoff::up_to(Duration::from_mins(1));
    loop {
        let Err(_) = AssertUnwindSafe(work()).catch_unwind().await;
        panicked();
        tokio::time::sleep(backoff.delay()).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_that_panics_is_reported_and_started_again() {
        let (reports, mut reported) = tokio::sync::watch::channel(0);
        let work = restart_after_panics(|| async { panic!("on purpose") }, || reports.send_modify(|count| *count += 1));
        tokio::select! {
            never = work => match never {},
            twice = reported.wait_for(|count| *count == 2) => assert!(twice.is_ok()),
        }
    }
}

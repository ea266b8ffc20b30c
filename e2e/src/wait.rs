//! Waiting for a condition, and for a fixture that another test is starting.

use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

/// Only a failing test waits this long, so it can allow for a busy machine.
pub(crate) const PATIENCE: Duration = Duration::from_mins(2);

/// Calls `attempt` until it succeeds. After two minutes, fails with `what` and the last attempt's error.
pub fn eventually<T>(what: &str, attempt: impl FnMut() -> Result<T>) -> Result<T> {
    eventually_within(PATIENCE, what, attempt)
}

/// [`eventually`], with a deadline of your own.
pub fn eventually_within<T>(limit: Duration, what: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let mut pause = Duration::from_millis(50);
    loop {
        match attempt() {
            Ok(value) => return Ok(value),
            Err(error) if start.elapsed() >= limit => {
                return Err(error.context(format!("gave up after {limit:?} of waiting for {what}")));
            }
            Err(_) => thread::sleep(pause),
        }
        // Most attempts run kubectl, which competes for CPU with the thing awaited.
        pause = (pause * 2).min(Duration::from_secs(1));
    }
}

/// A fixture for a `static`, started by the first test that asks. It is never dropped; its processes and folders go
/// when the program ends.
pub struct Shared<T> {
    start: fn() -> Result<T>,
    started: OnceLock<Result<T>>,
}

impl<T> Shared<T> {
    /// Does not call `start` yet.
    pub const fn new(start: fn() -> Result<T>) -> Self {
        Self { start, started: OnceLock::new() }
    }

    /// The fixture, or why it could not be started.
    pub fn get(&self) -> Result<&T> {
        self.started.get_or_init(self.start).as_ref().map_err(|error| anyhow!("the shared fixture failed: {error:#}"))
    }
}

//! How long to wait before trying again.

use std::time::Duration;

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

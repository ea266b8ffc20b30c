//! Spaces requests evenly.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

/// Gives out turns in the order asked, no faster than the rate.
pub struct Pace {
    interval: Duration,
    next: Cell<Instant>,
    queue: Mutex<()>,
}

impl Pace {
    pub fn new(rate: Option<NonZeroU32>) -> Self {
        let interval = rate.map_or(Duration::ZERO, |rate| Duration::from_secs(1) / rate.get());
        Self { interval, next: Cell::new(Instant::now()), queue: Mutex::new(()) }
    }

    /// Waits until a request may be sent.
    pub async fn turn(&self) {
        let _first_in_line = self.queue.lock().await;
        while Instant::now() < self.next.get() {
            sleep_until(self.next.get()).await;
        }
        // Counting from the turn, not from the wake-up, keeps a late timer from lowering the rate.
        self.next.set((self.next.get() + self.interval).max(Instant::now()));
    }

    /// Holds back every request, not only the one that was told to wait.
    pub fn pause(&self, wait: Duration) {
        self.next.set(self.next.get().max(Instant::now() + wait));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn turns_come_no_faster_than_the_rate() {
        let start = Instant::now();
        let pace = Pace::new(NonZeroU32::new(100));
        futures::future::join_all((0..11).map(|_| pace.turn())).await;
        assert!(start.elapsed() >= Duration::from_millis(100));
    }

    #[tokio::test]
    async fn a_pause_holds_back_the_next_turn_even_with_no_limit() {
        let start = Instant::now();
        let pace = Pace::new(None);
        pace.pause(Duration::from_millis(50));
        pace.turn().await;
        assert!(start.elapsed() >= Duration::from_millis(50));
    }
}

//! Counts the steps and the memory of one run of one expression.

use std::cell::Cell;

use crate::base::limits::MAX_EXPRESSION_MEMORY;

/// An error is a message for the author of the expression.
pub(crate) type Fallible<T> = Result<T, String>;

/// Values that can be looked at in one step. A node of the tree counts as one.
pub(super) const READS_PER_STEP: usize = 4;
/// Bytes of text that can be scanned or copied in one step.
const BYTES_PER_STEP: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overrun {
    Steps,
    Memory,
}

/// After an overrun it refuses everything, so that an expression which swallows the error, as `|| true` does, ends.
#[derive(Debug)]
pub(crate) struct Meter {
    reads_left: Cell<u64>,
    bytes_held: Cell<usize>,
    overrun: Cell<Option<Overrun>>,
}

impl Meter {
    pub fn new(steps: u64) -> Self {
        Self {
            reads_left: Cell::new(steps * READS_PER_STEP as u64),
            bytes_held: Cell::new(0),
            overrun: Cell::new(None),
        }
    }

    pub fn steps_left(&self) -> u64 {
        self.reads_left.get().div_ceil(READS_PER_STEP as u64)
    }

    pub fn overrun(&self) -> Option<Overrun> {
        self.overrun.get()
    }

    fn stop(&self, overrun: Overrun) -> Fallible<()> {
        self.overrun.set(self.overrun.get().or(Some(overrun)));
        Err(String::new())
    }

    pub fn read(&self, values: usize) -> Fallible<()> {
        let left = self.reads_left.get().checked_sub(values as u64);
        self.reads_left.set(left.unwrap_or(0));
        if left.is_some() && self.overrun.get().is_none() { Ok(()) } else { self.stop(Overrun::Steps) }
    }

    pub fn step(&self, steps: usize) -> Fallible<()> {
        self.read(steps.saturating_mul(READS_PER_STEP))
    }

    pub fn scan(&self, bytes: usize) -> Fallible<()> {
        self.step(bytes / BYTES_PER_STEP)
    }

    /// Asks for memory, before it is allocated.
    pub fn hold(&self, bytes: usize) -> Fallible<()> {
        self.bytes_held.set(self.bytes_held.get().saturating_add(bytes));
        if self.bytes_held.get() <= MAX_EXPRESSION_MEMORY { Ok(()) } else { self.stop(Overrun::Memory) }
    }

    pub fn held(&self) -> usize {
        self.bytes_held.get()
    }

    /// Notes that no more than this is still in use.
    pub fn release_to(&self, bytes: usize) {
        self.bytes_held.set(self.bytes_held.get().min(bytes));
    }
}

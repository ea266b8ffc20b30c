//! Counts evaluation steps, not time, so that a verdict is repeatable.

use std::cell::Cell;

use cel::ExecutionError;
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString};
use cel::common::value::Val;

use crate::base::limits::{MAX_EXPRESSION_STEPS, MAX_OBJECT_STEPS};

/// Bytes of text that cost as much as one value.
pub(super) const BYTES_PER_STEP: usize = 32;
/// Values that can be read for the price of copying one.
pub(super) const READS_PER_STEP: usize = 4;

thread_local! {
    /// The steps left to the running expression; `None` once it has asked for more. The interpreter takes plain
    /// function pointers, so they have no other way to reach it.
    static REMAINING: Cell<Option<u64>> = const { Cell::new(None) };
    /// The steps left to [`within_steps`], across all passes.
    static RATION: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// Runs `ask`, unless the contracts in it need this many evaluation steps: then they stop early, and it gives `None`.
///
/// A server can so answer cheap requests on the spot, and start the others again where they hold nobody up.
pub fn within_steps<T>(steps: u64, ask: impl FnOnce() -> T) -> Option<T> {
    struct Restore(u64);
    impl Drop for Restore {
        fn drop(&mut self) {
            RATION.set(self.0);
        }
    }
    let _even_after_a_panic = Restore(RATION.replace(steps));
    let answer = ask();
    (RATION.get() > 0).then_some(answer)
}

/// The steps left to one pass over one object.
#[derive(Debug)]
pub(crate) struct Budget(Cell<u64>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(MAX_OBJECT_STEPS))
    }
}

impl Budget {
    /// Takes steps for work outside an expression, and says whether they were there.
    pub fn spend(&self, steps: u64) -> bool {
        let left = self.0.get().checked_sub(steps);
        self.0.set(left.unwrap_or(0));
        RATION.set(RATION.get().saturating_sub(steps));
        left.is_some() && RATION.get() > 0
    }

    /// The steps that have been taken.
    #[expect(dead_code)]
    pub fn spent(&self) -> u64 {
        MAX_OBJECT_STEPS - self.0.get()
    }

    /// Runs one expression. An overrun is an error even if the expression swallowed it, as `|| true` does.
    pub(super) fn meter<T>(&self, run: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
        let allowance = self.0.get().min(MAX_EXPRESSION_STEPS).min(RATION.get());
        REMAINING.set(Some(allowance));
        let result = run();
        let left = REMAINING.take();
        self.spend(allowance - left.unwrap_or(0));
        match left {
            Some(_) => result,
            None if allowance == MAX_EXPRESSION_STEPS => {
                Err(format!("it takes more than {MAX_EXPRESSION_STEPS} steps"))
            }
            None => Err(format!("the contract takes more than {MAX_OBJECT_STEPS} steps for this object")),
        }
    }
}

/// Takes steps from the running expression.
pub(super) fn charge(steps: usize) -> Result<(), ExecutionError> {
    let left = REMAINING.get().and_then(|left| left.checked_sub(steps as u64));
    REMAINING.set(left);
    left.map(drop).ok_or_else(|| ExecutionError::InternalError(String::new()))
}

/// Takes the steps for copying a value, divided by `discount`.
pub(super) fn charge_for(value: &dyn Val, discount: usize) -> Result<(), ExecutionError> {
    // Once the budget is gone, even weighing is too much.
    charge(0)?;
    charge(weight(value) / discount)
}

fn weight(value: &dyn Val) -> usize {
    1 + if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len() / BYTES_PER_STEP
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| weight(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().map(|(key, value)| weight(key.inner()) + weight(value.as_ref())).sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.option().map_or(0, weight)
    } else {
        value.downcast_ref::<CelBytes>().map_or(0, |bytes| bytes.inner().len() / BYTES_PER_STEP)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(steps: usize) -> Result<(), String> {
        Budget::default().meter(|| charge(steps).map_err(|error| error.to_string()))
    }

    #[test]
    fn an_answer_that_the_ration_cut_short_is_withheld() {
        assert_eq!(within_steps(1000, || run(500)), Some(Ok(())));
        assert_eq!(within_steps(1000, || run(5000).is_ok()), None);
        assert_eq!(within_steps(1000, || [run(600), run(600)]), None);
        assert_eq!(within_steps(1000, || Budget::default().spend(5000)), None);
    }

    #[test]
    fn the_ration_ends_with_its_call_even_after_a_panic() {
        std::panic::catch_unwind(|| within_steps(1, || panic!("on purpose"))).unwrap_err();
        assert_eq!(run(5000), Ok(()));
    }
}

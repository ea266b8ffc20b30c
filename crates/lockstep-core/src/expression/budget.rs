//! Counts evaluation steps, not time, so that a verdict is repeatable.

use std::cell::Cell;

use super::meter::{Fallible, Meter, Overrun};
use crate::base::limits::{MAX_EXPRESSION_MEMORY, MAX_EXPRESSION_STEPS, MAX_OBJECT_STEPS};

thread_local! {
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
    pub fn spent(&self) -> u64 {
        MAX_OBJECT_STEPS - self.0.get()
    }

    /// Runs one expression. An overrun is an error even if the expression swallowed it, as `|| true` does.
    pub(super) fn meter<T>(&self, run: impl FnOnce(&Meter) -> Fallible<T>) -> Fallible<T> {
        let allowance = self.0.get().min(MAX_EXPRESSION_STEPS).min(RATION.get());
        let meter = Meter::new(allowance);
        let result = run(&meter);
        self.spend(allowance - meter.steps_left());
        match meter.overrun() {
            None => result,
            Some(Overrun::Memory) => Err(format!("it takes more than {} MiB of memory", MAX_EXPRESSION_MEMORY >> 20)),
            Some(Overrun::Steps) if allowance == MAX_EXPRESSION_STEPS => {
                Err(format!("it takes more than {MAX_EXPRESSION_STEPS} steps"))
            }
            Some(Overrun::Steps) => {
                Err(format!("the contract takes more than {MAX_OBJECT_STEPS} steps for this object"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(steps: usize) -> Result<(), String> {
        Budget::default().meter(|meter| meter.step(steps))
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

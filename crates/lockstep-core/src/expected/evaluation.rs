//! The work done for one request, or for one audit of an object.

use std::cell::Cell;
use std::ops::Deref;

use serde_json::Value;

use crate::base::limits::MAX_REQUEST_STEPS;
use crate::expression::Budget;
use crate::rules::Rules;

/// The least that an extra pass costs, which bounds their number.
const STEPS_PER_EXTRA_PASS: u64 = 1000;

/// Owns every pass that a contract makes for one request.
///
/// A verdict needs a fixed few: over the new object, the stored one, their changes and their records. Those always run,
/// each with a whole budget. Any other must first ask [`affords`](Self::affords), and has a safe answer for a no.
pub(super) struct Evaluation<'a> {
    pub rules: &'a Rules,
    spent: Cell<u64>,
}

/// The budget of one pass over one object.
pub(super) struct Pass<'a> {
    budget: Budget,
    spent: &'a Cell<u64>,
}

impl<'a> Evaluation<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self { rules, spent: Cell::new(0) }
    }

    pub fn pass(&self) -> Pass<'_> {
        Pass { budget: Budget::default(), spent: &self.spent }
    }

    /// Whether there is room to copy this object and go over it once more.
    pub fn affords(&self, object: &Value) -> bool {
        self.spent.update(|spent| spent + STEPS_PER_EXTRA_PASS);
        self.affords_a_copy(object)
    }

    pub fn affords_a_copy(&self, object: &Value) -> bool {
        let has_room = self.spent.get() < MAX_REQUEST_STEPS;
        if has_room {
            self.spent.update(|spent| spent + count_values(object));
        }
        has_room
    }
}

fn count_values(value: &Value) -> u64 {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(map) => map.values().map(count_values).sum(),
        _ => 0,
    }
}

impl Deref for Pass<'_> {
    type Target = Budget;

    fn deref(&self) -> &Budget {
        &self.budget
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.spent.update(|spent| spent + self.budget.spent());
    }
}

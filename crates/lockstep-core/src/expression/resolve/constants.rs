//! What the expressions of one contract share, so that naming a large param or pattern often costs no more memory.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use lockstep_json::location::Key;
use serde_json::Value;

use crate::base::limits::MAX_CONTRACT_PATTERN_BYTES;
use crate::expression::pattern::Pattern;

/// What a pattern that does not compile counts as, since trying takes time too.
const FAILURE_BYTES: usize = 128 << 10;

#[derive(Debug, Default)]
pub(crate) struct Constants {
    /// By name; `None` for all of `params`.
    params: RefCell<BTreeMap<Option<Key>, Arc<Value>>>,
    patterns: RefCell<BTreeMap<String, Result<Arc<Pattern>, String>>>,
    pattern_bytes: Cell<usize>,
}

impl Constants {
    pub(super) fn param(&self, name: Option<&Key>, value: &Value) -> Arc<Value> {
        Arc::clone(self.params.borrow_mut().entry(name.cloned()).or_insert_with(|| Arc::new(value.clone())))
    }

    /// `None` once the limit has been reported: the contract will not compile anyway.
    pub(super) fn pattern(&self, source: &str) -> Result<Option<Arc<Pattern>>, String> {
        let has_room = || self.pattern_bytes.get() <= MAX_CONTRACT_PATTERN_BYTES;
        if !has_room() {
            return Ok(None);
        }
        let mut patterns = self.patterns.borrow_mut();
        let pattern = patterns.entry(source.to_owned()).or_insert_with(|| {
            let pattern = Pattern::compile(source).map(Arc::new);
            self.pattern_bytes.update(|bytes| bytes + pattern.as_deref().map_or(FAILURE_BYTES, Pattern::bytes));
            pattern
        });
        let limit = MAX_CONTRACT_PATTERN_BYTES >> 20;
        match pattern.clone()? {
            pattern if has_room() => Ok(Some(pattern)),
            _ => Err(format!("the contract's patterns take more than the limit of {limit} MiB when compiled")),
        }
    }
}

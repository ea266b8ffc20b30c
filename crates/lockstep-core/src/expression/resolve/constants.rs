//! What the expressions of one contract share, so that naming a large param or pattern often costs no more memory.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use lockstep_json::location::Key;
use serde_json::Value;

use crate::base::limits::MAX_CONTRACT_PATTERN_BYTES;
use crate::expression::pattern::Pattern;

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

    pub(super) fn pattern(&self, source: &str) -> Result<Arc<Pattern>, String> {
        self.patterns.borrow_mut().entry(source.to_owned()).or_insert_with(|| self.compile(source)).clone()
    }

    fn compile(&self, source: &str) -> Result<Arc<Pattern>, String> {
        let has_room = || self.pattern_bytes.get() <= MAX_CONTRACT_PATTERN_BYTES;
        let pattern = has_room().then(|| Pattern::compile(source)).transpose()?;
        self.pattern_bytes.update(|bytes| bytes + pattern.as_ref().map_or(0, Pattern::bytes));
        pattern.filter(|_| has_room()).map(Arc::new).ok_or_else(|| {
            let limit = MAX_CONTRACT_PATTERN_BYTES >> 20;
            format!("the contract's patterns take more than the limit of {limit} MiB when compiled")
        })
    }
}

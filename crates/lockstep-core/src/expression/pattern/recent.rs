//! Patterns that are not known until an expression runs, such as the items of a param.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::compiled::Pattern;
use crate::expression::meter::{Fallible, Meter};

const COMPILE_STEPS: usize = 20_000;
/// Room for as many ordinary patterns as one run has the steps to compile.
const KEPT_BYTES: usize = 512 << 10;

/// Compiles each pattern once, while there is room to keep it.
#[derive(Default)]
pub(crate) struct RecentPatterns {
    by_source: RefCell<BTreeMap<String, Rc<Pattern>>>,
    bytes: Cell<usize>,
}

impl RecentPatterns {
    pub fn compile(&self, source: &str, meter: &Meter) -> Fallible<Rc<Pattern>> {
        if let Some(known) = self.by_source.borrow().get(source) {
            return Ok(Rc::clone(known));
        }
        meter.step(COMPILE_STEPS + source.len())?;
        let pattern = Rc::new(Pattern::compile(source)?);
        let bytes = self.bytes.get() + source.len() + pattern.bytes();
        if bytes <= KEPT_BYTES {
            self.bytes.set(bytes);
            self.by_source.borrow_mut().insert(source.to_owned(), Rc::clone(&pattern));
        }
        Ok(pattern)
    }
}

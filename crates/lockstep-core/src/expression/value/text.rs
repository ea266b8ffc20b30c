//! A string whose copies and parts cost nothing.

use std::ops::{Deref, Range};
use std::rc::Rc;

use crate::expression::meter::{Fallible, Meter};

/// What the allocator and the reference count add to each string, list or map that is built.
pub(super) const OVERHEAD_BYTES: usize = 80;

#[derive(Clone, Debug)]
pub(crate) enum Text<'a> {
    Borrowed(&'a str),
    Shared(Rc<String>, Range<usize>),
}

impl Text<'_> {
    /// Makes a string of at most this length, if there is memory for it.
    pub fn build(length: usize, meter: &Meter, make: impl FnOnce() -> String) -> Fallible<Self> {
        meter.hold(length.saturating_add(OVERHEAD_BYTES))?;
        let text = make();
        let whole = 0..text.len();
        Ok(Self::Shared(Rc::new(text), whole))
    }

    /// `slice`, which must have been cut from this very string.
    pub fn part(&self, slice: &str) -> Self {
        let start = slice.as_ptr().addr() - self.as_ptr().addr();
        match self {
            Self::Borrowed(text) => Self::Borrowed(&text[start..start + slice.len()]),
            Self::Shared(buffer, range) => {
                Self::Shared(Rc::clone(buffer), range.start + start..range.start + start + slice.len())
            }
        }
    }

    /// The memory that it keeps in use.
    pub(super) fn footprint(&self) -> usize {
        match self {
            Self::Borrowed(_) => 0,
            Self::Shared(buffer, _) => buffer.len() + OVERHEAD_BYTES,
        }
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(buffer, range) => &buffer[range.clone()],
        }
    }
}

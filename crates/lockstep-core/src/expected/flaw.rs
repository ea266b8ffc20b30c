//! A broken rule with its normalized value, before it is put in words.

use std::collections::BTreeMap;

use lockstep_json::location::Location;

use crate::base::answers::{Clause, Reason};
use crate::base::limits::MAX_KEPT_VIOLATIONS;
use crate::base::text::Quote;
use crate::expression::Locals;
use crate::json::matches::Match;

#[derive(Debug)]
pub(super) struct Flaw<'a> {
    pub entry: usize,
    pub clause: Clause,
    pub reason: Reason,
    pub only_warns: bool,
    pub tolerated: bool,
    pub at: Match<'a>,
    /// The value that would be accepted, where one is known.
    pub expected: Option<Quote>,
    pub detail: Detail,
    /// For a change, what its `messageExpression` sees.
    pub locals: Option<Box<Locals<'a>>>,
}

#[derive(Debug, Default)]
pub(super) enum Detail {
    #[default]
    None,
    /// Why an expression failed.
    Error(String),
    /// The first change inside a frozen map or list.
    Difference(Box<Difference>),
    /// What the contract's author can do about it.
    Hint(String),
    /// The location is a list, which lacks the item of `addItem`.
    MissingItem,
}

#[derive(Debug)]
pub(super) struct Difference {
    /// In the object as written.
    pub location: Location,
    pub old: Option<Quote>,
    pub new: Option<Quote>,
}

/// Flaws of one class are one mistake in several places: entry, clause, reason, and whether they are tolerated.
pub(super) type Class = (usize, Clause, Reason, bool);

impl<'a> Flaw<'a> {
    pub fn new(entry: usize, clause: Clause, reason: Reason, at: &Match<'a>) -> Self {
        let at = at.clone();
        Self {
            entry,
            clause,
            reason,
            only_warns: false,
            tolerated: false,
            at,
            expected: None,
            detail: Detail::None,
            locals: None,
        }
    }

    pub fn failure(entry: usize, clause: Clause, at: &Match<'a>, error: String) -> Self {
        Self { detail: Detail::Error(error), ..Self::new(entry, clause, Reason::EvaluationError, at) }
    }

    /// For a state violation: whether it makes the value bad.
    pub fn is_bad(&self) -> bool {
        !self.only_warns && self.reason != Reason::EvaluationError
    }

    pub fn refuses(&self) -> bool {
        !self.only_warns && !self.tolerated
    }

    pub fn class(&self) -> Class {
        (self.entry, self.clause, self.reason, self.tolerated)
    }
}

/// Flaws in bounded memory. Past the limit they are counted, but one of each class is always kept: so whether any
/// refuses can be told from those that are kept.
#[derive(Debug, Default)]
pub(super) struct Flaws<'a> {
    pub kept: Vec<Flaw<'a>>,
    pub counted: BTreeMap<Class, usize>,
}

impl<'a> Flaws<'a> {
    pub fn push(&mut self, flaw: Flaw<'a>) {
        if self.kept.len() >= MAX_KEPT_VIOLATIONS
            && *self.counted.entry(flaw.class()).and_modify(|count| *count += 1).or_insert(0) > 0
        {
            return;
        }
        self.kept.push(flaw);
    }

    pub fn is_complete(&self) -> bool {
        self.counted.is_empty()
    }
}

//! A contract's rules in compiled form: plain data, which only [`expected`](crate::expected) interprets.

pub mod form;
pub mod forms;
pub mod reading;
pub mod template;

use serde_json::Value;

use self::forms::Forms;
use self::reading::Reading;
use self::template::Template;
use crate::base::answers::Reason;
use crate::expression::Expression;
use crate::json::path::Path;
use crate::spec::{Normalize, UpdatePolicy};

#[derive(Debug)]
pub(crate) struct Rules {
    /// The contract's name.
    pub name: String,
    pub entries: Vec<Entry>,
    pub deletion: Vec<Protection>,
    pub forms: Forms,
}

/// One item of `spec.fields`.
#[derive(Debug)]
pub(crate) struct Entry {
    pub name: String,
    pub path: Path,
    pub when: Option<Expression>,
    pub source: Option<Source>,
    pub policy: UpdatePolicy,
    pub record: Option<Record>,
    pub restores: bool,
    pub normalize: Option<Normalize>,
    pub except: Vec<Path>,
    /// The sets at or below the path, relative to it, innermost first.
    pub sets_within: Vec<Path>,
    pub required: bool,
    pub checks: Vec<Check>,
    pub message: Option<Template>,
    /// What `when` and the value read.
    pub deciding_reads: Vec<Reading>,
}

/// Where an entry's value comes from.
#[derive(Debug)]
pub(crate) enum Source {
    Literal(Value),
    Computed(Expression),
}

#[derive(Debug)]
pub(crate) struct Record {
    pub path: Path,
    pub read_only: bool,
}

/// One item of `validations`.
#[derive(Debug)]
pub(crate) struct Check {
    pub rule: Expression,
    pub message: Option<Template>,
    pub reason: Reason,
    pub only_warns: bool,
    pub timing: Timing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    Always,
    /// `createOnly`
    Create,
    /// It mentions `oldSelf`.
    Change,
}

/// One item of `spec.deletion`.
#[derive(Debug)]
pub(crate) struct Protection {
    pub name: String,
    pub when: Option<Expression>,
    pub message: Option<Template>,
    pub only_warns: bool,
}

impl Entry {
    pub fn is_derived(&self) -> bool {
        self.policy == UpdatePolicy::Derived
    }

    /// `Immutable` or `SetOnce`.
    pub fn is_frozen(&self) -> bool {
        matches!(self.policy, UpdatePolicy::Immutable | UpdatePolicy::SetOnce)
    }

    pub fn judges_changes(&self) -> bool {
        self.is_frozen() || self.checks.iter().any(|check| check.timing == Timing::Change)
    }

    /// Whether the entry has a rule other than its default and its validations.
    fn has_own_rule(&self) -> bool {
        self.policy != UpdatePolicy::Mutable || self.required || self.normalize.is_some()
    }

    /// Whether the entry has anything to say about an object that is already stored.
    pub fn outlives_create(&self) -> bool {
        self.has_own_rule() || self.checks.iter().any(|check| check.timing != Timing::Create)
    }

    /// An entry whose rules only warn does not refuse when its `when` fails, either.
    pub fn only_warns(&self) -> bool {
        let checks_only_warn = !self.checks.is_empty() && self.checks.iter().all(|check| check.only_warns);
        checks_only_warn && !self.has_own_rule() && self.source.is_none()
    }

    pub fn value_expression(&self) -> Option<&Expression> {
        if let Some(Source::Computed(expression)) = &self.source { Some(expression) } else { None }
    }

    /// The expressions that decide what the defaulter writes.
    pub fn deciding_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.when.iter().chain(self.value_expression())
    }
}

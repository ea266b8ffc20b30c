//! A broken rule: inside this module with its normalized value, and outside it in words.

use lockstep_json::location::Location;
use serde_json::Value;

pub(crate) use crate::base::answers::Clause as Breach;
use crate::base::answers::{Reason, Rule, Violation};
use crate::json::matches::Match;

#[derive(Debug)]
pub(super) struct Finding<'a> {
    pub entry: usize,
    pub breach: Breach,
    pub reason: Reason,
    pub only_warns: bool,
    pub site: Match<'a>,
    /// The value that would be accepted, where one is known.
    pub expected: Option<Value>,
    /// Why an expression failed, or where a large value differs.
    pub detail: Option<String>,
}

impl<'a> Finding<'a> {
    pub fn new(entry: usize, breach: Breach, reason: Reason, site: &Match<'a>) -> Self {
        Self { entry, breach, reason, only_warns: false, site: site.clone(), expected: None, detail: None }
    }

    pub fn failure(entry: usize, breach: Breach, site: &Match<'a>, error: String) -> Self {
        Self { detail: Some(error), ..Self::new(entry, breach, Reason::EvaluationError, site) }
    }

    /// For a state violation: whether it makes the value bad.
    pub fn is_bad(&self) -> bool {
        !self.only_warns && self.reason != Reason::EvaluationError
    }
}

/// A broken rule, in words.
#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub violation: Violation,
    /// The index of the entry or of the deletion rule.
    pub index: usize,
    pub breach: Breach,
    /// In the object as written.
    pub location: Location,
    pub only_warns: bool,
}

impl Judgement {
    /// The rule that said no; `None` if one only failed to evaluate.
    pub fn tripped(&self) -> Option<Rule> {
        match self.breach {
            _ if self.violation.reason == Reason::EvaluationError => None,
            Breach::When | Breach::Value => None,
            Breach::Policy => Some(Rule::Policy(self.index)),
            Breach::Required => Some(Rule::Required(self.index)),
            Breach::Normalize => Some(Rule::Normalize(self.index)),
            Breach::Check(check) | Breach::Removal(check) => Some(Rule::Validation(self.index, check)),
            Breach::Deletion => Some(Rule::Deletion(self.index)),
        }
    }
}

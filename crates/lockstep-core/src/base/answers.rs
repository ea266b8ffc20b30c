//! What the engine answers.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Why a value or a request is not acceptable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reason {
    /// A `Derived` field is not what the defaulter would compute.
    Drifted,
    /// A frozen field changed.
    Immutable,
    /// A `Recorded` field disagrees with its record.
    RecordMismatch,
    /// A validation failed, or a value does not parse.
    Invalid,
    /// A validation with `reason: Forbidden` failed.
    Forbidden,
    /// A required field is absent.
    Required,
    /// A deletion rule matched.
    Protected,
    /// An expression failed to evaluate, or the defaults did not settle.
    EvaluationError,
}

impl Reason {
    /// The name that JSON output, status and metrics use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Drifted => "Drifted",
            Self::Immutable => "Immutable",
            Self::RecordMismatch => "RecordMismatch",
            Self::Invalid => "Invalid",
            Self::Forbidden => "Forbidden",
            Self::Required => "Required",
            Self::Protected => "Protected",
            Self::EvaluationError => "EvaluationError",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// One broken rule at one location.
///
/// `path` and `message` may quote the object, so they are for whoever sent it: keep them out of logs, metrics and status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Violation {
    /// The contract's name.
    pub contract: String,
    /// The name of the entry or of the deletion rule.
    pub field: String,
    /// The location, with wildcards filled in. Empty for a deletion rule.
    pub path: String,
    /// The kind of violation.
    pub reason: Reason,
    /// What is wrong and, where one is known, the value that would be accepted.
    pub message: String,
    /// The stored object has the same violation, so it does not refuse this update.
    pub tolerated: bool,
    #[serde(skip)]
    pub(crate) clause: Clause,
    /// How many more like this one were left out of the list that it is in.
    #[serde(skip)]
    pub(crate) omitted_alike: usize,
}

/// The part of an entry that is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Clause {
    /// `when` fails to evaluate.
    When,
    /// The value fails to evaluate, or does not settle.
    Value,
    /// `rewrite` fails to evaluate, or does not settle.
    Rewrite,
    /// `unless` fails to evaluate.
    Unless,
    Policy,
    Required,
    Normalize,
    /// The validation with this index.
    Check(usize),
    /// A field that has an `oldSelf` rule, the one with this index, is removed.
    Removal(usize),
    Deletion,
}

impl Violation {
    /// Flux deletes an object whose refusal has these words, whatever the status code.
    pub(crate) fn avoid_forcing_words(&mut self) {
        for text in [&mut self.path, &mut self.message] {
            *text = text.replace("is immutable", "is frozen").replace("immutable field", "frozen field");
        }
    }

    /// The message with the contract, entry and reason behind it: the text of a cause in a refusal.
    pub fn cause(&self) -> String {
        format!("{} ({}: contract {}, field {})", self.message, self.reason, self.contract, self.field)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.cause())
    }
}

/// One of a contract's rules, by its place in the spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rule {
    /// The `updatePolicy` of the entry with this index.
    Policy(usize),
    /// The `required` of the entry with this index.
    Required(usize),
    /// The `normalize` of the entry with this index, which a value that does not parse breaks.
    Normalize(usize),
    /// A validation: the index of its entry, then its own.
    Validation(usize, usize),
    /// The deletion rule with this index.
    Deletion(usize),
}

/// The validator's answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether the write may go ahead. Under `Warn` and `Audit` it always may.
    pub allowed: bool,
    /// The violations of severity `Error`, tolerated or not. Past [`MAX_VIOLATIONS`](crate::limits::MAX_VIOLATIONS)
    /// only the first of each broken rule is listed.
    pub violations: Vec<Violation>,
    /// How many violations are not listed.
    pub omitted: usize,
    /// The refused update's object could not be created, and nor could the stored one. `kubectl apply --force` would
    /// delete it for good on a 422, so the refusal must be a 403.
    pub would_be_lost: bool,
    /// One line each, for whoever sent the request.
    pub warnings: Vec<String>,
    /// The rules that failed, warnings included.
    pub tripped: Vec<Rule>,
}

impl Verdict {
    /// Sets [`would_be_lost`](Self::would_be_lost), and rewords the violations to fit.
    pub fn mark_would_be_lost(&mut self) {
        self.would_be_lost = true;
        self.violations.iter_mut().for_each(Violation::avoid_forcing_words);
    }
}

impl Default for Verdict {
    fn default() -> Self {
        Self {
            allowed: true,
            violations: Vec::new(),
            omitted: 0,
            would_be_lost: false,
            warnings: Vec::new(),
            tripped: Vec::new(),
        }
    }
}

/// The defaulter's answer.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mutation {
    /// The JSON Patch for the object that was sent; empty if there is nothing to write.
    pub patch: json_patch::Patch,
    /// One line each, for whoever sent the request.
    pub warnings: Vec<String>,
    /// A look-up failed, and a default of a CREATE with it. The defaulter must give this refusal itself: the
    /// validator's own look-up could succeed, and admit the object without the default.
    pub refusal: Option<Box<Verdict>>,
}

/// The answer of a whole admission chain: every defaulter, then every validator.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Admission {
    /// Whether the write may go ahead.
    pub allowed: bool,
    /// The object after defaulting; for a DELETE, the stored one.
    pub object: Value,
    /// The warnings of all contracts.
    pub warnings: Vec<String>,
    /// The violations of all contracts.
    pub violations: Vec<Violation>,
    /// How many violations are not listed.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
    /// As [`Verdict::would_be_lost`], by all the contracts together.
    #[serde(skip)]
    pub would_be_lost: bool,
    /// The rules that failed, each with its contract's name.
    #[serde(skip)]
    pub tripped: Vec<(String, Rule)>,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// What the reconciler needs to know of one stored object.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// The object's state violations, cut short as in a [`Verdict`].
    pub violations: Vec<Violation>,
    /// How many violations are not listed.
    pub omitted: usize,
    /// The records to write. Empty at rest, for `readOnly` records and under `Audit`.
    pub records: Vec<RecordWrite>,
}

/// A record that is empty, or spelled in an old way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RecordWrite {
    /// The entry's name.
    pub field: String,
    /// The keys that lead to the record, starting with `status`.
    pub keys: Vec<String>,
    /// The normalized value.
    pub value: Value,
}

/// How one entry saw one location.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The contract's name.
    pub contract: String,
    /// The entry's name.
    pub field: String,
    /// The location; the entry's own path if that matched nothing.
    pub path: String,
    /// Whether the entry applied there.
    pub applied: bool,
    /// Why it did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// The value as the request spells it.
    pub written: Option<Value>,
    /// The value that the rules saw.
    pub normalized: Option<Value>,
    /// What the policy demands: `None` for anything, `null` for absence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    /// The value as the stored object spells it.
    pub stored: Option<Value>,
    /// `key`, if the entry reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Value>,
    /// What `rewrite` stores in place of the written value; `null` if it removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewritten: Option<Value>,
    /// On UPDATE, whether `unless` holds and so lifts the entry's change rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unless: Option<bool>,
    /// The variables that the entry's rules use, each as a message would show it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
}

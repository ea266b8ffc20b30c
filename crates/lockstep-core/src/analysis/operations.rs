//! What a contract can do, known without an object: the operations that it needs, and the ways in which it can refuse.

use crate::base::answers::{Reason, Rule};
use crate::base::request::Operation;
use crate::contract::Contract;
use crate::rules::{Entry, Timing};
use crate::spec::{Enforcement, UpdatePolicy};

impl Contract {
    fn unless_audit(&self, needed: impl IntoIterator<Item = (Operation, bool)>) -> Vec<Operation> {
        let is_enforced = self.spec().enforcement != Enforcement::Audit;
        needed.into_iter().filter(|(_, is_needed)| *is_needed && is_enforced).map(|(operation, _)| operation).collect()
    }

    /// The operations for which the defaulter must be called. None under `Audit`.
    pub fn mutated_operations(&self) -> Vec<Operation> {
        let any = |has: fn(&Entry) -> bool| self.rules.entries.iter().any(has);
        self.unless_audit([
            (Operation::Create, any(|entry| entry.source.is_some())),
            (Operation::Update, any(|entry| entry.restores)),
        ])
    }

    /// The operations for which the validator must be called. None under `Audit`.
    pub fn validated_operations(&self) -> Vec<Operation> {
        let judges = |operation| self.rules.entries.iter().any(|entry| !reasons(entry, operation, true).is_empty());
        self.unless_audit([
            (Operation::Create, judges(Operation::Create)),
            (Operation::Update, judges(Operation::Update)),
            (Operation::Delete, !self.rules.deletion.is_empty()),
        ])
    }

    /// Every entry or deletion rule, operation and reason for which the contract can refuse.
    pub fn possible_rejections(&self) -> Vec<(&str, Operation, Reason)> {
        let mut rejections = Vec::new();
        for entry in &self.rules.entries {
            for operation in [Operation::Create, Operation::Update] {
                let reasons = reasons(entry, operation, false);
                rejections.extend(reasons.into_iter().map(|reason| (entry.name.as_str(), operation, reason)));
            }
        }
        let protections = self.rules.deletion.iter().filter(|rule| !rule.only_warns);
        rejections.extend(protections.map(|rule| (rule.name.as_str(), Operation::Delete, Reason::Protected)));
        rejections
    }

    /// Every rule that can appear in [`Verdict::tripped`](crate::Verdict::tripped).
    pub fn rules(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        for (index, entry) in self.rules.entries.iter().enumerate() {
            rules.extend((entry.policy != UpdatePolicy::Mutable).then_some(Rule::Policy(index)));
            rules.extend(entry.required.then_some(Rule::Required(index)));
            rules.extend(entry.normalize.map(|_| Rule::Normalize(index)));
            rules.extend((0..entry.checks.len()).map(|check| Rule::Validation(index, check)));
        }
        rules.extend((0..self.rules.deletion.len()).map(Rule::Deletion));
        rules
    }
}

/// The reasons that an entry can give on CREATE or UPDATE.
fn reasons(entry: &Entry, operation: Operation, with_warnings: bool) -> Vec<Reason> {
    let is_update = operation == Operation::Update;
    if is_update && !entry.outlives_create() {
        return Vec::new();
    }
    let asks_when = entry.when.is_some() && (with_warnings || !entry.only_warns());
    let computes = entry.value_expression().is_some() && (!is_update || entry.is_derived());
    let own = [
        (Reason::EvaluationError, asks_when || computes),
        (Reason::Drifted, entry.is_derived()),
        (Reason::Immutable, is_update && entry.is_frozen()),
        (Reason::RecordMismatch, is_update && entry.record.is_some()),
        (Reason::Required, entry.required),
        (Reason::Invalid, entry.normalize.is_some()),
    ];
    let mut reasons: Vec<_> = own.into_iter().filter_map(|(reason, can)| can.then_some(reason)).collect();
    let skipped = if is_update { Timing::Create } else { Timing::Change };
    for check in entry.checks.iter().filter(|check| check.timing != skipped && (with_warnings || !check.only_warns)) {
        reasons.extend([check.reason, Reason::EvaluationError]);
        reasons.extend((check.timing == Timing::Change).then_some(Reason::Immutable));
    }
    reasons.sort_unstable();
    reasons.dedup();
    reasons
}

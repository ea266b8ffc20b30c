//! What lint reports.

use std::fmt;

use serde::Serialize;

use crate::contract::Contract;

/// A kind of finding. Its name is the key in an entry's `ignoreLint`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum Check {
    /// The CRD does not serve the target's version.
    UnknownVersion,
    /// A path, or a field in an expression, is not in the schema.
    UnknownField,
    /// A value does not have the type that the schema wants.
    WrongType,
    /// The API server would drop a default or a record.
    Pruned,
    /// A record cannot be written, for lack of a status subresource.
    NoStatusSubresource,
    /// `/scale` can change a guarded path unjudged.
    Scalable,
    /// An expression reads metadata that no rule sees.
    StrippedField,
    /// A default fails a validation.
    InvalidDefault,
    /// Defaults keep changing each other.
    UnsettledDefaults,
    /// Two contracts want different things of one path.
    Conflict,
    /// A change rule pairs list items by position.
    PositionalPairing,
    /// A freeze can be lifted by changing what its `when` reads.
    LiftableFreeze,
    /// A stored object could never be brought to conform.
    StuckObject,
    /// An `ignoreLint` names no check, or gives no reason.
    InvalidIgnore,
}

pub(super) const IGNORABLE: [Check; 13] = [
    Check::UnknownVersion,
    Check::UnknownField,
    Check::WrongType,
    Check::Pruned,
    Check::NoStatusSubresource,
    Check::Scalable,
    Check::StrippedField,
    Check::InvalidDefault,
    Check::UnsettledDefaults,
    Check::Conflict,
    Check::PositionalPairing,
    Check::LiftableFreeze,
    Check::StuckObject,
];

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// One thing that will hurt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of finding.
    pub check: Check,
    /// The name of the contract that `place` is in.
    pub contract: String,
    /// Where in its manifest, such as `spec.fields[2].when`.
    pub place: String,
    /// The line and column, from 1, inside the string at that place.
    pub position: Option<(usize, usize)>,
    /// What will happen.
    pub message: String,
    /// What to do about it.
    pub fix: String,
}

impl Finding {
    pub(super) fn new(
        contract: &Contract,
        check: Check,
        place: String,
        message: String,
        fix: impl Into<String>,
    ) -> Self {
        Self { check, contract: contract.name().to_owned(), place, position: None, message, fix: fix.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({}); {}", self.place, self.message, self.check, self.fix)
    }
}

pub(super) fn without_repeats(findings: Vec<Finding>) -> Vec<Finding> {
    let mut distinct: Vec<Finding> = Vec::new();
    for finding in findings {
        if !distinct.iter().any(|earlier| (&earlier.place, &earlier.message) == (&finding.place, &finding.message)) {
            distinct.push(finding);
        }
    }
    distinct
}

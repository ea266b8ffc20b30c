//! Finds what compiles but will hurt.

mod crd;
mod defaults;
mod freezes;
mod overlap;
mod schema;
mod states;
mod stuck;
mod subject;

use std::fmt;

pub use overlap::check_overlap;
use serde::Serialize;
use serde_json::Value;
pub use stuck::{Search, StuckObject, search};

use self::subject::Subject;
use crate::base::fault::suggestion;
use crate::contract::Contract;
use crate::spec::Target;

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

const IGNORABLE: [Check; 13] = [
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
    fn new(contract: &Contract, check: Check, place: String, message: String, fix: impl Into<String>) -> Self {
        Self { check, contract: contract.name().to_owned(), place, position: None, message, fix: fix.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({}); {}", self.place, self.message, self.check, self.fix)
    }
}

/// Every check of one contract but the [`search`]. CRDs and samples of other kinds are passed over.
pub fn check(contract: &Contract, crds: &[&Value], samples: &[&Value]) -> Vec<Finding> {
    let samples: Vec<_> = samples.iter().copied().filter(|sample| contract.targets(sample)).collect();
    let mut findings = Vec::new();
    let mut schemas = Vec::new();
    for target in &contract.spec().targets {
        for crd in crds.iter().filter(|crd| defines(crd, target)) {
            findings.extend(check_schema(contract, target, crd));
            schemas.extend(crd::version(crd, target).map(schema::Node::root));
        }
    }
    for subject in Subject::all(contract) {
        findings.extend(invalid_ignores(subject));
        findings.extend(stripped_fields(subject));
        findings.extend(defaults::invalid(subject, contract));
        findings.extend(freezes::positional(subject, &schemas, &samples));
        findings.extend(freezes::liftable(subject));
    }
    findings.extend(defaults::unsettled(contract, &samples));
    without_repeats(findings)
}

/// Whether a CustomResourceDefinition is of the target's group and kind.
pub fn defines(crd: &Value, target: &Target) -> bool {
    crd["spec"]["group"] == target.group() && crd["spec"]["names"]["kind"] == target.kind
}

/// Checks a contract against the CustomResourceDefinition of one of its targets: paths, types, records and `/scale`.
pub fn check_schema(contract: &Contract, target: &Target, crd: &Value) -> Vec<Finding> {
    without_repeats(crd::check(contract, target, crd))
}

fn without_repeats(findings: Vec<Finding>) -> Vec<Finding> {
    let mut distinct: Vec<Finding> = Vec::new();
    for finding in findings {
        if !distinct.iter().any(|earlier| (&earlier.place, &earlier.message) == (&finding.place, &finding.message)) {
            distinct.push(finding);
        }
    }
    distinct
}

fn invalid_ignores(subject: Subject<'_>) -> Vec<Finding> {
    let names = IGNORABLE.map(|check| check.to_string());
    let problem = |(name, reason): (&String, &String)| {
        let (message, fix) = if !names.contains(name) {
            let hint = suggestion(name, names.iter().map(String::as_str));
            (format!("no check is named `{name}`{hint}"), "use the name that the finding gives")
        } else if reason.trim().is_empty() {
            (format!("`{name}` is ignored without a reason"), "say why it is safe here")
        } else {
            return None;
        };
        Some(Finding::new(subject.contract, Check::InvalidIgnore, subject.place("ignoreLint"), message, fix))
    };
    subject.spec().ignore_lint.iter().filter_map(problem).collect()
}

fn stripped_fields(subject: Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, expression) in subject.expressions() {
        for reach in subject.reaches(&expression.outline()) {
            let Some(stripped) = reach.paths.iter().find_map(crate::json::metadata::stripped_key) else { continue };
            let message = format!("metadata.{stripped} is stripped before any rule runs, so it is always absent");
            let fix = "drop it; to spare terminating objects, set `whileTerminating: Skip`";
            let finding = subject.finding(Check::StrippedField, &key, message, fix);
            findings.extend(finding.map(|finding| Finding { position: reach.position(&reach.paths[0], 1), ..finding }));
        }
    }
    findings
}

//! Runs the checks of one contract.

use serde_json::Value;

use super::finding::{Finding, without_repeats};
use super::subject::Subject;
use super::{defaults, entries, fit, freezes};
use crate::contract::Contract;
use crate::schema::Schema;
use crate::spec::Target;

/// Every check of one contract but the [`search`]. CRDs and samples of other kinds are passed over.
pub fn check(contract: &Contract, crds: &[&Value], samples: &[&Value]) -> Vec<Finding> {
    let samples: Vec<_> = samples.iter().copied().filter(|sample| contract.targets(sample)).collect();
    let mut findings = Vec::new();
    let mut schemas = Vec::new();
    for target in &contract.spec().targets {
        for crd in crds.iter().filter(|crd| defines(crd, target)) {
            findings.extend(check_schema(contract, target, crd));
            schemas.extend(Schema::from_crd(crd, &target.api_version, &target.kind));
        }
    }
    for subject in Subject::all(contract) {
        findings.extend(entries::invalid_ignores(subject));
        findings.extend(entries::stripped_fields(subject));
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
    without_repeats(fit::check(contract, target, crd))
}

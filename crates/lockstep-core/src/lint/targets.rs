//! Targets that Kubernetes does not serve, and that no CRD can supply.

use super::finding::{Check, Finding};
use crate::contract::Contract;
use crate::kinds::is_built_in;
use crate::schema::{Schema, built_in_version, nearest_built_in};
use crate::spec::{Target, group_of};

/// `target` has no CRD among those given.
pub(super) fn unserved(contract: &Contract, target: &Target) -> Option<Finding> {
    let (Target { api_version, kind }, group) = (target, target.group());
    let is_served = |target: &Target| Schema::built_in(&target.api_version, &target.kind).is_some();
    if is_served(target) {
        return None;
    }
    let near = nearest_built_in(api_version, kind);
    let namesake = near.and_then(|near| near.split_once(' ')).filter(|(_, own)| own == kind);
    // A custom kind may share a built-in kind's name, as Knative's Service does, but not its group.
    let is_misspelt =
        |own: &str| group.strip_suffix(".k8s.io") == Some(own) || strsim::damerau_levenshtein(group, own) == 1;
    if !is_built_in(group) && !namesake.is_some_and(|(version, _)| is_misspelt(group_of(version))) {
        return None;
    }
    let targets = &contract.spec().targets;
    let index = targets.iter().position(|own| own == target)?;
    let place = format!("spec.targets[{index}].{}", if namesake.is_some() { "apiVersion" } else { "kind" });
    let message = format!("Kubernetes {} serves no {kind} in {api_version}", built_in_version());
    let fix = near.map_or_else(|| "correct the target".to_owned(), |near| format!("did you mean `{near}`?"));
    // Beside a version that is served, another is there for other releases.
    let is_note = targets.iter().any(|other| other.kind == *kind && is_served(other));
    Some(Finding { is_note, ..Finding::new(contract, Check::UnknownVersion, place, message, fix) })
}

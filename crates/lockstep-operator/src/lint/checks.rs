//! Checks a contract against its targets' schemas, and against the other contracts.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::ApiResource;
use kube::{Api, Client};
use lockstep_core::lint::{Finding, check_overlap, check_schema, defines};
use lockstep_core::{Contract, Projection};
use serde_json::Value;

use crate::bugs;
use crate::client::{ApiError, Raw, call};
use crate::discovery::kinds_of;

/// The `spec` of a CRD, under that key. Null for a kind that has no CRD, or one too deep to read.
pub async fn definition(client: &Client, name: &str) -> Result<Value, ApiError> {
    let api = Api::<Raw>::all_with(client.clone(), &ApiResource::erase::<CustomResourceDefinition>(&()));
    let raw = call(api.get_opt(name)).await?;
    Ok(raw.and_then(|raw| Projection::whole().under(&["spec"]).parse(raw.json()).ok()).unwrap_or_default())
}

/// The findings for each version of this CRD's kind that the contract names. One that is not served is no finding:
/// a contract may name the versions of several releases.
pub fn against_definition(contract: &Contract, crd: &Value) -> Vec<String> {
    let versions = || crd["spec"]["versions"].as_array().into_iter().flatten();
    let is_served = |name: &str| versions().any(|version| version["name"] == name && version["served"] == true);
    let targets = contract.spec().targets.iter().filter(|target| defines(crd, target) && is_served(target.version()));
    targets.flat_map(|target| worded(|| check_schema(contract, target, crd))).collect()
}

/// The findings for a contract that shares a kind with another.
pub fn against_contract(contract: &Contract, other: &Contract) -> Vec<String> {
    worded(|| check_overlap(contract, other))
}

fn worded(check: impl FnOnce() -> Vec<Finding>) -> Vec<String> {
    bugs::contain(|| check().iter().map(ToString::to_string).collect())
        .unwrap_or_else(|| vec![format!("a check could not be made: {}", bugs::APOLOGY)])
}

/// The findings for all of a contract's targets, as far as their CRDs can be fetched.
pub async fn against_cluster(client: &Client, contract: &Contract) -> Vec<String> {
    let mut findings = Vec::new();
    for target in contract.spec().targets.iter().filter(|target| target.group().contains('.')) {
        let kinds = kinds_of(client, &target.api_version).await.unwrap_or_default();
        if let Some(served) = kinds.iter().find(|served| served.resource.kind == target.kind)
            && let Ok(crd) = definition(client, &served.crd_name()).await
        {
            findings.extend(against_definition(contract, &crd));
        }
    }
    findings
}

/// In a fixed order, without repeats, and few enough to read.
pub fn digest(mut findings: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 20;
    findings.sort();
    findings.dedup();
    if findings.len() > SHOWN {
        let more = findings.drain(SHOWN..).count();
        findings.push(format!("and {more} more, which `lockstep lint` lists"));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_that_panics_is_a_finding() {
        assert_eq!(worded(|| panic!("on purpose")), [format!("a check could not be made: {}", bugs::APOLOGY)]);
    }
}

//! What a contract cannot promise on a kind as the cluster serves it.

use kube::Client;
use lockstep_core::Contract;

use crate::discovery::{Served, kinds_of};

/// Without a status subresource, a record is as open to a user as the field that it guards.
pub fn open_record(contract: &Contract, served: &Served) -> Option<String> {
    (has_records(contract) && !served.has_status).then(|| {
        format!(
            "{} has no status subresource, so a contract with a Recorded field cannot be Ready: no record is written, \
             and a user can change a field and its record together. Add subresources.status to its CRD, or use \
             Immutable.",
            served.resource.kind
        )
    })
}

fn has_records(contract: &Contract) -> bool {
    contract.spec().fields.iter().any(|field| field.record.is_some())
}

/// The warnings for whoever applies a contract, as far as its targets can be looked up.
pub async fn at_apply(client: &Client, contract: &Contract) -> Vec<String> {
    let mut warnings = Vec::new();
    for target in contract.spec().targets.iter().filter(|_| has_records(contract)) {
        let kinds = kinds_of(client, &target.api_version).await.unwrap_or_default();
        let served = kinds.iter().find(|served| served.resource.kind == target.kind);
        warnings.extend(served.and_then(|served| open_record(contract, served)));
    }
    warnings.dedup();
    warnings
}

//! What a contract cannot promise on a kind as the cluster serves it.

use std::time::Duration;

use futures::future::join_all;
use kube::Client;
use lockstep_core::Contract;
use lockstep_core::spec::Target;

use crate::client::ApiError;
use crate::discovery::{Served, kinds_of};

/// Before each look at discovery. A CRD that is applied along with its contract takes a moment to be served.
const PAUSES_MS: [u64; 3] = [0, 250, 750];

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

async fn look_up(client: &Client, target: &Target) -> Result<Option<Served>, ApiError> {
    for pause in PAUSES_MS {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        let kinds = kinds_of(client, &target.api_version).await?;
        if let Some(served) = kinds.into_iter().find(|served| served.resource.kind == target.kind) {
            return Ok(Some(served));
        }
    }
    Ok(None)
}

/// The warnings for whoever applies a contract, as far as its targets can be looked up.
pub async fn at_apply(client: &Client, contract: &Contract) -> Vec<String> {
    let targets = &contract.spec().targets;
    let answers = join_all(targets.iter().map(|target| look_up(client, target))).await;
    let mut warnings = Vec::new();
    for (target, answer) in targets.iter().zip(&answers) {
        // A contract may name several versions so as to suit several clusters.
        let mut versions =
            targets.iter().zip(&answers).filter(|(it, _)| it.kind == target.kind && it.group() == target.group());
        if versions.all(|(_, answer)| matches!(answer, Ok(None))) {
            let Target { api_version, kind, .. } = target;
            warnings.push(format!(
                "{api_version} {kind} is not served, so the contract cannot be Ready until it is. Check spec.targets \
                 for a typo, or install its CRD."
            ));
        }
        warnings.extend(answer.iter().flatten().filter_map(|served| open_record(contract, served)));
    }
    warnings.dedup();
    warnings
}

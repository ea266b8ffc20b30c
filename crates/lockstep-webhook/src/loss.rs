//! Whether several contracts together would keep an object that a client deletes from coming back.

use std::sync::Arc;

use lockstep_core::{Contract, Referents, within_steps, would_be_lost};
use lockstep_json::Projection;

use crate::judge::ReviewText;

/// The refusal is already decided and waits for this, so it gets a small part of a request's steps.
const STEPS: u64 = 1_000_000;

/// Also true if that takes too much memory or too many steps to tell: it only makes a refusal a 403.
pub(crate) fn is_possible(
    contracts: &[Arc<Contract>],
    text: &ReviewText,
    referents: Option<&Referents>,
    memory: usize,
) -> bool {
    let mut keep = Projection::default();
    for contract in contracts {
        keep.add(contract.reads_to_default());
    }
    let Ok(review) = text.parse(&keep, memory) else { return true };
    let ask =
        || review.with_request_among(referents, |request| would_be_lost(contracts.iter().map(Arc::as_ref), request));
    review.stored_is_past_limit || within_steps(STEPS, ask).unwrap_or(true)
}

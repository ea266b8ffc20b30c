//! Several contracts in a row, as an API server calls them.

use json_patch::Patch;
use serde_json::Value;

use crate::base::answers::{Admission, Violation};
use crate::base::request::{Request, Write};
use crate::contract::Contract;

/// Runs a request through the contracts that target its object, as an API server would: the defaulters in order of
/// name, once more for each after which another wrote, then the validators.
pub fn admit<'a>(contracts: impl IntoIterator<Item = &'a Contract>, request: &Request<'_>) -> Admission {
    let contracts = in_order(contracts, request.object());
    let mut admission = unjudged(request.object());
    run_defaulters(&contracts, request, &mut admission, |object, patch| json_patch::patch(object, patch).is_ok());
    run_validators(&contracts, request, &mut admission);
    admission
}

/// The contracts that target the object, in the order of their calls.
pub(crate) fn in_order<'a>(contracts: impl IntoIterator<Item = &'a Contract>, object: &Value) -> Vec<&'a Contract> {
    let mut contracts: Vec<_> = contracts.into_iter().filter(|contract| contract.targets(object)).collect();
    contracts.sort_by_key(|contract| contract.name());
    contracts
}

pub(crate) fn unjudged(object: &Value) -> Admission {
    Admission {
        allowed: true,
        object: object.clone(),
        warnings: Vec::new(),
        violations: Vec::new(),
        omitted: 0,
        would_be_lost: false,
        tripped: Vec::new(),
    }
}

/// `apply` applies a patch, and says whether it could.
pub(crate) fn run_defaulters(
    contracts: &[&Contract],
    request: &Request<'_>,
    admission: &mut Admission,
    mut apply: impl FnMut(&mut Value, &Patch) -> bool,
) {
    let mut is_due = vec![true; contracts.len()];
    for index in (0..contracts.len()).chain(0..contracts.len()) {
        if !std::mem::take(&mut is_due[index]) {
            continue;
        }
        let mutation = contracts[index].mutate(&request.with_object(&admission.object));
        admission.warnings.extend(mutation.warnings);
        if !mutation.patch.is_empty() && apply(&mut admission.object, &mutation.patch) {
            is_due.iter_mut().enumerate().for_each(|(other, is_due)| *is_due = other != index);
        }
    }
}

pub(crate) fn run_validators(contracts: &[&Contract], request: &Request<'_>, admission: &mut Admission) {
    for contract in contracts {
        let verdict = contract.validate(&request.with_object(&admission.object));
        admission.allowed &= verdict.allowed;
        admission.omitted += verdict.omitted;
        admission.warnings.extend(verdict.warnings);
        admission.violations.extend(verdict.violations);
        admission.tripped.extend(verdict.tripped.into_iter().map(|rule| (contract.name().to_owned(), rule)));
    }
    if !admission.allowed && would_be_lost(contracts.iter().copied(), &request.with_object(&admission.object)) {
        admission.would_be_lost = true;
        admission.violations.iter_mut().for_each(Violation::avoid_forcing_words);
    }
}

/// Whether the contracts together would admit neither object of an UPDATE as a CREATE. A refusal by any of them must
/// then be a 403: see [`Verdict::would_be_lost`](crate::Verdict::would_be_lost), which knows of one contract only.
pub fn would_be_lost<'a>(contracts: impl IntoIterator<Item = &'a Contract>, request: &Request<'_>) -> bool {
    let Write::Update { old, new } = request.write else { return false };
    let contracts: Vec<_> = contracts.into_iter().collect();
    let is_creatable = |object| {
        let create = Request { write: Write::Create { new: object }, as_first_sent: None, ..*request };
        admit(contracts.iter().copied(), &create).allowed
    };
    !request.is_to_subresource && !is_creatable(old) && !is_creatable(new)
}

impl<'a> Request<'a> {
    /// The same request, as a later webhook sees it.
    fn with_object(&self, new: &'a Value) -> Self {
        let write = match self.write {
            Write::Create { .. } => Write::Create { new },
            Write::Update { old, .. } => Write::Update { old, new },
            delete @ Write::Delete { .. } => delete,
        };
        Self { write, as_first_sent: Some(self.object()), ..*self }
    }
}

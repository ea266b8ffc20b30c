//! Several contracts in a row, as an API server calls them.

use crate::base::answers::{Admission, Violation};
use crate::base::request::{Request, Write};
use crate::contract::Contract;

/// Runs a request through the contracts that target its object, as an API server would: the defaulters in order of
/// name, once more for each after which another wrote, then the validators.
pub fn admit<'a>(contracts: impl IntoIterator<Item = &'a Contract>, request: &Request<'_>) -> Admission {
    let mut contracts: Vec<_> = contracts.into_iter().filter(|contract| contract.targets(request.object())).collect();
    contracts.sort_by_key(|contract| contract.name());
    let mut admission = Admission {
        allowed: true,
        object: request.object().clone(),
        warnings: Vec::new(),
        violations: Vec::new(),
        omitted: 0,
        would_be_lost: false,
        tripped: Vec::new(),
    };

    let mut is_due = vec![true; contracts.len()];
    for index in (0..contracts.len()).chain(0..contracts.len()) {
        if !std::mem::take(&mut is_due[index]) {
            continue;
        }
        let mutation = contracts[index].mutate(&request.with_object(&admission.object));
        admission.warnings.extend(mutation.warnings);
        if !mutation.patch.is_empty() && json_patch::patch(&mut admission.object, &mutation.patch).is_ok() {
            is_due.iter_mut().enumerate().for_each(|(other, is_due)| *is_due = other != index);
        }
    }

    for contract in &contracts {
        let verdict = contract.validate(&request.with_object(&admission.object));
        admission.allowed &= verdict.allowed;
        admission.omitted += verdict.omitted;
        admission.warnings.extend(verdict.warnings);
        admission.violations.extend(verdict.violations);
        admission.tripped.extend(verdict.tripped.into_iter().map(|rule| (contract.name().to_owned(), rule)));
    }
    if !admission.allowed && would_be_lost(contracts, &request.with_object(&admission.object)) {
        admission.would_be_lost = true;
        admission.violations.iter_mut().for_each(Violation::avoid_forcing_words);
    }
    admission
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
    fn with_object(&self, new: &'a serde_json::Value) -> Self {
        let write = match self.write {
            Write::Create { .. } => Write::Create { new },
            Write::Update { old, .. } => Write::Update { old, new },
            delete @ Write::Delete { .. } => delete,
        };
        Self { write, as_first_sent: Some(self.object()), ..*self }
    }
}

//! Resolves a contract's targets, and decides which of them to register.

use std::collections::BTreeSet;

use lockstep_core::Contract;
use lockstep_core::spec::Target;

use crate::discovery::{Discovery, Served};
use crate::objects::{Access, Kinds};
use crate::registration::Resource;

/// One kind that a contract targets, in however many versions it names.
pub struct Resolved<'a> {
    /// The first version named.
    pub target: &'a Target,
    /// The versions that are served. The first is the one that is watched.
    pub served: Vec<Served>,
    /// What discovery said, which stands if no version is served.
    undiscovered: Access,
}

pub fn resolve<'a>(contract: &'a Contract, discovery: &Discovery) -> Vec<Resolved<'a>> {
    let mut kinds: Vec<Resolved<'a>> = Vec::new();
    for target in &contract.spec().targets {
        let same = |kind: &Resolved<'_>| kind.target.kind == target.kind && kind.target.group() == target.group();
        let index = kinds.iter().position(same).unwrap_or_else(|| {
            kinds.push(Resolved { target, served: Vec::new(), undiscovered: Access::NotFound });
            kinds.len() - 1
        });
        match discovery.find(target) {
            Some(Ok(served)) => kinds[index].served.extend(served),
            Some(Err(why)) => kinds[index].undiscovered = Access::Unavailable(why),
            None => kinds[index].undiscovered = Access::Unknown,
        }
    }
    kinds
}

impl Resolved<'_> {
    pub fn access(&self, kinds: &Kinds) -> Access {
        match self.served.first().and_then(|served| kinds.get(served)) {
            Some(kind) if kind.access() == Access::Granted && self.undiscovered == Access::Unknown => Access::Unknown,
            Some(kind) => kind.access(),
            None => self.undiscovered.clone(),
        }
    }

    /// The rules for this kind, given those that the contract has now. Only a clear "no" withdraws one: a new leader, or
    /// an API server in trouble, must not leave a kind unguarded.
    pub fn to_register(&self, kinds: &Kinds, registered: &BTreeSet<Resource>) -> Vec<Resource> {
        match self.access(kinds) {
            Access::Granted => {
                let resources = self.served.iter().map(|served| &served.resource);
                resources.map(|api| Resource::new(&api.group, &api.version, &api.plural)).collect()
            }
            Access::Unknown | Access::Unavailable(_) => {
                let plural = self.served.first().map(|served| &served.resource.plural);
                let could_be = |rule: &&Resource| {
                    rule.group == self.target.group() && plural.is_none_or(|plural| *plural == rule.plural)
                };
                registered.iter().filter(could_be).cloned().collect()
            }
            Access::NotFound | Access::Forbidden => Vec::new(),
        }
    }
}

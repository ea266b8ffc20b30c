//! The `LintClean` condition. Each check is made once, and again only when one of its two sides changes.

use std::collections::HashMap;
use std::sync::Arc;

use kube::Client;

use super::checks;
use crate::client::ApiError;
use crate::condition::ConditionDraft;
use crate::contracts::Loaded;
use crate::discovery::{Definition, Discovery, Served};

struct Linted {
    loaded: Arc<Loaded>,
    /// The findings against each CRD, by its name.
    schemas: HashMap<String, (Definition, Vec<String>)>,
    /// The findings against each other contract that has any.
    overlaps: Vec<(Arc<Loaded>, Vec<String>)>,
}

impl Linted {
    fn meet(&mut self, other: &Arc<Loaded>) {
        let findings = checks::against_contract(&self.loaded.contract, &other.contract);
        if !findings.is_empty() {
            self.overlaps.push((other.clone(), findings));
        }
    }
}

#[derive(Default)]
pub struct Linter {
    linted: Vec<Linted>,
}

impl Linter {
    /// Brings the findings up to date, but for those against a CRD that cannot be fetched.
    pub async fn update(
        &mut self,
        client: &Client,
        discovery: &Discovery,
        contracts: &[(&Arc<Loaded>, Vec<&Served>)],
    ) -> Result<(), ApiError> {
        let is_current = |loaded: &Arc<Loaded>| contracts.iter().any(|(current, _)| *current == loaded);
        self.linted.retain(|linted| is_current(&linted.loaded));
        for linted in &mut self.linted {
            linted.overlaps.retain(|(other, _)| is_current(other));
        }

        let mut unchecked: HashMap<String, (Definition, Vec<usize>)> = HashMap::new();
        for (loaded, targets) in contracts {
            let index = match self.linted.iter().position(|linted| linted.loaded == **loaded) {
                Some(index) => index,
                None => self.add(loaded).await,
            };
            let names = targets.iter().map(|served| served.crd_name());
            let current: HashMap<_, _> =
                names.filter_map(|name| discovery.definition(&name).map(|definition| (name, definition))).collect();
            let schemas = &mut self.linted[index].schemas;
            schemas.retain(|name, _| current.contains_key(name));
            for (name, definition) in current {
                if schemas.get(&name).is_none_or(|(checked, _)| *checked != definition) {
                    unchecked.entry(name).or_insert((definition, Vec::new())).1.push(index);
                }
            }
        }

        // One at a time, and not kept: a schema can run to megabytes.
        for (name, (definition, indices)) in unchecked {
            let crd = checks::definition(client, &name).await?;
            for index in indices {
                let linted = &mut self.linted[index];
                let findings = checks::against_definition(&linted.loaded.contract, &crd);
                linted.schemas.insert(name.clone(), (definition.clone(), findings));
            }
        }
        Ok(())
    }

    async fn add(&mut self, loaded: &Arc<Loaded>) -> usize {
        let mut new = Linted { loaded: loaded.clone(), schemas: HashMap::new(), overlaps: Vec::new() };
        for known in &mut self.linted {
            known.meet(loaded);
            new.meet(&known.loaded);
        }
        self.linted.push(new);
        // A new leader checks every pair, and must still renew its Lease.
        tokio::task::yield_now().await;
        self.linted.len() - 1
    }

    pub fn condition(&self, loaded: &Arc<Loaded>) -> ConditionDraft {
        let findings = self.linted.iter().filter(|linted| linted.loaded == *loaded).flat_map(|linted| {
            let schemas = linted.schemas.values().flat_map(|(_, findings)| findings);
            schemas.chain(linted.overlaps.iter().flat_map(|(_, findings)| findings))
        });
        let findings = checks::digest(findings.cloned().collect());
        let (reason, message) = if findings.is_empty() {
            ("NoFindings", "The contract agrees with its targets' schemas and with the other contracts.".to_owned())
        } else {
            ("Findings", findings.join("\n"))
        };
        ConditionDraft { type_: "LintClean", holds: findings.is_empty(), reason, message }
    }
}

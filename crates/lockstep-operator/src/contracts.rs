//! The stored contracts, compiled. Every replica keeps them.

use std::convert::Infallible;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::ApiResource;
use kube::{Api, Client, Resource};
use lockstep_core::hosting::{ContractObserver, Revision};
use lockstep_core::{Contract, Faults};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::bugs;
use crate::client::Raw;
use crate::client::mirror::{self, Mirror};
use crate::metrics::{ContractCounters, Metrics};
use crate::resource::{ContractStatus, FieldContract};

pub fn api(client: &Client) -> Api<Raw> {
    Api::all_with(client.clone(), &ApiResource::erase::<FieldContract>(&()))
}

/// Compiles a stored contract, or gives its faults, one to a line.
pub fn compile(raw: &Raw) -> Result<Arc<Contract>, String> {
    compile_with(raw, Contract::from_manifest)
}

fn compile_with(raw: &Raw, compiler: fn(&Value) -> Result<Contract, Faults>) -> Result<Arc<Contract>, String> {
    let manifest = raw.parse().map_err(|error| format!("the contract cannot be read: {error}"))?;
    bugs::contain(|| compiler(&manifest).map(Arc::new).map_err(|faults| faults.to_string()))
        .unwrap_or_else(|| Err(format!("the contract cannot be compiled: {}", bugs::APOLOGY)))
}

/// One generation of a contract that compiles. Two are equal only if they are the same one.
#[derive(Debug)]
pub struct Loaded {
    pub contract: Arc<Contract>,
    pub counters: ContractCounters,
}

impl PartialEq for Loaded {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.contract, &other.contract)
    }
}

/// A FieldContract as the API server has it.
#[derive(Debug, PartialEq)]
pub struct Stored {
    pub name: String,
    pub uid: String,
    pub generation: i64,
    pub version: String,
    pub terminating: bool,
    pub target_kinds: String,
    pub status: ContractStatus,
    pub compiled: Result<Arc<Loaded>, String>,
}

/// What can be read even of a contract that does not compile.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    metadata: OutlineMetadata,
    spec: OutlineSpec,
    status: ContractStatus,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OutlineMetadata {
    deletion_timestamp: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct OutlineSpec {
    targets: Vec<OutlineTarget>,
}

#[derive(Deserialize)]
struct OutlineTarget {
    kind: String,
}

impl Stored {
    pub fn read(raw: &Raw, before: Option<&Self>, metrics: &Metrics) -> Self {
        let generation = raw.meta().generation.unwrap_or_default();
        let compiled = match before.filter(|before| before.uid == raw.uid() && before.generation == generation) {
            Some(before) => before.compiled.clone(),
            None => {
                compile(raw).map(|contract| Arc::new(Loaded { contract, counters: metrics.counters_for(raw.name()) }))
            }
        };
        let outline: Outline = raw.parse().unwrap_or_default();
        let mut kinds: Vec<&str> = Vec::new();
        for target in &outline.spec.targets {
            if !kinds.contains(&target.kind.as_str()) {
                kinds.push(&target.kind);
            }
        }
        Self {
            name: raw.name().to_owned(),
            uid: raw.uid().to_owned(),
            generation,
            version: raw.version().to_owned(),
            terminating: outline.metadata.deletion_timestamp.is_some(),
            target_kinds: kinds.join(","),
            status: outline.status,
            compiled,
        }
    }

    pub fn revision(&self) -> Revision<'_> {
        Revision { name: &self.name, uid: &self.uid, generation: self.generation }
    }

    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|condition| condition.type_ == type_)
    }

    fn is_ready(&self) -> bool {
        self.status.observed_generation == Some(self.generation)
            && self.condition("Ready").is_some_and(|ready| ready.status == "True")
    }
}

pub type Contracts = Mirror<Arc<Stored>>;

/// Keeps `contracts` current for ever, and the metrics and the observer in step with them.
pub async fn maintain(
    contracts: &Contracts,
    client: &Client,
    metrics: &Metrics,
    observer: &dyn ContractObserver,
) -> Infallible {
    // Announced before it can be looked up, so that its first review finds its series.
    let load = |raw: &Raw, before: Option<&Arc<Stored>>| {
        let stored = Stored::read(raw, before.map(Arc::as_ref), metrics);
        metrics.set_contract(&stored.name, stored.is_ready(), stored.status.violating.unwrap_or_default());
        metrics.set_degraded(&stored.name, false);
        if before.is_none_or(|before| before.compiled != stored.compiled) {
            announce(&stored, observer);
        }
        Some(Arc::new(stored))
    };
    let retire = |contract: &str| {
        observer.removed(contract);
        metrics.remove_contract(contract);
        tracing::info!(contract, "contract removed");
    };
    mirror::maintain_with(contracts, api(client), mirror::watch_config(), metrics, load, retire).await
}

fn announce(stored: &Stored, observer: &dyn ContractObserver) {
    let (contract, generation) = (&stored.name, stored.generation);
    match &stored.compiled {
        Ok(loaded) => {
            observer.loaded(&loaded.contract);
            tracing::info!(contract, generation, "contract loaded");
        }
        Err(faults) => {
            observer.removed(contract);
            tracing::warn!(contract, generation, faults, "contract does not compile");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_contract_on_which_the_compiler_panics_is_invalid() {
        let raw = serde_json::from_str(r#"{"metadata": {"name": "c"}}"#).unwrap();
        let fault = compile_with(&raw, |_| panic!("on purpose")).unwrap_err();
        assert_eq!(fault, format!("the contract cannot be compiled: {}", bugs::APOLOGY));
    }
}

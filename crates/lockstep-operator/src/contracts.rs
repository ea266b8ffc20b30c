//! The stored contracts, compiled. Every replica keeps them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, OwnerReference};
use kube::api::ApiResource;
use kube::{Api, Client, Resource};
use lockstep_core::Contract;
use lockstep_core::hosting::{ContractObserver, Revision};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::client::Raw;
use crate::client::mirror::{self, Mirror};
pub use crate::generations::Loaded;
use crate::generations::{self, Earlier};
use crate::metrics::{ContractCounters, Metrics};
use crate::resource::{ContractStatus, FieldContract};

pub fn api(client: &Client) -> Api<Raw> {
    Api::all_with(client.clone(), &ApiResource::erase::<FieldContract>(&()))
}

pub fn manifest(raw: &Raw) -> Result<Value, String> {
    raw.parse().map_err(|error| format!("the contract cannot be read: {error}"))
}

pub fn is_terminating(raw: &Raw) -> bool {
    raw.parse().is_ok_and(|outline: Outline| outline.metadata.deletion_timestamp.is_some())
}

/// A FieldContract as the API server has it.
#[derive(Debug)]
pub struct Stored {
    pub name: String,
    pub uid: String,
    pub generation: i64,
    pub version: String,
    pub terminating: bool,
    pub target_kinds: String,
    pub status: ContractStatus,
    pub metadata: AppliedMetadata,
    pub compiled: Result<Arc<Loaded>, String>,
    pub earlier: Earlier,
    counters: ContractCounters,
}

/// All else follows from the version, but for a contract that was compiled anew.
impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version && self.compiled == other.compiled
    }
}

/// The metadata that an applier can own. A write of the status that leaves it out ends that ownership.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AppliedMetadata {
    #[serde(skip_serializing_if = "Option::is_none")]
    generate_name: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    finalizers: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    owner_references: Vec<OwnerReference>,
    #[serde(skip_serializing)]
    deletion_timestamp: Option<IgnoredAny>,
}

/// What can be read even of a contract that does not compile.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    metadata: AppliedMetadata,
    spec: OutlineSpec,
    status: ContractStatus,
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
        let before = before.filter(|before| before.uid == raw.uid());
        let counters = before.map_or_else(|| metrics.counters_for(raw.name()), |before| before.counters.clone());
        let earlier = before.map(|before| before.earlier.clone()).unwrap_or_default();
        let compiled = match before {
            Some(before) if before.generation == generation => before.compiled.clone(),
            _ => {
                before.iter().flat_map(|before| &before.compiled).for_each(|loaded| earlier.remember(loaded.clone()));
                manifest(raw).and_then(|manifest| {
                    let (contract, spec) = (generations::compile(&manifest)?, manifest["spec"].to_string());
                    Ok(Arc::new(Loaded { contract, generation, spec, counters: counters.clone() }))
                })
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
            metadata: outline.metadata,
            compiled,
            earlier,
            counters,
        }
    }

    pub fn revision(&self, generation: i64) -> Revision<'_> {
        Revision { name: &self.name, uid: &self.uid, generation }
    }

    /// This generation, if it compiles and this replica has it.
    pub fn loaded(&self, generation: i64) -> Option<Arc<Loaded>> {
        match &self.compiled {
            Ok(loaded) if loaded.generation == generation => Some(loaded.clone()),
            _ => self.earlier.get(generation),
        }
    }

    /// Takes in an earlier generation that a webhook configuration has kept.
    pub fn recall(&self, generation: i64, spec: String, contract: Arc<Contract>) {
        self.earlier.remember(Arc::new(Loaded { contract, generation, spec, counters: self.counters.clone() }));
    }

    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|condition| condition.type_ == type_)
    }

    fn is_ready(&self) -> bool {
        self.status.observed_generation == Some(self.generation)
            && self.condition("Ready").is_some_and(|ready| ready.status == "True")
    }

    /// Not `Ready`, and yet its webhooks enforce something.
    fn is_degraded(&self) -> bool {
        self.status.enforced_generation.is_some() && self.condition("Ready").is_some_and(|ready| ready.status != "True")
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
        metrics.set_degraded(&stored.name, stored.is_degraded());
        if stored.is_ready() {
            stored.earlier.forget_all();
        }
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
        Err(faults) => tracing::warn!(contract, generation, faults, "contract does not compile"),
    }
}

//! What a contract reads, so that the parser and the reconciler's cache can skip the rest.

use lockstep_json::Projection;

use super::operations;
use crate::base::request::Operation;
use crate::json::metadata::{holds_projection, stripped_key};
use crate::json::ownership;
use crate::json::path::Path;
use crate::rules::Rules;
use crate::rules::reading::Reading;
use crate::spec::{ContractSpec, LabelSelector};

fn project(rules: &Rules, spec: &ContractSpec, readings: impl Iterator<Item = Reading>) -> Projection {
    let labels = spec.object_selector.iter().flat_map(LabelSelector::keys);
    let labels = labels.map(|key| Path::of_keys(["metadata", "labels", key]));
    let mut projection = Projection::default();
    for reading in readings.chain(labels.chain(rules.forms.paths().cloned()).map(Reading::whole)) {
        if stripped_key(&reading.path).is_none() {
            projection.add(&reading.projection());
        }
    }
    projection
}

/// What each of a contract's answers depends on, its wording included. Each includes the one before it.
#[derive(Debug)]
pub(crate) struct Reads {
    /// A verdict, or an audit.
    pub to_judge: Projection,
    /// The defaulter's answer to a CREATE.
    pub to_default: Projection,
    /// Its answer to an UPDATE.
    pub all: Projection,
}

impl Reads {
    pub fn of(rules: &Rules, spec: &ContractSpec) -> Self {
        let mut to_judge = project(rules, spec, rules.readings());
        for key in ["apiVersion", "kind"] {
            to_judge.add(&Projection::whole().under(&[key]));
        }
        for key in ["name", "generateName", "namespace", "deletionTimestamp"] {
            to_judge.add(&Projection::whole().under(&["metadata", key]));
        }
        if !rules.looked_up.is_empty() {
            to_judge.add(&holds_projection());
        }

        let mut to_default = to_judge.clone();
        for entry in rules.entries.iter().filter(|entry| entry.is_derived()) {
            to_default.add(&ownership::projection(&entry.path));
        }

        // Whether a map holds only zeros, or an item is otherwise unchanged, cannot be told from a part of it.
        let mut all = to_default.clone();
        if operations::mutated(rules, spec).contains(&Operation::Update) {
            all.add(&holds_projection());
            for key in to_judge.keys().keys().filter(|key| !matches!(key.as_str(), "metadata" | "status")) {
                all.add(&Projection::whole().under(&[key]));
            }
        }
        Self { to_judge, to_default, all }
    }
}

//! What is remembered of a kind's objects: which contracts select each, and which rules it breaks. No value is kept.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use lockstep_core::Reason;

use super::key::Key;
use crate::contracts::Loaded;
use crate::resource::ReportedViolation;

const REPORTED_VIOLATIONS: usize = 20;

/// The entries that an object breaks, and how.
pub type BrokenEntries = BTreeSet<(String, Reason)>;

/// The objects that one contract selects in one namespace. They are kept apart so that a change of the namespace's
/// labels needs no evaluation.
#[derive(Default)]
struct Tally {
    objects: i64,
    violating: BTreeMap<Key, BrokenEntries>,
}

/// The report of one contract.
#[derive(Debug, Default, PartialEq)]
pub struct ObjectReport {
    pub objects: i64,
    pub violating: i64,
    pub violations: Vec<ReportedViolation>,
}

#[derive(Default)]
pub struct ViolationIndex {
    contracts: Vec<Arc<Loaded>>,
    /// For each contract, by namespace.
    tallies: Vec<BTreeMap<String, Tally>>,
    /// For each object that any contract selects, which do.
    selected: HashMap<Key, Box<[bool]>>,
}

impl ViolationIndex {
    pub fn new(contracts: Vec<Arc<Loaded>>) -> Self {
        Self { tallies: contracts.iter().map(|_| BTreeMap::new()).collect(), contracts, selected: HashMap::new() }
    }

    /// Replaces what is known of an object: for each contract what it breaks, or `None` if that does not select it.
    /// Says whether anything changed.
    pub fn set(&mut self, key: &Key, namespace: &str, results: Vec<Option<BrokenEntries>>) -> bool {
        let selected: Box<[bool]> = results.iter().map(Option::is_some).collect();
        let before = if selected.contains(&true) {
            self.selected.insert(key.clone(), selected)
        } else {
            self.selected.remove(key)
        };

        let mut changed = false;
        for (index, (tallies, result)) in self.tallies.iter_mut().zip(results).enumerate() {
            let was_selected = before.as_ref().is_some_and(|before| before[index]);
            if !was_selected && result.is_none() {
                continue;
            }
            let tally = tallies.entry(namespace.to_owned()).or_default();
            tally.objects += i64::from(result.is_some()) - i64::from(was_selected);
            let previous = tally.violating.remove(key).unwrap_or_default();
            changed |= was_selected != result.is_some();
            let broken = result.unwrap_or_default();
            changed |= previous != broken;
            if !broken.is_empty() {
                tally.violating.insert(key.clone(), broken);
            }
            if tally.objects == 0 {
                tallies.remove(namespace);
            }
        }
        changed
    }

    pub fn remove(&mut self, key: &Key, namespace: &str) -> bool {
        self.set(key, namespace, vec![None; self.contracts.len()])
    }

    /// Adds the objects in the namespaces that `covers` accepts to `report`. False if the contract is not in here.
    pub fn add_to(
        &self,
        report: &mut ObjectReport,
        loaded: &Arc<Loaded>,
        kind: &str,
        covers: impl Fn(&str) -> bool,
    ) -> bool {
        let Some(index) = self.contracts.iter().position(|known| known == loaded) else { return false };
        for (_, tally) in self.tallies[index].iter().filter(|(namespace, _)| covers(namespace)) {
            report.objects += tally.objects;
            report.violating += i64::try_from(tally.violating.len()).unwrap_or(i64::MAX);
            let violations = tally.violating.iter().flat_map(|(key, broken)| {
                broken.iter().map(move |(field, reason)| ReportedViolation {
                    kind: kind.to_owned(),
                    object: key.to_string(),
                    field: field.clone(),
                    reason: reason.to_string(),
                })
            });
            report.violations.extend(violations.take(REPORTED_VIOLATIONS - report.violations.len()));
        }
        true
    }
}

//! Records that wait to be written, and the patch that writes them.

use std::collections::BTreeMap;

use lockstep_core::{Projection, RecordWrite};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::client::Raw;

/// The longest record that waits in memory. Every object of a kind may be waiting, for as long as writing is forbidden.
pub const KEPT_RECORD_BYTES: usize = 1024;

#[derive(Clone, Debug)]
pub struct PendingRecord {
    keys: Vec<String>,
    /// `None` if it was too long to keep, and must be made again from the object.
    value: Option<Box<RawValue>>,
}

impl PendingRecord {
    pub fn new(record: RecordWrite, kept_bytes: usize) -> Self {
        Self {
            value: to_raw_value(&record.value).ok().filter(|text| text.get().len() <= kept_bytes),
            keys: record.keys,
        }
    }

    pub fn has_value(&self) -> bool {
        self.value.is_some()
    }

    /// The API server drops, without an error, a field that the schema lacks.
    pub fn is_in(&self, stored: &Raw) -> bool {
        let keys: Vec<&str> = self.keys.iter().map(String::as_str).collect();
        let kept = Projection::shape().under(&keys).parse(stored.json()).unwrap_or_default();
        keys.iter().try_fold(&kept, |value, key| value.get(key)).is_some()
    }
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum MergePatch<'a> {
    Map(BTreeMap<&'a str, Self>),
    Text(&'a str),
    Json(&'a RawValue),
}

impl<'a> MergePatch<'a> {
    /// It applies only to this version, so that a record is never made from a value that has since changed.
    pub fn new(version: &'a str, records: impl Iterator<Item = &'a PendingRecord>) -> Self {
        let metadata = Self::Map([("resourceVersion", Self::Text(version))].into());
        let mut patch = Self::Map([("metadata", metadata)].into());
        for PendingRecord { keys, value } in records {
            if let Some(value) = value {
                patch.place(keys, value);
            }
        }
        patch
    }

    /// Where two records overlap, the first stays.
    fn place(&mut self, keys: &'a [String], value: &'a RawValue) {
        let Self::Map(map) = self else { return };
        match keys {
            [] => {}
            [last] => drop(map.entry(last).or_insert(Self::Json(value))),
            [first, rest @ ..] => map.entry(first).or_insert_with(|| Self::Map(BTreeMap::new())).place(rest, value),
        }
    }
}

#[cfg(test)]
mod tests {
    use lockstep_core::Contract;
    use serde_json::{Value, json};

    use super::*;

    fn records_of(object: &Value) -> Vec<PendingRecord> {
        let field = |name: &str| {
            let record = json!({"path": format!("status.kept.{name}")});
            json!({"name": name, "path": format!("spec.{name}"), "updatePolicy": "Recorded", "record": record})
        };
        let spec = json!({"targets": [{"apiVersion": "a.b/v1", "kind": "K"}], "fields": [field("a"), field("b")]});
        let contract = Contract::compile("c", serde_json::from_value(spec).unwrap()).unwrap();
        contract.audit(object).records.into_iter().map(|record| PendingRecord::new(record, KEPT_RECORD_BYTES)).collect()
    }

    #[test]
    fn all_of_an_objects_records_go_in_one_patch_for_the_version_that_was_evaluated() {
        let records = records_of(&json!({"spec": {"a": 1, "b": "x"}}));
        assert_eq!(
            json!(MergePatch::new("7", records.iter())),
            json!({"metadata": {"resourceVersion": "7"}, "status": {"kept": {"a": 1, "b": "x"}}})
        );
    }

    #[test]
    fn a_long_record_waits_without_its_value() {
        let records = records_of(&json!({"spec": {"a": 1, "b": "x".repeat(KEPT_RECORD_BYTES)}}));
        assert_eq!(records.iter().map(PendingRecord::has_value).collect::<Vec<_>>(), [true, false]);
    }
}

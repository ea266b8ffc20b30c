//! The conditions for a Scale and a Binding, which show the API server only a part of what they change.

use super::text::quote;
use crate::contract::Contract;
use crate::kinds::subresources::{METADATA_MAPS, NODE_NAME};

const NEW_REPLICAS: &str = "object.?spec.?replicas.orValue(0)";
const OLD_REPLICAS: &str = "oldObject.?spec.?replicas.orValue(0)";

/// True for a Scale that changes its parent. Where that `may_lack` its replicas, the old Scale shows absence as zero.
pub fn scale_condition(may_lack: bool) -> String {
    let changed = format!("{NEW_REPLICAS} != {OLD_REPLICAS}");
    if may_lack { format!("{changed} || {NEW_REPLICAS} == 0") } else { changed }
}

impl Contract {
    /// CEL for a webhook's `matchConditions`: true for a Binding that writes something that the contract reads. `None`
    /// if no Binding does.
    pub fn binding_condition(&self) -> Option<String> {
        if self.compares_on_update(&NODE_NAME) {
            return Some("true".to_owned());
        }
        let metadata = self.reads_to_judge().of_key("metadata")?;
        let mut terms = Vec::new();
        for map in METADATA_MAPS.into_iter().filter(|map| self.compares_on_update(&["metadata", map])) {
            let Some(reads) = metadata.of_key(map) else { continue };
            if reads.reaches_every_part() || reads.keeps_shape() {
                terms.push(format!("has(object.metadata.{map})"));
            } else {
                let keys = reads.keys().keys().filter(|key| self.compares_on_update(&["metadata", map, key]));
                terms.extend(keys.map(|key| format!("object.metadata.?{map}[?{}].hasValue()", quote(key))));
            }
        }
        (!terms.is_empty()).then(|| terms.join(" || "))
    }
}

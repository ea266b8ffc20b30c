//! Lists in which the API server itself refuses any change.

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

const FROZEN_LISTS: [(&str, &str, &[&str]); 3] = [
    ("apps/v1", "StatefulSet", &["spec", "volumeClaimTemplates"]),
    ("batch/v1", "Job", &["spec", "template", "spec", "containers"]),
    ("batch/v1", "Job", &["spec", "template", "spec", "initContainers"]),
];

/// Whether an update that drops the value at this location is refused whatever a contract says.
pub(crate) fn is_frozen_by_the_server(object: &Value, location: &Location) -> bool {
    FROZEN_LISTS.iter().any(|(api_version, kind, keys)| {
        let is_key = |(segment, key): (&Segment, &&str)| matches!(segment, Segment::Key(own) if **own == **key);
        object["apiVersion"] == *api_version
            && object["kind"] == *kind
            && location.0.len() > keys.len()
            && location.0.iter().zip(*keys).all(is_key)
    })
}

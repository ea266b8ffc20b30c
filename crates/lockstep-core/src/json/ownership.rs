//! What `metadata.managedFields` says of a new object. The API server fills it in before any webhook runs, so it lists
//! what the client sent, and not what a mutator wrote.

use lockstep_json::Projection;
use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value};

use super::path::{Path, Step};

/// False only if the object's managed fields show that its client left this location out.
pub(crate) fn was_sent(object: &Value, location: &Location) -> bool {
    let managers = object["metadata"]["managedFields"].as_array().map_or(&[][..], Vec::as_slice);
    managers.is_empty() || managers.iter().any(|manager| lists(&manager["fieldsV1"], object, &location.0))
}

fn lists(fields: &Value, holder: &Value, segments: &[Segment]) -> bool {
    let (Some(fields), [segment, rest @ ..]) = (fields.as_object(), segments) else { return !fields.is_null() };
    let part = segment.get(holder).unwrap_or(&Value::Null);
    // An atomic list or map is listed without its parts.
    fields.is_empty()
        || match segment {
            Segment::Key(key) => fields.get(&format!("f:{key}")).is_some_and(|below| lists(below, part, rest)),
            Segment::Index(_) => fields.iter().any(|(name, below)| may_name(name, part) && lists(below, part, rest)),
        }
}

/// An item is named by its keys, as `k:{"name":"a"}`, or by its value. Keys that the item lacks were not read.
fn may_name(name: &str, item: &Value) -> bool {
    let keys = name.strip_prefix("k:").and_then(|keys| serde_json::from_str::<Map<String, Value>>(keys).ok());
    keys.map_or(name != ".", |keys| keys.iter().all(|(key, value)| item.get(key).is_none_or(|own| own == value)))
}

/// What [`was_sent`] reads for the locations of a path.
pub(crate) fn projection(path: &Path) -> Projection {
    let along = path.0.iter().rev().fold(Projection::shape(), |inner, step| {
        let mut here = Projection::shape().under_each();
        here.add(&match step {
            Step::Key(key) => inner.under(&[&format!("f:{key}")]),
            _ => inner.under_each(),
        });
        here
    });
    along.under(&["fieldsV1"]).under_each().under(&["metadata", "managedFields"])
}

//! An update that only lets go of an object. Law 2 admits it, so it looks nothing up.

use lockstep_json::Projection;
use serde_json::Value;

use crate::base::request::{Request, Write};
use crate::json::metadata::{Holds, STRIPPED_METADATA, holds_between};
use crate::json::round_trip::artefacts;
use crate::kinds;

/// Whether it removes a finalizer or an owner, and changes what a verdict `reads` only as a Go client would.
pub(super) fn is_exit(request: &Request<'_>, reads: &Projection) -> bool {
    let Write::Update { old, new } = request.write else { return false };
    if holds_between(old, new) != Holds::Released {
        return false;
    }
    let [old, new] = [old, new].map(|object| {
        let mut seen = reads.project(object);
        if let Some(metadata) = seen.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.retain(|key, _| !STRIPPED_METADATA.contains(&key.as_str()));
        }
        if let Some(root) = seen.as_object_mut().filter(|_| !request.writes_status) {
            root.remove("status");
        }
        seen
    });
    old == new
        || (!kinds::is_built_in_object(&new)
            && ["metadata", "status"].iter().all(|key| old.get(key) == new.get(key))
            && !artefacts(&old, &new, &Projection::whole()).has_other_changes)
}

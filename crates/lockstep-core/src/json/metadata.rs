//! The metadata that no rule sees.

use std::collections::HashSet;

use lockstep_json::Projection;
use serde_json::Value;

use super::path::{Path, Step};

/// Metadata that the API server and controllers manage. No rule sees it, so none can block its changes.
pub const STRIPPED_METADATA: [&str; 9] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "uid",
];

/// The stripped key of `metadata` that a path leads into, if any.
pub(crate) fn stripped_key(path: &Path) -> Option<&str> {
    match &path.0[..] {
        [Step::Key(root), Step::Key(key), ..] if &**root == "metadata" && STRIPPED_METADATA.contains(&&**key) => {
            Some(key)
        }
        _ => None,
    }
}

/// What an update does to the finalizers and owners, which hold an object in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    Unchanged,
    /// Some are added, and none is removed.
    Changed,
    /// One is removed or edited.
    Released,
}

const HOLDS: [&str; 2] = ["finalizers", "ownerReferences"];

pub(crate) fn holds_between(old: &Value, new: &Value) -> Holds {
    fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
        object["metadata"][key].as_array().map_or(&[], Vec::as_slice)
    }
    let is_released = |key: &&str| {
        let left: HashSet<_> = list(new, key).iter().collect();
        // The garbage collector lets go of an owner by editing its reference, too.
        list(old, key).iter().any(|hold| !left.contains(hold))
    };
    if HOLDS.iter().all(|key| list(old, key) == list(new, key)) {
        Holds::Unchanged
    } else if HOLDS.iter().any(is_released) {
        Holds::Released
    } else {
        Holds::Changed
    }
}

/// What [`holds_between`] reads.
pub(crate) fn holds_projection() -> Projection {
    let mut projection = Projection::default();
    for key in HOLDS {
        projection.add(&Projection::whole().under(&["metadata", key]));
    }
    projection
}

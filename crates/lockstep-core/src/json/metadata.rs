//! The metadata that no rule sees.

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

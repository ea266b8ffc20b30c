//! What the subresources of each built-in kind can change outside `status`.

use super::groups::is_built_in;
use super::subresources::{METADATA_MAPS, NODE_NAME, REPLICAS};
use crate::json::path::Path;
use crate::spec::Subresource;

const SCALABLE: [(&str, &str); 4] =
    [("", "ReplicationController"), ("apps", "Deployment"), ("apps", "ReplicaSet"), ("apps", "StatefulSet")];

/// The maps in `metadata` that a write to `/status` leaves as they are. For any other built-in kind it changes both.
const KEPT_BY_STATUS: [(&str, &str, &[&str]); 6] = [
    ("apps", "Deployment", &["labels"]),
    ("flowcontrol.apiserver.k8s.io", "FlowSchema", &METADATA_MAPS),
    ("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration", &METADATA_MAPS),
    ("resource.k8s.io", "ResourceClaim", &METADATA_MAPS),
    ("networking.k8s.io", "ServiceCIDR", &METADATA_MAPS),
    ("storage.k8s.io", "VolumeAttachment", &METADATA_MAPS),
];

pub(crate) struct SideWrite {
    pub by: &'static str,
    /// What a contract lists in `spec.subresources` to judge it.
    pub listed_as: Subresource,
    pub path: Path,
}

pub(crate) fn side_writes(group: &str, kind: &str, has_status: bool) -> Vec<SideWrite> {
    let write = |by, listed_as, keys: [&str; 2]| SideWrite { by, listed_as, path: Path::of_keys(keys) };
    let is_kept =
        |map: &str| KEPT_BY_STATUS.iter().any(|kept| (kept.0, kept.1) == (group, kind) && kept.2.contains(&map));
    let maps = METADATA_MAPS.into_iter().filter(|map| has_status && is_built_in(group) && !is_kept(map));
    let mut writes: Vec<_> = maps.map(|map| write("/status", Subresource::Status, ["metadata", map])).collect();
    writes.extend(SCALABLE.contains(&(group, kind)).then(|| write("/scale", Subresource::Scale, REPLICAS)));
    writes.extend(((group, kind) == ("", "Pod")).then(|| write("/binding", Subresource::Status, NODE_NAME)));
    writes
}

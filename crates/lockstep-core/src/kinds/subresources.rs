//! Which subresources write what of their parent.

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

use crate::spec::Subresource;

/// Where `/scale` writes, unless a CRD's `specReplicasPath` says otherwise.
pub const REPLICAS: [&str; 2] = ["spec", "replicas"];
/// Where a binding writes the node's name.
pub const NODE_NAME: [&str; 2] = ["spec", "nodeName"];
/// The maps in `metadata` that a binding adds to, and that `/status` of most built-in kinds can change.
pub const METADATA_MAPS: [&str; 2] = ["labels", "annotations"];
/// The names under which a rule matches a Binding. The second is an older way to send one.
pub const BINDING_RESOURCES: [&str; 2] = ["pods/binding", "bindings"];

/// The subresources through which a contract can judge a write.
pub const SUBRESOURCES: [&str; 5] = ["status", SCALE, BINDING, "resize", "ephemeralcontainers"];

const PODS: (&str, &str) = ("", "pods");
const SCALE: &str = "scale";
const BINDING: &str = "binding";

/// The subresources of a resource that are judged like any update of it. An API server may not serve them all.
pub fn always_judged(group: &str, plural: &str) -> &'static [&'static str] {
    if (group, plural) == PODS { &["ephemeralcontainers", "resize"] } else { &[] }
}

/// Whether a subresource of this kind is among those of [`always_judged`].
pub(crate) fn is_always_judged(group: &str, kind: &str, subresource: &str) -> bool {
    kind == "Pod" && always_judged(group, PODS.1).contains(&subresource)
}

/// What a contract must list in `spec.subresources` to judge a subresource, if anything.
pub fn listed_as(subresource: &str) -> Option<Subresource> {
    match subresource {
        SCALE => Some(Subresource::Scale),
        "status" | BINDING => Some(Subresource::Status),
        _ => None,
    }
}

/// A write that sends an object of another kind than the one that it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PartialWrite {
    /// A Scale, which sets its parent's replicas.
    Scale,
    /// A Binding, which gives a Pod its node, and adds to its labels and annotations.
    Binding,
}

impl PartialWrite {
    /// The write that an object of this kind is, if any.
    pub fn of_kind(group: &str, kind: &str) -> Option<Self> {
        match (group, kind) {
            ("autoscaling", "Scale") => Some(Self::Scale),
            ("", "Binding") => Some(Self::Binding),
            _ => None,
        }
    }

    /// The name of the subresource that it is sent to.
    pub fn subresource(self) -> &'static str {
        match self {
            Self::Scale => SCALE,
            Self::Binding => BINDING,
        }
    }

    /// The parent's resource, where a review may name another.
    pub fn parent_plural(self) -> Option<&'static str> {
        (self == Self::Binding).then_some(PODS.1)
    }

    /// Changes `parent` as the API server will when it takes `sent`.
    pub fn apply(self, sent: &Value, replicas_path: &[String], parent: &mut Value) {
        match self {
            // Go leaves out a zero.
            Self::Scale => at(replicas_path).put(parent, sent["spec"]["replicas"].as_i64().unwrap_or(0).into()),
            Self::Binding => {
                at(&NODE_NAME).put(parent, sent["target"]["name"].clone());
                for map in METADATA_MAPS {
                    for (key, value) in sent["metadata"][map].as_object().into_iter().flatten() {
                        at(&["metadata", map, key]).put(parent, value.clone());
                    }
                }
            }
        }
    }
}

fn at(keys: &[impl AsRef<str>]) -> Location {
    Location(keys.iter().map(|key| Segment::Key(key.as_ref().into())).collect())
}

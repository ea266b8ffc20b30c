//! The objects that `lookup` and `namespaceObject` find without a cluster.

use std::collections::HashMap;
use std::sync::Arc;

use lockstep_core::{Fetched, Referent};
use serde_json::{Value, json};

/// The API server gives every namespace this label.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// By group, kind, namespace and name.
#[derive(Clone, Debug, Default)]
pub struct OtherObjects(HashMap<[String; 4], Arc<Value>>);

fn id(api_version: &str, kind: &str, namespace: &str, name: &str) -> [String; 4] {
    [api_version.split_once('/').map_or("", |(group, _)| group), kind, namespace, name].map(str::to_owned)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn is_namespace(referent: &Referent) -> bool {
    referent.api_version == "v1" && referent.kind == "Namespace"
}

/// What stands in for a Namespace that is not given: an object could not be written if its own did not exist.
pub fn bare_namespace(name: &str) -> Arc<Value> {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {NAME_LABEL: name}}}).into()
}

impl OtherObjects {
    /// Replaces any earlier version of the object.
    pub fn add(&mut self, mut object: Value) {
        let (metadata, api_version, kind) = (&object["metadata"], text(&object["apiVersion"]), text(&object["kind"]));
        let id = id(api_version, kind, text(&metadata["namespace"]), text(&metadata["name"]));
        if (api_version, kind) == ("v1", "Namespace") {
            json_patch::merge(&mut object, &bare_namespace(&id[3]));
        }
        self.0.insert(id, object.into());
    }

    /// An object that names no namespace is found in any: it has none, or is applied beside the one that asks.
    pub fn find(&self, Referent { api_version, kind, namespace, name, .. }: &Referent) -> Fetched {
        let within = |namespace| self.0.get(&id(api_version, kind, namespace, name));
        match within(namespace).or_else(|| within("")) {
            Some(object) if object["apiVersion"] != *api_version => {
                Err(format!("it is given as {}, and nothing is converted here", object["apiVersion"]))
            }
            found => Ok(found.cloned()),
        }
    }
}

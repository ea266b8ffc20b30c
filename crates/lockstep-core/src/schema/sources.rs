//! The three places that a kind's schema comes from.

use serde_json::{Value, json};

use super::built_in;
use super::node::Schema;
use crate::kinds::is_built_in;

const KIND_KEY: &str = "x-kubernetes-group-version-kind";

fn group_and_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// The items of a CRD's `spec.versions` that are served.
pub(crate) fn served_versions(crd: &Value) -> impl Iterator<Item = &Value> {
    crd["spec"]["versions"].as_array().into_iter().flatten().filter(|version| version["served"] != false)
}

impl<'a> Schema<'a> {
    /// The schema that the binary carries for a built-in kind. It has none for the kinds that no contract may target.
    pub fn built_in(api_version: &str, kind: &str) -> Option<Self> {
        if !is_built_in(group_and_version(api_version).0) {
            return None;
        }
        let mut schema = Self::named(built_in::type_of_kind(api_version, kind)?, None, true);
        schema.has_status = schema.declares("status");
        Some(schema)
    }

    /// The schema in a CustomResourceDefinition, if that is of this kind and serves this version.
    pub fn from_crd(crd: &'a Value, api_version: &str, kind: &str) -> Option<Self> {
        let (group, version) = group_and_version(api_version);
        if crd["spec"]["group"] != group || crd["spec"]["names"]["kind"] != kind {
            return None;
        }
        let version = served_versions(crd).find(|served| served["name"] == version)?;
        let mut schema = Self::of_custom_kind(&version["schema"]["openAPIV3Schema"]);
        schema.has_status = version["subresources"]["status"].is_object();
        schema.replicas_path = version["subresources"]["scale"]["specReplicasPath"].as_str();
        Some(schema)
    }

    /// The schema in the `/openapi/v3` document of the kind's group and version. Only `components` is needed, and
    /// `paths` to know of a custom resource's status subresource. The document does not say what `/scale` writes.
    pub fn from_openapi(document: &'a Value, api_version: &str, kind: &str) -> Option<Self> {
        let (group, version) = group_and_version(api_version);
        let wanted = json!({"group": group, "version": version, "kind": kind});
        let types = &document["components"]["schemas"];
        let describes_kind = |body: &Value| body[KIND_KEY].as_array().is_some_and(|kinds| kinds.contains(&wanted));
        let (name, _) = types.as_object()?.iter().find(|(_, body)| describes_kind(body))?;
        let mut schema = Self::named(name, Some(types), is_built_in(group)).as_resource();
        let serves_status =
            |(path, verbs): (&String, &Value)| path.ends_with("/status") && verbs["get"][KIND_KEY] == wanted;
        schema.has_status = match document["paths"].as_object() {
            Some(paths) => paths.iter().any(serves_status),
            None => schema.declares("status"),
        };
        Some(schema)
    }

    /// The schema in the first of these CRDs that has it, or else the built-in one.
    pub fn find(crds: &[&'a Value], api_version: &str, kind: &str) -> Option<Self> {
        let custom = crds.iter().find_map(|crd| Self::from_crd(crd, api_version, kind));
        custom.or_else(|| Self::built_in(api_version, kind))
    }
}

//! The schema of one value, and the way from it to the schemas of its parts.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::built_in;
use crate::kinds::go_types::{GO_TYPES, short_name};

static NOTHING: Value = Value::Null;
static TEXT: LazyLock<Value> = LazyLock::new(|| json!({"type": "string"}));
/// What the API server adds to the root of a CRD's schema, and to each embedded resource.
const RESOURCE_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The schema of a kind, or of a part of one. It borrows the document that it was read from.
#[derive(Clone, Copy, Debug)]
pub struct Schema<'a> {
    /// As its holder declares it.
    site: &'a Value,
    /// What `site` refers to, or else `site` itself.
    pub(super) body: &'a Value,
    /// The name that it was referred to by.
    pub(super) name: &'a str,
    /// The document's `components.schemas`; `None` for the built-in ones.
    types: Option<&'a Value>,
    pub(super) is_go: bool,
    is_resource: bool,
    pub(super) has_status: bool,
    /// A CRD's `specReplicasPath`.
    pub(crate) replicas_path: Option<&'a str>,
}

impl<'a> Schema<'a> {
    /// It says nothing, and keeps anything.
    pub(crate) const OPEN: Self = Self {
        site: &NOTHING,
        body: &NOTHING,
        name: "",
        types: None,
        is_go: false,
        is_resource: false,
        has_status: false,
        replicas_path: None,
    };

    /// A kind of which only the metadata is known.
    pub const ANY_KIND: Self = Self { is_resource: true, ..Self::OPEN };

    pub(super) fn of_custom_kind(body: &'a Value) -> Self {
        Self { site: body, body, ..Self::ANY_KIND }
    }

    pub(super) fn named(name: &'a str, types: Option<&'a Value>, is_go: bool) -> Self {
        let body = types.map_or_else(|| built_in::definition(name), |types| types.get(name)).unwrap_or(&NOTHING);
        Self { site: body, body, name, types, is_go, ..Self::OPEN }
    }

    pub(super) fn as_resource(self) -> Self {
        Self { is_resource: !self.is_go, ..self }
    }

    /// The schema that this one holds in one of its keywords.
    pub(super) fn part(self, site: &'a Value) -> Self {
        let reference = site.get("$ref").unwrap_or(&site["allOf"][0]["$ref"]).as_str();
        let Some(name) = reference.and_then(|reference| reference.rsplit('/').next()) else {
            let is_resource = site["x-kubernetes-embedded-resource"] == true;
            return Self { site, body: site, types: self.types, is_go: self.is_go, is_resource, ..Self::OPEN };
        };
        Self { site, ..Self::named(name, self.types, self.is_go) }
    }

    /// One of OpenAPI's keywords, such as `x-kubernetes-list-type`; null if the schema lacks it.
    pub fn keyword(self, name: &str) -> &'a Value {
        self.site.get(name).unwrap_or(&self.body[name])
    }

    /// Whether the API server decodes the value into a Go type: all of a built-in kind, and any kind's metadata.
    pub fn is_built_in(self) -> bool {
        self.is_go
    }

    /// Whether it is one of those that the binary carries, rather than the cluster's own.
    pub(crate) fn is_carried(self) -> bool {
        self.is_go && self.types.is_none()
    }

    /// Whether the kind has a status subresource, so that no other write changes `status`.
    pub fn has_status(self) -> bool {
        self.has_status
    }

    /// Whether the value is a built-in kind's quantity.
    pub fn is_quantity(self) -> bool {
        self.name.ends_with(".resource.Quantity")
    }

    pub(crate) fn is_metadata(self) -> bool {
        self.name == built_in::OBJECT_META
    }

    /// Whether the value is a list whose items have an identity, so that their order does not count.
    pub fn is_keyed_list(self) -> bool {
        matches!(self.keyword("x-kubernetes-list-type").as_str(), Some("map" | "set"))
    }

    /// What tells an item of such a list from the others: its keys, or in a set all of it.
    pub fn identity_of(self, item: &Value) -> Value {
        let Some(keys) = self.keyword("x-kubernetes-list-map-keys").as_array() else { return item.clone() };
        let value = |key| item.get(key).unwrap_or(self.items().property(key).keyword("default")).clone();
        keys.iter().filter_map(Value::as_str).map(|key| (key, value(key))).collect()
    }

    /// Whether the key is a field of this object, rather than unknown or a key of a map.
    pub fn declares(self, key: &str) -> bool {
        self.body["properties"].get(key).is_some()
    }

    /// The schema at a key. That of an unknown key says nothing.
    #[must_use]
    pub fn property(self, key: &str) -> Self {
        self.kept(key).unwrap_or(Self::OPEN)
    }

    /// The schema of a list's items, or of a map's values.
    #[must_use]
    pub fn items(self) -> Self {
        self.part(self.body.get("items").unwrap_or(&self.body["additionalProperties"]))
    }

    /// The schema at a key, unless the API server prunes that key.
    pub(crate) fn kept(self, key: &str) -> Option<Self> {
        match key {
            "metadata" if self.is_resource => return Some(Self::named(built_in::OBJECT_META, None, true)),
            "apiVersion" | "kind" if self.is_resource => return Some(self.part(&TEXT)),
            _ => {}
        }
        let any_key = || self.body.get("additionalProperties").filter(|values| **values != false);
        let declared = self.body["properties"].get(key).or_else(any_key);
        declared.map(|site| self.part(site)).or_else(|| self.keeps_unknown_keys().then_some(Self::OPEN))
    }

    pub(crate) fn keeps_unknown_keys(self) -> bool {
        !self.body.is_object() || self.body["x-kubernetes-preserve-unknown-fields"] == true || self.is_raw()
    }

    /// A Go type that holds any JSON.
    fn is_raw(self) -> bool {
        self.is_go && self.body["type"] == "object" && self.keys().next().is_none() && !self.is_map()
    }

    pub(crate) fn is_map(self) -> bool {
        self.body["additionalProperties"].is_object()
    }

    pub(crate) fn keys(self) -> impl Iterator<Item = &'a str> {
        let own = self.body["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        own.chain(RESOURCE_KEYS.into_iter().filter(move |_| self.is_resource))
    }

    pub(crate) fn requires(self, key: &str) -> bool {
        self.body["required"].as_array().is_some_and(|keys| keys.iter().any(|required| required == key))
    }

    /// Whether Go takes this field's zero value for absence.
    pub(crate) fn omits_zero(self, key: &str) -> bool {
        let is_collection = |field: Self| field.is_map() || field.body["type"] == "array";
        let is_listed = || GO_TYPES.get(short_name(self.name)).is_some_and(|facts| facts.omitted.contains(&key));
        self.is_go && self.declares(key) && (is_listed() || (is_collection(self.property(key)) && !self.requires(key)))
    }

    /// The JSON Schema type that is wanted here, or two of them with `or` between.
    pub(crate) fn type_name(self) -> Option<&'a str> {
        if self.is_quantity() {
            Some("number or string")
        } else if self.body["x-kubernetes-int-or-string"] == true || self.body["format"] == "int-or-string" {
            Some("integer or string")
        } else {
            self.body["type"].as_str().filter(|_| !self.is_raw())
        }
    }

    /// Whether a value of this JSON Schema type can stand here.
    pub(crate) fn takes(self, type_name: &str) -> bool {
        let fits = |own: &str| type_name.contains(own) || (own == "number" && type_name.contains("integer"));
        self.type_name().is_none_or(|own| own.split(" or ").any(fits))
    }
}

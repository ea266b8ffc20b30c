//! The parts of a kind's published schema that decide what an apply does.

use kube::api::GroupVersionKind;
use lockstep_core::normalize_quantity;
use serde_json::{Value, json};

const KIND_KEY: &str = "x-kubernetes-group-version-kind";

/// One kind, with the other schemas of its group that it refers to.
#[derive(Debug)]
pub struct Definition {
    schemas: Value,
    name: String,
    built_in: bool,
}

impl Definition {
    /// Finds a kind in the `/openapi/v3` document of its group and version.
    pub fn find(mut document: Value, kind: &GroupVersionKind) -> Option<Self> {
        let wanted = json!({"group": kind.group, "version": kind.version, "kind": kind.kind});
        // kubectl's own test: only built-in kinds take a strategic merge patch.
        let built_in = document["paths"].as_object()?.values().map(|path| &path["patch"]).any(|patch| {
            patch[KIND_KEY] == wanted
                && patch["requestBody"]["content"].get("application/strategic-merge-patch+json").is_some()
        });
        let schemas = document.pointer_mut("/components/schemas")?.take();
        let describes_kind = |schema: &Value| schema[KIND_KEY].as_array().is_some_and(|kinds| kinds.contains(&wanted));
        let name = schemas.as_object()?.iter().find(|(_, schema)| describes_kind(schema))?.0.clone();
        Some(Self { schemas, name, built_in })
    }

    pub fn schema(&self) -> Schema<'_> {
        Schema { definition: self, node: &self.schemas[&self.name] }
    }
}

/// The schema of one value. Where the kind has none, it says nothing.
#[derive(Clone, Copy, Debug)]
pub struct Schema<'a> {
    definition: &'a Definition,
    node: &'a Value,
}

impl<'a> Schema<'a> {
    pub fn is_built_in(self) -> bool {
        self.definition.built_in
    }

    pub fn property(self, key: &str) -> Self {
        let node = self.resolved();
        Self { node: node["properties"].get(key).unwrap_or(&node["additionalProperties"]), ..self }
    }

    pub fn declares(self, key: &str) -> bool {
        self.resolved()["properties"].get(key).is_some()
    }

    pub fn items(self) -> Self {
        Self { node: &self.resolved()["items"], ..self }
    }

    /// Whether a strategic merge patch treats this value in that way: `merge`, `replace` or `retainKeys`.
    pub fn has_strategy(self, strategy: &str) -> bool {
        let strategies = self.node["x-kubernetes-patch-strategy"].as_str().unwrap_or_default();
        self.is_built_in() && strategies.split(',').any(|known| known == strategy)
    }

    pub fn merge_key(self) -> Option<&'a str> {
        self.node["x-kubernetes-patch-merge-key"].as_str()
    }

    pub fn is_atomic_map(self) -> bool {
        [self.node, self.resolved()].iter().any(|node| node["x-kubernetes-map-type"] == "atomic")
    }

    /// Whether a server-side apply merges this list item by item.
    pub fn is_keyed_list(self) -> bool {
        matches!(self.node["x-kubernetes-list-type"].as_str(), Some("map" | "set"))
    }

    /// What tells an item of such a list from the others: its keys, or in a set all of it.
    pub fn identity_of(self, item: &Value) -> Value {
        let Some(keys) = self.node["x-kubernetes-list-map-keys"].as_array() else { return item.clone() };
        let value = |key| item.get(key).unwrap_or(&self.items().property(key).node["default"]).clone();
        keys.iter().filter_map(Value::as_str).map(|key| (key, value(key))).collect()
    }

    /// Whether the API server stores the one as the other, as it stores the quantity `0.5` as `500m`.
    pub fn stores_as(self, written: &Value, stored: &Value) -> bool {
        self.reference().is_some_and(|name| name.ends_with(".resource.Quantity"))
            && normalize_quantity(written).is_some_and(|amount| Some(amount) == normalize_quantity(stored))
    }

    /// Built-in kinds store no empty value in most fields. One that was applied before and is absent is of that sort.
    pub fn may_omit(self, key: &str, value: &Value) -> bool {
        let empty = match value {
            Value::Object(map) => map.is_empty(),
            Value::Array(items) => items.is_empty(),
            _ => *value == false || *value == 0 || *value == "",
        };
        empty && self.is_built_in() && self.declares(key)
    }

    /// Replaces a value whole. A built-in kind then defaults it again, and publishes no word on how: if the value was
    /// applied before and the stored one only has more keys, those are taken for the defaults.
    pub fn replace(self, written: &Value, stored: &Value, applied_before: bool) -> Value {
        if applied_before && self.is_built_in() && self.is_part_of(written, stored) { stored } else { written }.clone()
    }

    fn is_part_of(self, part: &Value, whole: &Value) -> bool {
        match (part, whole) {
            (Value::Object(part), Value::Object(map)) => {
                map.keys().all(|key| part.contains_key(key) || self.declares(key))
                    && part.iter().all(|(key, value)| self.property(key).is_part_of(value, &whole[key]))
            }
            (Value::Array(part), Value::Array(whole)) => {
                part.len() == whole.len() && part.iter().zip(whole).all(|(a, b)| self.items().is_part_of(a, b))
            }
            _ => part == whole || part.is_null() || self.stores_as(part, whole),
        }
    }

    /// Drops nulls and fills in defaults, as the API server does with a custom resource before admission.
    pub fn fill_defaults(self, value: &mut Value) {
        // Only `metadata` is a reference here, and the defaults that built-in types publish are placeholders.
        if self.node.is_null() || self.reference().is_some() {
            return;
        }
        match value {
            Value::Object(map) => {
                let may_be_null = |schema: Self| !schema.node.is_object() || schema.node["nullable"] == true;
                map.retain(|key, value| !value.is_null() || may_be_null(self.property(key)));
                for (key, property) in self.node["properties"].as_object().into_iter().flatten() {
                    if let Some(default) = property.get("default") {
                        map.entry(key).or_insert_with(|| default.clone());
                    }
                }
                map.iter_mut().for_each(|(key, value)| self.property(key).fill_defaults(value));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.items().fill_defaults(item)),
            _ => {}
        }
    }

    fn reference(self) -> Option<&'a str> {
        let reference = self.node.get("$ref").unwrap_or(&self.node["allOf"][0]["$ref"]);
        reference.as_str()?.strip_prefix("#/components/schemas/")
    }

    fn resolved(self) -> &'a Value {
        self.reference().map_or(self.node, |name| &self.definition.schemas[name])
    }
}

//! Walks a CRD's structural schema as the API server's pruning does.

use std::sync::LazyLock;

use lockstep_json::location::{Location, Segment};
use serde_json::{Value, json};

use crate::base::text::show;
use crate::json::path::{Path, Step};

/// What the API server adds to the root of every schema, and to each embedded resource.
static RESOURCE: LazyLock<Value> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let texts = json!({"type": "object", "additionalProperties": text});
    let mut metadata =
        json!({"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts});
    for key in crate::json::metadata::STRIPPED_METADATA {
        metadata[key] = json!({"x-kubernetes-preserve-unknown-fields": true});
    }
    json!({"apiVersion": text, "kind": text, "metadata": {"type": "object", "properties": metadata}})
});

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    /// `None` where anything is kept.
    schema: Option<&'a Value>,
    is_resource: bool,
}

/// A step that the schema does not allow.
pub(super) struct Missing<'a> {
    /// Its index in the path.
    pub step: usize,
    pub holder: Node<'a>,
    /// The key that is unknown; `None` if the holder has the wrong type for the step.
    pub key: Option<String>,
}

/// A part of a value that does not fit.
pub(super) enum Misfit {
    Pruned(Location),
    Wrong(Location, String),
}

impl<'a> Node<'a> {
    const OPEN: Self = Self { schema: None, is_resource: false };

    /// The root of one of a CRD's versions.
    pub fn root(version: &'a Value) -> Self {
        Self { schema: version["schema"].get("openAPIV3Schema"), is_resource: true }
    }

    fn of(schema: &'a Value) -> Self {
        Self {
            schema: Some(schema).filter(|s| s.is_object()),
            is_resource: schema["x-kubernetes-embedded-resource"] == true,
        }
    }

    pub fn kind(self) -> Option<&'a str> {
        let schema = self.schema?;
        if schema["x-kubernetes-int-or-string"] == true { Some("integer or string") } else { schema["type"].as_str() }
    }

    pub fn keys(self) -> impl Iterator<Item = &'a str> {
        let own = self.schema.and_then(|schema| schema["properties"].as_object());
        own.into_iter().chain(RESOURCE.as_object().filter(|_| self.is_resource)).flatten().map(|(key, _)| key.as_str())
    }

    fn key(self, key: &str) -> Option<Self> {
        if let Some(common) = RESOURCE.get(key).filter(|_| self.is_resource) {
            return Some(Self::of(common));
        }
        let Some(schema) = self.schema else { return Some(Self::OPEN) };
        let declared =
            schema["properties"].get(key).or_else(|| schema.get("additionalProperties").filter(|s| **s != false));
        declared
            .map(Self::of)
            .or_else(|| (schema["x-kubernetes-preserve-unknown-fields"] == true).then_some(Self::OPEN))
    }

    fn items(self) -> Self {
        let inner = |schema: &'a Value| schema.get("items").or_else(|| schema.get("additionalProperties"));
        self.schema.and_then(inner).map_or(Self::OPEN, Self::of)
    }

    pub fn follow(self, path: &Path) -> Result<Self, Missing<'a>> {
        path.0.iter().enumerate().try_fold(self, |holder, (index, step)| {
            let key_of = |holder: Self, key: &str| {
                holder.key(key).ok_or_else(|| Missing { step: index, holder, key: Some(key.to_owned()) })
            };
            match (step, holder.kind()) {
                (Step::Key(key), None | Some("object")) => key_of(holder, key),
                (Step::Each, None | Some("object" | "array")) => Ok(holder.items()),
                (Step::EachBy(key) | Step::One { key, .. }, None | Some("array")) => {
                    key_of(holder.items(), key).map(|_| holder.items())
                }
                _ => Err(Missing { step: index, holder, key: None }),
            }
        })
    }

    /// Whether a value of this JSON Schema type can stand here.
    pub fn takes(self, kind: &str) -> bool {
        self.kind().is_none_or(|own| own.contains(kind) || kind.contains(own) || (own, kind) == ("number", "integer"))
    }

    /// The first part of a value that the API server would drop or refuse.
    pub fn misfit(self, value: &Value) -> Option<Misfit> {
        let wrong = |problem| Some(Misfit::Wrong(Location::default(), problem));
        let inside = |segment, node: Option<Self>, value| {
            let mut misfit = node.map_or(Some(Misfit::Pruned(Location::default())), |node| node.misfit(value))?;
            let (Misfit::Pruned(location) | Misfit::Wrong(location, _)) = &mut misfit;
            location.0.insert(0, segment);
            Some(misfit)
        };
        let choices = self.schema.and_then(|schema| schema.get("enum")).filter(|choices| choices.is_array());
        match value {
            Value::Null => None,
            _ if !self.takes(kind_of(value)) => wrong(format!(
                "{} is of type {}, and the schema wants {}",
                show(Some(value)),
                kind_of(value),
                self.kind()?
            )),
            _ if choices.and_then(Value::as_array).is_some_and(|choices| !choices.contains(value)) => {
                wrong(format!("{} is not among the schema's values, {}", show(Some(value)), show(choices)))
            }
            Value::Object(map) => {
                map.iter().find_map(|(key, value)| inside(Segment::Key(key.as_str().into()), self.key(key), value))
            }
            Value::Array(items) => {
                (0..).zip(items).find_map(|(index, item)| inside(Segment::Index(index), Some(self.items()), item))
            }
            _ => None,
        }
    }
}

/// A value's JSON Schema type.
pub(super) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

//! One stored object.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use lockstep_core::Operation;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::api::{Api, Failure, Path};
use crate::discovery::Resource;

pub type Labels = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub labels: Labels,
    pub owner_references: Vec<OwnerReference>,
    pub finalizers: Vec<String>,
    pub deletion_timestamp: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

impl Metadata {
    pub fn of(json: &[u8]) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        let object: Object = serde_json::from_slice(json).map_err(|error| Failure::unreadable(&error))?;
        Ok(object.metadata)
    }
}

/// An object, kept as the API server wrote it: sent back byte for byte, no number is rounded and no field is lost.
#[derive(Debug)]
pub struct Stored {
    pub resource: Rc<Resource>,
    pub metadata: Metadata,
    /// The labels of its namespace, if they are known.
    pub namespace_labels: Option<Rc<Labels>>,
    json: Box<RawValue>,
}

impl Stored {
    pub fn new(resource: Rc<Resource>, json: Box<RawValue>) -> Result<Self, Failure> {
        Ok(Self { resource, metadata: Metadata::of(json.get().as_bytes())?, namespace_labels: None, json })
    }

    pub fn path(&self) -> Path {
        self.resource.path(Some(&self.metadata.namespace)).join(&self.metadata.name)
    }

    pub fn bytes(&self) -> &[u8] {
        self.json.get().as_bytes()
    }

    /// The whole object. Items in lists of built-in kinds come without `apiVersion` and `kind`, so they are added.
    pub fn value(&self) -> Result<Value, Failure> {
        let mut fields: serde_json::Map<String, Value> =
            serde_json::from_str(self.json.get()).map_err(|error| Failure::unreadable(&error))?;
        fields.insert("apiVersion".into(), self.resource.api_version().into());
        fields.insert("kind".into(), self.resource.kind.clone().into());
        Ok(fields.into())
    }

    pub fn is_held_by_finalizers(&self) -> bool {
        self.metadata.deletion_timestamp.is_some() && !self.metadata.finalizers.is_empty()
    }
}

/// What a dry run changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Nothing,
    RemoveFinalizers,
    Delete,
}

/// One dry run of one object.
#[derive(Clone, Copy, Debug)]
pub struct Attempt<'a> {
    pub stored: &'a Stored,
    pub edit: Edit,
}

impl Attempt<'_> {
    pub fn operation(self) -> Operation {
        if self.edit == Edit::Delete { Operation::Delete } else { Operation::Update }
    }

    /// The object as it is sent; null for a delete.
    pub fn value(self) -> Result<Value, Failure> {
        if self.edit == Edit::Delete {
            return Ok(Value::Null);
        }
        let mut value = self.stored.value()?;
        if let (Edit::RemoveFinalizers, Some(metadata)) = (self.edit, value["metadata"].as_object_mut()) {
            metadata.remove("finalizers");
        }
        Ok(value)
    }

    pub async fn send(self, api: &Api, patience: Duration) -> Result<Vec<u8>, Failure> {
        let path = self.stored.path();
        match self.edit {
            Edit::Nothing => api.dry_run(&path, Some(self.stored.bytes()), patience).await,
            Edit::RemoveFinalizers => api.dry_run(&path, Some(self.value()?.to_string().as_bytes()), patience).await,
            Edit::Delete => api.dry_run(&path, None, patience).await,
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn stored(resource: Resource, object: &Value) -> Stored {
        Stored::new(Rc::new(resource), serde_json::value::to_raw_value(object).unwrap()).unwrap()
    }

    pub fn unchanged(stored: &Stored) -> Attempt<'_> {
        Attempt { stored, edit: Edit::Nothing }
    }
}

//! One stored object.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::api::{Failure, Path};
use crate::discovery::Resource;

pub type Labels = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub labels: Labels,
    pub finalizers: Vec<String>,
    pub deletion_timestamp: Option<String>,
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
}

/// One dry run of one object.
#[derive(Clone, Copy, Debug)]
pub struct Update<'a> {
    pub stored: &'a Stored,
    pub edit: Edit,
}

impl Update<'_> {
    /// The object as it is sent.
    pub fn value(self) -> Result<Value, Failure> {
        let mut value = self.stored.value()?;
        if let (Edit::RemoveFinalizers, Some(metadata)) = (self.edit, value["metadata"].as_object_mut()) {
            metadata.remove("finalizers");
        }
        Ok(value)
    }

    pub fn body(self) -> Result<Vec<u8>, Failure> {
        match self.edit {
            Edit::Nothing => Ok(self.stored.bytes().to_vec()),
            Edit::RemoveFinalizers => Ok(self.value()?.to_string().into_bytes()),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn stored(resource: Resource, object: &Value) -> Stored {
        Stored::new(Rc::new(resource), serde_json::value::to_raw_value(object).unwrap()).unwrap()
    }

    pub fn unchanged(stored: &Stored) -> Update<'_> {
        Update { stored, edit: Edit::Nothing }
    }
}

//! Kubernetes objects, taken out of the lists that `kubectl get` and the API server wrap them in.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::diagnostic::Diagnostic;
use super::document::Document;
use super::files::{name_of, read};

/// The objects in files, folders or standard input. Each has an `apiVersion` and a `kind`.
pub fn read_objects(paths: &[PathBuf]) -> Result<Vec<Document>> {
    let mut objects = Vec::new();
    for path in paths {
        objects.extend(objects_in(read(path)?)?);
    }
    Ok(objects)
}

/// The CRDs under the paths. Each path must hold one; other objects are passed over.
pub fn read_crds(paths: &[PathBuf]) -> Result<Vec<Value>> {
    let mut crds = Vec::new();
    for path in paths {
        let found = crds_in(read(path)?);
        ensure!(!found.is_empty(), "{} holds no CustomResourceDefinition", name_of(path));
        crds.extend(found);
    }
    Ok(crds)
}

/// The CRDs in documents that are already read.
pub fn crds_in(documents: Vec<Document>) -> Vec<Value> {
    let objects = documents.into_iter().flat_map(without_lists).map(|object| object.value);
    objects.filter(|object| object["kind"] == "CustomResourceDefinition").collect()
}

/// The objects in documents that are already read.
pub fn objects_in(documents: Vec<Document>) -> Result<Vec<Document>, Diagnostic> {
    let mut objects: Vec<_> = documents.into_iter().flat_map(without_lists).collect();
    objects.iter_mut().for_each(name_kustomization);
    objects.iter().try_for_each(check_is_object)?;
    Ok(objects)
}

/// The items of a list, or else the document itself.
pub(super) fn without_lists(mut document: Document) -> Vec<Document> {
    let Some(item_kind) = document.value["kind"].as_str().and_then(|kind| kind.strip_suffix("List")) else {
        return vec![document];
    };
    let (item_kind, api_version) = (item_kind.to_owned(), document.value["apiVersion"].clone());
    let items = match document.value.get_mut("items") {
        Some(Value::Array(items)) => std::mem::take(items),
        Some(Value::Null) => Vec::new(),
        _ => return vec![document],
    };
    let parts = items.into_iter().enumerate().map(|(index, mut item)| {
        // The API server leaves these out of the items of a typed list, such as a DeploymentList.
        if let Some(item) = item.as_object_mut().filter(|_| !item_kind.is_empty()) {
            item.entry("kind").or_insert_with(|| item_kind.clone().into());
            item.entry("apiVersion").or_insert_with(|| api_version.clone());
        }
        document.part(&format!("items[{index}]"), item)
    });
    parts.flat_map(without_lists).collect()
}

/// kustomize lets its own file leave these keys out, and many folders of manifests have one.
fn name_kustomization(document: &mut Document) {
    let named_so = Path::new(document.file()).file_stem().is_some_and(|stem| stem == "kustomization");
    if let Some(map) = document.value.as_object_mut().filter(|_| named_so) {
        map.entry("apiVersion").or_insert_with(|| "kustomize.config.k8s.io/v1beta1".into());
        map.entry("kind").or_insert_with(|| "Kustomization".into());
    }
}

/// Whether the document has what every Kubernetes object has.
pub fn check_is_object(document: &Document) -> Result<(), Diagnostic> {
    if document.value.is_array() {
        return Err(document
            .diagnostic("", "expected a Kubernetes object, found a bare list")
            .with_fix("separate the objects with `---`, or make them the `items` of a `kind: List`"));
    }
    if !document.value.is_object() {
        return Err(document.diagnostic("", "expected a Kubernetes object, with `apiVersion` and `kind`"));
    }
    for key in ["apiVersion", "kind"] {
        if document.value[key].as_str().is_none_or(str::is_empty) {
            return Err(document.diagnostic(key, format!("a Kubernetes object needs `{key}`, as a string")));
        }
    }
    for key in ["name", "namespace"] {
        let value = &document.value["metadata"][key];
        if !value.is_null() && !value.is_string() {
            let place = format!("metadata.{key}");
            let message = format!("{place} must be a string, and this reads as {value}");
            return Err(document.diagnostic(&place, message).with_fix("put it in quotes"));
        }
    }
    Ok(())
}

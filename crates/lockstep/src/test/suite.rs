//! Loads what the cases of a suite share.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use lockstep_core::Contract;
use serde_json::Value;

use super::format::{self, Manifest, Params};
use crate::input::{self, Diagnostic, Document};
use crate::kinds::Kinds;
use crate::other_objects::OtherObjects;

/// What the cases of one suite share.
pub struct Suite {
    folder: Folder,
    /// With the suite's params in place.
    pub contract: Document,
    pub base: Option<Value>,
    pub kinds: Kinds,
    pub cluster: OtherObjects,
    compiled: RefCell<HashMap<Value, Rc<Contract>>>,
}

impl Suite {
    pub fn load(file: &Path, document: &Document, written: &format::Suite) -> Result<Self> {
        let folder = Folder(file.parent().unwrap_or(file).to_owned());
        let mut contract = folder.contract(document, &written.contract)?;
        set_params(&mut contract, &written.params, document)?;
        let base = written.base.as_ref().map(|base| folder.object(document, "base", base)).transpose()?;
        if let Some(base) = base.as_ref().filter(|base| !is_whole(&base.value)) {
            bail!(base.diagnostic("", "`base` must be a whole object, with `apiVersion` and `kind`"));
        }
        if written.crd.is_some() && written.api_server == Some(false) {
            bail!(document.diagnostic("apiServer", "`crd` plays the API server").with_fix("remove one of the two"));
        }
        let crds = written.crd.as_ref().map(|crd| folder.crds(document, crd)).transpose()?;
        let kinds = Kinds::new(written.api_server == Some(true), crds.unwrap_or_default());
        let cluster = folder.cluster(document, written.cluster.as_deref().unwrap_or_default())?;
        Ok(Self { folder, cluster, contract, base: base.map(|base| base.value), kinds, compiled: RefCell::default() })
    }

    /// The object, or the patch, that `key` of `parent` holds or names.
    pub fn object(&self, parent: &Document, key: &str, manifest: &Manifest) -> Result<Value> {
        Ok(self.folder.object(parent, key, manifest)?.value)
    }

    /// What look-ups find under `owner`: its own `cluster`, or else the one that it inherits.
    pub fn cluster_of(&self, owner: &Document, own: Option<&[Manifest]>, outer: &OtherObjects) -> Result<OtherObjects> {
        own.map_or_else(|| Ok(outer.clone()), |manifests| self.folder.cluster(owner, manifests))
    }

    /// A case's own contract, or the suite's with the case's patch.
    pub fn contract_of(&self, case: &Document, manifest: Option<&Manifest>) -> Result<Document> {
        let Some(manifest) = manifest else { return Ok(self.contract.clone()) };
        let mut contract = self.folder.contract(case, manifest)?;
        contract.value = apply(&self.contract.value, &contract.value);
        Ok(contract)
    }

    pub fn compile(&self, manifest: &Document) -> Result<Rc<Contract>> {
        let mut compiled = self.compiled.borrow_mut();
        if let Some(contract) = compiled.get(&manifest.value) {
            return Ok(Rc::clone(contract));
        }
        let contract = Rc::new(input::compile(manifest)?);
        compiled.insert(manifest.value.clone(), Rc::clone(&contract));
        Ok(contract)
    }
}

/// Replaces params of a contract with those that `owner` has under `params`.
pub fn set_params(contract: &mut Document, params: &Params, owner: &Document) -> Result<(), Diagnostic> {
    params.iter().try_for_each(|(key, value)| {
        let param = input::Param { key: key.clone(), value: value.clone() };
        input::override_params(std::slice::from_mut(contract), &[param])
            .map_err(|error| owner.diagnostic(&format!("params.{key}"), error.to_string()))
    })
}

pub fn is_whole(manifest: &Value) -> bool {
    manifest.get("kind").is_some()
}

/// A whole manifest as it is, or else `before` with the manifest as a merge patch.
pub fn apply(before: &Value, manifest: &Value) -> Value {
    if is_whole(manifest) {
        return manifest.clone();
    }
    let mut after = before.clone();
    json_patch::merge(&mut after, manifest);
    after
}

/// The folder that a suite's file names are relative to.
struct Folder(PathBuf);

impl Folder {
    fn object(&self, parent: &Document, key: &str, manifest: &Manifest) -> Result<Document> {
        only(self.documents(parent, key, manifest)?, parent, key, "objects")
    }

    fn cluster(&self, parent: &Document, manifests: &[Manifest]) -> Result<OtherObjects> {
        let mut objects = OtherObjects::default();
        for (index, manifest) in manifests.iter().enumerate() {
            for object in input::objects_in(self.documents(parent, &format!("cluster[{index}]"), manifest)?)? {
                if !object.value["metadata"]["name"].is_string() {
                    bail!(object.diagnostic("", "an object in `cluster` needs a `metadata.name`"));
                }
                objects.add(object.value);
            }
        }
        Ok(objects)
    }

    /// A file may hold other manifests beside the contract, such as its role.
    fn contract(&self, parent: &Document, manifest: &Manifest) -> Result<Document> {
        let documents = self.documents(parent, "contract", manifest)?;
        let is_patch = matches!(documents.as_slice(), [document] if !is_whole(&document.value));
        let is_inline = matches!(manifest, Manifest::Inline(_));
        let contracts = if is_inline || is_patch { documents } else { input::contracts_in(documents) };
        only(contracts, parent, "contract", "FieldContracts")
    }

    fn crds(&self, parent: &Document, manifest: &Manifest) -> Result<Vec<Value>> {
        let crds = input::crds_in(self.documents(parent, "crd", manifest)?);
        if crds.is_empty() {
            bail!(parent.diagnostic("crd", "this holds no CustomResourceDefinition"));
        }
        Ok(crds)
    }

    fn documents(&self, parent: &Document, key: &str, manifest: &Manifest) -> Result<Vec<Document>> {
        match manifest {
            Manifest::Inline(map) => Ok(vec![parent.part(key, map.clone().into())]),
            Manifest::File(name) => input::read(&self.0.join(name)).map_err(|error| {
                if error.is::<Diagnostic>() { error } else { parent.diagnostic(key, format!("{error:#}")).into() }
            }),
        }
    }
}

fn only(documents: Vec<Document>, parent: &Document, key: &str, plural: &str) -> Result<Document> {
    match <[Document; 1]>::try_from(documents) {
        Ok([document]) if document.value.is_object() => Ok(document),
        Ok([document]) => bail!(document.diagnostic("", "expected a mapping")),
        Err(found) => bail!(parent.diagnostic(key, format!("this file holds {} {plural}, not one", found.len()))),
    }
}

//! Loads contracts, with `--param` overrides.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use lockstep_core::{Contract, KIND};
use serde_json::Value;

use super::diagnostic::Diagnostics;
use super::document::Document;
use super::files::{name_of, read};
use super::objects::without_lists;
use super::parse;

/// A value for one of `spec.params`, from `KEY=YAML`.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub key: String,
    pub value: Value,
}

impl FromStr for Param {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, yaml) = text.split_once('=').ok_or("expected KEY=YAML, such as enabled=false")?;
        match parse("--param", yaml).map_err(|diagnostic| diagnostic.message)?.as_slice() {
            [] if yaml.is_empty() => Err(format!("the value is missing; for an empty string write '{key}=\"\"'")),
            [] => Ok(Self { key: key.to_owned(), value: Value::Null }),
            [document] => Ok(Self { key: key.to_owned(), value: document.value.clone() }),
            _ => Err("the value is several YAML documents".to_owned()),
        }
    }
}

/// Reads, overrides and compiles. The error holds the faults of all the contracts.
pub fn load_contracts(paths: &[PathBuf], params: &[Param]) -> Result<Vec<Contract>> {
    let (mut contracts, mut faults) = (Vec::new(), Vec::new());
    for document in read_contracts(paths, params)? {
        match compile(&document) {
            Ok(contract) => contracts.push(contract),
            Err(diagnostics) => faults.extend(diagnostics.0),
        }
    }
    if faults.is_empty() { Ok(contracts) } else { Err(Diagnostics(faults).into()) }
}

/// The FieldContracts under the paths, with the overrides in place. Each path must hold one; other documents, such as
/// the role beside a contract, are passed over.
pub fn read_contracts(paths: &[PathBuf], params: &[Param]) -> Result<Vec<Document>> {
    let mut contracts = Vec::new();
    for path in paths {
        let found = contracts_in(read(path)?);
        ensure!(!found.is_empty(), "{} holds no document with `kind: {KIND}`", name_of(path));
        contracts.extend(found);
    }
    check_names_differ(&contracts)?;
    override_params(&mut contracts, params)?;
    Ok(contracts)
}

/// The documents that are meant as contracts, so that one with a mistyped `kind` is a fault and not passed over.
pub fn contracts_in(documents: Vec<Document>) -> Vec<Document> {
    let meant_as_contract = |Document { value, .. }: &Document| {
        value["kind"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case(KIND))
            || (value["spec"].get("targets").is_some()
                && value["apiVersion"].as_str().is_none_or(|version| version.starts_with("lockstep.dev")))
    };
    documents.into_iter().flat_map(without_lists).filter(meant_as_contract).collect()
}

/// Sets each param in every contract that declares it. One that no contract declares is an error.
pub fn override_params(contracts: &mut [Document], params: &[Param]) -> Result<()> {
    let mut declared: Vec<_> = contracts
        .iter_mut()
        .filter_map(|contract| contract.value.pointer_mut("/spec/params")?.as_object_mut())
        .collect();
    for Param { key, value } in params {
        if !declared.iter().any(|params| params.contains_key(key)) {
            let known: BTreeSet<_> = declared.iter().flat_map(|params| params.keys()).map(String::as_str).collect();
            let known = if known.is_empty() { "none".to_owned() } else { Vec::from_iter(known).join(", ") };
            bail!("no contract has a param `{key}` (declared: {known})");
        }
        for slot in declared.iter_mut().filter_map(|params| params.get_mut(key)) {
            slot.clone_from(value);
        }
    }
    Ok(())
}

/// Compiles one contract, placing each fault in its file.
pub fn compile(document: &Document) -> Result<Contract, Diagnostics> {
    Contract::from_manifest(&document.value)
        .map_err(|faults| Diagnostics(faults.0.iter().map(|fault| document.fault(fault)).collect()))
}

fn check_names_differ(contracts: &[Document]) -> Result<()> {
    let mut seen = HashMap::new();
    for contract in contracts {
        if let Some(name) = contract.value["metadata"]["name"].as_str()
            && let Some(first) = seen.insert(name, contract)
        {
            let message = format!("a contract named `{name}` is already at {}:{}", first.file(), first.line());
            let fix = "a cluster holds one contract of each name; rename one or leave it out";
            bail!(contract.diagnostic("metadata.name", message).with_fix(fix));
        }
    }
    Ok(())
}

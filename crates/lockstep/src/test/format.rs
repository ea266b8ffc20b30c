//! A suite as its author writes it. This is a stored format: keys may be added, but none may go or change its meaning.

use std::collections::BTreeMap;

use lockstep_core::{API_VERSION, Reason};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::input::{Diagnostic, Document};

const KIND: &str = "FieldContractTest";

pub type Params = Map<String, Value>;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a suite")]
pub struct Suite {
    #[serde(rename = "apiVersion")]
    _api_version: String,
    #[serde(rename = "kind")]
    _kind: String,
    pub contract: Manifest,
    #[serde(default)]
    pub params: Params,
    #[serde(default, deserialize_with = "not_null")]
    pub base: Option<Manifest>,
    #[serde(default, deserialize_with = "not_null")]
    pub crd: Option<Manifest>,
    #[serde(default, deserialize_with = "not_null")]
    pub api_server: Option<bool>,
    #[serde(default, deserialize_with = "not_null")]
    pub cluster: Option<Vec<Manifest>>,
    /// Read one by one, so that a mistake in one hides none in another.
    #[serde(default)]
    pub cases: Option<Vec<Value>>,
}

/// An object or a contract, or a merge patch on one.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a mapping or a file name; `{}` is the patch that changes nothing")]
pub enum Manifest {
    File(String),
    Inline(Map<String, Value>),
}

/// The keys that only a case has. Its others are those of a [`Step`].
#[derive(Debug, Deserialize)]
#[serde(expecting = "a case")]
pub struct Case {
    #[serde(rename = "name")]
    _name: String,
    #[serde(default, deserialize_with = "not_null")]
    pub contract: Option<Manifest>,
    #[serde(default, deserialize_with = "not_null")]
    pub steps: Option<Vec<Step>>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a step")]
pub struct Step {
    #[serde(default, deserialize_with = "not_null")]
    pub stored: Option<Manifest>,
    #[serde(default, deserialize_with = "not_null")]
    pub create: Option<Manifest>,
    #[serde(default, deserialize_with = "not_null")]
    pub update: Option<Manifest>,
    #[serde(default, deserialize_with = "not_null")]
    pub delete: Option<bool>,
    #[serde(default)]
    pub params: Params,
    #[serde(default, deserialize_with = "not_null")]
    pub request: Option<Requester>,
    #[serde(default, deserialize_with = "not_null")]
    pub cluster: Option<Vec<Manifest>>,
    #[serde(default)]
    pub expect: Expect,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "a mapping with user, groups, uid, extra, dryRun, apiVersion or subresource"
)]
pub struct Requester {
    #[serde(default)]
    pub user: String,
    #[serde(default)]
    pub groups: Vec<String>,
    #[serde(default)]
    pub uid: String,
    #[serde(default)]
    pub extra: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    pub dry_run: bool,
    pub api_version: Option<String>,
    #[serde(default, deserialize_with = "not_null")]
    pub subresource: Option<String>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a mapping such as `{allowed: true}`")]
pub struct Expect {
    #[serde(deserialize_with = "not_null")]
    pub allowed: Option<bool>,
    #[serde(rename = "wouldBeLost", deserialize_with = "not_null")]
    pub would_be_lost: Option<bool>,
    #[serde(deserialize_with = "not_null")]
    pub reason: Option<Reason>,
    #[serde(deserialize_with = "not_null")]
    pub field: Option<String>,
    #[serde(deserialize_with = "not_null")]
    pub path: Option<String>,
    #[serde(deserialize_with = "not_null")]
    pub message: Option<String>,
    #[serde(deserialize_with = "not_null")]
    pub violations: Option<Vec<ExpectedViolation>>,
    #[serde(deserialize_with = "not_null")]
    pub omitted: Option<usize>,
    #[serde(deserialize_with = "not_null")]
    pub warnings: Option<Vec<String>>,
    #[serde(deserialize_with = "not_null")]
    pub patch: Option<BTreeMap<String, Value>>,
    #[serde(deserialize_with = "not_null")]
    pub record: Option<BTreeMap<String, Value>>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a mapping such as `{reason: Invalid}`")]
pub struct ExpectedViolation {
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tolerated: bool,
}

/// A key left blank, such as `warnings:`, must not turn its check off.
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Whether a document is meant as a suite, so that one with a mistyped `kind` is an error and not passed over.
pub fn is_suite(Document { value, .. }: &Document) -> bool {
    let is_ours = value["apiVersion"].as_str().is_some_and(|version| version.starts_with("lockstep.dev"));
    let telling_keys = ["contract", "cases"].iter().filter(|key| value.get(key).is_some()).count();
    value["kind"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case(KIND))
        || usize::from(is_ours) + telling_keys >= 2
}

impl Suite {
    pub fn read(document: &Document) -> Result<Self, Diagnostic> {
        // First, because the keys of a later version would only give a puzzling error.
        for (key, known) in [("kind", KIND), ("apiVersion", API_VERSION)] {
            if document.value[key] != known {
                return Err(document.diagnostic(key, format!("this release reads suites with `{key}: {known}`")));
            }
        }
        read(document)
    }
}

/// Reads a document as one of the types here, pointing at the key that does not fit.
pub fn read<T: DeserializeOwned>(document: &Document) -> Result<T, Diagnostic> {
    serde_path_to_error::deserialize(&document.value).map_err(|error| {
        let message = error.inner().to_string().replace("unknown field", "unknown key");
        document.diagnostic(&error.path().to_string(), message.replace("missing field", "missing key"))
    })
}

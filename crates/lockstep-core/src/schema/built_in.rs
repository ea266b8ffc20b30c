//! The schemas of the built-in kinds that a contract may target.
//!
//! `built_in.json` is a real API server's OpenAPI without its prose; `make schemas` writes it. A type is parsed when it
//! is first asked for, so a process that guards only custom resources pays next to nothing.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::base::fault::nearest;
use crate::spec::group_of;

pub(super) const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

#[derive(Deserialize)]
struct Table {
    version: &'static str,
    /// The name of each kind's type, by `apiVersion kind`.
    kinds: HashMap<&'static str, &'static str>,
    types: HashMap<&'static str, Unparsed>,
}

struct Unparsed(&'static RawValue, OnceLock<Value>);

impl Deserialize<'static> for Unparsed {
    fn deserialize<D: Deserializer<'static>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Deserialize::deserialize(deserializer)?, OnceLock::new()))
    }
}

#[expect(clippy::expect_used, reason = "the file is fixed, and every test of a schema reads it")]
static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("built_in.json")).expect("the built-in schemas are JSON"));

/// The release of Kubernetes that the built-in schemas describe, such as `1.34`.
pub fn built_in_version() -> &'static str {
    TABLE.version
}

/// The carried kind that a target which is not among them may have meant, as `apiVersion kind`.
pub fn nearest_built_in(api_version: &str, kind: &str) -> Option<&'static str> {
    let mut known: Vec<_> = TABLE.kinds.keys().filter_map(|name| Some((name.split_once(' ')?, *name))).collect();
    known.sort_unstable();
    let kind = nearest(kind, known.iter().map(|((_, kind), _)| *kind))?;
    known.retain(|((_, own), _)| *own == kind);
    known.iter().max_by_key(|((version, _), _)| group_of(version) == group_of(api_version)).map(|(_, name)| *name)
}

pub(super) fn type_of_kind(api_version: &str, kind: &str) -> Option<&'static str> {
    TABLE.kinds.get(format!("{api_version} {kind}").as_str()).copied()
}

pub(super) fn definition(name: &str) -> Option<&'static Value> {
    let Unparsed(text, parsed) = TABLE.types.get(name)?;
    Some(parsed.get_or_init(|| serde_json::from_str(text.get()).unwrap_or_default()))
}

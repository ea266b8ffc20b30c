//! The objects of a finding. They are all that grows with the cluster, so each costs only the bytes of its name.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::discovery::Resource;

/// One object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ObjectRef<'a> {
    /// The version through which it was checked.
    pub api_version: &'a str,
    /// Its kind.
    pub kind: &'a str,
    /// Its namespace, unless it is cluster-scoped.
    pub namespace: Option<&'a str>,
    /// Its name.
    pub name: &'a str,
}

/// A list of objects.
#[derive(Debug, Default)]
pub struct Objects {
    /// By kind and API version, `NAMESPACE/NAME%` for each: the two characters that no name may hold.
    names: BTreeMap<(String, String), String>,
    count: usize,
}

impl Objects {
    pub(super) fn push(&mut self, resource: &Resource, namespace: &str, name: &str) {
        let names = self.names.entry((resource.kind.clone(), resource.api_version())).or_default();
        names.extend([namespace, "/", name, "%"]);
        self.count += 1;
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The objects, by kind, namespace and name.
    pub fn sorted(&self) -> impl Iterator<Item = ObjectRef<'_>> {
        self.names.iter().flat_map(|((kind, api_version), names)| {
            let mut entries: Vec<&str> = names.split_terminator('%').collect();
            entries.sort_unstable_by_key(|entry| entry.split_once('/'));
            entries.into_iter().filter_map(move |entry| {
                let (namespace, name) = entry.split_once('/')?;
                Some(ObjectRef { api_version, kind, namespace: Some(namespace).filter(|n| !n.is_empty()), name })
            })
        })
    }
}

impl Serialize for Objects {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.sorted())
    }
}

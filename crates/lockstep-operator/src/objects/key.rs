//! The name of a stored object.

use std::fmt;

use crate::discovery::Served;

/// Names an object of a known kind. The namespace of a cluster-scoped one is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    /// The namespace whose labels decide whether the object is guarded. For a Namespace that is itself.
    pub fn governing_namespace(&self, kind: &Served) -> &str {
        if kind.resource.group.is_empty() && kind.resource.plural == "namespaces" {
            &self.name
        } else {
            &self.namespace
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.namespace.is_empty() {
            write!(f, "{}/", self.namespace)?;
        }
        f.write_str(&self.name)
    }
}

//! What an expression takes from outside itself. Each is a chain of keys, so it is known what is read.

use std::sync::LazyLock;

use lockstep_json::location::Key;
use serde_json::{Map, Value};

use crate::json::path::{Path, Step};
use crate::spec::Target;

/// Where a chain of keys starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Root {
    Object,
    Parent,
    /// `self`
    Value,
    /// `oldSelf`
    OldValue,
    /// `fields.NAME`, by the entry's path.
    Field(Path),
    /// `params`
    Params,
    /// `params.NAME`
    Param(Key),
    /// `key`. This and those below are only mentioned: no chain starts at them.
    Key,
    Request,
    /// `namespaceObject`
    Namespace,
    /// `lookup`, with its kind.
    Lookup(Target),
}

impl Root {
    /// Its name, if it is an outside input.
    pub fn outside_name(&self) -> Option<&'static str> {
        match self {
            Self::Request => Some("request"),
            Self::Namespace => Some("namespaceObject"),
            Self::Lookup(_) => Some("lookup"),
            _ => None,
        }
    }
}

/// What is asked about the end of a chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Asked {
    Value,
    /// `has(a.b)` or `a.?b.hasValue()`
    Presence,
    /// `'key' in a`
    Holds(Key),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Input {
    pub root: Root,
    pub keys: Vec<Key>,
    /// If the chain is optional, how many steps must exist. A named root counts as a step before the keys.
    pub required: Option<usize>,
    pub asked: Asked,
}

/// An input, and the line and column where the expression names it.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub input: Input,
    pub position: Option<(usize, usize)>,
    /// The variable at that position, if it is read through one.
    pub through: Option<Key>,
}

/// The variables that differ from one location to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Locals<'a> {
    pub parent: Option<&'a Value>,
    pub value: Option<&'a Value>,
    pub old_value: Option<&'a Value>,
    pub key: Value,
}

static EMPTY_MAP: LazyLock<Value> = LazyLock::new(|| Value::Object(Map::new()));

impl<'a> Locals<'a> {
    /// Where a chain starts, unless that is in the params.
    pub(super) fn root(&self, root: &Root, object: &'a Value) -> Option<&'a Value> {
        match root {
            Root::Object => Some(object),
            Root::Field(path) => path.keys().try_fold(object, |holder, key| holder.get(&**key)),
            Root::Parent => Some(self.parent.unwrap_or_else(|| &EMPTY_MAP)),
            Root::Value => self.value,
            Root::OldValue => self.old_value,
            Root::Params | Root::Param(_) | Root::Key | Root::Request | Root::Namespace | Root::Lookup(_) => None,
        }
    }
}

impl Input {
    pub fn new(root: Root) -> Self {
        Self { root, keys: Vec::new(), required: None, asked: Asked::Value }
    }

    /// The keys as steps of a path.
    pub fn steps(&self) -> Vec<Step> {
        self.keys.iter().cloned().map(Step::Key).collect()
    }

    /// How many of the keys must exist for the chain not to fail.
    pub fn required_keys(&self) -> usize {
        self.required.map_or(self.keys.len(), |steps| steps.saturating_sub(1))
    }

    /// Makes the next step, and all after it, optional.
    pub(super) fn relax(&mut self) {
        self.required.get_or_insert(1 + self.keys.len());
    }

    /// The end of the chain, or the key that is missing. `root` is `None` for a field or param that is absent.
    pub(super) fn follow<'a>(&self, root: Option<&'a Value>) -> Result<Option<&'a Value>, &Key> {
        let mut found = root;
        for (index, key) in self.keys.iter().enumerate() {
            found = found.and_then(|holder| holder.get(&**key)).filter(|value| !value.is_null());
            if found.is_none() && index < self.required_keys() {
                return Err(key);
            }
        }
        Ok(found)
    }
}

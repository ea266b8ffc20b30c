//! What an expression takes from outside itself. Each is a chain of keys, so it is known what is read, and only that
//! is converted for the interpreter.

use std::sync::LazyLock;

use cel::common::types::{CelBool, CelNull, CelOptional, CelString};
use cel::common::value::Val;
use lockstep_json::location::Key;
use serde_json::{Map, Value};

use super::convert::to_cel;
use crate::json::path::{Path, Step};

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
}

/// What is asked about the end of a chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Question {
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
    pub question: Question,
}

static EMPTY_MAP: LazyLock<Value> = LazyLock::new(|| Value::Object(Map::new()));

/// The value of `parent`: empty if the map is missing.
pub(super) fn or_empty(parent: Option<&Value>) -> &Value {
    parent.unwrap_or(&EMPTY_MAP)
}

impl Input {
    pub fn new(root: Root) -> Self {
        Self { root, keys: Vec::new(), required: None, question: Question::Value }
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

    pub(super) fn answer<'j, 'v>(
        &self,
        root: Option<&'j Value>,
        text: fn(&'j str) -> CelString<'v>,
    ) -> Result<Box<dyn Val + 'v>, String> {
        let found = self.follow(root).map_err(|key| format!("no such key: {key}"))?;
        let flag = |flag: bool| Ok(Box::new(CelBool::from(flag)) as Box<dyn Val>);
        match (&self.question, found) {
            (Question::Presence, _) => flag(found.is_some()),
            (Question::Holds(key), Some(Value::Object(map))) => flag(map.get(&**key).is_some_and(|v| !v.is_null())),
            (Question::Holds(key), Some(Value::Array(items))) => flag(items.iter().any(|item| item == &**key)),
            (Question::Holds(_), _) => Err("`in` needs a list or a map".to_owned()),
            (Question::Value, _) if self.required.is_some() => {
                Ok(Box::new(CelOptional::from(found.map(|value| to_cel(value, text)))))
            }
            (Question::Value, Some(value)) => Ok(to_cel(value, text)),
            (Question::Value, None) => Ok(Box::new(CelNull)),
        }
    }
}

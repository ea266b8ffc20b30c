//! A value that knows where it was written.

use std::ops::Range;
use std::sync::Arc;

use libyaml_safer::ScalarStyle;
use serde_json::Value;

/// Rough costs in bytes of memory, once a node is a [`Value`].
const NODE_WEIGHT: usize = 64;
const MAP_WEIGHT: usize = 512;

/// An alias shares its anchor's node, so a bomb is weighed without being expanded.
#[derive(Debug)]
pub(super) struct Node {
    pub span: Range<usize>,
    pub content: Content,
    pub weight: usize,
    pub height: usize,
}

#[derive(Debug)]
pub(super) enum Content {
    Scalar(Value, ScalarStyle),
    List(Box<[Arc<Node>]>),
    Map(Entries),
}

/// Sorted by key. A `BTreeMap` would take 600 bytes for a single entry.
#[derive(Debug)]
pub(super) struct Entries(pub Box<[(String, Entry)]>);

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key_span: Range<usize>,
    pub value: Arc<Node>,
    pub merged: bool,
}

impl Entries {
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.0.binary_search_by_key(&key, |(key, _)| key).ok().map(|index| &self.0[index].1)
    }
}

impl Node {
    pub fn new(span: Range<usize>, content: Content) -> Arc<Self> {
        let add = |(weight, height): (usize, usize), node: &Self| (weight + node.weight, height.max(node.height + 1));
        let (weight, height) = match &content {
            Content::Scalar(value, _) => (value.as_str().map_or(0, str::len), 0),
            Content::List(items) => items.iter().map(Arc::as_ref).fold((0, 1), add),
            Content::Map(Entries(entries)) => {
                let keys: usize = entries.iter().map(|(key, _)| NODE_WEIGHT + key.len()).sum();
                entries.iter().map(|(_, entry)| &*entry.value).fold((MAP_WEIGHT + keys, 1), add)
            }
        };
        Arc::new(Self { span, content, weight: weight + NODE_WEIGHT, height })
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value, _) => value.clone(),
            Content::List(items) => items.iter().map(|item| item.to_value()).collect(),
            Content::Map(Entries(entries)) => {
                entries.iter().map(|(key, entry)| (key.clone(), entry.value.to_value())).collect()
            }
        }
    }
}

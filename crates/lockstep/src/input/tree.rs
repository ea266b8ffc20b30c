//! Builds a tree that knows where each value was written, from the YAML parser's events.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use libyaml_safer::{EventData, ScalarStyle};
use serde_json::Value;

use super::advice::{NO_BREAK_SPACE, QUOTE_IT, RETYPE_SPACES};
use super::diagnostic::Diagnostic;
use super::events::{Event, Events, with_events};
use super::limits::{self, Census, MAX_ALIAS_WEIGHT, MAX_DEPTH};
use super::node::{Content, Entries, Entry, Node};
use super::scalar;
use super::source::Source;

const MAX_WARNINGS: usize = 10;
const STANDARD_TAGS: [&str; 10] = ["str", "int", "float", "bool", "null", "binary", "timestamp", "merge", "map", "seq"];

/// Parses a range of the source into one tree for each document, adding to `warnings`.
pub(super) fn build(
    source: &Source,
    range: Range<usize>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Arc<Node>>, Diagnostic> {
    with_events(source, range, |events| {
        let (anchors, census) = (HashMap::new(), Census::default());
        let mut builder = Builder { source, events, anchors, alias_weight: 0, census, warnings };
        let mut documents = Vec::new();
        loop {
            match builder.events.next()? {
                (EventData::StreamEnd, _) => return Ok(documents),
                (
                    EventData::StreamStart { .. } | EventData::DocumentStart { .. } | EventData::DocumentEnd { .. },
                    _,
                ) => {
                    builder.anchors.clear();
                }
                event => documents.push(builder.value(event, 0)?),
            }
        }
    })
}

struct Builder<'a, 's> {
    source: &'a Source,
    events: &'a mut Events<'s>,
    /// `None` while the anchored value is still being read.
    anchors: HashMap<String, Option<Arc<Node>>>,
    alias_weight: usize,
    census: Census,
    warnings: &'a mut Vec<Diagnostic>,
}

impl Builder<'_, '_> {
    /// Reads a value that counts against the file's limits, as a key does not.
    fn value(&mut self, event: Event, depth: usize) -> Result<Arc<Node>, Diagnostic> {
        self.census.values += 1;
        self.census.maps += usize::from(matches!(event.0, EventData::MappingStart { .. }));
        match self.census.excess() {
            Some(message) => Err(self.error(event.1, message)),
            None => self.node(event, depth),
        }
    }

    fn node(&mut self, (event, bytes): Event, depth: usize) -> Result<Arc<Node>, Diagnostic> {
        let (anchor, tag) = match &event {
            EventData::Alias { anchor } => return self.alias(anchor, bytes, depth),
            EventData::Scalar { anchor, tag, .. }
            | EventData::SequenceStart { anchor, tag, .. }
            | EventData::MappingStart { anchor, tag, .. } => (anchor, tag),
            _ => return Err(self.error(bytes, "expected a value")),
        };
        let tag = tag.as_deref().map(|tag| self.standard_tag(tag, &bytes)).transpose()?;
        self.anchors.extend(anchor.clone().map(|name| (name, None)));
        let content = match &event {
            EventData::Scalar { value, style, .. } => Content::Scalar(self.scalar(value, *style, tag, &bytes)?, *style),
            _ if depth >= MAX_DEPTH => return Err(self.too_deep(bytes)),
            EventData::SequenceStart { .. } => Content::List(self.list(depth + 1)?.into()),
            _ => Content::Map(Entries(self.map(depth + 1)?.into_iter().collect())),
        };
        let node = Node::new(bytes, content);
        self.anchors.extend(anchor.clone().map(|name| (name, Some(Arc::clone(&node)))));
        Ok(node)
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&str>,
        bytes: &Range<usize>,
    ) -> Result<Value, Diagnostic> {
        let value = match (tag, style) {
            (Some(tag), _) => scalar::tagged(tag, text),
            (None, ScalarStyle::Plain) => scalar::plain(text),
            (None, _) => Ok(Value::from(text)),
        }
        .map_err(|message| self.error(bytes.clone(), message).with_fix(QUOTE_IT))?;
        if scalar::was_rounded(text, &value) {
            self.warn(
                bytes,
                "this number does not fit in 64 bits; like kubectl, Lockstep rounds it",
                "put it in quotes",
            );
        }
        Ok(value)
    }

    fn alias(&mut self, name: &str, bytes: Range<usize>, depth: usize) -> Result<Arc<Node>, Diagnostic> {
        let node = match self.anchors.get(name) {
            Some(Some(node)) => Arc::clone(node),
            Some(None) => return Err(self.error(bytes, "this alias is inside the value that it stands for")),
            None => {
                let fix = format!("if it is text, {QUOTE_IT}");
                return Err(self.error(bytes, format!("there is no anchor `&{name}` before this alias")).with_fix(fix));
            }
        };
        self.alias_weight += node.weight;
        if self.alias_weight > MAX_ALIAS_WEIGHT {
            let limit = MAX_ALIAS_WEIGHT >> 20;
            return Err(self.error(bytes, format!("the aliases in this file expand to more than {limit} MiB")));
        }
        if depth + node.height > MAX_DEPTH {
            return Err(self.too_deep(bytes));
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Arc<Node>>, Diagnostic> {
        let mut items = Vec::new();
        loop {
            match self.events.next()? {
                (EventData::SequenceEnd, _) => return Ok(items),
                event => items.push(self.value(event, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<BTreeMap<String, Entry>, Diagnostic> {
        let mut entries = BTreeMap::new();
        loop {
            let key = match self.events.next()? {
                (EventData::MappingEnd, _) => return Ok(entries),
                event => self.node(event, depth)?,
            };
            let name = self.key_name(&key)?;
            if name.starts_with(NO_BREAK_SPACE) {
                self.warn(&key.span, "this key starts with a no-break space, which is not indentation", RETYPE_SPACES);
            }
            let event = self.events.next()?;
            let value = self.value(event, depth)?;
            if name == "<<" && matches!(key.content, Content::Scalar(_, ScalarStyle::Plain)) {
                self.merge(&mut entries, &value, &key.span)?;
            } else if let Some(first) = entries.insert(name, Entry { key_span: key.span.clone(), value, merged: false })
                && !first.merged
            {
                let line = self.source.line(first.key_span.start);
                let message = format!("duplicate key, first on line {line}; like kubectl, Lockstep keeps the last");
                self.warn(&key.span, &message, "remove one of the two");
            }
        }
    }

    fn key_name(&self, key: &Node) -> Result<String, Diagnostic> {
        match &key.content {
            Content::Scalar(Value::String(name), _) => Ok(name.clone()),
            Content::Scalar(Value::Null, _) => Err(self.error(key.span.clone(), "a key cannot be null or empty")),
            Content::Scalar(other, _) => Ok(other.to_string()),
            _ => Err(self
                .error(key.span.clone(), "a key cannot be a map or a list")
                .with_fix(format!("if this is a template, render it first; if it is text, {QUOTE_IT}"))),
        }
    }

    /// As in kubectl, and unlike the YAML standard, a merge also replaces the keys written before it.
    fn merge(
        &mut self,
        entries: &mut BTreeMap<String, Entry>,
        value: &Arc<Node>,
        at: &Range<usize>,
    ) -> Result<(), Diagnostic> {
        let maps = if let Content::List(items) = &value.content { &items[..] } else { std::slice::from_ref(value) };
        for map in maps.iter().rev() {
            let Content::Map(Entries(merged)) = &map.content else {
                return Err(self.error(at.clone(), "`<<` merges a map or a list of maps"));
            };
            for (key, entry) in merged {
                if entries.insert(key.clone(), Entry { merged: true, ..entry.clone() }).is_some_and(|own| !own.merged) {
                    let message = format!("this merge replaces `{key}`, written before it, as it does in kubectl");
                    self.warn(at, &message, "put `<<` first in its map");
                }
            }
        }
        Ok(())
    }

    /// kubectl drops a tag that it does not know, so an unquoted `!has(x) && y` would silently become another rule.
    fn standard_tag(&self, tag: &str, bytes: &Range<usize>) -> Result<&'static str, Diagnostic> {
        let name = tag.strip_prefix("tag:yaml.org,2002:");
        STANDARD_TAGS.into_iter().find(|known| name == Some(known)).ok_or_else(|| {
            let message = format!("YAML reads `{tag}` as a tag, not as part of the value");
            self.error(bytes.clone(), message).with_fix(QUOTE_IT)
        })
    }

    fn too_deep(&self, bytes: Range<usize>) -> Diagnostic {
        self.error(bytes, limits::too_deep())
    }

    fn error(&self, bytes: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.source, bytes, message)
    }

    fn warn(&mut self, bytes: &Range<usize>, message: &str, fix: &str) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(self.error(bytes.clone(), message).with_fix(fix).warning());
        }
    }
}

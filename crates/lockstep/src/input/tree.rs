//! Builds a tree that knows where each value was written, from the YAML parser's events.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use serde_saphyr::granit_parser::{self as yaml, Event, ScalarStyle, Span, Tag};

use super::advice::{self, NO_BREAK_SPACE, QUOTE_IT, RETYPE_SPACES};
use super::diagnostic::Diagnostic;
use super::scalar;
use super::source::Source;

/// Levels of nesting, as for JSON.
const MAX_DEPTH: usize = 128;
/// What the aliases of one file may stand for, roughly in bytes of memory.
const MAX_ALIAS_WEIGHT: usize = 32 << 20;
const NODE_WEIGHT: usize = 64;
const MAX_WARNINGS: usize = 10;
const STANDARD_TAGS: [&str; 10] = ["str", "int", "float", "bool", "null", "binary", "timestamp", "merge", "map", "seq"];

/// A value and its place. An alias shares its anchor's node, so a bomb is weighed without being expanded.
#[derive(Debug)]
pub(super) struct Node {
    pub span: Range<usize>,
    pub content: Content,
    weight: usize,
    height: usize,
}

#[derive(Debug)]
pub(super) enum Content {
    Scalar(Value, ScalarStyle),
    List(Vec<Arc<Node>>),
    Map(BTreeMap<String, Entry>),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key_span: Range<usize>,
    pub value: Arc<Node>,
    merged: bool,
}

impl Node {
    fn new(span: Range<usize>, content: Content) -> Arc<Self> {
        let add = |(weight, height): (usize, usize), node: &Self| (weight + node.weight, height.max(node.height + 1));
        let (weight, height) = match &content {
            Content::Scalar(value, _) => (value.as_str().map_or(0, str::len), 0),
            Content::List(items) => items.iter().map(Arc::as_ref).fold((0, 1), add),
            Content::Map(entries) => {
                let keys = entries.keys().map(|key| NODE_WEIGHT + key.len()).sum();
                entries.values().map(|entry| &*entry.value).fold((keys, 1), add)
            }
        };
        Arc::new(Self { span, content, weight: weight + NODE_WEIGHT, height })
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value, _) => value.clone(),
            Content::List(items) => items.iter().map(|item| item.to_value()).collect(),
            Content::Map(entries) => entries.iter().map(|(key, entry)| (key.clone(), entry.value.to_value())).collect(),
        }
    }
}

/// Parses a range of the source into one tree for each document, adding to `warnings`.
pub(super) fn build(
    source: &Source,
    range: Range<usize>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Arc<Node>>, Diagnostic> {
    let options = yaml::options! { emit_comments: false };
    let parser = yaml::Parser::new_from_str_with_options(&source.text[range.clone()], options);
    let mut builder = Builder { source, base: range.start, parser, anchors: HashMap::new(), alias_weight: 0, warnings };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(..) | Event::DocumentEnd, _) => builder.anchors.clear(),
            event => documents.push(builder.node(event, 0)?),
        }
    }
}

struct Builder<'a> {
    source: &'a Source,
    base: usize,
    parser: yaml::Parser<'a, yaml::StrInput<'a>>,
    anchors: HashMap<usize, Arc<Node>>,
    alias_weight: usize,
    warnings: &'a mut Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        match self.parser.next_event() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Err(self.error(self.source.text.len()..self.source.text.len(), "the file ends too early")),
        }
    }

    fn node(&mut self, (event, span): (Event<'a>, Span), depth: usize) -> Result<Arc<Node>, Diagnostic> {
        let bytes = self.bytes(span);
        let tag = event.tag().map(|tag| self.standard_tag(tag, span)).transpose()?;
        let anchor = event.anchor_id();
        let content = match event {
            Event::Alias(id) => return self.alias(id, bytes, depth),
            Event::Scalar(text, style, ..) => Content::Scalar(self.scalar(&text, style, tag, &bytes)?, style),
            _ if depth >= MAX_DEPTH => return Err(self.too_deep(bytes)),
            Event::SequenceStart(..) => Content::List(self.list(depth + 1)?),
            Event::MappingStart(..) => Content::Map(self.map(depth + 1)?),
            _ => return Err(self.error(bytes, "expected a value")),
        };
        let node = Node::new(bytes, content);
        if let Some(id) = anchor {
            self.anchors.insert(id, Arc::clone(&node));
        }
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

    fn alias(&mut self, id: usize, bytes: Range<usize>, depth: usize) -> Result<Arc<Node>, Diagnostic> {
        let Some(node) = self.anchors.get(&id).cloned() else {
            return Err(self.error(bytes, "this alias is inside the value that it stands for"));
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
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<BTreeMap<String, Entry>, Diagnostic> {
        let mut entries = BTreeMap::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => return Ok(entries),
                event => self.node(event, depth)?,
            };
            let name = self.key_name(&key)?;
            if name.starts_with(NO_BREAK_SPACE) {
                self.warn(&key.span, "this key starts with a no-break space, which is not indentation", RETYPE_SPACES);
            }
            let event = self.next()?;
            let value = self.node(event, depth)?;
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
        let maps = if let Content::List(items) = &value.content { items } else { std::slice::from_ref(value) };
        for map in maps.iter().rev() {
            let Content::Map(merged) = &map.content else {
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
    fn standard_tag(&self, tag: &Tag, span: Span) -> Result<&'static str, Diagnostic> {
        let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
        STANDARD_TAGS.into_iter().find(|known| name.as_deref() == Some(known)).ok_or_else(|| {
            let message = format!("YAML reads `{}` as a tag, not as part of the value", tag.original());
            self.error(self.bytes(span.tag_span().unwrap_or(span)), message).with_fix(QUOTE_IT)
        })
    }

    fn syntax_error(&self, error: &yaml::ScanError) -> Diagnostic {
        let at = self.base + error.marker().byte_offset().unwrap_or(0);
        let mut diagnostic = self.error(at..at, format!("this is not valid YAML: {}", error.info()));
        diagnostic.fix = advice::for_syntax_error(self.source, at);
        diagnostic
    }

    fn too_deep(&self, bytes: Range<usize>) -> Diagnostic {
        self.error(bytes, format!("nested more than {MAX_DEPTH} levels deep"))
    }

    fn bytes(&self, span: Span) -> Range<usize> {
        let range = span.byte_range().unwrap_or_default();
        self.base + range.start..self.base + range.end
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

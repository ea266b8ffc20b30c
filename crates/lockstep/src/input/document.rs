//! A value from a file, and the way back from a place in it to a line and column.

use std::ops::Range;
use std::sync::Arc;

use libyaml_safer::ScalarStyle;
use lockstep_core::Fault;
use serde_json::Value;

use super::diagnostic::Diagnostic;
use super::node::{Content, Node};
use super::source::Source;

/// One document of a file, or a part of one.
///
/// A *place* is a path in it, such as `spec.fields[2].when` or `data["a.b"]`; the empty place is the document itself.
/// A place that is not in the file stands for its nearest ancestor that is.
#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    source: Arc<Source>,
    start: usize,
    tree: Option<Arc<Node>>,
}

/// How far a place could be followed.
struct Found<'a> {
    node: &'a Arc<Node>,
    key_span: Option<&'a Range<usize>>,
    exact: bool,
}

impl Document {
    pub(super) fn new(source: &Arc<Source>, value: Value, start: usize, tree: Option<Arc<Node>>) -> Self {
        Self { value, source: Arc::clone(source), start, tree }
    }

    /// The file, as the user named it.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The line on which the document starts.
    pub fn line(&self) -> usize {
        self.source.line(self.start)
    }

    /// The `value` found at a place, as a document of its own that keeps its lines.
    #[must_use]
    pub fn part(&self, place: &str, value: Value) -> Self {
        let node = self.find(place).map(|found| found.node);
        Self::new(&self.source, value, node.map_or(self.start, |node| node.span.start), node.cloned())
    }

    /// An error that points at a place.
    pub fn diagnostic(&self, place: &str, message: impl Into<String>) -> Diagnostic {
        self.diagnostic_within(place, None, message)
    }

    /// An error that points at a line and column, from 1, inside the string at a place.
    pub fn diagnostic_within(
        &self,
        place: &str,
        position: Option<(usize, usize)>,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(&self.source, self.span(place, position), message)
    }

    /// A compile fault of the contract in this document.
    pub fn fault(&self, fault: &Fault) -> Diagnostic {
        let separator = if fault.place.is_empty() { "" } else { ": " };
        self.diagnostic_within(&fault.place, fault.position, format!("{}{separator}{}", fault.place, fault.message))
    }

    fn span(&self, place: &str, position: Option<(usize, usize)>) -> Range<usize> {
        let Some(Found { node, key_span, exact }) = self.find(place) else { return self.start..self.start };
        match (&node.content, position, key_span) {
            (Content::Scalar(Value::String(text), style), Some(position), _) if exact => {
                let written = self.source.text.get(node.span.clone()).unwrap_or_default();
                let at = node.span.start + offset_as_written(written, *style, visible_before(text, position));
                at..at
            }
            (Content::Scalar(..), _, Some(key)) if key.end <= node.span.end => key.start..node.span.end,
            (_, _, Some(key)) => key.clone(),
            (_, _, None) => node.span.clone(),
        }
    }

    fn find(&self, mut place: &str) -> Option<Found<'_>> {
        let mut found = Found { node: self.tree.as_ref()?, key_span: None, exact: false };
        while let Some((child, rest)) = step(found.node, place) {
            (found, place) = (child, rest);
        }
        Some(Found { exact: place.is_empty(), ..found })
    }
}

/// Follows the first step of a place: the child, and the rest of the place.
fn step<'a, 'p>(node: &'a Node, place: &'p str) -> Option<(Found<'a>, &'p str)> {
    match &node.content {
        Content::Scalar(..) => None,
        Content::List(items) => {
            let (index, rest) = place.strip_prefix('[')?.split_once(']')?;
            let node = items.get(index.parse::<usize>().ok()?)?;
            Some((Found { node, key_span: None, exact: false }, rest))
        }
        Content::Map(entries) => {
            let (entry, rest) = if let Some(quoted) = place.strip_prefix('[') {
                let mut strings = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
                (entries.get(&strings.next()?.ok()?)?, quoted[strings.byte_offset()..].strip_prefix(']')?)
            } else {
                // A key may hold dots itself, so the longest one that fits wins.
                let place = place.strip_prefix('.').unwrap_or(place);
                let mut ends = std::iter::once(place.len()).chain(place.rmatch_indices(['.', '[']).map(|(at, _)| at));
                ends.find_map(|end| Some((entries.get(&place[..end]).filter(|_| end > 0)?, &place[end..])))?
            };
            Some((Found { node: &entry.value, key_span: Some(&entry.key_span), exact: false }, rest))
        }
    }
}

/// Folding and indentation change only white space, so a count of the other characters carries over to the source.
fn visible_before(text: &str, (line, column): (usize, usize)) -> usize {
    let mut lines = text.split('\n');
    let visible = |character: &char| !character.is_whitespace();
    let above = lines.by_ref().take(line.saturating_sub(1)).flat_map(str::chars).filter(visible).count();
    above + lines.next().unwrap_or_default().chars().take(column.saturating_sub(1)).filter(visible).count()
}

/// The offset, in a scalar as it is written, of the visible character that has `skip` others before it.
fn offset_as_written(written: &str, style: ScalarStyle, mut skip: usize) -> usize {
    let quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
    let mut text = written;
    while text.starts_with(['&', '!']) {
        text = text.trim_start_matches(|character: char| !character.is_whitespace()).trim_start();
    }
    let opening = match style {
        ScalarStyle::Literal | ScalarStyle::Folded => text.find(['\n', '\r']).unwrap_or(text.len()),
        _ => usize::from(quoted),
    };
    let start = written.len() - text.len() + opening;
    let mut characters = written.char_indices().skip_while(|&(at, _)| at < start);
    while let Some((at, character)) = characters.next() {
        let (visible, further) = match (style, character) {
            (ScalarStyle::SingleQuoted, '\'') => (true, 1),
            (ScalarStyle::DoubleQuoted, '\\') => match characters.next().map_or(' ', |(_, escaped)| escaped) {
                'n' | 't' | 'r' | ' ' | '\t' | '\n' | '\r' => (false, 0),
                'x' => (true, 2),
                'u' => (true, 4),
                'U' => (true, 8),
                _ => (true, 0),
            },
            _ => (!character.is_whitespace(), 0),
        };
        if visible {
            let Some(left) = skip.checked_sub(1) else { return at };
            skip = left;
        }
        characters.by_ref().take(further).for_each(drop);
    }
    written.trim_end().len()
}

//! Turns text into documents: a stream of JSON objects, or YAML.

use std::sync::Arc;

use serde_json::Value;

use super::diagnostic::Diagnostic;
use super::document::Document;
use super::limits::{self, Census};
use super::source::Source;
use super::{advice, tree};

/// The documents in some text, without the empty ones. `name` stands for the file in messages.
///
/// What kubectl accepts but the author cannot have meant, such as a duplicate key, is a warning on standard error.
pub fn parse(name: &str, text: impl Into<String>) -> Result<Vec<Document>, Diagnostic> {
    let (documents, warnings) = parse_quietly(&Arc::new(Source::new(name, text.into())))?;
    warnings.iter().for_each(Diagnostic::report);
    Ok(documents)
}

type Parsed = (Vec<Document>, Vec<Diagnostic>);

pub(super) fn parse_quietly(source: &Arc<Source>) -> Result<Parsed, Diagnostic> {
    if !source.text.trim_start().starts_with('{') {
        return yaml(source);
    }
    if let Some((at, message)) = Census::excess_in_json(&source.text) {
        return Err(Diagnostic::new(source, at..at, message));
    }
    // A brace also opens a YAML flow map. If it is neither, the reader that got further has the better message.
    json(source).or_else(|as_json| {
        // YAML would take a `//` comment for a part of the next key.
        if source.text[source.line_span(as_json.position.line)].trim_start().starts_with("//") {
            return Err(as_json.with_fix(advice::NO_SLASH_COMMENTS));
        }
        yaml(source).map_err(|as_yaml| if as_yaml.position.line > as_json.position.line { as_yaml } else { as_json })
    })
}

fn yaml(source: &Arc<Source>) -> Result<Parsed, Diagnostic> {
    let mut warnings = Vec::new();
    let documents = tree::build(source, 0..source.text.len(), &mut warnings)?
        .into_iter()
        .map(|node| Document::new(source, node.to_value(), node.span.start, Some(node)))
        .filter(|document| !document.value.is_null())
        .collect();
    Ok((documents, warnings))
}

fn json(source: &Arc<Source>) -> Result<Parsed, Diagnostic> {
    let (mut documents, mut warnings) = (Vec::new(), Vec::new());
    let mut stream = serde_json::Deserializer::from_str(&source.text).into_iter::<Value>();
    loop {
        let start = source.text.len() - source.text[stream.byte_offset()..].trim_start().len();
        let Some(value) = stream.next() else { return Ok((documents, warnings)) };
        let value = value.map_err(|error| json_error(source, &error))?;
        // The YAML parser supplies only positions here, so JSON that it cannot read still loads.
        let trees = tree::build(source, start..stream.byte_offset(), &mut warnings);
        documents.push(Document::new(source, value, start, trees.ok().and_then(|mut trees| trees.pop())));
    }
}

fn json_error(source: &Source, error: &serde_json::Error) -> Diagnostic {
    let at = if error.is_eof() {
        source.text.trim_end().len()
    } else {
        source.line_span(error.line()).start + error.column().saturating_sub(1)
    };
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let message = match cause {
        "recursion limit exceeded" => limits::too_deep(),
        _ => format!("this is not valid JSON: {cause}"),
    };
    Diagnostic::new(source, at..at, message)
}

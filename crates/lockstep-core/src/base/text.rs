//! How values appear in messages, and names in expressions.

use std::borrow::Cow;

use serde_json::Value;

/// Longer values are cut, so that a refusal stays readable.
const MAX_SHOWN_CHARS: usize = 200;

/// A value as JSON, or `absent`.
pub(crate) fn show(value: Option<&Value>) -> String {
    value.map_or_else(|| "absent".to_owned(), |value| shorten(&value.to_string()))
}

pub(crate) fn shorten(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// Writes each character that could steer a terminal or reorder a line as JSON would escape it.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let escaped = |c: char| match c {
        '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if steers(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    Cow::Owned(text.chars().map(escaped).collect())
}

/// Text that may span lines, on one: the API server drops a warning that has a newline.
pub(crate) fn one_line(text: &str) -> String {
    text.split(char::is_control).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether CEL can use this as the name of a field.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !matches!(name, "false" | "in" | "null" | "true")
}

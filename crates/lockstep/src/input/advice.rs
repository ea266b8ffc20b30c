//! Guesses why a file does not parse, from the text around the fault.

use super::source::Source;

pub(super) const QUOTE_IT: &str = "put the value in quotes, or on its own line after `>-`";
pub(super) const RETYPE_SPACES: &str =
    "replace the no-break spaces (U+00A0), which come from web pages, with plain ones";
pub(super) const NO_SLASH_COMMENTS: &str = "JSON has no comments, and those of YAML start with `#`";
pub(super) const NO_BREAK_SPACE: char = '\u{a0}';

/// The likely fix for a syntax error at a byte. A parser often notices one only on the next line.
pub(super) fn for_syntax_error(source: &Source, at: usize) -> Option<String> {
    let number = source.line(at);
    let lines = [number - 1, number].map(|number| &source.text[source.line_span(number)]);
    let nearby = |test: fn(&str) -> bool| lines.iter().any(|line| test(line));
    let value = lines[1].split_once(": ").map_or("", |(_, value)| value.trim_start());
    Some(if nearby(|line| line.contains('\0')) {
        "save the file as UTF-8".to_owned()
    } else if nearby(|line| line.contains(NO_BREAK_SPACE)) {
        RETYPE_SPACES.to_owned()
    } else if source.text[at..].starts_with('\t') {
        "replace the tab with spaces".to_owned()
    } else if source.text[at..].starts_with(':') && source.text[at + 1..].starts_with([',', '?', '[', ']', '{', '}']) {
        "after a key, put a space behind the colon; if the colon is text, put the value in quotes".to_owned()
    } else if nearby(|line| line.starts_with("```")) {
        "remove the Markdown fences".to_owned()
    } else if nearby(|line| line.trim_start().starts_with("//")) {
        NO_SLASH_COMMENTS.to_owned()
    } else if nearby(|line| line.contains("{{")) {
        "if this is a template, render it first".to_owned()
    } else if value.starts_with(['!', '*', '&', '@', '`', '%', '"', '\'', '[']) || value.contains(": ") {
        format!("if all of it is one piece of text, {QUOTE_IT}")
    } else {
        return None;
    })
}
